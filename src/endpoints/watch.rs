//! A watch as JSON lines, as protobuf frames, or as the messages of a WebSocket.

use std::convert::Infallible;
use std::sync::Arc;

use apimachinery::codec::accept::Format;
use apimachinery::options::{ListOptions, Query};
use apimachinery::{ApiError, Object};
use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::Response;
use bytes::Bytes;
use openapi::builtin::{ProtobufEncoder, protobuf_watch_event};
use serde_json::json;
use storage::Revision;
use tokio_util::sync::CancellationToken;

use super::list::CHUNK_BYTES;
use super::recent_events::RecentEvents;
use super::render::Renderer;
use super::reply::{JSON, not_acceptable, respond, to_protobuf};
use super::websocket::{self, Opcode};
use super::{Api, Deadline};
use crate::catalog::{Resource, Target};
use crate::registry::{Served, Stored, Watch, WatchEvent};

const PROTOBUF_STREAM: &str = "application/vnd.kubernetes.protobuf;stream=watch";

pub async fn start(
    api: &Api,
    target: &Target,
    query: &Query<'_>,
    headers: &HeaderMap,
    renderer: Renderer,
) -> Result<Response, ApiError> {
    let options = ListOptions::parse(query, true)?;
    if renderer.reply.format == Format::Yaml {
        return Err(not_acceptable(&["application/json;stream=watch", PROTOBUF_STREAM]));
    }
    renderer.check_fits(false)?;
    // A child of its own, or a thousand watchers would queue for one token's lock at each event.
    let closed = api.watches.lock().child_token();
    let is_websocket = websocket::is_asked_for(headers);
    let encoder = renderer.encoder();
    let media_type = if encoder.is_some() { PROTOBUF_STREAM } else { JSON };
    let watch = api.registry.watch(target, &options).await?;
    let recent = api.recent_events.clone();
    let resource = target.resource.clone();
    let stream =
        Box::new(Stream { watch, resource, renderer, encoder, recent, is_websocket, closed });
    let deadline = Deadline(stream.watch.deadline());
    let chunks = futures_util::stream::unfold(stream, async |mut stream| {
        Some((Ok::<_, Infallible>(stream.next_chunk().await?), stream))
    });
    let body = Body::from_stream(chunks);
    let mut response = if is_websocket {
        websocket::accept(headers, body)
    } else {
        respond(200, media_type, body)
    };
    response.extensions_mut().insert(deadline);
    Ok(response)
}

struct Stream {
    watch: Watch,
    resource: Arc<Resource>,
    renderer: Renderer,
    /// Absent for JSON.
    encoder: Option<ProtobufEncoder>,
    recent: Arc<RecentEvents>,
    is_websocket: bool,
    closed: CancellationToken,
}

impl Stream {
    /// Waits for one event, and takes along those that are ready too.
    async fn next_chunk(&mut self) -> Option<Bytes> {
        let first = self.closed.run_until_cancelled(self.watch.next()).await??;
        let mut chunk = Vec::new();
        self.write(first, &mut chunk);
        while chunk.len() < CHUNK_BYTES
            && let Some(event) = self.watch.ready()
        {
            self.write(event, &mut chunk);
        }
        Some(chunk.into())
    }

    fn write(&mut self, event: WatchEvent, out: &mut Vec<u8>) {
        let (r#type, object) = match event {
            WatchEvent::Change(r#type, entry, revision) => {
                let deleted_at = revision.filter(|_| r#type == "DELETED");
                (r#type, self.encode(&entry.item, deleted_at, revision))
            }
            WatchEvent::Error(error) => {
                let json = serde_json::to_vec(&error).unwrap_or_default();
                (
                    "ERROR",
                    self.encoder.as_ref().and_then(|_| to_protobuf(&json)).unwrap_or(json).into(),
                )
            }
            WatchEvent::Bookmark { revision, ends_initial_events } => {
                let mut metadata = json!({"resourceVersion": revision.to_string()});
                if ends_initial_events {
                    metadata.set(&["annotations", "k8s.io/initial-events-end"], "true");
                }
                let json = self.renderer.bookmark(metadata);
                let encoded = self.encoder.as_mut().and_then(|encoder| encoder.object(&json).ok());
                ("BOOKMARK", encoded.map_or_else(|| self.renderer.object(json), Bytes::from))
            }
        };
        self.renderer.omit_columns = true;
        out.reserve(object.len() + 40);
        let start = out.len();
        let opcode = if self.encoder.is_some() {
            protobuf_watch_event(r#type, &object, out);
            Opcode::Binary
        } else {
            for piece in [br#"{"type":""#, r#type.as_bytes(), br#"","object":"#, &object, b"}\n"] {
                out.extend_from_slice(piece);
            }
            Opcode::Text
        };
        if self.is_websocket {
            websocket::put_frame(opcode, &out.split_off(start), out);
        } else if self.encoder.is_some() {
            out.splice(start..start, ((out.len() - start) as u32).to_be_bytes());
        }
    }

    /// The object as this client sees it. Those of a write at `revision` are shared.
    fn encode(
        &mut self,
        stored: &Stored,
        deleted_at: Option<Revision>,
        revision: Option<Revision>,
    ) -> Bytes {
        let Self { resource, renderer, encoder, recent, .. } = self;
        let object = Served { resource, stored, deleted_at };
        let mut encode = || {
            let protobuf = encoder.as_mut().and_then(|encoder| {
                renderer.protobuf(encoder, object).ok().map(|message| encoder.wrap(&message))
            });
            // Go's clients tell JSON from protobuf by its first bytes.
            protobuf.map_or_else(|| renderer.object(object.json()), Bytes::from)
        };
        match revision.and_then(|revision| Some((revision, renderer.shared_encoding(object)?))) {
            Some((revision, how)) => recent.encoded((revision, how, stored.json().len()), encode),
            None => encode(),
        }
    }
}
