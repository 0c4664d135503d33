//! An object's metadata, and labels and annotations wherever they are.

use apimachinery::field::FieldError;
use apimachinery::validation::{self, NameRule, label_value, qualified_name};
use openapi::view::meta_v1::{ObjectMeta, PartialObjectMetadata};
use openapi::view::prelude::*;
use serde_json::Value;

const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

/// The faults in the metadata of `object`, by the rules that most kinds have. They are stricter
/// about finalizers than `validation::metadata`, which the others use.
pub fn errors(object: &Value, namespaced: bool, name: NameRule) -> Vec<FieldError> {
    let mut errors = validation::metadata(&object["metadata"], namespaced, name);
    errors.extend(finalizer_errors(object));
    errors
}

/// The faults in a change of the metadata, by the same rules.
pub fn update_errors(new: &Value, old: &Value) -> Vec<FieldError> {
    let mut errors = validation::metadata_update(&new["metadata"], &old["metadata"]);
    errors.extend(finalizer_errors(new));
    errors
}

fn finalizer_errors(object: &Value) -> impl Iterator<Item = FieldError> {
    let finalizers = PartialObjectMetadata::of(object).metadata().finalizers();
    finalizers.iter().filter_map(unqualified_finalizer)
}

pub fn is_qualified_finalizer(name: &str) -> bool {
    name.contains('/') || ["kubernetes", "orphan", "foregroundDeletion"].contains(&name)
}

pub fn unqualified_finalizer(name: Text<'_>) -> Option<FieldError> {
    let detail = "name is neither a standard finalizer name nor is it fully qualified";
    (!is_qualified_finalizer(&name)).then(|| name.invalid(detail))
}

/// A fault for each message about `text`, at the path of the map that holds it.
fn faults_in(
    path: Trail<'_>,
    text: &str,
    messages: Vec<String>,
) -> impl Iterator<Item = FieldError> {
    messages.into_iter().map(move |message| FieldError::invalid(path, text, message))
}

pub fn label_errors<'a>(labels: Dict<'a, Text<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for (key, value) in labels.iter() {
        errors.extend(faults_in(labels.trail(), key, qualified_name(key)));
        errors.extend(faults_in(labels.trail(), &value, label_value(&value)));
    }
    errors
}

pub fn annotation_errors<'a>(annotations: Dict<'a, Text<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let mut bytes = 0;
    for (key, value) in annotations.iter() {
        errors.extend(faults_in(annotations.trail(), key, qualified_name(&key.to_lowercase())));
        bytes += key.len() + value.len();
    }
    errors
        .extend((bytes > MAX_ANNOTATION_BYTES).then(|| annotations.too_long(MAX_ANNOTATION_BYTES)));
    errors
}

/// The faults in the metadata of a claim's template, which may have only labels and annotations.
pub fn template_errors(metadata: ObjectMeta<'_>) -> Vec<FieldError> {
    let mut errors =
        [annotation_errors(metadata.annotations()), label_errors(metadata.labels())].concat();
    for (name, path) in metadata.set_fields() {
        let path = match name {
            "labels" | "annotations" => continue,
            "uid" => metadata.trail().field("uID"),
            _ => path,
        };
        errors.push(FieldError::forbidden(path, "cannot be set"));
    }
    errors
}
