//! Accepts connections and speaks HTTP/1.1, HTTP/2 or WebSocket on them.

use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use axum::body::Body;
use axum::response::Response;
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

use super::chain::Chain;
use super::{batching, overdue};
use crate::auth::Peer;
use crate::endpoints::websocket;
use crate::tls::Acceptor;

/// Room for a thousand watchers that connect at once.
const BACKLOG: u32 = 4096;
/// For the first byte, and for each request's headers. It also ends an idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_secs(30);
const MAX_STREAMS: u32 = 1000;
/// Requests that their client gave up before we read them. One more ends the connection, with all
/// the watches on it, and a short stall behind an aggregator leaves many.
const MAX_UNREAD_RESETS: usize = 4 * MAX_STREAMS as usize;
const MAX_HEADER_BYTES: u32 = 256 << 10;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// One type for both, so that hyper is compiled once.
type Socket = Either<TlsStream<TcpStream>, TcpStream>;

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Accepts until `stopping`, and returns the connections that are still open then.
pub async fn serve(
    socket: TcpListener,
    acceptor: Option<Acceptor>,
    chain: Arc<Chain>,
    stopping: CancellationToken,
) -> JoinSet<()> {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stopping.cancelled() => return connections,
            Some(_) = connections.join_next() => {}
            accepted = socket.accept() => match accepted {
                Ok((tcp, _)) => {
                    let connection = Connection { chain: chain.clone(), stopping: stopping.child_token() };
                    connections.spawn(overdue::send(connection.run(tcp, acceptor.clone())));
                }
                Err(error) => {
                    // Most likely out of file descriptors, which only waiting can mend.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
}

struct Connection {
    chain: Arc<Chain>,
    stopping: CancellationToken,
}

impl Connection {
    async fn run(self, tcp: TcpStream, acceptor: Option<Acceptor>) {
        let _ = tcp.set_nodelay(true);
        if let Some(acceptor) = acceptor {
            match self.stopping.run_until_cancelled(acceptor.accept(tcp)).await {
                Some(Ok(tls)) => {
                    let session = tls.get_ref().1;
                    let peer = Peer::new(session.peer_certificates().unwrap_or_default());
                    let http2 = session.alpn_protocol() == Some(b"h2");
                    self.speak(Either::Left(tls), http2, peer).await;
                }
                Some(Err(error)) => tracing::debug!(%error, "a TLS handshake failed"),
                None => {}
            }
            return;
        }
        let mut start = [0; 3];
        let peeked = tokio::time::timeout(HEADER_TIMEOUT, tcp.peek(&mut start));
        if let Some(Ok(Ok(_))) = self.stopping.run_until_cancelled(peeked).await {
            self.speak(Either::Right(tcp), &start == b"PRI", Peer::default()).await;
        }
    }

    async fn speak(self, io: Socket, http2: bool, peer: Peer) {
        let shared = Arc::new(Shared {
            chain: self.chain,
            peer,
            cut: CancellationToken::new(),
            websocket: Mutex::default(),
        });
        let service = service_fn(|request| Box::pin(shared.clone().answer(request)));
        let (cut, stopping) = (&shared.cut, &self.stopping);
        if http2 {
            return batching::run(io, |io| {
                let connection = http2::Builder::new(overdue::Executor)
                    .timer(TokioTimer::new())
                    .keep_alive_interval(PING_INTERVAL)
                    .max_concurrent_streams(MAX_STREAMS)
                    .max_pending_accept_reset_streams(MAX_UNREAD_RESETS)
                    .max_header_list_size(MAX_HEADER_BYTES)
                    .serve_connection(TokioIo::new(io), service);
                drive(connection, http2::Connection::graceful_shutdown, cut, stopping)
            })
            .await;
        }
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_buf_size(MAX_HEADER_BYTES as usize)
            .serve_connection(TokioIo::new(io), service)
            .with_upgrades();
        drive(connection, http1::UpgradeableConnection::graceful_shutdown, cut, stopping).await;

        let websocket = shared.websocket.lock().take();
        if let Some((upgrade, frames)) = websocket
            && let Ok(socket) = upgrade.await
            && let Err(error) = Box::pin(websocket::send(TokioIo::new(socket), frames)).await
        {
            tracing::debug!(%error, "a WebSocket failed");
        }
    }
}

/// What the requests of one connection share.
struct Shared {
    chain: Arc<Chain>,
    peer: Peer,
    cut: CancellationToken,
    /// What to send once HTTP is over, if a request has asked for that.
    websocket: Mutex<Option<(OnUpgrade, Body)>>,
}

impl Shared {
    async fn answer(self: Arc<Self>, mut request: Request<Incoming>) -> io::Result<Response> {
        let upgrade = request.extensions_mut().remove::<OnUpgrade>();
        if upgrade.is_some() {
            websocket::move_token_to_header(request.headers_mut());
        }
        let request =
            request.map(|body| if body.is_end_stream() { Body::empty() } else { Body::new(body) });
        let Some(response) = self.chain.handle(&self.peer, request).await else {
            self.cut.cancel();
            return Err(io::Error::other("a fault rule dropped the response"));
        };
        let mut response = overdue::enforce(response);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let frames = mem::take(response.body_mut());
            *self.websocket.lock() = upgrade.map(|upgrade| (upgrade, frames));
        }
        Ok(response)
    }
}

/// Runs a connection until it ends or is cut. When the server stops, it finishes what it has begun.
async fn drive<C: Future>(
    connection: C,
    finish: impl FnOnce(Pin<&mut C>),
    cut: &CancellationToken,
    stopping: &CancellationToken,
) {
    let mut connection = pin!(connection);
    tokio::select! {
        biased;
        _ = connection.as_mut() => {}
        () = cut.cancelled() => {}
        () = stopping.cancelled() => {
            finish(connection.as_mut());
            connection.await;
        }
    }
}
