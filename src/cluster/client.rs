//! A small JSON client for a Kubernetes API.

use std::error::Error as StdError;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, iter};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use hyper::{Method, Request, Response, StatusCode};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::{Connection, Token};
use super::retry::Retries;
use super::{Error, kubeconfig};
use crate::tls::connector;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const AGENT: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
const JSON: &str = "application/json";

const CALL_LIMIT: Duration = Duration::from_secs(10);
/// Each call in flight is a connection, and anybody with a made-up token can cause one.
const MAX_CALLS: usize = 64;
const MAX_ANSWER_BYTES: usize = 1 << 30;
const MAX_MESSAGE_CHARS: usize = 1000;
/// How long a watch that died silently can hide a change.
const WATCH_LIMIT: Duration = Duration::from_secs(60);
const PAUSE_AFTER_CHANGE: Duration = Duration::from_millis(100);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

type Cause = Box<dyn StdError + Send + Sync>;

/// A client for one cluster. Clones share its connections.
///
/// A call is repeated after a 429, a 5xx or a broken connection, so each must be safe to repeat.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    server: String,
    token: Option<Token>,
    http: legacy::Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    calls: Semaphore,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.server).finish()
    }
}

impl Client {
    /// A client for the current context of a kubeconfig.
    pub fn from_kubeconfig(path: &Path) -> Result<Self, Error> {
        let origin = || format!("kubeconfig {}", path.display());
        Self::new(kubeconfig::load(path).map_err(|why| Error::config(origin(), why))?)
    }

    /// A client for the cluster that runs this Pod, as the Pod's service account.
    pub fn in_cluster() -> Result<Self, Error> {
        let fail = |why| Error::config("the Pod's service account", why);
        let variable = |name| {
            let value = env::var(name).ok().filter(|value| !value.is_empty());
            value.ok_or_else(|| fail(format!("{name} is not set; outside a Pod, use a kubeconfig")))
        };
        let host = variable("KUBERNETES_SERVICE_HOST")?;
        let port = variable("KUBERNETES_SERVICE_PORT")?;
        Self::new(
            Connection::service_account(&host, &port, SERVICE_ACCOUNT.as_ref()).map_err(fail)?,
        )
    }

    /// A client with no credentials, for a server on plain HTTP.
    pub fn anonymous(url: &str) -> Result<Self, Error> {
        let connection = Connection::new(url).map_err(|why| Error::config("server", why))?;
        if connection.is_encrypted() {
            return Err(Error::config(connection.server, "https needs a kubeconfig with its CA"));
        }
        Self::new(connection)
    }

