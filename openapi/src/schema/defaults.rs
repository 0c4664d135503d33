//! Filling in defaults.

use serde_json::Value;

use super::Schema;

/// The most JSON that defaults may add to one value. Defaults of lists within lists multiply, so a
/// small schema could otherwise fill any memory. It is more than a stored object may hold, and so
/// a write that reaches it is refused.
const MAX_ADDED_BYTES: usize = 2 << 20;

impl Schema {
    /// Puts its default in the place of each missing field, and of each null that isn't allowed.
    /// It stops once it has added 2 MiB.
    pub fn apply_defaults(&self, value: &mut Value) {
        Filler { added: 0 }.fill(self, value);
    }
}

struct Filler {
    added: usize,
}

impl Filler {
    fn fill(&mut self, schema: &Schema, value: &mut Value) {
        match value {
            Value::Object(fields) => {
                for (name, property) in &schema.properties {
                    if let Some(default) = &property.default
                        && !fields.contains_key(name)
                        && self.admits(name, default)
                    {
                        fields.insert(name.clone(), default.clone());
                    }
                }
                for (name, value) in fields {
                    if let Some(member) = schema.member(name) {
                        self.fill_member(member, value);
                    }
                }
            }
            Value::Array(items) => {
                if let Some(schema) = &schema.items {
                    items.iter_mut().for_each(|item| self.fill_member(schema, item));
                }
            }
            _ => {}
        }
    }

    fn fill_member(&mut self, schema: &Schema, value: &mut Value) {
        if let (Value::Null, false, Some(default)) = (&value, schema.nullable, &schema.default)
            && self.admits("", default)
        {
            *value = default.clone();
        }
        self.fill(schema, value);
    }

    fn admits(&mut self, name: &str, default: &Value) -> bool {
        let has_room = self.added < MAX_ADDED_BYTES;
        if has_room {
            self.added += least_size(name, default);
        }
        has_room
    }
}

/// No more than the bytes that a field, or a nameless item, takes in JSON.
fn least_size(name: &str, value: &Value) -> usize {
    let label = if name.is_empty() { 0 } else { name.len() + r#""":"#.len() };
    label
        + match value {
            Value::String(text) => 2 + text.len(),
            Value::Array(items) => 2 + items.iter().map(|it| least_size("", it)).sum::<usize>(),
            Value::Object(map) => 2 + map.iter().map(|(k, it)| least_size(k, it)).sum::<usize>(),
            _ => 1,
        }
}
