//! The `metadata` of the resources that a custom resource embeds, which is read as a Go struct.

use std::sync::Arc;

use apimachinery::field::{FieldError, FieldPath};
use serde_json::{Map, Value, json};

use crate::builtin;
use crate::schema::{Additional, Schema};

impl Schema {
    /// Brings the `metadata` of each embedded resource into its usual form, or tells what has the
    /// wrong type. Returns the paths of the unknown fields that were dropped, sorted.
    pub fn coerce_embedded(&self, resource: &mut Value) -> Result<Vec<String>, FieldError> {
        let mut unknown = Vec::new();
        self.coerce(resource, false, &FieldPath::EMPTY, &mut unknown)?;
        unknown.sort_unstable();
        Ok(unknown)
    }

    pub(crate) fn coerce(
        &self,
        value: &mut Value,
        is_resource: bool,
        path: &FieldPath<'_>,
        unknown: &mut Vec<String>,
    ) -> Result<(), FieldError> {
        match (value, &self.items) {
            (Value::Object(fields), _) => {
                if is_resource {
                    coerce_resource(fields, path, unknown)?;
                }
                for (name, value) in fields {
                    if let Some((member, path)) = self.member_at(name, path) {
                        member.coerce(value, member.embedded_resource, &path, unknown)?;
                    }
                }
            }
            (Value::Array(items), Some(schema)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    schema.coerce(item, schema.embedded_resource, &path.index(index), unknown)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Coerces each default in a resource's schema, so that a default leaves an object as a write of
    /// the same value would.
    pub fn coerce_defaults(&mut self) {
        self.coerce_defaults_below(true, None);
    }

    /// `in_metadata` is the way here from the nearest resource, if that leads through `metadata`.
    fn coerce_defaults_below(&mut self, is_resource: bool, in_metadata: Option<&FieldPath<'_>>) {
        if let Some(mut default) = self.default.take() {
            // Validation has refused a default that cannot be coerced.
            self.default = if let Some(path) = in_metadata {
                let mut resource = surround(default, path);
                let _ = Self::default().coerce(&mut resource, true, path, &mut Vec::new());
                within(&resource, path).cloned()
            } else {
                let _ = self.coerce(&mut default, is_resource, &FieldPath::EMPTY, &mut Vec::new());
                Some(default)
            };
        }
        let descend = |member: &mut Self, path: Option<FieldPath<'_>>| {
            member.coerce_defaults_below(member.embedded_resource, path.as_ref());
        };
        if let Some(items) = &mut self.items {
            descend(items, in_metadata.map(|path| path.index(0)));
        }
        if let Some(Additional::Schema(values)) = &mut self.additional_properties {
            descend(values, in_metadata.map(|path| path.key("*")));
        }
        for (name, property) in &mut self.properties {
            let parent =
                in_metadata.or((is_resource && name == "metadata").then_some(&FieldPath::EMPTY));
            descend(Arc::make_mut(property), parent.map(|path| path.field(name)));
        }
    }
}

/// The least document that has `value` at `path`.
pub(crate) fn surround(value: Value, path: &FieldPath<'_>) -> Value {
    match *path {
        FieldPath::Root(_) => value,
        FieldPath::Field(parent, name) | FieldPath::Key(parent, name) => {
            surround(json!({name: value}), parent)
        }
        FieldPath::Index(parent, _) => surround(json!([value]), parent),
    }
}

fn within<'a>(document: &'a Value, path: &FieldPath<'_>) -> Option<&'a Value> {
    match *path {
        FieldPath::Root(_) => Some(document),
        FieldPath::Field(parent, name) | FieldPath::Key(parent, name) => {
            within(document, parent)?.get(name)
        }
        FieldPath::Index(parent, index) => within(document, parent)?.get(index),
    }
}

fn coerce_resource(
    fields: &mut Map<String, Value>,
    path: &FieldPath<'_>,
    unknown: &mut Vec<String>,
) -> Result<(), FieldError> {
    for name in ["apiVersion", "kind"] {
        if let Some(value) = fields.get(name).filter(|value| !value.is_string()) {
            return Err(FieldError::invalid(path.field(name), value.clone(), "must be a string"));
        }
    }
    if let Some(metadata) = fields.get_mut("metadata") {
        let path = path.field("metadata");
        let given = metadata.clone();
        match builtin::object_meta().normalize(metadata) {
            Ok(dropped) => unknown.extend(dropped.iter().map(|name| path.field(name).to_string())),
            Err(error) => return Err(FieldError::invalid(path, given, error.to_string())),
        }
    }
    Ok(())
}
