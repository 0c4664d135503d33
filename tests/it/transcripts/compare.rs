//! Compares a masked answer with the recorded one.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

const ANY_TEXT: &str = "<any text>";
const CHARACTERS_SHOWN: usize = 400;

/// One description for each place where the two differ.
pub fn differences(expected: &Value, actual: &Value) -> Vec<String> {
    let mut found = Vec::new();
    walk(Some(expected), Some(actual), "", &mut found);
    found
}

fn walk(expected: Option<&Value>, actual: Option<&Value>, path: &str, found: &mut Vec<String>) {
    use Value::{Array, Number, Object, String};
    match (expected, actual) {
        (Some(Object(expected)), Some(Object(actual))) => {
            for key in expected.keys().chain(actual.keys()).collect::<BTreeSet<_>>() {
                walk(expected.get(key), actual.get(key), &format!("{path}.{key}"), found);
            }
        }
        (Some(Array(expected)), Some(Array(actual))) if expected.len() == actual.len() => {
            for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
                walk(Some(expected), Some(actual), &format!("{path}[{index}]"), found);
            }
        }
        (Some(String(expected)), Some(String(actual))) if fits(expected, actual) => {}
        // JSON does not tell 1 from 1.0.
        (Some(Number(expected)), Some(Number(actual)))
            if expected.is_f64() != actual.is_f64() && expected.as_f64() == actual.as_f64() => {}
        _ if expected == actual => {}
        _ => found.push(format!(
            "{path}\n    expected {}\n    got      {}",
            show(expected),
            show(actual)
        )),
    }
}

fn fits(expected: &str, actual: &str) -> bool {
    if !expected.contains(ANY_TEXT) {
        return expected == actual;
    }
    let parts: Vec<_> = expected.split(ANY_TEXT).map(regex::escape).collect();
    Regex::new(&format!("(?s)^{}$", parts.join(".+"))).unwrap().is_match(actual)
}

fn show(value: Option<&Value>) -> String {
    let text = value.map_or("nothing".to_owned(), Value::to_string);
    text.chars().take(CHARACTERS_SHOWN).collect()
}

#[test]
fn only_equal_answers_pass() {
    for (expected, actual, count) in [
        (json!({"a": [1, "x"]}), json!({"a": [1.0, "x"]}), 0),
        (json!("bad: <any text>"), json!("bad: two\nlines"), 0),
        (json!("bad: <any text>"), json!("bad: "), 1),
        (json!({"a": "<any text>"}), json!({}), 1),
        (json!({"a": null}), json!({"b": null}), 2),
        (json!([1]), json!([1, 1]), 1),
        (json!(1), json!(true), 1),
    ] {
        assert_eq!(differences(&expected, &actual).len(), count, "{expected} and {actual}");
    }
}
