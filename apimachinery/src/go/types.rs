//! What Go calls the types of JSON values.

use serde_json::Value;

/// The type of a decoded object.
pub const MAP_TYPE: &str = "map[string]interface {}";
/// The type of a decoded array.
pub const SLICE_TYPE: &str = "[]interface {}";

/// The word for `value` in the messages of `encoding/json`.
pub fn json_kind(value: &Value) -> &'static str {
    names(value).0
}

/// The type of `value` once it is decoded, as `%T` prints it.
pub fn type_name(value: &Value) -> &'static str {
    names(value).1
}

fn names(value: &Value) -> (&'static str, &'static str) {
    match value {
        Value::Null => ("null", "<nil>"),
        Value::Bool(_) => ("bool", "bool"),
        Value::Number(number) if number.is_i64() => ("number", "int64"),
        Value::Number(_) => ("number", "float64"),
        Value::String(_) => ("string", "string"),
        Value::Array(_) => ("array", SLICE_TYPE),
        Value::Object(_) => ("object", MAP_TYPE),
    }
}
