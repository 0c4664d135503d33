//! Any text as a validation rule is checked, and run if it compiles.
#![no_main]

use openapi::cel::{self, Rules};
use openapi::schema::Schema;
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
    if cel::check(&schema, "schema").is_empty() {
        let object = json!({"i": i64::MIN, "s": "né", "l": [0.5, 2], "m": {"a": true}});
        Rules::compile(&schema).validate(&schema, &object, Some(&object));
    }
});
