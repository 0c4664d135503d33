//! Whole resources inside a resource: `x-kubernetes-embedded-resource`.

use apimachinery::field::{ErrorKind, FieldError, FieldPath};
use apimachinery::{ObjectMeta, validation};
use serde_json::Value;

use super::Schema;

impl Schema {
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
        let path = path.field("metadata");
        let namespaced = !ObjectMeta::of(metadata).namespace().is_empty();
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
