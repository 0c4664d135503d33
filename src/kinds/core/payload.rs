//! The rules that ConfigMaps and Secrets share.

use apimachinery::field::FieldError;
use apimachinery::validation::config_map_key;
use openapi::view::prelude::*;

use super::checks;

const MAX_BYTES: usize = 1 << 20;

pub fn key_errors<'a, T: View<'a>>(data: Dict<'a, T>) -> impl Iterator<Item = FieldError> {
    data.iter()
        .flat_map(|(key, value)| checks::invalid_each(value.trail(), key, config_map_key(key)))
}

/// How many bytes they are, without decoding them.
pub fn size<'a>(data: Dict<'a, Bytes<'a>>) -> usize {
    let encoded = data.iter().filter_map(|(_, bytes)| bytes.json().as_str());
    encoded.map(|base64| base64.trim_end_matches('=').len() * 3 / 4).sum()
}

pub fn size_error(field: &str, bytes: usize) -> Option<FieldError> {
    (bytes > MAX_BYTES).then(|| FieldError::too_long(field, MAX_BYTES))
}

/// The fault of a change to an object that has `immutable: true`.
pub fn frozen<'a, 'b>(new: impl View<'a>, old: impl View<'b>) -> Option<FieldError> {
    (!new.same_as(old)).then(|| new.forbidden("field is immutable when `immutable` is set"))
}
