//! A paging token that is accepted survives being handed out again.
#![no_main]

use autoscaling_apiserver_fuzz::paging::Token;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for text in [String::from_utf8_lossy(bytes).into_owned(), BASE64_URL_SAFE_NO_PAD.encode(bytes)]
    {
        if let Ok(token) = Token::decode(&text) {
            assert_eq!(Token::decode(&token.encode()), Ok(token));
        }
    }
});
