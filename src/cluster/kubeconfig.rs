//! Reads the current context of a kubeconfig.

use std::fs;
use std::path::{Path, PathBuf};

use apimachinery::codec::yaml;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::pki_types::ServerName;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::connection::{Connection, Token, read};
use crate::tls::{Trust, pem};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Kubeconfig {
    current_context: Option<String>,
    contexts: Option<Vec<Named<Context>>>,
    clusters: Option<Vec<Named<Cluster>>>,
    users: Option<Vec<Named<User>>>,
}

#[derive(Deserialize)]
struct Named<T> {
    name: String,
    #[serde(rename = "context", alias = "cluster", alias = "user")]
    value: Option<T>,
}

#[derive(Default, Deserialize)]
struct Context {
    cluster: Option<String>,
    user: Option<String>,
    namespace: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Cluster {
    server: Option<String>,
    tls_server_name: Option<String>,
    #[serde(default, deserialize_with = "boolean")]
    insecure_skip_tls_verify: Option<bool>,
    certificate_authority: Option<String>,
    certificate_authority_data: Option<String>,
    proxy_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct User {
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<String>,
    client_certificate: Option<String>,
    client_certificate_data: Option<String>,
    client_key: Option<String>,
    client_key_data: Option<String>,
    exec: Option<IgnoredAny>,
    auth_provider: Option<IgnoredAny>,
    username: Option<String>,
    #[serde(rename = "as")]
    impersonate: Option<String>,
}

/// The file's one value that is no string.
fn boolean<'de, D: Deserializer<'de>>(field: D) -> Result<Option<bool>, D::Error> {
    let text = Option::<String>::deserialize(field)?.unwrap_or_default();
    let value = yaml::decode(text.as_bytes()).map_err(Error::custom)?.value;
    Option::deserialize(&value).map_err(Error::custom)
}

/// The connection that the file's current context describes.
pub fn load(path: &Path) -> Result<Connection, String> {
    let config = Kubeconfig::read(path)?;
    let current = given(&config.current_context).ok_or("current-context is not set")?;
    let context = find(config.contexts, "context", current)?;
    let cluster = given(&context.cluster).ok_or("the current context names no cluster")?;
    let cluster = find(config.clusters, "cluster", cluster)?;
    let dir = path.parent().unwrap_or(Path::new(""));

    let mut connection = cluster.connection(dir)?;
    // Like kubectl, send no credentials over plain HTTP.
    if let Some(user) = given(&context.user).filter(|_| connection.is_encrypted()) {
        find(config.users, "user", user)?.identify(&mut connection, dir)?;
    }
    Ok(connection)
}

/// The namespace that the file's current context names.
pub fn current_namespace(path: &Path) -> Option<String> {
    let config = Kubeconfig::read(path).ok()?;
    let context = find(config.contexts, "context", given(&config.current_context)?).ok()?;
    given(&context.namespace).map(String::from)
}

impl Kubeconfig {
    /// A fault says only where it is, since the parsers' messages may quote a credential.
    fn read(path: &Path) -> Result<Self, String> {
        let bytes = fs::read(path).map_err(|error| format!("cannot read it: {error}"))?;
        let value = yaml::decode_as_written(&bytes)
            .map_err(|error| format!("not a valid kubeconfig at line {}", error.line))?;
        if !value.is_object() {
            return Err("not a valid kubeconfig: it has no fields".into());
        }
        serde_path_to_error::deserialize(&value)
            .map_err(|error| format!("not a valid kubeconfig at {}", error.path()))
    }
}

impl Cluster {
    fn connection(&self, dir: &Path) -> Result<Connection, String> {
        if given(&self.proxy_url).is_some() {
            return Err("proxy-url is not supported".into());
        }
        let mut connection = Connection::new(given(&self.server).unwrap_or_default())
            .map_err(|why| format!("server: {why}"))?;
        if !connection.is_encrypted() {
            return Ok(connection);
        }
        let field = "certificate-authority";
        let ca =
            contents(field, &self.certificate_authority_data, &self.certificate_authority, dir)?;
        connection.trust = match (ca, self.insecure_skip_tls_verify.unwrap_or(false)) {
            (Some(ca), false) => {
                Trust::SignedBy(pem::roots(&ca).map_err(|why| format!("{field}: {why}"))?)
            }
            (None, true) => {
                tracing::warn!(server = connection.server, "the kubeconfig skips TLS verification");
                Trust::Anybody
            }
            (Some(_), true) => return Err(format!("{field} excludes insecure-skip-tls-verify")),
            (None, false) => return Err(format!("an https server needs {field} or {field}-data")),
        };
        connection.server_name = given(&self.tls_server_name)
            .map(|name| ServerName::try_from(name.to_owned()))
            .transpose()
            .map_err(|_| "tls-server-name is neither a DNS name nor an IP address")?;
        Ok(connection)
    }
}

impl User {
    fn identify(&self, connection: &mut Connection, dir: &Path) -> Result<(), String> {
        for (used, what) in [
            (self.exec.is_some(), "an exec plugin"),
            (self.auth_provider.is_some(), "an auth-provider"),
            (given(&self.username).is_some(), "a username and password"),
            (given(&self.impersonate).is_some(), "impersonation"),
        ] {
            if used {
                return Err(format!(
                    "{what} is not supported: give the user a token, a tokenFile or a client certificate"
                ));
            }
        }
        connection.token = match (resolve(&self.token_file, dir), given(&self.token)) {
            (Some(file), _) => Some(Token::from_file(file)?),
            (None, Some(token)) => Some(Token::fixed(token)?),
            (None, None) => None,
        };
        let field = "client-certificate";
        let chain = contents(field, &self.client_certificate_data, &self.client_certificate, dir)?;
        let key = contents("client-key", &self.client_key_data, &self.client_key, dir)?;
        connection.certificate = match (chain, key) {
            (Some(chain), Some(key)) => {
                Some(pem::key_pair(&chain, &key).map_err(|why| format!("{field}: {why}"))?)
            }
            (None, None) => None,
            _ => return Err("client-certificate and client-key must be given together".into()),
        };
        Ok(())
    }
}

/// In a kubeconfig, an empty string is as good as none.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

/// A path in a kubeconfig is relative to the kubeconfig.
fn resolve(field: &Option<String>, dir: &Path) -> Option<PathBuf> {
    given(field).map(|path| dir.join(path))
}

fn find<T: Default>(list: Option<Vec<Named<T>>>, kind: &str, name: &str) -> Result<T, String> {
    let entry = list.into_iter().flatten().find(|entry| entry.name == name);
    Ok(entry.ok_or_else(|| format!("there is no {kind} {name:?}"))?.value.unwrap_or_default())
}

/// The bytes of a field that is given either in place, as base64, or as a file.
fn contents(
    field: &str,
    data: &Option<String>,
    file: &Option<String>,
    dir: &Path,
) -> Result<Option<Vec<u8>>, String> {
    let Some(data) = given(data) else {
        return resolve(file, dir).map(|path| read(&path)).transpose();
    };
    let data: String = data.split_ascii_whitespace().collect();
    BASE64_STANDARD.decode(data).map(Some).map_err(|_| format!("{field}-data is not base64"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::Client;
    use crate::cluster::mock::Mock;
    use crate::tls::testing::TestCa;

    fn kubeconfig(cluster: &str, user: &str) -> String {
        format!(
            "current-context: here
contexts:
- {{name: there, context: {{cluster: other, user: other}}}}
- {{name: here, context: {{cluster: c, user: u}}}}
clusters:
- {{name: c, cluster: {{{cluster}}}}}
users:
- {{name: other, user: {{exec: {{command: login}}}}}}
- {{name: u, user: {{{user}}}}}
"
        )
    }

    /// A folder with the files that the tests' kubeconfigs name.
    fn folder(ca_pem: &str) -> tempfile::TempDir {
        let (dir, me) = (tempfile::tempdir().unwrap(), TestCa::new().issue("me"));
        for (name, text) in [
            ("ca.crt", ca_pem),
            ("other.crt", &TestCa::new().pem()),
            ("me.crt", &me.certificate),
            ("me.key", &me.key),
            ("token", "filed\n"),
        ] {
            fs::write(dir.path().join(name), text).unwrap();
        }
        dir
    }

    #[tokio::test]
    async fn connects_as_the_current_context_says() {
        let mock =
            Mock::start(|call| (200, json!([call.authorization, call.has_certificate]))).await;
        let dir = folder(&mock.ca_pem);
        let data = |file| BASE64_STANDARD.encode(fs::read(dir.path().join(file)).unwrap());
        let ca = "certificate-authority: ca.crt";
        let ca_data = format!("certificate-authority-data: {}", data("ca.crt"));
        let named = |name| format!("{ca}, tls-server-name: {name}");
        let inline = format!("client-certificate: me.crt, client-key-data: {}", data("me.key"));
        for (cluster, user, expected) in [
            (ca, "", Ok(json!([null, false]))),
            (ca, "token: 12345, exec: null", Ok(json!(["Bearer 12345", false]))),
            (&ca_data, "token: a, tokenFile: token", Ok(json!(["Bearer filed", false]))),
            (ca, "client-certificate: me.crt, client-key: me.key", Ok(json!([null, true]))),
            (&named("localhost"), &inline, Ok(json!([null, true]))),
            ("insecure-skip-tls-verify: true", "token: ''", Ok(json!([null, false]))),
            (&named("elsewhere.test"), "", Err("not valid for name")),
            ("certificate-authority: other.crt", "", Err("UnknownIssuer")),
        ] {
            let path = dir.path().join("config");
            let cluster = format!("server: '{}', {cluster}", mock.url);
            fs::write(&path, kubeconfig(&cluster, user)).unwrap();
            match (Client::from_kubeconfig(&path).unwrap().get("/").await, expected) {
                (Ok(seen), Ok(expected)) => assert_eq!(seen, Some(expected), "{user}"),
                (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{error}"),
                (answer, _) => panic!("{cluster}: {answer:?}"),
            }
        }
    }

    #[test]
    fn sends_no_token_over_plain_http() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, kubeconfig("server: 'http://localhost'", "token: secret")).unwrap();
        assert!(load(file.path()).unwrap().token.is_none());
    }

    #[test]
    fn says_what_is_wrong_and_quotes_no_credential() {
        let dir = folder(&TestCa::new().pem());
        let server = "server: 'https://localhost'";
        let cluster = |rest| kubeconfig(&format!("{server}, {rest}"), "token: secret");
        let user = |user| kubeconfig(&format!("{server}, certificate-authority: ca.crt"), user);
        for (text, expected) in [
            ("{}".into(), "current-context is not set"),
            ("current-context: a\ncontexts: null".into(), "there is no context \"a\""),
            (user("token: [secret]"), "not a valid kubeconfig at users[1].user.token"),
            (user("token: [secret"), "not a valid kubeconfig at line 9"),
            ("secret".into(), "not a valid kubeconfig: it has no fields"),
            ("current-context: 7".into(), "there is no context \"7\""),
            ("current-context: 0123".into(), "there is no context \"0123\""),
            ("{\n\t\"current-context\": \"a\"\n}".into(), "there is no context \"a\""),
            ("current-context: no".into(), "there is no context \"no\""),
            (cluster("insecure-skip-tls-verify: secret"), "cluster.insecure-skip-tls-verify"),
            (user("token: \"secret\\nmore\""), "the token is not one line of text"),
            (user("exec: {command: secret}"), "an exec plugin is not supported"),
            (user("auth-provider: {name: oidc}"), "an auth-provider is not supported"),
            (user("username: a, password: secret"), "a username and password is not supported"),
            (user("as: somebody"), "impersonation is not supported"),
            (user("tokenFile: missing"), "missing: No such file"),
            (user("client-key: me.key"), "must be given together"),
            (user("client-key-data: secret!"), "client-key-data is not base64"),
            (cluster("a: b"), "an https server needs certificate-authority"),
            (cluster("certificate-authority: token"), "no PEM certificate found"),
            (cluster("certificate-authority: ca.crt, insecure-skip-tls-verify: true"), "excludes"),
            (cluster("proxy-url: 'http://a:secret@localhost'"), "proxy-url is not supported"),
            (kubeconfig("server: 'https://a:secret@localhost'", ""), "server: a user name or"),
        ] {
            let path = dir.path().join("config");
            fs::write(&path, text).unwrap();
            let error = Client::from_kubeconfig(&path).unwrap_err().to_string();
            assert!(error.starts_with(&format!("kubeconfig {}: ", path.display())), "{error}");
            assert!(error.contains(expected), "{error}");
            assert!(!error.contains("secret") && !error.contains('\n'), "{error}");
        }
    }
}
