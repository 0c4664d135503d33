//! No Pod runs here, so a Service is behind a webhook only where the user says.

use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use apimachinery::go::quote;
use apimachinery::validation::dns1123_label;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ServiceReference {
    namespace: String,
    name: String,
    port: u16,
    pub path: String,
}

impl ServiceReference {
    /// The name that its certificate must have.
    pub fn dns_name(&self) -> String {
        format!("{}.{}.svc", self.name, self.namespace)
    }

    pub fn host(&self) -> String {
        format!("{}:{}", self.dns_name(), self.port)
    }

    pub fn resolve(&self, known: &[ServiceAddress]) -> Result<String, String> {
        let Self { namespace, name, port, .. } = self;
        let candidates = known.iter().filter(|each| {
            (&each.namespace, &each.name) == (namespace, name)
                && each.port.is_none_or(|own| own == *port)
        });
        let best = candidates.max_by_key(|each| each.port).ok_or_else(|| {
            let service = format!("{namespace}/{name}:{port}");
            tracing::warn!(service, "nothing is behind a webhook's service; see --webhook-service");
            format!("service {} not found", quote(name))
        })?;
        Ok(best.address.to_string())
    }
}

/// Where the webhooks of a Service listen: `NAMESPACE/NAME[:PORT]=HOST:PORT`.
#[derive(Clone, Debug)]
pub struct ServiceAddress {
    namespace: String,
    name: String,
    /// Without one it stands for each port that has no address of its own.
    port: Option<u16>,
    address: SocketAddr,
}

impl FromStr for ServiceAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let usage = "write it like my-system/webhook-service=127.0.0.1:9443";
        let (service, address) = text.split_once('=').ok_or(usage)?;
        let (namespace, name) = service.split_once('/').ok_or(usage)?;
        let (name, port) = name.split_once(':').map_or((name, None), |(it, at)| (it, Some(at)));
        if let Some(part) = [namespace, name].into_iter().find(|it| !dns1123_label(it).is_empty()) {
            return Err(format!("{} can't name a namespace or a Service; {usage}", quote(part)));
        }
        let parse_port = |it: &str| it.parse().map_err(|_| format!("{} is no port", quote(it)));
        let port = port.map(parse_port).transpose()?;
        let addresses = address.to_socket_addrs().map_err(|error| format!("{error}; {usage}"))?;
        let address = addresses.min_by_key(SocketAddr::is_ipv6).ok_or("the host has no address")?;
        Ok(Self { namespace: namespace.into(), name: name.into(), port, address })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_for_the_port_comes_before_one_for_the_service() {
        let known = ["a/b:8443=127.0.0.1:1", "a/b=127.0.0.1:2"].map(|it| it.parse().unwrap());
        let resolve = |name: &str, port| {
            let (namespace, name, path) = ("a".into(), name.into(), String::new());
            ServiceReference { namespace, name, port, path }.resolve(&known)
        };
        assert_eq!(resolve("b", 8443).unwrap(), "127.0.0.1:1");
        assert_eq!(resolve("b", 443).unwrap(), "127.0.0.1:2");
        assert_eq!(resolve("c", 443).unwrap_err(), r#"service "c" not found"#);
    }

    #[test]
    fn a_slip_is_named() {
        for (text, expected) in [
            ("b=127.0.0.1:1", "write it like"),
            ("a/B=127.0.0.1:1", r#""B" can't name"#),
            ("a/b:https=127.0.0.1:1", r#""https" is no port"#),
            ("a/b=127.0.0.1", "invalid socket address"),
        ] {
            let error = text.parse::<ServiceAddress>().unwrap_err();
            assert!(error.contains(expected), "{text}: {error}");
        }
    }
}
