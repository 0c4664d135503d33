//! Pairing a value with what it was before an update, whose faults it may keep.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::{ListType, Schema};

/// A value and its predecessor.
pub(crate) struct Pair<'a> {
    schema: &'a Schema,
    new: &'a Value,
    old: &'a Value,
    unchanged: OnceCell<bool>,
}

impl<'a> Pair<'a> {
    pub(crate) fn new(schema: &'a Schema, new: &'a Value, old: &'a Value) -> Self {
        Self { schema, new, old, unchanged: OnceCell::new() }
    }

    /// Whether the update leaves the value as it was. Many failures may ask, so this is kept.
    pub(crate) fn is_unchanged(&self) -> bool {
        *self.unchanged.get_or_init(|| is_unchanged(self.schema, self.new, self.old))
    }
}

/// The former items of a list, found by their keys. Only a list of the type `map` has any.
pub(crate) struct OldItems<'a> {
    keys: &'a [String],
    by_key: HashMap<Vec<&'a Value>, &'a Value>,
}

impl<'a> OldItems<'a> {
    pub(crate) fn new(list: &'a Schema, old: &'a Value) -> Option<Self> {
        let items = old.as_array().filter(|_| list.list_type == Some(ListType::Map))?;
        let keys = &list.list_map_keys;
        // In reverse, so that the first of several items with one key is the one that stays.
        let by_key = items.iter().rev().filter_map(|item| Some((key_of(keys, item)?, item)));
        Some(Self { keys, by_key: by_key.collect() })
    }

    pub(crate) fn find(&self, item: &'a Value) -> Option<&'a Value> {
        self.by_key.get(&key_of(self.keys, item)?).copied()
    }
}

fn key_of<'a>(keys: &[String], item: &'a Value) -> Option<Vec<&'a Value>> {
    keys.iter().map(|key| item.get(key)).collect()
}

/// Whether an update leaves a value as it was. The order of a list of the type `map` doesn't
/// count, and an object with a field that has no schema always counts as changed.
pub(super) fn is_unchanged(schema: &Schema, new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            new.len() == old.len()
                && new.iter().all(|(name, value)| {
                    let pair = schema.member(name).zip(old.get(name));
                    pair.is_some_and(|(member, old)| is_unchanged(member, value, old))
                })
        }
        (Value::Array(items), Value::Array(before)) if items.len() == before.len() => {
            let Some((before, schema)) = OldItems::new(schema, old).zip(schema.items.as_ref())
            else {
                return new == old;
            };
            items
                .iter()
                .all(|item| before.find(item).is_some_and(|old| is_unchanged(schema, item, old)))
        }
        _ => new == old,
    }
}
