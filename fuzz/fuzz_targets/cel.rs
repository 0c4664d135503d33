//! Any text as a validation rule is compiled, and run if it compiles.
#![no_main]

use openapi::schema::{Schema, Validator};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|rule: &str| {
    let schema = json!({
        "type": "object",
        "x-kubernetes-validations": [{"rule": rule}],
        "properties": {
            "i": {"type": "integer"},
            "s": {"type": "string"},
            "l": {"type": "array", "items": {"type": "number"}},
            "m": {"type": "object", "additionalProperties": {"type": "boolean"}},
        },
    });
    let Ok(schema) = Schema::parse(&schema) else { return };
    let object = json!({"i": i64::MIN, "s": "né", "l": [0.5, 2], "m": {"a": true}});
    let _ = Validator::new(schema.into()).judge(&object, Some(&object), Vec::new());
});
