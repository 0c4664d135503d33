//! Strategic merge patch: a merge patch that can also merge lists, steered by the schema and by
//! directives whose names start with `$`.

mod error;
mod list;
mod map;
mod order;

use serde_json::Value;

pub use error::PatchError;

use crate::schema::Schema;

/// Applies `patch` to `object`. After an error, `object` may be partly patched.
pub fn merge(schema: &Schema, object: &mut Value, patch: &Value) -> Result<(), PatchError> {
    let found = match (object, patch) {
        (Value::Object(object), Value::Object(patch)) => {
            return map::merge(Some(schema), object, patch);
        }
        (_, Value::Null | Value::Object(_)) => return Ok(()),
        (_, Value::Array(_)) => "array",
        (_, Value::String(_)) => "string",
        (_, Value::Number(_)) => "number",
        (_, Value::Bool(_)) => "bool",
    };
    Err(PatchError::NotAnObject(found))
}
