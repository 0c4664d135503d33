//! What an object loses in upstream's storage, which clients see in every answer to a write.

use serde_json::Value;

use super::rows::{BuiltinType, Form, Ty};

impl BuiltinType {
    /// Makes null of each empty list that Go always writes, such as a Role's `rules`. Protobuf
    /// can't tell the two apart, and only the kinds from outside `k8s.io/api` are stored as JSON.
    pub fn pass_through_storage(&self, object: &mut Value) {
        if self.package.text().starts_with("io.k8s.api.") {
            forget_empty_lists(self.ty(), object);
        }
    }
}

fn forget_empty_lists(ty: Ty, value: &mut Value) {
    match (ty.form(), &mut *value) {
        (Form::List(_), Value::Array(items)) if items.is_empty() => *value = Value::Null,
        (Form::List(item), Value::Array(items)) => {
            items.iter_mut().for_each(|value| forget_empty_lists(item, value));
        }
        (Form::Struct(t), Value::Object(fields)) if ty != Ty::OBJECT_META => {
            let nested =
                fields.iter_mut().filter(|(_, value)| value.is_array() || value.is_object());
            for (name, value) in nested {
                if let Some(field) = t.field(name) {
                    forget_empty_lists(field.ty, value);
                }
            }
        }
        _ => {}
    }
}
