//! Whether a value has the shape of its type. The other walks rely on that.

use std::collections::BTreeSet;
use std::fmt;

use apimachinery::go;
use serde_json::{Map, Value};

use super::element::Element;
use super::field_type::{FieldType, Layout};
use super::value::sorted;
use crate::schema::Type;

/// The places where a value departs from its type.
#[derive(Debug, Default)]
pub(super) struct Mismatches(Vec<Mismatch>);

#[derive(Debug)]
struct Mismatch {
    path: String,
    message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Duplicates {
    Allow,
    Refuse,
}

/// Checks `value`. Null passes as any type.
pub(super) fn check(
    r#type: FieldType<'_>,
    value: &Value,
    duplicates: Duplicates,
) -> Result<(), Mismatches> {
    let mut checker = Checker { duplicates, found: Vec::new() };
    checker.value(r#type, value);
    if checker.found.is_empty() { Ok(()) } else { Err(Mismatches(checker.found)) }
}

struct Checker {
    duplicates: Duplicates,
    found: Vec<Mismatch>,
}

impl Checker {
    fn value(&mut self, r#type: FieldType<'_>, value: &Value) {
        if matches!(r#type, FieldType::Deduced | FieldType::Opaque) {
            return;
        }
        match (r#type.json_type(), value) {
            (None | Some(Type::Object), Value::Object(fields)) => self.fields(r#type, fields),
            (None | Some(Type::Array), Value::Array(items)) => {
                self.items(r#type, items, r#type.layout(value));
            }
            (None, _)
            | (_, Value::Null)
            | (Some(Type::String), Value::String(_))
            | (Some(Type::Boolean), Value::Bool(_))
            | (Some(Type::Integer | Type::Number), Value::Number(_)) => {}
            (Some(Type::String), Value::Bool(_) | Value::Number(_)) if takes_any_scalar(r#type) => {
            }
            (Some(expected), _) => self.report(wrong_type(r#type, expected, value)),
        }
    }

    fn fields(&mut self, r#type: FieldType<'_>, fields: &Map<String, Value>) {
        for (name, value) in fields {
            let element = Element::Field(name);
            match r#type.field(name) {
                Some(field) => self.within(&element, |checker| checker.value(field, value)),
                None => {
                    let message = "field not declared in schema".to_owned();
                    return self.within(&element, |checker| checker.report(message));
                }
            }
        }
    }

    fn items<'a>(&mut self, r#type: FieldType<'a>, items: &'a [Value], layout: Layout) {
        let mut seen = BTreeSet::new();
        for (index, item) in (0..).zip(items) {
            let element = match layout {
                Layout::Items => match r#type.identify(item) {
                    Ok(element) => element,
                    Err(reason) => return self.report(format!("element {index}: {reason}")),
                },
                _ => Element::Index(index),
            };
            let must_be_unique = layout == Layout::Items && self.duplicates == Duplicates::Refuse;
            if must_be_unique && !seen.insert(element.clone()) {
                self.report(format!("duplicate entries for key {element}"));
            }
            self.within(&element, |checker| checker.value(r#type.item(), item));
        }
    }

    /// Puts `element` before the paths of what `visit` finds.
    fn within(&mut self, element: &Element<'_>, visit: impl FnOnce(&mut Self)) {
        let before = self.found.len();
        visit(self);
        for mismatch in &mut self.found[before..] {
            mismatch.path.insert_str(0, &element.to_string());
        }
    }

    fn report(&mut self, message: String) {
        self.found.push(Mismatch { path: String::new(), message });
    }
}

/// Kubernetes does not hold a string with a format to being a string.
fn takes_any_scalar(r#type: FieldType<'_>) -> bool {
    let format = r#type.schema().and_then(|schema| schema.format.as_deref());
    !matches!(format, None | Some("" | "byte"))
}

fn wrong_type(r#type: FieldType<'_>, expected: Type, value: &Value) -> String {
    let expected = match expected {
        Type::Object => "map",
        Type::Array => "list",
        Type::Boolean => "boolean",
        Type::String if takes_any_scalar(r#type) => "any scalar",
        Type::String => {
            let value = go_literal(value);
            return format!("expected string, got &value.valueUnstructured{{Value:{value}}}");
        }
        Type::Integer | Type::Number => {
            return format!("expected numeric (int or float), got {}", go::type_name(value));
        }
    };
    format!("expected {expected}, got &{{{}}}", go::format_value(value))
}

/// `value` as `%#v` prints it.
fn go_literal(value: &Value) -> String {
    let (r#type, parts): (_, Vec<_>) = match value {
        Value::Null => return "interface {}(nil)".to_owned(),
        Value::String(text) => return go::quote(text),
        Value::Bool(_) | Value::Number(_) => return go::format_value(value),
        Value::Array(items) => (go::SLICE_TYPE, items.iter().map(go_literal).collect()),
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| go::quote(name) + ":" + &go_literal(value);
            (go::MAP_TYPE, sorted(fields).into_iter().map(field).collect())
        }
    };
    format!("{type}{{{}}}", parts.join(", "))
}

impl fmt::Display for Mismatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = &self.0[..] {
            return only.fmt(f);
        }
        f.write_str("errors:")?;
        self.0.iter().try_for_each(|mismatch| write!(f, "\n  {mismatch}"))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}
