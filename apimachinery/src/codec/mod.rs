//! Bytes to values and back.

pub mod accept;
pub mod json;
pub mod patch;
pub mod pretty;
pub mod yaml;

use serde_json::Value;

/// Go's name for the type of a JSON object.
pub const GO_MAP: &str = "map[string]interface {}";

/// What Go's decoder says when `found` can't be a `go_type`.
pub fn type_mismatch(found: &Value, go_type: &str) -> String {
    format!("json: cannot unmarshal {} into Go value of type {go_type}", type_name(found))
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
