//! The server's half of RFC 6455, as far as a watch needs it: it only ever sends.

use std::io;

use axum::body::Body;
use axum::http::header::{
    AUTHORIZATION, CONNECTION, ORIGIN, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY,
    SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use futures_util::StreamExt;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;

use super::reply::{TEXT, header, respond};

const KEY_SUFFIX: &str = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const TOKEN_PROTOCOL: &str = "base64url.bearer.authorization.k8s.io.";

const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
const MAX_SHORT_LENGTH: u8 = 125;
const NORMAL_CLOSURE: [u8; 2] = 1000_u16.to_be_bytes();

#[derive(Clone, Copy)]
pub enum Opcode {
    Text = 1,
    Binary = 2,
    Close = 8,
    Ping = 9,
    Pong = 10,
}

pub fn is_asked_for(request: &HeaderMap) -> bool {
    let mut options = header(request, &CONNECTION).split(',');
    header(request, &UPGRADE).eq_ignore_ascii_case("websocket")
        && options.any(|each| each.trim().eq_ignore_ascii_case("upgrade"))
}

/// A browser can set no header on a WebSocket, so it names its token among the subprotocols.
pub fn move_token_to_header(request: &mut HeaderMap) {
    let protocols = header(request, &SEC_WEBSOCKET_PROTOCOL).split(',').map(str::trim);
    let (tokens, others): (Vec<_>, Vec<_>) =
        protocols.partition(|each| each.starts_with(TOKEN_PROTOCOL));
    // The answer must name a subprotocol, and the token must not be echoed.
    if let ([token], [_, ..], true) = (&tokens[..], &others[..], is_asked_for(request))
        && let Ok(token) = URL_SAFE_NO_PAD.decode(&token[TOKEN_PROTOCOL.len()..])
        && let Ok(credentials) = HeaderValue::from_bytes(&[b"Bearer ", &token[..]].concat())
        && let Ok(others) = HeaderValue::from_str(&others.join(", "))
    {
        request.entry(AUTHORIZATION).or_insert(credentials);
        request.insert(SEC_WEBSOCKET_PROTOCOL, others);
    }
}

/// The 101 whose body is `frames`, which the listener hands to [`send`], or else a refusal.
pub fn accept(request: &HeaderMap, frames: Body) -> Response {
    let (key, protocol) =
        (header(request, &SEC_WEBSOCKET_KEY), header(request, &SEC_WEBSOCKET_PROTOCOL));
    if key.is_empty() {
        return respond(400, TEXT, "mismatch challenge/response");
    } else if header(request, &SEC_WEBSOCKET_VERSION) != "13" {
        let refusal = respond(400, TEXT, "missing or bad WebSocket Version");
        return ([(SEC_WEBSOCKET_VERSION, "13")], refusal).into_response();
    } else if !request.contains_key(ORIGIN) {
        return respond(403, TEXT, "a WebSocket needs an Origin header");
    } else if protocol.contains(',') || protocol.starts_with(TOKEN_PROTOCOL) {
        return respond(400, TEXT, "a watch takes one subprotocol at most, besides a token");
    }
    let proof =
        STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, [key, KEY_SUFFIX].concat().as_bytes()));
    let headers = [(UPGRADE, "websocket"), (CONNECTION, "Upgrade"), (SEC_WEBSOCKET_ACCEPT, &proof)];
    let protocol = (!protocol.is_empty()).then_some([(SEC_WEBSOCKET_PROTOCOL, protocol)]);
    (StatusCode::SWITCHING_PROTOCOLS, headers, protocol, frames).into_response()
}

/// Appends a message as one frame.
pub fn put_frame(opcode: Opcode, payload: &[u8], out: &mut Vec<u8>) {
    out.push(FINAL | opcode as u8);
    match u16::try_from(payload.len()) {
        Ok(length) if length <= MAX_SHORT_LENGTH.into() => out.push(length as u8),
        Ok(length) => out.extend([126].into_iter().chain(length.to_be_bytes())),
        Err(_) => out.extend([127].into_iter().chain((payload.len() as u64).to_be_bytes())),
    }
    out.extend_from_slice(payload);
}

/// Sends `frames` and answers pings, until either side is done.
pub async fn send(socket: impl AsyncRead + AsyncWrite, frames: Body) -> io::Result<()> {
    let (reader, mut writer) = tokio::io::split(socket);
    let (pinged, mut pings) = mpsc::channel(1);
    let mut frames = frames.into_data_stream();
    let mut reading = std::pin::pin!(read_until_close(BufReader::new(reader), pinged));
    let control = |opcode, payload: &[u8]| {
        let mut frame = Vec::new();
        put_frame(opcode, payload, &mut frame);
        frame
    };
    loop {
        let next = tokio::select! {
            outcome = &mut reading => break outcome?,
            Some(payload) = pings.recv() => control(Opcode::Pong, &payload).into(),
            chunk = frames.next() => match chunk {
                Some(Ok(chunk)) => chunk,
                _ => break,
            },
        };
        writer.write_all(&next).await?;
        writer.flush().await?;
    }
    writer.write_all(&control(Opcode::Close, &NORMAL_CLOSURE)).await?;
    writer.shutdown().await
}

/// Passes on the payload of each ping, and throws messages away.
async fn read_until_close(
    mut reader: impl AsyncRead + Unpin,
    pinged: mpsc::Sender<Vec<u8>>,
) -> io::Result<()> {
    loop {
        let [first, second] = reader.read_u16().await?.to_be_bytes();
        let opcode = first & 0xf;
        if second & MASKED == 0 {
            return Err(io::Error::other("a client's frame must be masked"));
        }
        let length = match second & !MASKED {
            126 => reader.read_u16().await?.into(),
            127 => reader.read_u64().await?,
            short => short.into(),
        };
        let mask = reader.read_u32().await?.to_be_bytes();
        let mut payload = (&mut reader).take(length);
        if opcode == Opcode::Ping as u8 && length <= MAX_SHORT_LENGTH.into() {
            let mut bytes = Vec::new();
            payload.read_to_end(&mut bytes).await?;
            bytes.iter_mut().zip(mask.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
            pinged.send(bytes).await.map_err(io::Error::other)?;
        } else {
            tokio::io::copy(&mut payload, &mut tokio::io::sink()).await?;
        }
        if opcode == Opcode::Close as u8 {
            return Ok(());
        }
    }
}
