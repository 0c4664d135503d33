//! A duration that parses is printed so that it parses to the same.
#![no_main]

use std::sync::LazyLock;

use apimachinery::go::{format_duration, parse_duration};
use openapi::schema::{Schema, Validator};
use serde_json::json;

/// A schema's `format: duration` has a parser of its own.
static FORMAT: LazyLock<Validator> = LazyLock::new(|| {
    let schema = json!({"properties": {"a": {"type": "string", "format": "duration"}}});
    Validator::new(Schema::parse(&schema).expect("the schema is valid").into())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(nanoseconds) = parse_duration(text) {
        assert_eq!(parse_duration(&format_duration(nanoseconds)), Ok(nanoseconds));
    }
    let _ = FORMAT.judge(&json!({"a": text}), None, Vec::new());
});
