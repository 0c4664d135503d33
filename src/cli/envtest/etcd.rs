//! The stand-in for etcd. It stores nothing itself: it tells the server where its data folder is,
//! so that the objects live exactly as long as etcd's would.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::TcpListener;

use super::upstream;
use crate::BoxError;
use crate::endpoints::{page_not_found, respond};
use crate::tls::{self, Trust};

const STORE_PATH: &str = "/autoscaling-apiserver/store";
const MAX_PATH_BYTES: usize = 4096;
/// fabric8 starts the server without waiting for etcd.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRY_INTERVAL: Duration = Duration::from_millis(10);

pub async fn run(words: &[String]) -> Result<(), BoxError> {
    let Some(flags) = upstream::ETCD.parse(words)? else { return Ok(()) };
    let url = flags.list("listen-client-urls").first().copied();
    let address = address_of(url.unwrap_or("http://localhost:2379"))
        .map_err(|why| format!("--listen-client-urls: {why}"))?;
    // A folder of its own leaves alone what a real etcd may have kept there.
    let store = std::path::absolute(flags.get("data-dir").unwrap_or("default.etcd"))?
        .join("autoscaling-apiserver");
    let store = Bytes::copy_from_slice(store.as_os_str().as_bytes());
    let listener = TcpListener::bind(address).await;
    let listener = listener.map_err(|error| format!("cannot listen on {address}: {error}"))?;
    loop {
        let ((connection, _), store) = (listener.accept().await?, store.clone());
        let answer = service_fn(move |request: Request<Incoming>| {
            std::future::ready(Ok::<_, Infallible>(match request.uri().path() {
                "/health" => respond(200, "application/json", r#"{"health":"true","reason":""}"#),
                STORE_PATH => respond(200, "application/octet-stream", store.clone()),
                _ => page_not_found(),
            }))
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(connection), answer));
    }
}

/// Asks the stand-in at `url` where the store is.
pub async fn find_store(url: &str) -> Result<PathBuf, BoxError> {
    let uri: Uri = format!("http://{}{STORE_PATH}", address_of(url)?).parse()?;
    // The types of the server's other clients, which are compiled already.
    let connector = tls::connector(Trust::Bundle(Vec::new()), None, None)?;
    let client = Client::builder(TokioExecutor::new()).build::<_, Full<Bytes>>(connector);
    let deadline = Instant::now() + PATIENCE;
    let response = loop {
        match tokio::time::timeout(PATIENCE, client.get(uri.clone())).await {
            Ok(Ok(response)) => break response,
            Ok(Err(error)) if error.is_connect() && Instant::now() < deadline => {
                tokio::time::sleep(RETRY_INTERVAL).await;
            }
            _ => return Err(format!("no etcd answers at {url}").into()),
        }
    };
    if response.status() != 200 {
        return Err(
            format!("{url} is not the etcd that `autoscaling-apiserver envtest` makes").into()
        );
    }
    let path = Limited::new(response.into_body(), MAX_PATH_BYTES).collect().await?.to_bytes();
    Ok(OsStr::from_bytes(&path).into())
}

/// Both sides share a folder, and so a machine: "every address" is taken to mean loopback.
fn address_of(url: &str) -> Result<SocketAddr, String> {
    let addresses = url.trim_end_matches('/').strip_prefix("http://").map(str::to_socket_addrs);
    let address = addresses.and_then(|found| found.ok()?.min_by_key(SocketAddr::is_ipv6));
    let mut address =
        address.ok_or_else(|| format!("{url:?} is not like http://127.0.0.1:2379"))?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(address)
}
