//! A small HTTP client: `client.post(path, &object).await.expect(201)`.

use std::error::Error;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::http::{HeaderMap, Response, request};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use super::{PATIENCE, patiently};

type Failure = Box<dyn Error + Send + Sync>;

/// A client of one server. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    url: String,
    http: legacy::Client<HttpConnector, Full<Bytes>>,
}

impl Client {
    pub fn new(url: &str) -> Self {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let http = legacy::Client::builder(TokioExecutor::new()).build(connector);
        Self { url: url.to_owned(), http }
    }

    /// Begins a request, which is sent when it is awaited.
    pub fn request(&self, method: &str, path: &str) -> Request {
        Request {
            http: self.http.clone(),
            summary: format!("{method} {path}"),
            head: request::Builder::new().method(method).uri(format!("{}{path}", self.url)),
            body: Bytes::new(),
        }
    }

    pub fn get(&self, path: &str) -> Request {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str, object: &Value) -> Request {
        self.request("POST", path).json("application/json", object)
    }

    pub fn put(&self, path: &str, object: &Value) -> Request {
        self.request("PUT", path).json("application/json", object)
    }

    /// A JSON merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Request {
        self.request("PATCH", path).json("application/merge-patch+json", patch)
    }

    pub fn json_patch(&self, path: &str, operations: &Value) -> Request {
        self.request("PATCH", path).json("application/json-patch+json", operations)
    }

    /// A server-side apply as `manager`.
    pub fn apply(&self, path: &str, manager: &str, object: &Value) -> Request {
        self.request("PATCH", &with_query(path, &format!("fieldManager={manager}")))
            .json("application/apply-patch+yaml", object)
    }

    pub fn delete(&self, path: &str) -> Request {
        self.request("DELETE", path)
    }

    /// Opens a watch of `path`, which may have a query, and returns once its headers are here.
    pub async fn watch(&self, path: &str) -> Watch {
        let opening = self.get(&with_query(path, "watch=true")).open();
        let response = patiently("a watch's headers", opening).await.unwrap();
        assert_eq!(response.status(), 200, "watching {path}");
        Watch { body: response.into_body(), unread: Vec::new() }
    }
}

fn with_query(path: &str, parameter: &str) -> String {
    format!("{path}{}{parameter}", if path.contains('?') { '&' } else { '?' })
}

/// A request to await. Awaiting panics if no answer comes; [`Request::try_send`] does not.
#[must_use = "a request is sent when it is awaited"]
pub struct Request {
    http: legacy::Client<HttpConnector, Full<Bytes>>,
    summary: String,
    head: request::Builder,
    body: Bytes,
}

impl Request {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: self.head.header(name, value), ..self }
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn json(self, media_type: &str, body: &Value) -> Self {
        self.header("content-type", media_type).body(body.to_string())
    }

    pub async fn try_send(self) -> Result<Reply, Failure> {
        let request = self.summary.clone();
        let exchange = async {
            let (head, body) = self.open().await?.into_parts();
            let body = body.collect().await?.to_bytes();
            Ok(Reply { status: head.status.as_u16(), headers: head.headers, body, request })
        };
        tokio::time::timeout(PATIENCE, exchange).await?
    }

    async fn open(self) -> Result<Response<Incoming>, Failure> {
        Ok(self.http.request(self.head.body(Full::new(self.body))?).await?)
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = BoxFuture<'static, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        let summary = self.summary.clone();
        Box::pin(async move {
            self.try_send().await.unwrap_or_else(|error| panic!("{summary}: {error:?}"))
        })
    }
}

/// A whole response.
#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    request: String,
}

impl Reply {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_slice(&self.body) {
            Ok(value) => value,
            Err(error) => panic!("{} answered no JSON ({error}): {}", self.request, self.text()),
        }
    }

    /// Asserts the status and returns the JSON body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{} answered {}", self.request, self.text());
        self.json()
    }
}

/// An open watch.
pub struct Watch {
    body: Incoming,
    unread: Vec<u8>,
}

impl Watch {
    /// The next event, or `None` at a clean end. A broken stream panics.
    pub async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line: Vec<u8> = self.unread.drain(..=end).collect();
                return Some(serde_json::from_slice(&line).expect("an event is a line of JSON"));
            }
            let Some(frame) = patiently("a watch event", self.body.frame()).await else {
                assert!(self.unread.is_empty(), "the watch ended inside an event");
                return None;
            };
            if let Some(data) = frame.expect("the watch was cut off").data_ref() {
                self.unread.extend_from_slice(data);
            }
        }
    }
}
