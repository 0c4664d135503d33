//! A value as the message of a fault shows it.
//!
//! Upstream validates its internal structs and prints them as JSON. Those have no tags, so they show
//! every field under its Go name. Only the structs that all groups share look as clients know them.

use apimachinery::go;
use serde_json::Value;

use crate::builtin::model::META_PACKAGE;
use crate::builtin::rows::{Form, Ty};

pub(super) fn render(value: &Value, ty: Ty, is_pointer: bool) -> String {
    match (ty.form(), value) {
        (Form::Text, Value::String(text)) => go::quote(text),
        _ => json(value, ty, is_pointer),
    }
}

fn json(value: &Value, ty: Ty, is_pointer: bool) -> String {
    let member = |name: &str, json: String| format!("{}:{json}", go::json(&name.into()));
    let join = |parts: Vec<String>| parts.join(",");
    match (ty.form(), value) {
        (Form::Bytes, Value::Null) => go::json(value),
        (_, Value::Null) if is_pointer => go::json(value),
        (Form::Struct(t), _) => {
            let is_tagged = t.package.is(META_PACKAGE);
            let fields = t.fields().iter().filter_map(|field| {
                let value = value.get(field.name.text());
                let shown = value.or((!is_tagged).then_some(&Value::Null))?;
                let name = if is_tagged { field.name } else { field.go_name };
                Some(member(name.text(), json(shown, field.ty, field.is_pointer())))
            });
            format!("{{{}}}", join(fields.collect()))
        }
        (Form::List(item), Value::Array(items)) => {
            format!("[{}]", join(items.iter().map(|value| json(value, item, false)).collect()))
        }
        (Form::Map(entry), Value::Object(entries)) => {
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            let entries = entries.iter().map(|(key, value)| member(key, json(value, entry, false)));
            format!("{{{}}}", join(entries.collect()))
        }
        (_, Value::Null) => go::json(&ty.normalized(Value::Null)),
        _ => go::json(value),
    }
}
