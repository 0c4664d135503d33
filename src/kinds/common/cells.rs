//! Cells of tables, as kubectl prints them.

use apimachinery::time;
use openapi::view::prelude::*;
use serde_json::Value;

pub fn or_none(text: &str) -> Value {
    if text.is_empty() { "<none>" } else { text }.into()
}

pub fn or_unset(text: &str) -> Value {
    if text.is_empty() { "<unset>" } else { text }.into()
}

/// `a,b`.
pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

/// `a=1,b=2`, or `<none>`.
pub fn labels<'a>(labels: Dict<'a, Text<'a>>) -> Value {
    or_none(&joined(labels.iter().map(|(key, value)| format!("{key}={value}"))))
}

/// How long ago it was, or `<unknown>`.
pub fn since(then: Time<'_>, now: time::Time) -> String {
    time::age(then.json().as_str().unwrap_or_default(), now)
}

/// `a,b,c + 2 more...`, of `count` items.
pub fn first_three(items: impl IntoIterator<Item = impl ToString>, count: usize) -> String {
    let more = (count > 3).then(|| format!(" + {} more...", count - 3));
    joined(items.into_iter().take(3)) + &more.unwrap_or_default()
}
