//! Reads the field that a field selector names.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

/// The text of the field that a label such as `spec.nodeName` names.
pub fn value_at_label(object: &Value, label: &str) -> String {
    text_of(label.split('.').fold(object, |value, key| &value[key]))
}

/// `value_at_label` of compact JSON, which is only skimmed, and no further than the field.
pub fn json_at_label(json: &[u8], label: &str) -> String {
    let field = label.split('.').try_fold(json, from_member).and_then(split_first);
    text_of(&field.map(|(value, _)| value).unwrap_or_default())
}

/// What follows `key` in the object that `json` starts with.
fn from_member<'a>(json: &'a [u8], key: &str) -> Option<&'a [u8]> {
    let mut members = json.strip_prefix(b"{")?;
    loop {
        let (name, rest) = split_first::<String>(members)?;
        let value = rest.strip_prefix(b":")?;
        if name == key {
            return Some(value);
        }
        members = split_first::<IgnoredAny>(value)?.1.strip_prefix(b",")?;
    }
}

/// The value that `json` starts with, and the rest.
fn split_first<T: DeserializeOwned>(json: &[u8]) -> Option<(T, &[u8])> {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter();
    Some((values.next()?.ok()?, &json[values.byte_offset()..]))
}

fn text_of(field: &Value) -> String {
    match field {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn skimming_finds_what_parsing_finds() {
        let object = json!({
            "a": {"b": "decoy", "q\"": {"b": 1}}, "count": 12, "empty": {}, "on": true,
            "spec": {"list": [{"b": 2}], "n": -1.5, "nodeName": "x\"y", "none": null, "z": 7},
        });
        let json = object.to_string();
        for (label, expected) in [
            ("spec.nodeName", "x\"y"),
            ("spec.n", "-1.5"),
            ("spec.z", "7"),
            ("on", "true"),
            ("a.q\".b", "1"),
            ("spec.none", ""),
            ("spec.b", ""),
            ("a.count", ""),
            ("empty.on", ""),
            ("count.empty", ""),
            ("spec.list.b", ""),
        ] {
            assert_eq!(json_at_label(json.as_bytes(), label), expected, "{label}");
            assert_eq!(value_at_label(&object, label), expected, "{label}");
        }
    }
}
