//! Where a cluster is, how to recognise it, and how to identify ourselves to it.

use std::fs;
use std::net::Ipv6Addr;
use std::path::{Path, PathBuf};

use hyper::Uri;
use hyper::header::HeaderValue;
use parking_lot::Mutex;
use rustls::RootCertStore;
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;

use crate::tls::{Trust, pem};

/// The settings of a client. Errors here are one line, to which the caller adds the origin.
pub struct Connection {
    /// The URL that paths are appended to.
    pub server: String,
    pub trust: Trust,
    pub server_name: Option<ServerName<'static>>,
    pub certificate: Option<CertifiedKey>,
    pub token: Option<Token>,
}

impl Connection {
    /// A connection with no credentials, that trusts no CA yet.
    pub fn new(url: &str) -> Result<Self, &'static str> {
        // No message repeats the URL, which may hold a password.
        let expected = "expected a URL such as https://HOST:PORT";
        let uri: Uri = url.parse().map_err(|_| expected)?;
        let (Some(scheme @ ("http" | "https")), Some(authority), None) =
            (uri.scheme_str(), uri.authority(), uri.query())
        else {
            return Err(expected);
        };
        if authority.as_str().contains('@') {
            return Err("a user name or password in the URL is not supported");
        }
        let port = authority.as_str().strip_prefix(authority.host()).unwrap_or_default();
        if authority.host().is_empty() || (!port.is_empty() && authority.port().is_none()) {
            return Err(expected);
        }
        Ok(Self {
            server: format!("{scheme}://{authority}{}", uri.path().trim_end_matches('/')),
            trust: Trust::SignedBy(RootCertStore::empty()),
            server_name: None,
            certificate: None,
            token: None,
        })
    }

    /// The connection of a Pod whose service account is mounted at `dir`.
    pub fn service_account(host: &str, port: &str, dir: &Path) -> Result<Self, String> {
        let url = match host.parse::<Ipv6Addr>() {
            Ok(_) => format!("https://[{host}]:{port}"),
            Err(_) => format!("https://{host}:{port}"),
        };
        let ca = dir.join("ca.crt");
        let roots = pem::roots(&read(&ca)?).map_err(|why| format!("{}: {why}", ca.display()))?;
        Ok(Self {
            trust: Trust::SignedBy(roots),
            token: Some(Token::from_file(dir.join("token"))?),
            ..Self::new(&url)?
        })
    }

    pub fn is_encrypted(&self) -> bool {
        self.server.starts_with("https:")
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Our bearer token.
pub struct Token {
    file: Option<PathBuf>,
    latest: Mutex<HeaderValue>,
}

impl Token {
    pub fn fixed(token: &str) -> Result<Self, &'static str> {
        let header = bearer(token.as_bytes()).ok_or("the token is not one line of text")?;
        Ok(Self { file: None, latest: Mutex::new(header) })
    }

    pub fn from_file(path: PathBuf) -> Result<Self, String> {
        let header = bearer(&read(&path)?)
            .ok_or_else(|| format!("{} must hold a token, on one line", path.display()))?;
        Ok(Self { file: Some(path), latest: Mutex::new(header) })
    }

    /// The `Authorization` header. A file is read each time, which costs little beside the call
    /// itself, and its last token stands in while it is being replaced.
    pub async fn header(&self) -> HeaderValue {
        if let Some(file) = &self.file
            && let Ok(contents) = tokio::fs::read(file).await
            && let Some(header) = bearer(&contents)
        {
            *self.latest.lock() = header;
        }
        self.latest.lock().clone()
    }
}

fn bearer(token: &[u8]) -> Option<HeaderValue> {
    let token = Some(token.trim_ascii()).filter(|token| !token.is_empty())?;
    let mut header = HeaderValue::from_bytes(&[b"Bearer ", token].concat()).ok()?;
    header.set_sensitive(true);
    Some(header)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tls::testing::localhost;

    #[test]
    fn reads_a_url() {
        for (url, expected) in [
            ("http://127.0.0.1:8080/", Some("http://127.0.0.1:8080")),
            ("HTTPS://[::1]:6443", Some("https://[::1]:6443")),
            ("https://proxy.test/clusters/a/", Some("https://proxy.test/clusters/a")),
            ("", None),
            ("localhost:8080", None),
            ("ftp://localhost", None),
            ("http://:80", None),
            ("http://localhost:99999", None),
            ("http://localhost?a=b", None),
            ("https://me:secret@localhost", None),
        ] {
            let server = Connection::new(url).ok().map(|connection| connection.server);
            assert_eq!(server.as_deref(), expected, "{url}");
        }
    }

    #[tokio::test]
    async fn a_service_accounts_token_rotates() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("token");
        fs::write(dir.path().join("ca.crt"), localhost().ca_pem).unwrap();
        fs::write(&file, "one\n").unwrap();
        let connection = Connection::service_account("::1", "443", dir.path()).unwrap();
        assert_eq!(connection.server, "https://[::1]:443");

        let token = connection.token.unwrap();
        assert_eq!(token.header().await, "Bearer one");
        for (contents, expected) in [("two", "Bearer two"), ("", "Bearer two"), ("3", "Bearer 3")] {
            fs::write(&file, contents).unwrap();
            assert_eq!(token.header().await, expected);
        }
    }
}
