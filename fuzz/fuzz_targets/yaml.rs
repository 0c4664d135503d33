//! Whatever is read, and any text as a key and a value, is printed so that it reads back the same.
#![no_main]

use apimachinery::codec::yaml;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = std::str::from_utf8(bytes).ok().map(|text| json!({text: [text], "value": text}));
    for value in yaml::decode(bytes).ok().map(|decoded| decoded.value).into_iter().chain(text) {
        let printed = yaml::encode(&value);
        let again = yaml::decode(printed.as_bytes()).map(|again| again.value);
        assert_eq!(again, Ok(value), "{printed}");
    }
});
