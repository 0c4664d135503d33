//! A webhook that answers as a test tells it to, and remembers its calls.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::ca::{Pair, TestCa};
use crate::support::objects::merged;

pub enum Answer {
    /// The `response` of a review. Its uid is filled in.
    Response(Value),
    Raw(u16, &'static str),
    Never,
}

pub fn allow() -> Answer {
    Answer::Response(json!({"allowed": true}))
}

pub fn patch(operations: Value) -> Answer {
    let patch = STANDARD.encode(operations.to_string());
    Answer::Response(json!({"allowed": true, "patchType": "JSONPatch", "patch": patch}))
}

type Script = dyn Fn(&str, &Value) -> Answer + Send + Sync;

struct Shared {
    script: Box<Script>,
    calls: Mutex<Vec<(String, Value)>>,
    connections: AtomicUsize,
}

pub struct Webhook {
    pub address: SocketAddr,
    pub ca: TestCa,
    certificate: String,
    shared: Arc<Shared>,
    _task: JoinSet<()>,
}

impl Webhook {
    /// `script` gets the path without its slash, and the `request` of the review. The certificate
    /// is for loopback and for the Service `system/hooks`.
    pub async fn start(script: impl Fn(&str, &Value) -> Answer + Send + Sync + 'static) -> Self {
        let ca = TestCa::new();
        let pair = ca.issue_with("webhook", |params| {
            let name = rcgen::SanType::DnsName("hooks.system.svc".try_into().unwrap());
            params.subject_alt_names.push(name);
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (calls, connections) = Default::default();
        let shared = Arc::new(Shared { script: Box::new(script), calls, connections });
        let (address, mut task) = (listener.local_addr().unwrap(), JoinSet::new());
        task.spawn(serve(listener, acceptor(&pair), shared.clone()));
        Self { address, ca, certificate: pair.certificate, shared, _task: task }
    }

    /// As envtest writes it: with two slashes, and the certificate itself in place of its CA.
    pub fn client_config(&self, path: &str) -> Value {
        let url = format!("https://{}//{path}", self.address);
        json!({"url": url, "caBundle": STANDARD.encode(&self.certificate)})
    }

    /// The paths and the requests since this was last asked.
    pub fn take_calls(&self) -> Vec<(String, Value)> {
        std::mem::take(&mut self.shared.calls.lock())
    }

    pub fn take_paths(&self) -> Vec<String> {
        self.take_calls().into_iter().map(|(path, _)| path).collect()
    }

    pub fn take_requests(&self) -> Vec<Value> {
        self.take_calls().into_iter().map(|(_, request)| request).collect()
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }
}

#[expect(deprecated, reason = "the server is built with ring")]
fn acceptor(pair: &Pair) -> TlsAcceptor {
    let chain = vec![CertificateDer::from_pem_slice(pair.certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    Arc::new(config.with_single_cert(chain, key).unwrap()).into()
}

async fn serve(listener: TcpListener, acceptor: TlsAcceptor, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        shared.connections.fetch_add(1, Ordering::SeqCst);
        let (acceptor, shared) = (acceptor.clone(), shared.clone());
        connections.spawn(async move {
            let Ok(stream) = acceptor.accept(stream).await else { return };
            let service = service_fn(move |request| answer(shared.clone(), request));
            let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
        });
    }
}

async fn answer(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let path = request.uri().path()[1..].to_owned();
    let body = request.into_body().collect().await.unwrap().to_bytes();
    let review: Value = serde_json::from_slice(&body).unwrap();
    let answer = (shared.script)(&path, &review["request"]);
    shared.calls.lock().push((path, review["request"].clone()));
    let (status, body) = match answer {
        Answer::Response(response) => {
            let response = merged(json!({"uid": review["request"]["uid"]}), response);
            let (api_version, kind) = (&review["apiVersion"], &review["kind"]);
            (
                200,
                json!({"apiVersion": api_version, "kind": kind, "response": response}).to_string(),
            )
        }
        Answer::Raw(status, body) => (status, body.to_owned()),
        Answer::Never => std::future::pending().await,
    };
    let media_type = if body.starts_with('{') { "application/json" } else { "text/plain" };
    let response = Response::builder().status(status).header("content-type", media_type);
    Ok(response.body(body.into()).unwrap())
}
