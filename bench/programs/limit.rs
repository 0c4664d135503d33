//! `limit FILE` prints its URL, and answers every request with the file: hyper and rustls alone.

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::Response;
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

#[tokio::main]
async fn main() -> Outcome {
    let path = std::env::args_os().nth(1).ok_or("usage: limit FILE")?;
    let body = Bytes::from_static(std::fs::read(path)?.leak());
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    let key = identity.signing_key.serialize_der().try_into()?;
    #[expect(deprecated, reason = "it is the server's cryptography")]
    let mut provider = rustls::crypto::ring::default_provider();
    provider.kx_groups = vec![rustls::crypto::ring::kx_group::X25519];
    let mut tls = rustls::ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.into()], key)?;
    tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let acceptor = TlsAcceptor::from(Arc::new(tls));

    let socket = TcpListener::bind("127.0.0.1:0").await?;
    println!("https://{}", socket.local_addr()?);
    loop {
        tokio::spawn(serve(socket.accept().await?.0, acceptor.clone(), body.clone()));
    }
}

async fn serve(tcp: TcpStream, acceptor: TlsAcceptor, body: Bytes) -> Outcome {
    tcp.set_nodelay(true)?;
    let tls = acceptor.accept(tcp).await?;
    let (is_http2, io) = (tls.get_ref().1.alpn_protocol() == Some(b"h2"), TokioIo::new(tls));
    let service = service_fn(move |_| {
        let mut response = Response::new(Full::new(body.clone()));
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache, private"));
        std::future::ready(Ok::<_, Infallible>(response))
    });
    Ok(match is_http2 {
        true => http2::Builder::new(TokioExecutor::new()).serve_connection(io, service).await,
        false => http1::Builder::new().serve_connection(io, service).await,
    }?)
}
