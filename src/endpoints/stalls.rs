//! Bounds on what a client that stops reading can keep.

use std::task::Poll;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use crate::registry::Store;

/// On a response: when it must have been sent. The listener sees to that.
#[derive(Clone, Copy)]
pub struct Deadline(pub Instant);

/// Cuts a streamed list off at its timeout, or when its client stalls on objects that are out of
/// date. A list has no way to say why, so the client sees a body that ends too early.
pub fn bound_list(mut list: Response, store: &Store, timeout: Option<Duration>) -> Response {
    if list.body().size_hint().exact().is_some() {
        return list;
    }
    if let Some(deadline) = timeout.and_then(|timeout| Instant::now().checked_add(timeout)) {
        list.extensions_mut().insert(Deadline(deadline));
    }
    list.map(|body| {
        let mut chunks = store.hold(body.into_data_stream());
        Body::from_stream(stream::poll_fn(move |context| {
            let released = || Poll::Ready(Some(Err(axum::Error::new("the client stalled"))));
            chunks.with(|chunks| chunks.poll_next_unpin(context)).unwrap_or_else(released)
        }))
    })
}
