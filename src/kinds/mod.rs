//! The rules of each kind: a small strategy for each built-in one, and one for all custom kinds.

mod config_map;
pub mod custom;
pub mod definition;
mod event;
mod lease;
pub mod namespace;
mod payload;
mod review;
mod scale;
mod secret;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::validation::NameRule;
use serde_json::Value;

use crate::registry::Kind;

/// The built-in kinds that every profile has, in the order that discovery lists their groups.
pub fn essential() -> Vec<Kind> {
    vec![
        config_map::kind(),
        event::core_kind(),
        namespace::kind(),
        secret::kind(),
        event::events_kind(),
        review::identity_kind(),
        review::access_kind(),
        review::rules_kind(),
        definition::kind(),
        lease::kind(),
    ]
}

/// The kinds of a whole kube-apiserver.
pub fn all() -> Vec<Kind> {
    essential()
}

fn supports_label(label: &str, supported: bool) -> Result<(), String> {
    if supported { Ok(()) } else { Err(format!("field label not supported: {label}")) }
}

/// The metadata rules of the core group, which is stricter about finalizers than the others.
fn validate_core_metadata(object: &Value, namespaced: bool, name: NameRule) -> Vec<FieldError> {
    let mut errors = apimachinery::validation::metadata(&object["metadata"], namespaced, name);
    errors.extend(validate_core_finalizers(object));
    errors
}

fn validate_core_metadata_update(new: &Value, old: &Value) -> Vec<FieldError> {
    let mut errors = apimachinery::validation::metadata_update(&new["metadata"], &old["metadata"]);
    errors.extend(validate_core_finalizers(new));
    errors
}

fn validate_core_finalizers(object: &Value) -> impl Iterator<Item = FieldError> {
    let finalizers = object.finalizers().into_iter().enumerate();
    finalizers.filter_map(|(index, name)| {
        unqualified_finalizer(name, || format!("metadata.finalizers[{index}]"))
    })
}

fn is_qualified_finalizer(name: &str) -> bool {
    name.contains('/') || ["kubernetes", "orphan", "foregroundDeletion"].contains(&name)
}

fn unqualified_finalizer(name: &str, field: impl FnOnce() -> String) -> Option<FieldError> {
    let detail = "name is neither a standard finalizer name nor is it fully qualified";
    (!is_qualified_finalizer(name)).then(|| FieldError::invalid(field(), name, detail))
}
