//! A client that makes a TLS connection for each request.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::client::conn::{http1, http2};
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::ca::{Pair, TestCa};
use crate::support::{Process, patiently};

const WHO_AM_I: &str = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

type Failure = Box<dyn std::error::Error>;

#[derive(Clone, Default)]
pub struct Https {
    pub ca: String,
    pub token: Option<String>,
    pub identity: Option<Pair>,
    pub http2: bool,
}

impl Https {
    pub fn trusting(authority: &TestCa) -> Self {
        Self { ca: authority.pem(), ..Self::default() }
    }

    pub fn from_kubeconfig(path: &str) -> Self {
        let config: Value =
            serde_saphyr::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
        let ca = config["clusters"][0]["cluster"]["certificate-authority-data"].as_str().unwrap();
        Self {
            ca: String::from_utf8(BASE64_STANDARD.decode(ca).unwrap()).unwrap(),
            token: config["users"][0]["user"]["token"].as_str().map(String::from),
            ..Self::default()
        }
    }

    pub async fn get(&self, server: &Process, path: &str) -> Result<Response<Bytes>, Failure> {
        patiently("an answer", self.send(server.address(), "GET", path, "")).await
    }

    /// The user that the server takes this client for, or else the code of its refusal.
    pub async fn who_am_i(&self, server: &Process) -> Result<Value, u16> {
        let response = patiently("an answer", self.send(server.address(), "POST", WHO_AM_I, "{}"))
            .await
            .unwrap();
        let review: Value = serde_json::from_slice(response.body()).unwrap();
        match response.status().as_u16() {
            201 => Ok(review["status"]["userInfo"].clone()),
            code => Err(code),
        }
    }

    pub async fn send(
        &self,
        address: &str,
        method: &str,
        path: &str,
        body: &'static str,
    ) -> Result<Response<Bytes>, Failure> {
        let tcp = TcpStream::connect(address).await?;
        let connector = TlsConnector::from(Arc::new(self.config()?));
        let tls = TokioIo::new(connector.connect("127.0.0.1".try_into()?, tcp).await?);
        let mut request = Request::builder().method(method).uri(format!("https://{address}{path}"));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = request.body(Full::new(Bytes::from(body)))?;
        let response = if self.http2 {
            let (mut sender, connection) = http2::handshake(TokioExecutor::new(), tls).await?;
            tokio::spawn(connection);
            sender.send_request(request).await?
        } else {
            let (mut sender, connection) = http1::handshake(tls).await?;
            tokio::spawn(connection);
            sender.send_request(request).await?
        };
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
    }

    fn config(&self) -> Result<ClientConfig, Failure> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.ca.as_bytes())?)?;
        #[expect(deprecated, reason = "the server uses ring too")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots);
        let mut config = match &self.identity {
            Some(Pair { certificate, key }) => builder.with_client_auth_cert(
                vec![CertificateDer::from_pem_slice(certificate.as_bytes())?],
                PrivateKeyDer::from_pem_slice(key.as_bytes())?,
            )?,
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![if self.http2 { "h2" } else { "http/1.1" }.into()];
        Ok(config)
    }
}
