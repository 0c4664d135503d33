//! Our JSON reader takes all that serde_json takes, and reads back what is written.
#![no_main]

use apimachinery::codec::json;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match json::decode(bytes) {
        Ok(decoded) => {
            let again = json::decode(decoded.value.to_string().as_bytes());
            assert_eq!(again.map(|again| again.value), Ok(decoded.value));
        }
        Err(error) if error.to_string().contains("max depth") => {}
        Err(error) => assert!(serde_json::from_slice::<Value>(bytes).is_err(), "{error}"),
    }
});
