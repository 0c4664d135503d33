//! The rules that ConfigMaps and Secrets share.

use apimachinery::field::FieldError;
use serde_json::Value;

const MAX_BYTES: usize = 1 << 20;

pub fn entries<'a>(
    object: &'a Value,
    field: &str,
) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    let entries = object[field].as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

pub fn key_errors(field: &str, key: &str) -> impl Iterator<Item = FieldError> {
    let faults = apimachinery::validation::config_map_key(key).into_iter();
    faults.map(move |fault| FieldError::invalid(format!("{field}[{key}]"), key, fault))
}

/// The size of the bytes that canonical base64 stands for.
pub fn decoded_len(base64: &str) -> usize {
    base64.trim_end_matches('=').len() * 3 / 4
}

pub fn size_error(field: &str, bytes: usize) -> Option<FieldError> {
    (bytes > MAX_BYTES).then(|| FieldError::too_long(field, MAX_BYTES))
}

/// The changes to `fields` that `immutable: true` forbids.
pub fn immutability_errors(new: &Value, old: &Value, fields: &[&str]) -> Vec<FieldError> {
    let frozen = ["immutable"].iter().chain(fields).filter(|_| old["immutable"] == true);
    frozen
        .filter(|field| new[**field] != old[**field])
        .map(|field| FieldError::forbidden(*field, "field is immutable when `immutable` is set"))
        .collect()
}
