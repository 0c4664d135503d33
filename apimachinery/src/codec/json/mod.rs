//! JSON as Kubernetes reads it.
//!
//! `serde_json` hides duplicate keys, refuses lone surrogates and words its errors its own way.
//! Clients see all three, so reading is done here. Writing is left to `serde_json`.

mod duplicates;
mod parser;
#[cfg(test)]
pub(super) mod tests;

use std::collections::HashSet;

use serde_json::Value;

pub use self::duplicates::{Duplicate, Duplicates};
pub use self::parser::Parser;
use crate::go;

/// The deepest nesting of objects and arrays in a request.
///
/// A stored object, whose `managedFields` reach a few levels deeper, must stay within the 128
/// levels that `serde_json` reads.
pub const MAX_DEPTH: usize = 100;

/// Kubernetes reports no more duplicate fields than this for one JSON document.
const MAX_REPORTED_DUPLICATES: usize = 100;

/// A decoded request body.
#[derive(Debug, Clone, PartialEq)]
pub struct Decoded {
    /// The document. Of two equal keys, the last wins.
    pub value: Value,
    /// What strict decoding says about repeated keys.
    pub duplicates: Vec<String>,
}

/// Why a text is not JSON or YAML. It displays as Kubernetes words it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct DecodeError {
    pub(super) message: String,
    /// The cause alone, for a reader that prints the position itself.
    pub problem: String,
    /// Counted from 1. The line in Kubernetes' own message is often one short.
    pub line: usize,
}

impl DecodeError {
    pub(super) fn new(line: usize, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        Self { message: problem.clone(), problem, line }
    }

    pub(super) fn too_deep(line: usize, limit: usize) -> Self {
        Self::new(line, format!("exceeded max depth: nesting is limited to {limit} levels"))
    }
}

/// A document with the position of each repeated key.
#[derive(Debug)]
pub struct Parsed {
    pub value: Value,
    pub duplicates: Vec<Duplicate>,
}

/// Decodes one JSON document.
pub fn decode(bytes: &[u8]) -> Result<Decoded, DecodeError> {
    let Parsed { value, duplicates } = match std::str::from_utf8(bytes) {
        Ok(text) => Parser::new(text, MAX_DEPTH).only_document()?,
        Err(_) => Parser::new(&replace_invalid_utf8(bytes), MAX_DEPTH).only_document()?,
    };
    let mut seen = HashSet::new();
    let duplicates = duplicates
        .iter()
        .filter(|duplicate| seen.insert(&duplicate.path))
        .take(MAX_REPORTED_DUPLICATES)
        .map(|duplicate| format!("duplicate field {}", go::quote(&duplicate.path)))
        .collect();
    Ok(Decoded { value, duplicates })
}

/// How many objects and arrays enclose the innermost value: 0 for a scalar, 1 for `{}`.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A finite float as it is once stored: Go writes `4.0` as `4`, and reads that as an integer.
pub(super) fn stored_number(float: f64) -> Value {
    let integer = (float.fract() == 0.0).then(|| float.to_string().parse::<i64>().ok()).flatten();
    integer.map_or_else(|| float.into(), Value::from)
}

/// Go replaces each invalid byte, where `String::from_utf8_lossy` replaces each run.
pub(super) fn replace_invalid_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// About how much of `room` is left after the JSON of `value`. It stops counting when none is.
pub fn room_after(value: &Value, room: usize) -> Option<usize> {
    let room = room.checked_sub(4)?;
    match value {
        Value::String(text) => room.checked_sub(text.len()),
        Value::Array(items) => items.iter().try_fold(room, |room, item| room_after(item, room)),
        Value::Object(fields) => fields
            .iter()
            .try_fold(room, |room, (key, value)| room_after(value, room.checked_sub(key.len())?)),
        _ => Some(room),
    }
}
