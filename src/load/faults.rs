//! Traces what the write path says about a document to the fields at fault.

use apimachinery::go::quote;
use apimachinery::{ApiError, Object};
use serde_json::{Value, json};

use super::namespace_of;
use crate::catalog::{ObjectSchema, Resource};
use crate::manifest::Document;

/// A field's path, and what is wrong with it.
pub type Fault = (String, String);

/// The fields that a refusal is about.
pub fn of_refusal(document: &Document, error: &ApiError) -> Vec<Fault> {
    if error.causes().is_empty() {
        return vec![("metadata".into(), error.to_string())];
    }
    let is_blamed = |field| error.causes().iter().any(|cause| cause.field == field);
    error
        .causes()
        .iter()
        // This one only says that other faults came first.
        .filter(|cause| !cause.message.contains("some validation rules were not checked"))
        // The checks of a scale subresource have a leading dot, and may repeat the schema's.
        .filter(|cause| !cause.field.strip_prefix('.').is_some_and(is_blamed))
        .map(|cause| {
            let field = cause.field.trim_start_matches('.');
            let entry = entry_at_fault(&document.value, field, &cause.message);
            let entry = entry.or_else(|| written_as_string(&document.value, field));
            (entry.unwrap_or_else(|| field.to_owned()), cause.message.clone())
        })
        .collect()
}

/// Kubernetes blames a bad label or annotation on the whole map, and quotes its key or value.
fn entry_at_fault(object: &Value, field: &str, message: &str) -> Option<String> {
    let name = field.strip_prefix("metadata.")?;
    let entries = object["metadata"].get(name)?.as_object()?;
    let rest = message.strip_prefix("Invalid value: ")?;
    let quoted: String = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
    let (key, _) = entries
        .get_key_value(&quoted)
        .or_else(|| entries.iter().find(|(_, value)| **value == quoted))?;
    Some(format!("{field}.{key}"))
}

/// A Secret is judged after its `stringData` has gone into its `data`.
fn written_as_string(object: &Value, field: &str) -> Option<String> {
    let key = field.strip_prefix("data[")?.strip_suffix(']')?;
    object.get("stringData")?.get(key).map(|_| format!("stringData[{key}]"))
}

/// Blanks what would end a write before validation, so that the other faults can be found too:
/// each value of a wrong type, and a namespace that can't exist. Also returns the unknown fields.
pub fn remove_obstacles(resource: &Resource, document: &mut Document) -> (Vec<Fault>, Vec<String>) {
    let mut search = Search { schema: &resource.schema, path: Vec::new(), found: Vec::new() };
    let unknown = resource.schema.coerce(&mut document.value.clone()).unwrap_or_else(|_| {
        search.visit(&mut document.value);
        resource.schema.coerce(&mut document.value.clone()).unwrap_or_default()
    });
    let mut faults = search.found;
    let namespace = namespace_of(document);
    if resource.namespaced
        && let Some(why) = apimachinery::validation::dns1123_label(namespace).pop()
    {
        let message = format!("Invalid value: {}: {why}", quote(namespace));
        faults.push(("metadata.namespace".into(), message));
        document.value.unset(&["metadata", "namespace"]);
    }
    (faults, unknown)
}

enum Step {
    Key(String),
    Index(usize),
}

/// The decoder names only its first fault, and that roughly. This gives it one branch at a time.
struct Search<'a> {
    schema: &'a ObjectSchema,
    path: Vec<Step>,
    found: Vec<Fault>,
}

impl Search<'_> {
    fn visit(&mut self, value: &mut Value) {
        let Some(error) = self.decode_alone(value.clone()) else { return };
        let earlier = self.found.len();
        match value {
            Value::Object(fields) if self.decode_alone(json!({})).is_none() => {
                fields.iter_mut().for_each(|(key, each)| self.enter(Step::Key(key.clone()), each));
            }
            Value::Array(items) if self.decode_alone(json!([])).is_none() => {
                items.iter_mut().zip(0..).for_each(|(each, at)| self.enter(Step::Index(at), each));
            }
            _ => {}
        }
        if self.found.len() == earlier && !self.path.is_empty() {
            let lacks_quotes =
                (value.is_number() || value.is_boolean()) && error.ends_with("of type string");
            let message =
                if lacks_quotes { "must be a string: put it in quotes".into() } else { error };
            self.found.push((self.field(), message));
            *value = Value::Null;
        }
    }

    fn enter(&mut self, step: Step, value: &mut Value) {
        self.path.push(step);
        self.visit(value);
        self.path.pop();
    }

    /// The decoder's error for an object that has nothing but `value`, at the current path.
    fn decode_alone(&self, value: Value) -> Option<String> {
        let mut object = self.path.iter().rfold(value, |inner, step| match step {
            Step::Key(key) => Value::from_iter([(key.as_str(), inner)]),
            Step::Index(_) => Value::Array(vec![inner]),
        });
        self.schema.coerce(&mut object).err()
    }

    fn field(&self) -> String {
        let steps = self.path.iter().enumerate().map(|(depth, step)| match step {
            Step::Key(key) if depth == 0 => key.clone(),
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        });
        steps.collect()
    }
}
