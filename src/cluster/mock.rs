//! A scripted cluster on loopback, for tests.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::Client;
use super::connection::Connection;
use crate::tls::Trust;
use crate::tls::{Acceptor, pem, testing};

/// A request, other than a watch, that the mock received.
#[derive(Clone)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub content_type: Option<String>,
    pub authorization: Option<String>,
    pub has_certificate: bool,
    pub body: Value,
}

type Script = dyn FnMut(&Call) -> (u16, Value) + Send;

/// Serves until the test's runtime ends.
pub struct Mock {
    pub url: String,
    pub ca_pem: String,
    state: Arc<State>,
}

struct State {
    script: Mutex<Box<Script>>,
    calls: Mutex<Vec<Call>>,
    changes: watch::Sender<()>,
}

impl Mock {
    pub async fn start(script: impl FnMut(&Call) -> (u16, Value) + Send + 'static) -> Self {
        let identity = testing::localhost();
        let acceptor = Acceptor::from_identity(&identity, true).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let state = Arc::new(State {
            script: Mutex::new(Box::new(script)),
            calls: Mutex::default(),
            changes: watch::Sender::new(()),
        });
        tokio::spawn(state.clone().serve(listener, acceptor));
        Self { url, ca_pem: identity.ca_pem, state }
    }

    pub fn client(&self) -> Client {
        let trust = Trust::SignedBy(pem::roots(self.ca_pem.as_bytes()).unwrap());
        Client::new(Connection { trust, ..Connection::new(&self.url).unwrap() }).unwrap()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.state.calls.lock().clone()
    }

    pub fn is_watched(&self) -> bool {
        self.state.changes.receiver_count() > 0
    }

    /// Sends an event to every open watch.
    pub fn announce_change(&self) {
        self.state.changes.send_replace(());
    }
}

impl State {
    async fn serve(self: Arc<Self>, listener: TcpListener, acceptor: Acceptor) {
        while let Ok((tcp, _)) = listener.accept().await {
            let Ok(tls) = acceptor.accept(tcp).await else { continue };
            let (state, certified) = (self.clone(), tls.get_ref().1.peer_certificates().is_some());
            let service = service_fn(move |request| state.clone().answer(request, certified));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(tls), service));
        }
    }

    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        has_certificate: bool,
    ) -> hyper::Result<Response<Full<Bytes>>> {
        let (head, body) = request.into_parts();
        if head.uri.query().is_some_and(|query| query.contains("watch=true")) {
            self.changes.subscribe().changed().await.unwrap();
            return Ok(Response::new(r#"{"type":"MODIFIED"}"#.into()));
        }
        let header = |name| head.headers.get(name).map(|value| value.to_str().unwrap().to_owned());
        let call = Call {
            method: head.method.to_string(),
            path: head.uri.to_string(),
            content_type: header("content-type"),
            authorization: header("authorization"),
            has_certificate,
            body: serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default(),
        };
        let (code, body) = self.script.lock()(&call);
        self.calls.lock().push(call);
        Ok(Response::builder().status(code).body(body.to_string().into()).unwrap())
    }
}
