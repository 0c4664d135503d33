//! The Service in front of this server: its certificate, and the APIServices that point at it.

#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hyper::StatusCode;
use serde_json::{Value, json};

use super::{Client, Error, is_dns_label};
use crate::tls::{Identity, Issued};

const API_SERVICES: &str = "/apis/apiregistration.k8s.io/v1/apiservices";
/// Whoever loses a race for the Secret finds the winner's on the next attempt.
const ATTEMPTS: usize = 5;

/// A Service, written `NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    /// The Service's namespace, which also holds the Secret.
    pub namespace: String,
    /// The Service's name.
    pub name: String,
}

impl FromStr for Service {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.split_once('/') {
            Some((namespace, name)) if is_dns_label(namespace) && is_dns_label(name) => {
                Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
            }
            _ => Err(Error::config(
                format_args!("service {text:?}"),
                "expected NAMESPACE/NAME, each of lowercase letters, digits and inner dashes",
            )),
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Service {
    /// The certificate that all replicas serve, from the Secret `NAME-tls`. It is made if it is
    /// missing and renewed if it nears expiry.
    pub async fn identity(&self, client: &Client) -> Result<Identity, Error> {
        for _ in 1..ATTEMPTS {
            match self.try_identity(client).await {
                Err(error) if error.code() == Some(StatusCode::CONFLICT) => {}
                result => return result,
            }
        }
        self.try_identity(client).await
    }

    async fn try_identity(&self, client: &Client) -> Result<Identity, Error> {
        let name = format!("{}-tls", self.name);
        let secrets = format!("/api/v1/namespaces/{}/secrets", self.namespace);
        let path = format!("{secrets}/{name}");
        let Some(secret) = client.get(&path).await? else {
            let issued = Issued::generate(&self.host_names())?;
            let secret = json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name, "namespace": self.namespace},
                "type": "kubernetes.io/tls",
                "data": encode(&issued),
            });
            client.create(&secrets, &secret).await?;
            return Ok(issued.identity);
        };

        let origin = format!("Secret {}/{name}", self.namespace);
        let kept = decode(&secret["data"]).map_err(|key| {
            Error::config(&origin, format_args!("it has no {key}; delete it to get a new one"))
        })?;
        let Some(renewed) = kept.renewed(&self.host_names(), &origin)? else {
            return Ok(kept.identity);
        };
        let patch = json!({"metadata": unchanged_since(&secret), "data": encode(&renewed)});
        client.merge_patch(&path, &patch).await?;
        Ok(renewed.identity)
    }

    /// The aggregator checks `NAME.NAMESPACE.svc`. Loopback is for `kubectl port-forward`.
    fn host_names(&self) -> Vec<String> {
        let Self { namespace, name } = self;
        let in_cluster =
            [".svc", ".svc.cluster.local"].map(|end| format!("{name}.{namespace}{end}"));
        in_cluster.into_iter().chain(["localhost", "127.0.0.1", "::1"].map(String::from)).collect()
    }

    /// Keeps `ca_pem` in the `caBundle` of every APIService that points at this Service, now or
    /// later. Never returns.
    pub async fn keep_ca_bundles(self, client: Client, ca_pem: String) {
        client.follow(API_SERVICES, |all| self.fill_ca_bundles(&client, &ca_pem, all)).await;
    }

    async fn fill_ca_bundles(
        &self,
        client: &Client,
        ca_pem: &str,
        api_services: Vec<Value>,
    ) -> Result<(), Error> {
        // One that we may not patch must not hold up the others.
        let mut outcome = Ok(());
        for api_service in api_services.iter().filter(|each| self.lacks_ca(&each["spec"], ca_pem)) {
            let Some(name) = api_service["metadata"]["name"].as_str() else { continue };
            let patch = json!({
                "metadata": unchanged_since(api_service),
                "spec": {"caBundle": BASE64_STANDARD.encode(ca_pem)},
            });
            match client.merge_patch(&format!("{API_SERVICES}/{name}"), &patch).await {
                Ok(_) => tracing::info!(api_service = name, "filled in the caBundle"),
                // It has changed since it was listed, and that change starts another round.
                Err(error) if error.code() == Some(StatusCode::CONFLICT) => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    fn lacks_ca(&self, spec: &Value, ca_pem: &str) -> bool {
        spec["service"]["namespace"] == self.namespace
            && spec["service"]["name"] == self.name
            // The cluster refuses a caBundle beside this.
            && spec["insecureSkipTLSVerify"] != true
            && !text(&spec["caBundle"]).is_some_and(|bundle| bundle.contains(ca_pem.trim()))
    }
}

/// The metadata that makes a patch fail if somebody else wrote `object` first.
fn unchanged_since(object: &Value) -> Value {
    json!({"resourceVersion": object["metadata"]["resourceVersion"]})
}

fn encode(issued: &Issued) -> Value {
    json!({
        "ca.crt": BASE64_STANDARD.encode(&issued.identity.ca_pem),
        "ca.key": BASE64_STANDARD.encode(&issued.ca_key_pem),
        "tls.crt": BASE64_STANDARD.encode(&issued.identity.cert_pem),
        "tls.key": BASE64_STANDARD.encode(&issued.identity.key_pem),
    })
}

/// Reads a Secret's data, or names the key that it lacks.
fn decode(data: &Value) -> Result<Issued, &'static str> {
    let field = |key| text(&data[key]).ok_or(key);
    let identity = Identity {
        ca_pem: field("ca.crt")?,
        cert_pem: field("tls.crt")?,
        key_pem: field("tls.key")?,
    };
    Ok(Issued { identity, ca_key_pem: field("ca.key")? })
}

fn text(base64: &Value) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(base64.as_str()?).ok()?).ok()
}
