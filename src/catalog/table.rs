//! The columns that `kubectl get` prints.

use apimachinery::time::Time;
use apimachinery::{Object, time};
use serde::Serialize;
use serde_json::Value;

/// One entry of a Table's `columnDefinitions`.
#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub name: String,
    pub r#type: String,
    pub format: String,
    pub description: String,
    pub priority: i32,
}

impl Column {
    pub fn text(name: &str, description: &str) -> Self {
        let (name, description) = (name.into(), description.into());
        Self { name, r#type: "string".into(), format: String::new(), description, priority: 0 }
    }

    /// A column of another type, such as `integer` or `boolean`.
    pub fn typed(r#type: &str, name: &str, description: &str) -> Self {
        Self { r#type: r#type.into(), ..Self::text(name, description) }
    }

    pub fn name() -> Self {
        Self { format: "name".into(), ..Self::text("Name", "The object's name.") }
    }

    pub fn age() -> Self {
        Self::text("Age", "How long ago the object was created.")
    }

    /// Shown only by `-o wide`.
    pub fn wide(self) -> Self {
        Self { priority: 1, ..self }
    }
}

pub fn age_cell(object: &Value, now: Time) -> Value {
    time::age(object.text(&["metadata", "creationTimestamp"]), now).into()
}
