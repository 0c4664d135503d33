//! A list as an answer. A long one goes out in pieces, so that it is never in memory twice.

use std::convert::Infallible;
use std::{iter, mem};

use apimachinery::ApiError;
use apimachinery::codec::accept::Format;
use apimachinery::codec::pretty::Indenter;
use apimachinery::codec::yaml;
use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use openapi::builtin::ProtobufEncoder;
use serde_json::Value;

use super::render::Renderer;
use super::reply::{JSON, PROTOBUF, YAML, respond};
use crate::registry::Page;
use crate::runtime::compute;

/// About how long a piece is.
pub const CHUNK_BYTES: usize = 128 << 10;
/// So many can be encoded without holding up other requests.
const FEW_OBJECTS: usize = 64;

pub async fn answer(renderer: Renderer, page: Page) -> Result<Response, ApiError> {
    renderer.check_fits(true)?;
    if let Some(encoder) = renderer.encoder() {
        let is_long = page.entries.len() > FEW_OBJECTS;
        let encode = move || protobuf(encoder, &renderer, &page).map_err(ApiError::internal);
        return Ok(send(PROTOBUF, compute(is_long, encode).await?));
    }
    let reply = renderer.reply;
    Ok(match reply.format {
        Format::Yaml => send(YAML, yaml(renderer, page)),
        _ if reply.pretty => {
            let mut indenter = Indenter::default();
            send(JSON, json(renderer, page).map(move |chunk| indenter.indent(&chunk)))
        }
        _ => send(JSON, json(renderer, page)),
    })
}

/// A list of one chunk is sent with its length.
fn send(
    media_type: &'static str,
    chunks: impl Iterator<Item = Vec<u8>> + Send + 'static,
) -> Response {
    let mut chunks = chunks.peekable();
    let first = chunks.next().unwrap_or_default();
    if chunks.peek().is_none() {
        return respond(200, media_type, first);
    }
    let chunks =
        iter::once(first).chain(chunks).map(|chunk| Ok::<_, Infallible>(Bytes::from(chunk)));
    respond(200, media_type, Body::from_stream(futures_util::stream::iter(chunks)))
}

/// `head`, what `write` makes of each index below `count`, and `tail`. No chunk ends in an item.
fn chunks(
    head: impl Into<Vec<u8>>,
    count: usize,
    mut write: impl FnMut(usize, &mut Vec<u8>),
    tail: impl AsRef<[u8]>,
) -> impl Iterator<Item = Vec<u8>> {
    let (mut indices, mut pending) = (0..count, Some(head.into()));
    iter::from_fn(move || {
        let mut chunk = pending.take()?;
        let mut has_room = false;
        for index in indices.by_ref() {
            let start = chunk.len();
            write(index, &mut chunk);
            if chunk.len() >= CHUNK_BYTES {
                pending = Some(Vec::new());
                return Some(chunk);
            }
            if !mem::replace(&mut has_room, true) {
                // The items of a list are mostly of one size, and growing would copy them all.
                let size = chunk.len() - start;
                chunk.reserve(size.saturating_mul(count - index).min(CHUNK_BYTES + size));
            }
        }
        chunk.extend_from_slice(tail.as_ref());
        Some(chunk)
    })
}

fn json(renderer: Renderer, page: Page) -> impl Iterator<Item = Vec<u8>> {
    let (head, tail) = renderer.list_frame(&page);
    let type_fields = renderer.type_fields();
    let count = page.entries.len();
    let write = move |index, out: &mut Vec<u8>| {
        if index > 0 {
            out.push(b',');
        }
        renderer.write_item(&page.object(index).borrow_json(), type_fields.as_deref(), out);
    };
    chunks(head, count, write, tail + "\n")
}

/// YAML doesn't indent a list under its key, so each item prints as a list of one would.
fn yaml(renderer: Renderer, page: Page) -> impl Iterator<Item = Vec<u8>> {
    let print =
        |json: &[u8]| yaml::encode(&serde_json::from_slice::<Value>(json).unwrap_or_default());
    let (head, tail) = renderer.list_frame(&page);
    let stand_in = if page.entries.is_empty() { "" } else { "0" };
    let whole = print([&head, stand_in, &tail].concat().as_bytes());
    let (head, tail) = match whole.split_once("\n- 0\n") {
        Some((head, tail)) => (format!("{head}\n"), tail.to_owned()),
        None => (whole, String::new()),
    };
    let type_fields = renderer.type_fields();
    let count = page.entries.len();
    let write = move |index, out: &mut Vec<u8>| {
        let mut list = b"[".to_vec();
        renderer.write_item(&page.object(index).borrow_json(), type_fields.as_deref(), &mut list);
        list.push(b']');
        out.extend_from_slice(print(&list).as_bytes());
    };
    chunks(head, count, write, tail)
}

/// Protobuf gives a list's length first, so all of it is encoded before any is sent.
fn protobuf(
    mut encoder: ProtobufEncoder,
    renderer: &Renderer,
    page: &Page,
) -> serde_json::Result<impl Iterator<Item = Vec<u8>> + use<>> {
    let messages = page.objects().map(|object| renderer.protobuf(&mut encoder, object));
    let messages = messages.collect::<Result<Vec<_>, _>>()?;
    let length = messages.iter().map(|message| message.len()).sum();
    let frame = encoder.list_frame(renderer.list_metadata(page).to_string().as_bytes(), length)?;
    let count = messages.len();
    Ok(chunks(
        frame.head,
        count,
        move |index, out| out.extend_from_slice(&messages[index]),
        frame.tail,
    ))
}
