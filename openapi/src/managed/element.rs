//! One step of a field's path, and how `FieldsV1` and messages spell it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

use apimachinery::go;
use serde_json::{Map, Value};

use super::value::{order, order_by, sorted};

/// One step of a path. It borrows from the object or the `FieldsV1` that it was read from.
#[derive(Clone, Debug)]
pub(super) enum Element<'a> {
    /// A field of a map.
    Field(&'a str),
    /// The item of a list with these key fields, which are sorted by name.
    Key(Vec<(Cow<'a, str>, Cow<'a, Value>)>),
    /// The item of a set with this value.
    Value(Cow<'a, Value>),
    /// The item of a list at this position.
    Index(i64),
}

/// Text that is not valid `FieldsV1`.
#[derive(Debug)]
pub(super) struct Malformed;

impl<'a> Element<'a> {
    /// Reads a key of `FieldsV1`. An unknown prefix gives `None`: a later version may define it.
    pub(super) fn decode(text: &'a str) -> Result<Option<Self>, Malformed> {
        let (prefix, rest) = text.split_at_checked(2).ok_or(Malformed)?;
        Ok(Some(match prefix {
            "f:" => Self::Field(rest),
            "k:" => {
                let fields: Map<_, _> = serde_json::from_str(rest).map_err(|_| Malformed)?;
                Self::key(fields.into_iter().map(|(n, v)| (n.into(), Cow::Owned(v))).collect())
            }
            "v:" => Self::Value(Cow::Owned(serde_json::from_str(rest).map_err(|_| Malformed)?)),
            "i:" => Self::Index(rest.parse().map_err(|_| Malformed)?),
            _ if prefix.ends_with(':') => return Ok(None),
            _ => return Err(Malformed),
        }))
    }

    pub(super) fn key(mut fields: Vec<(Cow<'a, str>, Cow<'a, Value>)>) -> Self {
        fields.sort_by(|left, right| left.0.cmp(&right.0));
        Self::Key(fields)
    }

    /// Writes a key of `FieldsV1`.
    pub(super) fn encode(&self) -> String {
        match self {
            Self::Field(name) => String::with_capacity(2 + name.len()) + "f:" + name,
            Self::Key(fields) => {
                let mut text = String::with_capacity(64) + "k:{";
                for (index, (name, value)) in fields.iter().enumerate() {
                    text += if index == 0 { "" } else { "," };
                    text += &serde_json::to_string(name).unwrap_or_default();
                    text = text + ":" + &key_json(value);
                }
                text + "}"
            }
            Self::Value(value) => format!("v:{}", key_json(value)),
            Self::Index(index) => format!("i:{index}"),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Field(_) => 0,
            Self::Key(_) => 1,
            Self::Value(_) => 2,
            Self::Index(_) => 3,
        }
    }
}

/// The JSON inside a key. Kubernetes writes it with a library that differs from Go's own in
/// exponents, which have two digits, and in having no short escapes for backspace and form feed.
fn key_json(value: &Value) -> String {
    let json = go::json(value);
    match value {
        Value::Number(_) if json.contains('e') => go::format_value(value),
        Value::String(text) if text.contains(['\x08', '\x0c']) => {
            let spell_out = |part: &str| part.replace(r"\b", r"\u0008").replace(r"\f", r"\u000c");
            json.split(r"\\").map(spell_out).collect::<Vec<_>>().join(r"\\")
        }
        _ => json,
    }
}

impl Ord for Element<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Field(left), Self::Field(right)) => left.cmp(right),
            (Self::Key(left), Self::Key(right)) => {
                order_by(left, right, |l, r| l.0.cmp(&r.0).then_with(|| order(&l.1, &r.1)))
            }
            (Self::Value(left), Self::Value(right)) => order(left, right),
            (Self::Index(left), Self::Index(right)) => left.cmp(right),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Element<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Element<'_> {}

/// The form in messages: `.name`, `[port=80,protocol="TCP"]`, `[="value"]` or `[0]`.
impl fmt::Display for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Key(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|(name, value)| format!("{name}={}", show(value))).collect();
                write!(f, "[{}]", fields.join(","))
            }
            Self::Value(value) => write!(f, "[={}]", show(value)),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

fn show(value: &Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::String(text) => go::quote(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(","))
        }
        Value::Object(map) => {
            sorted(map).iter().map(|(name, value)| format!("{name}={}", show(value))).collect()
        }
        Value::Bool(_) | Value::Number(_) => go::format_value(value),
    }
}
