//! Pairs the parts of an updated object with what they were before.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use crate::schema::{ListType, Schema};

/// A value and its predecessor.
pub struct Pair<'a> {
    schema: &'a Schema,
    new: &'a Value,
    old: &'a Value,
    unchanged: OnceCell<bool>,
}

impl<'a> Pair<'a> {
    pub fn new(schema: &'a Schema, new: &'a Value, old: &'a Value) -> Self {
        Self { schema, new, old, unchanged: OnceCell::new() }
    }

    /// Whether the update leaves the value as it was. Many failures may ask, so this is kept.
    pub fn is_unchanged(&self) -> bool {
        *self.unchanged.get_or_init(|| unchanged(self.schema, self.new, self.old))
    }
}

/// A field that the schema does not describe cannot be paired, so it counts as changed.
fn unchanged(schema: &Schema, new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            new.len() == old.len()
                && new.iter().all(|(name, new)| {
                    let field = schema.member(name).zip(old.get(name));
                    field.is_some_and(|(schema, old)| unchanged(schema, new, old))
                })
        }
        (Value::Array(items), Value::Array(before)) if schema.list_type == Some(ListType::Map) => {
            let old = OldItems::new(schema, Some(old));
            items.len() == before.len()
                && items.iter().all(|new| {
                    let item = schema.items.as_ref().zip(old.find(new));
                    item.is_some_and(|(schema, old)| unchanged(schema, new, old))
                })
        }
        _ => new == old,
    }
}

/// The former items of a list, by their keys. Only the items of a map list can be paired.
pub struct OldItems<'a> {
    keys: &'a [String],
    items: HashMap<Vec<&'a Value>, &'a Value>,
}

impl<'a> OldItems<'a> {
    pub fn new(list: &'a Schema, old: Option<&'a Value>) -> Self {
        let mut found = Self { keys: &list.list_map_keys, items: HashMap::new() };
        let old = old.and_then(Value::as_array).filter(|_| list.list_type == Some(ListType::Map));
        for item in old.into_iter().flatten() {
            if let Some(key) = found.key(item) {
                found.items.entry(key).or_insert(item);
            }
        }
        found
    }

    /// The former item with the keys of `item`.
    pub fn find(&self, item: &'a Value) -> Option<&'a Value> {
        if self.items.is_empty() {
            return None;
        }
        self.items.get(&self.key(item)?).copied()
    }

    fn key(&self, item: &'a Value) -> Option<Vec<&'a Value>> {
        self.keys.iter().map(|name| item.get(name)).collect()
    }
}
