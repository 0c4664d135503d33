//! Filling in defaults.

use serde_json::Value;

use super::Schema;

impl Schema {
    /// Puts its default in the place of each missing field, and of each null that isn't allowed.
    pub fn apply_defaults(&self, value: &mut Value) {
        match value {
            Value::Object(fields) => {
                for (name, property) in &self.properties {
                    if let Some(default) = &property.default
                        && !fields.contains_key(name)
                    {
                        fields.insert(name.clone(), default.clone());
                    }
                }
                for (name, value) in fields {
                    if let Some(member) = self.member(name) {
                        member.default_member(value);
                    }
                }
            }
            Value::Array(items) => {
                if let Some(schema) = &self.items {
                    items.iter_mut().for_each(|item| schema.default_member(item));
                }
            }
            _ => {}
        }
    }

    fn default_member(&self, value: &mut Value) {
        if let (Value::Null, false, Some(default)) = (&value, self.nullable, &self.default) {
            *value = default.clone();
        }
        self.apply_defaults(value);
    }
}
