//! Whole resources inside a resource: `x-kubernetes-embedded-resource`.

use apimachinery::field::{ErrorKind, FieldError, FieldPath};
use apimachinery::validation;
use serde_json::{Map, Value};

use super::Schema;
use crate::builtin;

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

    /// The faults in the `apiVersion`, `kind` and `metadata` of the embedded resources.
    pub(crate) fn embedded_faults(
        &self,
        value: &Value,
        is_resource: bool,
        path: &FieldPath<'_>,
    ) -> Vec<FieldError> {
        let mut errors = Vec::new();
        self.visit_containers(value, path, &mut |schema, value, path| {
            let is_resource = schema.embedded_resource || is_resource && std::ptr::eq(schema, self);
            if is_resource && value.is_object() {
                errors.extend(resource_faults(value, path));
            }
        });
        errors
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

fn resource_faults(resource: &Value, path: &FieldPath<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for name in ["apiVersion", "kind"] {
        let field = path.field(name);
        let Some(value) = resource.get(name) else {
            errors.push(FieldError::required(field, ""));
            continue;
        };
        let fault = match value.as_str() {
            None => Some("must be a string".into()),
            Some("") => Some("must not be empty".into()),
            Some(kind) if name == "kind" => validation::kind(kind).pop(),
            Some(text) => validation::group_version(text)
                .is_none()
                .then(|| format!("unexpected GroupVersion string: {text}")),
        };
        errors.extend(fault.map(|fault| FieldError::invalid(field, value.clone(), fault)));
    }
    if let Some(metadata) = resource.get("metadata") {
        let path = path.field("metadata").to_string();
        let namespaced = metadata["namespace"].as_str().is_some_and(|name| !name.is_empty());
        // An embedded resource needs no name, and a prefix may be what a name may not: `.`, `..`.
        let is_allowed = |error: &FieldError| {
            error.kind == ErrorKind::Required
                || error.field.ends_with(".generateName") && error.detail.starts_with("may not be")
        };
        let faults = validation::metadata_at(&path, metadata, namespaced, validation::path_segment);
        errors.extend(faults.into_iter().filter(|error| !is_allowed(error)));
    }
    errors
}
