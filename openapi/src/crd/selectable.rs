//! `selectableFields`.

use std::collections::HashSet;

use apimachinery::field::{FieldError, FieldPath};
use serde_json::Value;

use super::json::Json;

const MAX_FIELDS: usize = 8;
const WRONG_TYPE: &str = "must point to a field of type string, boolean or integer. \
    Enum string fields and strings with formats are allowed.";

/// Checks fields that select by the schema `root`.
pub(super) fn check(
    fields: &[Value],
    root: &Value,
    path: &FieldPath<'_>,
    errors: &mut Vec<FieldError>,
) {
    let mut distinct = HashSet::new();
    for (index, field) in fields.iter().enumerate() {
        let (text, item) = (field.text("jsonPath"), path.index(index));
        let path = item.field("jsonPath");
        if text.is_empty() {
            errors.push(FieldError::required(path, ""));
            continue;
        }
        let mut refuse = |detail: &str| errors.push(FieldError::invalid(path, text, detail));
        let node = match resolve(text, root) {
            Ok(node) => node,
            Err(error) => {
                refuse(&format!("is an invalid path: {error}"));
                continue;
            }
        };
        if text.split('.').nth(1) == Some("metadata") {
            refuse("must not point to fields in metadata");
        }
        if !matches!(node.text("type"), "string" | "boolean" | "integer") {
            refuse(WRONG_TYPE);
        }
        if !distinct.insert(text) {
            errors.push(FieldError::duplicate(path, text));
        }
    }
    if distinct.len() > MAX_FIELDS {
        errors.push(FieldError::too_many(*path, distinct.len(), MAX_FIELDS));
    }
}

/// The schema of the field at a path such as `.spec.size`.
fn resolve<'a>(mut path: &str, mut node: &'a Value) -> Result<&'a Value, String> {
    while let Some(token) = next_token(&mut path) {
        match token {
            "." => {}
            "[" => return Err("array notation is not allowed".into()),
            _ => return Err(format!("expected [ or . but got: {token}")),
        }
        let name = next_token(&mut path).ok_or("unexpected end of JSON path")?;
        let child = match node.get("properties") {
            Some(properties) => properties.get(name),
            None => node.get("additionalProperties"),
        };
        node = child.ok_or("does not refer to a valid field")?;
    }
    Ok(node)
}

/// Takes a name, or one sign of punctuation.
fn next_token<'a>(path: &mut &'a str) -> Option<&'a str> {
    let end = path.find(['.', '[', ']']).map_or(path.len(), |at| at.max(1));
    let (token, rest) = path.split_at(end);
    *path = rest;
    Some(token).filter(|token| !token.is_empty())
}
