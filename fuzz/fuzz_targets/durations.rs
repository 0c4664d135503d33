//! A duration that parses is printed so that it parses to the same.
#![no_main]

use openapi::go::{format_duration, parse_duration};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(nanoseconds) = parse_duration(text) {
        assert_eq!(parse_duration(&format_duration(nanoseconds)), Ok(nanoseconds));
    }
    let _ = openapi::schema::parse_duration(text);
});
