//! Replaces what differs from run to run with placeholders.

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

/// Kubernetes shortens a `generateName` to this, and adds five characters of the alphabet below.
const LONGEST_PREFIX: usize = 58;
const SUFFIX_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";

static UID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());
static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ").unwrap());
static VERSION_IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(ResourceVersion in (?:the precondition|record) \(|current: )[0-9]+").unwrap()
});

/// What one case has seen so far, so that equal values get equal placeholders.
#[derive(Clone)]
pub struct Masks {
    literals: Vec<(String, String)>,
    uids: Vec<String>,
    versions: Vec<String>,
}

impl Masks {
    pub fn new(namespace: &str) -> Self {
        let literals = vec![(namespace.to_owned(), "${ns}".to_owned())];
        Self { literals, uids: Vec::new(), versions: Vec::new() }
    }

    pub fn apply(&mut self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.apply(item)).collect(),
            Value::Object(mut object) => {
                self.learn_generated_name(&object);
                self.mask_known_fields(&mut object);
                // Numbers are given in the order of the keys.
                object.sort_keys();
                object.into_iter().map(|(key, value)| (self.text(key), self.apply(value))).collect()
            }
            other => other,
        }
    }

    fn text(&mut self, mut text: String) -> String {
        for (literal, placeholder) in &self.literals {
            text = text.replace(literal, placeholder);
        }
        let uid = |uid: &Captures| format!("<uid{}>", number(&mut self.uids, &uid[0]));
        let text = UID.replace_all(&text, uid);
        let text = TIME.replace_all(&text, |time: &Captures| {
            if is_recent(&time[0]) { "<now>" } else { &time[0] }.to_owned()
        });
        VERSION_IN_TEXT.replace_all(&text, "${1}<rv>").into_owned()
    }

    fn learn_generated_name(&mut self, object: &Map<String, Value>) {
        let field = |key| object.get(key).and_then(Value::as_str);
        let (Some(prefix), Some(name)) = (field("generateName"), field("name")) else { return };
        let prefix: String = prefix.chars().take(LONGEST_PREFIX).collect();
        let is_suffix =
            |rest: &str| rest.len() == 5 && rest.chars().all(|it| SUFFIX_ALPHABET.contains(it));
        if name.strip_prefix(&prefix).is_some_and(is_suffix) {
            self.literals.push((name.to_owned(), format!("{prefix}<suffix>")));
        }
    }

    fn mask_known_fields(&mut self, object: &mut Map<String, Value>) {
        let is_named = object.contains_key("name");
        for (key, value) in object {
            match (key.as_str(), value) {
                ("resourceVersion", Value::String(version)) if is_number(version) => {
                    *version = if is_named {
                        format!("<rv{}>", number(&mut self.versions, version))
                    } else {
                        "<rv>".to_owned()
                    };
                }
                ("continue", Value::String(token)) if !token.is_empty() => {
                    *token = "<continue>".to_owned();
                }
                ("managedFields", Value::Array(entries)) => {
                    sort_by(entries, ["manager", "operation", "subresource", "apiVersion"]);
                }
                ("columnDefinitions", Value::Array(columns)) => {
                    columns.iter_mut().for_each(|column| column["description"] = "".into());
                }
                ("cells", Value::Array(cells)) => {
                    let is_age = |text: &str| text.strip_suffix('s').is_some_and(is_number);
                    let ages = cells.iter_mut().filter(|cell| cell.as_str().is_some_and(is_age));
                    ages.for_each(|cell| *cell = "<age>".into());
                }
                _ => {}
            }
        }
    }
}

/// Sorts a Status's causes, which kube-apiserver lists in no fixed order, and masks their echo.
pub fn settle_order_of_causes(body: &mut Value) {
    if body["kind"] != "Status" {
        return;
    }
    let message = text_of(body, "message").to_owned();
    let is_conflict = body["reason"] == "Conflict";
    let causes = body.pointer_mut("/details/causes").and_then(Value::as_array_mut);
    let Some(causes) = causes.filter(|causes| causes.len() > 1) else { return };
    sort_by(causes, ["field", "message"]);
    let (head, rest) = message.split_at(message.find(": ").map_or(message.len(), |at| at + 2));
    if is_conflict || causes.iter().all(|cause| rest.contains(text_of(cause, "message"))) {
        body["message"] = format!("{head}<causes>").into();
    }
}

/// The place of `value` among those seen, counted from 1.
fn number(seen: &mut Vec<String>, value: &str) -> usize {
    1 + seen.iter().position(|known| known == value).unwrap_or_else(|| {
        seen.push(value.to_owned());
        seen.len() - 1
    })
}

fn sort_by<const N: usize>(objects: &mut [Value], keys: [&str; N]) {
    objects.sort_by_key(|object| keys.map(|key| text_of(object, key).to_owned()));
}

fn text_of<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_recent(time: &str) -> bool {
    time.parse::<DateTime<Utc>>().is_ok_and(|time| (Utc::now() - time).num_seconds().abs() < 600)
}

#[test]
fn placeholders_keep_identity() {
    let now = Utc::now().format("%FT%TZ").to_string();
    let uid = "0a1b2c3d-0000-4000-8000-000000000001";
    let list = json!({
        "metadata": {"resourceVersion": "9", "continue": "abc"},
        "items": [
            {"name": "a-x2x2x", "generateName": "a-", "resourceVersion": "7", "uid": uid},
            {"name": "b", "namespace": "case-1", "resourceVersion": "8", "owner": uid},
            {"name": "c", "resourceVersion": "7", "times": [now, "2001-01-01T00:00:00Z"]},
        ],
    });
    let masked = json!({
        "metadata": {"resourceVersion": "<rv>", "continue": "<continue>"},
        "items": [
            {"name": "a-<suffix>", "generateName": "a-", "resourceVersion": "<rv1>", "uid": "<uid1>"},
            {"name": "b", "namespace": "${ns}", "resourceVersion": "<rv2>", "owner": "<uid1>"},
            {"name": "c", "resourceVersion": "<rv1>", "times": ["<now>", "2001-01-01T00:00:00Z"]},
        ],
    });
    assert_eq!(Masks::new("case-1").apply(list), masked);
}
