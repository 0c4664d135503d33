//! No repeats in a list of the type `set` or `map`.

use std::collections::HashMap;

use apimachinery::field::{FieldError, FieldPath};
use apimachinery::go;
use serde_json::Value;

use super::{ListType, Schema};

impl Schema {
    /// One fault for each value, or set of keys, that occurs more than once in such a list.
    pub(super) fn duplicates(&self, resource: &Value) -> Vec<FieldError> {
        let mut errors = Vec::new();
        self.visit_containers(resource, &FieldPath::EMPTY, &mut |schema, value, path| match (
            schema.list_type,
            value,
        ) {
            (Some(ListType::Set), Value::Array(items)) => {
                for (index, item) in repeats(items, Identity::of) {
                    errors.push(FieldError::duplicate(path.index(index), item.clone()));
                }
            }
            (Some(ListType::Map), Value::Array(items)) => {
                errors.extend(duplicate_keys(&schema.list_map_keys, items, path));
            }
            _ => {}
        });
        errors
    }
}

fn duplicate_keys(keys: &[String], items: &[Value], path: &FieldPath<'_>) -> Vec<FieldError> {
    let stray = items.iter().enumerate().find(|(_, item)| !item.is_object() && !item.is_null());
    if let Some((index, item)) = stray {
        let detail = "must be an object for an array of list-type map";
        return vec![FieldError::invalid(path.index(index), item.clone(), detail)];
    }
    let key_fields = |item: &Value| -> Value {
        keys.iter().filter_map(|key| Some((key.clone(), item.get(key)?.clone()))).collect()
    };
    let repeats = repeats(items, |item| match keys {
        [key] => item.get(key).map(Identity::of),
        _ => Some(Identity::Json(go::json(&key_fields(item)))),
    });
    let fault = |(index, item)| FieldError::duplicate(path.index(index), key_fields(item));
    repeats.into_iter().map(fault).collect()
}

/// What makes two values the same. `1` and `1.0` differ when alone, and not inside an object.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Scalar(&'a Value),
    Json(String),
}

impl<'a> Identity<'a> {
    fn of(value: &'a Value) -> Self {
        match value {
            Value::Object(_) | Value::Array(_) => Self::Json(go::json(value)),
            _ => Self::Scalar(value),
        }
    }
}

/// The second item of each identity, with its index.
fn repeats<'a, K: Eq + std::hash::Hash>(
    items: &'a [Value],
    identity: impl Fn(&'a Value) -> K,
) -> Vec<(usize, &'a Value)> {
    if items.len() < 2 {
        return Vec::new();
    }
    let mut counts = HashMap::with_capacity(items.len());
    let mut is_second =
        |item| *counts.entry(identity(item)).and_modify(|n| *n += 1).or_insert(1) == 2;
    items.iter().enumerate().filter(|(_, item)| is_second(*item)).collect()
}
