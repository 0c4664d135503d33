//! Bytes to values and back.

pub mod accept;
pub mod json;
pub mod patch;
pub mod pretty;
pub mod yaml;

use serde_json::Value;

use crate::go;

/// What Go's decoder says when `found` can't be a `go_type`.
pub fn type_mismatch(found: &Value, go_type: &str) -> String {
    format!("json: cannot unmarshal {} into Go value of type {go_type}", go::json_kind(found))
}
