//! Calls webhooks. Every address that an object names is dialled here, and only by a [`Dialer`].

mod failure;
mod service;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use apimachinery::go::{Url, quote};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::{ACCEPT, CONTENT_TYPE, HOST, USER_AGENT};
use hyper::{Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::pki_types::ServerName;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::net::TcpListener;

pub use self::service::ServiceAddress;
use self::service::ServiceReference;
use crate::BoxError;
use crate::tls::{self, Trust, pem};

/// An answer may be this much longer than four times its request.
const ANSWER_ALLOWANCE: usize = 8 << 20;
const MAX_IDLE_CONNECTIONS: usize = 25;

/// The right to call webhooks. It takes a listening socket to get one, so a command that only
/// works on files has none.
#[derive(Clone)]
pub struct Dialer(Arc<[ServiceAddress]>);

/// The `clientConfig` of an admission or a conversion webhook.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClientConfig {
    url: String,
    service: Option<ServiceReference>,
    ca_bundle: String,
}

impl Dialer {
    pub fn for_server(_: &TcpListener, services: &[ServiceAddress]) -> Self {
        Self(services.into())
    }

    pub fn endpoint(&self, config: ClientConfig) -> Endpoint {
        Endpoint { dialer: self.clone(), config, route: OnceLock::new() }
    }
}

/// One webhook, with its connections. It costs nothing until it is first called.
pub struct Endpoint {
    dialer: Dialer,
    config: ClientConfig,
    route: OnceLock<Result<Route, String>>,
}

struct Route {
    /// The host and port that the webhook knows itself by.
    host: String,
    /// Those that are dialled, or why there are none.
    address: Result<String, String>,
    path: String,
    http: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
}

/// Why a call gave no answer, in the words of Go's client.
pub enum Failure {
    /// The `clientConfig` is of no use.
    Setup(String),
    Call(String),
}

impl Endpoint {
    /// Posts a review, and reads the one that comes back.
    pub async fn call<T: DeserializeOwned>(
        &self,
        review: &Value,
        seconds: u64,
    ) -> Result<T, Failure> {
        let route = self.route.get_or_init(|| self.find_route());
        let route = route.as_ref().map_err(|why| Failure::Setup(why.clone()))?;
        let target = format!("{}?timeout={seconds}s", route.path);
        let fail = |why: &str| {
            let url = format!("https://{}{target}", route.host);
            Failure::Call(format!("Post {}: {why}", quote(&url)))
        };
        let address = route.address.as_ref().map_err(|why| fail(why))?;
        let exchange = route.post(format!("https://{address}{target}"), review.to_string());
        let response = tokio::time::timeout(Duration::from_secs(seconds), exchange)
            .await
            .map_err(|_| fail("context deadline exceeded"))?
            .map_err(|error| fail(&failure::of_transport(&*error, address)))?;
        failure::decode(&response).map_err(Failure::Call)
    }

    fn find_route(&self) -> Result<Route, String> {
        let (host, address, path, server_name) = match &self.config.service {
            Some(service) => {
                let name = ServerName::try_from(service.dns_name()).map_err(|it| it.to_string())?;
                (service.host(), service.resolve(&self.dialer.0), &*service.path, Some(name))
            }
            None => {
                let url = Url::parse(&self.config.url)?;
                (url.host.to_owned(), Ok(url.host.to_owned()), url.path, None)
            }
        };
        let connector =
            tls::connector(self.trust()?, server_name, None).map_err(|it| it.to_string())?;
        let http = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(30))
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
            .build(connector);
        Ok(Route { host, address, path: clean(path), http })
    }

    fn trust(&self) -> Result<Trust, &'static str> {
        if self.config.ca_bundle.is_empty() {
            return Ok(Trust::Bundle(rustls_native_certs::load_native_certs().certs));
        }
        let bundle = STANDARD.decode(&self.config.ca_bundle).unwrap_or_default();
        pem::certificates(&bundle)
            .map(Trust::Bundle)
            .map_err(|_| "unable to load root certificates: unable to parse bytes as PEM block")
    }
}

impl Route {
    async fn post(&self, url: String, body: String) -> Result<Response<Bytes>, BoxError> {
        let limit = 4 * body.len() + ANSWER_ALLOWANCE;
        let request = Request::post(url)
            .header(HOST, &self.host)
            .header(ACCEPT, "application/json, */*")
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, "kube-apiserver-admission")
            .body(Full::from(body))?;
        let (head, body) = self.http.request(request).await?.into_parts();
        Ok(Response::from_parts(head, Limited::new(body, limit).collect().await?.to_bytes()))
    }
}

/// As Go's `path.Clean`. envtest relies on it, since its URLs have two slashes.
fn clean(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    format!("/{}", segments.join("/"))
}
