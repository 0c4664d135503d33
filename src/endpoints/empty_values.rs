//! A built-in kind is decoded without its empty lists and maps. Go keeps them until it stores the
//! object, so its refusals show `[]` or `{}` where validation here has seen nothing.

use apimachinery::{ApiError, Cause};
use bytes::Bytes;
use serde_json::Value;

use super::body;
use crate::runtime::{LARGE_BYTES, compute};

const SHOWS_NULL: &str = "Invalid value: null";
/// An Ingress's refusal shows `spec.rules` under the path `spec`.
const NO_RULES: &str = "`rules` must be specified";

/// Reads the body again, which spares the writes that succeed from remembering it.
pub async fn show_as_sent(error: ApiError, content_type: &str, body: &Bytes) -> ApiError {
    if !error.causes().iter().any(|cause| cause.message.starts_with(SHOWS_NULL)) {
        return error;
    }
    let (content_type, body) = (content_type.to_owned(), body.clone());
    let shown = compute(body.len() > LARGE_BYTES, move || {
        let sent = body::as_json(&content_type, &body);
        Ok(error.with_reworded_causes(|cause| reword(cause, &sent)))
    });
    shown.await.unwrap_or_else(|failure| failure)
}

fn reword(cause: &Cause, sent: &Value) -> Option<String> {
    let detail = cause.message.strip_prefix(SHOWS_NULL)?;
    let path = if detail.ends_with(NO_RULES) { "spec.rules" } else { &cause.field };
    let value = path.split(['.', '[']).try_fold(sent, |parent, step| {
        let step = step.trim_end_matches(']');
        parent.get(step).or_else(|| parent.get(step.parse::<usize>().ok()?))
    })?;
    let is_empty = value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|entries| entries.is_empty());
    is_empty.then(|| format!("Invalid value: {value}{detail}"))
}
