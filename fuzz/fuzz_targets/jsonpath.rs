//! A JSONPath that parses can be evaluated for every type of column.
#![no_main]

use std::sync::LazyLock;

use openapi::jsonpath::JsonPath;
use serde_json::{Value, json};

static OBJECT: LazyLock<Value> = LazyLock::new(
    || json!({"a": [{"a": "é", "b": 1}, {"a": [0, -1.5, 1e300], "b": true}, null], "b": {"a": {}}}),
);

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(path) = JsonPath::parse(text) {
        for column in ["string", "integer", "number", "boolean", "date"] {
            path.cell(&OBJECT, column);
        }
    }
});