    pub(super) fn new(connection: Connection) -> Result<Self, Error> {
        let Connection { server, trust, server_name, certificate, token } = connection;
        let connector = connector(trust, server_name, certificate)
            .map_err(|why| Error::config(&server, why))?;
        let http = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(30))
            .pool_max_idle_per_host(MAX_CALLS)
            .build(connector);
        Ok(Self(Arc::new(Shared { server, token, http, calls: Semaphore::new(MAX_CALLS) })))
    }

    /// Reads an object or a list, which is `None` if it does not exist.
    pub async fn get(&self, path: &str) -> Result<Option<Value>, Error> {
        match self.call(Method::GET, path, None).await {
            Err(error) if error.code() == Some(StatusCode::NOT_FOUND) => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Creates an object in the collection at `path`. It must have a name, or be a review.
    pub async fn create(&self, path: &str, object: &Value) -> Result<Value, Error> {
        self.call(Method::POST, path, Some((JSON, object))).await
    }

    /// Changes the object at `path` with a JSON merge patch.
    pub async fn merge_patch(&self, path: &str, patch: &Value) -> Result<Value, Error> {
        self.call(Method::PATCH, path, Some(("application/merge-patch+json", patch))).await
    }

    /// Calls `reconcile` with the items of a small collection: now, after every change, and again
    /// after a failure. Never returns.
    pub async fn follow<F>(&self, path: &str, mut reconcile: impl FnMut(Vec<Value>) -> F)
    where
        F: Future<Output = Result<(), Error>>,
    {
        let mut failing = false;
        loop {
            let round = async {
                let mut list = self.call(Method::GET, path, None).await?;
                let items = list.get_mut("items").and_then(Value::as_array_mut);
                reconcile(items.map(std::mem::take).unwrap_or_default()).await?;
                let version = list["metadata"]["resourceVersion"].as_str().unwrap_or_default();
                self.next_change(path, version).await
            };
            let result = round.await;
            match &result {
                Err(error) if !failing => tracing::warn!(%error, "retrying every second"),
                Err(error) => tracing::debug!(%error, "still retrying"),
                Ok(()) => {}
            }
            failing = result.is_err();
            sleep(if failing { PAUSE_AFTER_FAILURE } else { PAUSE_AFTER_CHANGE }).await;
        }
    }

    /// Waits until the collection may differ from what it was at `version`.
    async fn next_change(&self, path: &str, version: &str) -> Result<(), Error> {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("watch", "true"), ("resourceVersion", version)])
            .finish();
        let separator = if path.contains('?') { '&' } else { '?' };
        let url = format!("{}{path}{separator}{query}", self.0.server);
        let watch = async {
            let response = self.send(Method::GET, &url, None).await?;
            let code = response.status();
            let first = response.into_body().frame().await.transpose()?;
            Ok((code, first.and_then(|frame| frame.into_data().ok()).unwrap_or_default()))
        };
        match timeout(WATCH_LIMIT, watch).await {
            Ok(answer) => accepted(&Method::GET, &url, answer).map(drop),
            Err(_) => Ok(()),
        }
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<(&'static str, &Value)>,
    ) -> Result<Value, Error> {
        let url = format!("{}{path}", self.0.server);
        let deadline = Instant::now() + CALL_LIMIT;
        let mut retries = Retries::until(deadline);
        let answer = loop {
            let exchange = async {
                let _permit = self.0.calls.acquire().await?;
                let (head, body) = self.send(method.clone(), &url, body).await?.into_parts();
                Ok((head, Limited::new(body, MAX_ANSWER_BYTES).collect().await?.to_bytes()))
            };
            let answer: Result<_, Cause> = timeout_at(deadline, exchange)
                .await
                .unwrap_or_else(|_| Err(format!("no answer within {CALL_LIMIT:?}").into()));
            match retries.pause_after(answer.as_ref().ok().map(|(head, _)| head)) {
                Some(pause) => sleep(pause).await,
                None => break answer.map(|(head, body)| (head.status, body)),
            }
        };
        serde_json::from_slice(&accepted(&method, &url, answer)?).map_err(|error| Error::Call {
            method,
            url,
            cause: format!("the answer is not JSON: {error}"),
        })
    }

    async fn send(
        &self,
        method: Method,
        url: &str,
        body: Option<(&'static str, &Value)>,
    ) -> Result<Response<Incoming>, Cause> {
        let mut request = Request::builder()
            .method(method)
            .uri(url)
            .header(ACCEPT, JSON)
            .header(USER_AGENT, AGENT);
        if let Some(token) = &self.0.token {
            request = request.header(AUTHORIZATION, token.header().await);
        }
        let request = match body {
            Some((media_type, value)) => {
                request.header(CONTENT_TYPE, media_type).body(serde_json::to_vec(value)?.into())
            }
            None => request.body(Full::default()),
        }?;
        Ok(self.0.http.request(request).await?)
    }
}

/// The body of a successful answer, or else the error that explains what came.
fn accepted(
    method: &Method,
    url: &str,
    answer: Result<(StatusCode, Bytes), Cause>,
) -> Result<Bytes, Error> {
    match answer {
        Ok((code, body)) if code.is_success() => Ok(body),
        Ok((code, body)) => {
            let status: Value = serde_json::from_slice(&body).unwrap_or_default();
            let message = one_line(status["message"].as_str().unwrap_or("no reason given"));
            Err(Error::Refused { method: method.clone(), url: url.to_owned(), code, message })
        }
        Err(error) => {
            // The outer layers say only "client error (Connect)".
            let chain = iter::successors(Some(&*error as &dyn StdError), |&error| error.source());
            let cause = one_line(&chain.last().unwrap_or(&*error).to_string());
            Err(Error::Call { method: method.clone(), url: url.to_owned(), cause })
        }
    }
}

fn one_line(text: &str) -> String {
    text.chars().take(MAX_MESSAGE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;
    use crate::cluster::mock::Mock;

    #[tokio::test]
    async fn sends_each_verb() {
        let mock = Mock::start(|call| {
            (200, json!([call.method, call.path, call.content_type, call.body]))
        })
        .await;
        let (client, body) = (mock.client(), json!({"a": 1}));
        assert_eq!(client.get("/a?b=c").await.unwrap(), Some(json!(["GET", "/a?b=c", null, null])));
        assert_eq!(client.create("/a", &body).await.unwrap(), json!(["POST", "/a", JSON, body]));
        assert_eq!(
            client.merge_patch("/a", &body).await.unwrap(),
            json!(["PATCH", "/a", "application/merge-patch+json", body])
        );
    }

    #[tokio::test]
    async fn reports_a_refusal_on_one_line() {
        let mock =
            Mock::start(|call| (call.path[1..].parse().unwrap(), json!({"message": "a\nb"}))).await;
        let client = mock.client();
        assert_eq!(client.get("/404").await.unwrap(), None);
        let error = client.get("/403").await.unwrap_err();
        assert_eq!(error.to_string(), format!("GET {}/403: 403 Forbidden: a b", mock.url));
        let error = client.create("/404", &json!({})).await.unwrap_err();
        assert_eq!(error.code(), Some(StatusCode::NOT_FOUND));
        let error = client.get("/302").await.unwrap_err();
        assert_eq!(error.code(), Some(StatusCode::FOUND));
    }

    #[tokio::test]
    async fn repeats_a_call_whose_failure_may_pass() {
        for (codes, outcome) in [
            (vec![429, 503, 201], None),
            (vec![500, 409], Some(409)),
            (vec![500, 502, 503, 504], Some(504)),
        ] {
            let mut answers = codes.clone().into_iter();
            let mock = Mock::start(move |_| (answers.next().unwrap(), json!({}))).await;
            let error = mock.client().create("/a", &json!({})).await.err();
            assert_eq!(error.map(|error| error.code().unwrap().as_u16()), outcome);
            assert_eq!(mock.calls().len(), codes.len());
        }
    }

    #[tokio::test]
    async fn reads_plain_http_anonymously_and_gets_over_a_hang_up() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let client = Client::anonymous(&url).unwrap();
        let answer = async |body: &str| {
            let (mut tcp, _) = listener.accept().await.unwrap();
            let mut lines = BufReader::new(&mut tcp).lines();
            while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
            tcp.write_all(format!("HTTP/1.0 200 OK\r\n\r\n{body}").as_bytes()).await.unwrap();
        };
        let hang_up_first = async {
            drop(listener.accept().await.unwrap());
            answer("[1]").await;
        };
        assert_eq!(tokio::join!(client.get("/"), hang_up_first).0.unwrap(), Some(json!([1])));
        let error = tokio::join!(client.get("/"), answer("<html>")).0.unwrap_err().to_string();
        assert!(error.starts_with(&format!("GET {url}/: the answer is not JSON")), "{error}");
    }
}
