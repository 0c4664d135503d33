//! A watch as a stream of JSON lines.

use std::convert::Infallible;

use apimachinery::codec::accept::Format;
use apimachinery::options::{ListOptions, Query};
use apimachinery::{ApiError, Object};
use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::render::{CHUNK_BYTES, Renderer};
use super::reply::{JSON, not_acceptable, respond};
use super::{Api, Deadline};
use crate::catalog::Target;
use crate::registry::{Watch, WatchEvent};

pub async fn start(
    api: &Api,
    target: &Target,
    query: &Query,
    renderer: Renderer,
) -> Result<Response, ApiError> {
    let options = ListOptions::parse(query, true)?;
    if renderer.reply.format != Format::Json {
        return Err(not_acceptable(&[
            "application/json;stream=watch",
            "application/vnd.kubernetes.protobuf;stream=watch",
        ]));
    }
    renderer.check_fits(false)?;
    // A child of its own, or a thousand watchers would queue for one token's lock at each event.
    let closed = api.watches.lock().child_token();
    let stream = Stream { watch: api.registry.watch(target, &options).await?, renderer, closed };
    let deadline = Deadline(stream.watch.deadline());
    let chunks = futures_util::stream::unfold(stream, async |mut stream| {
        Some((Ok::<_, Infallible>(stream.next_chunk().await?), stream))
    });
    let mut response = respond(200, JSON, Body::from_stream(chunks));
    response.extensions_mut().insert(deadline);
    Ok(response)
}

struct Stream {
    watch: Watch,
    renderer: Renderer,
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
            WatchEvent::Change(r#type, object) => (r#type, self.renderer.object(object)),
            WatchEvent::Error(error) => {
                ("ERROR", serde_json::to_vec(&error).unwrap_or_default().into())
            }
            WatchEvent::Bookmark { revision, ends_initial_events } => {
                let mut metadata = json!({"resourceVersion": revision.to_string()});
                if ends_initial_events {
                    metadata.set(&["annotations", "k8s.io/initial-events-end"], "true");
                }
                ("BOOKMARK", self.renderer.bookmark(metadata))
            }
        };
        self.renderer.omit_columns = true;
        out.reserve(object.len() + 32);
        for piece in [br#"{"type":""#, r#type.as_bytes(), br#"","object":"#, &object, b"}\n"] {
            out.extend_from_slice(piece);
        }
    }
}
