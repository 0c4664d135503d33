//! Reading JSON as Go reads a struct: what is absent has its zero value.

use serde_json::Value;

pub(super) trait Json {
    fn has(&self, name: &str) -> bool;
    fn flag(&self, name: &str) -> bool;
    fn text(&self, name: &str) -> &str;
    fn list(&self, name: &str) -> &[Value];
    fn texts(&self, name: &str) -> impl Iterator<Item = &str>;
    fn entries(&self, name: &str) -> impl Iterator<Item = (&String, &Value)>;
}

impl Json for Value {
    fn has(&self, name: &str) -> bool {
        !self[name].is_null()
    }

    fn flag(&self, name: &str) -> bool {
        self[name] == true
    }

    fn text(&self, name: &str) -> &str {
        self[name].as_str().unwrap_or_default()
    }

    fn list(&self, name: &str) -> &[Value] {
        self[name].as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, name: &str) -> impl Iterator<Item = &str> {
        self.list(name).iter().map(|item| item.as_str().unwrap_or_default())
    }

    fn entries(&self, name: &str) -> impl Iterator<Item = (&String, &Value)> {
        self[name].as_object().into_iter().flatten()
    }
}
