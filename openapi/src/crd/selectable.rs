//! `selectableFields`.

use std::collections::HashSet;

use apimachinery::field::FieldError;

use super::props::Props;
use crate::view::apiextensions_v1::SelectableField;
use crate::view::prelude::*;

const MAX_FIELDS: usize = 8;
const WRONG_TYPE: &str = "must point to a field of type string, boolean or integer. \
    Enum string fields and strings with formats are allowed.";

/// Checks fields that select by the schema `root`.
pub(super) fn check<'a>(
    fields: List<'a, SelectableField<'a>>,
    root: Props,
    errors: &mut Vec<FieldError>,
) {
    let mut distinct = HashSet::new();
    for path in fields.iter().map(SelectableField::json_path) {
        if path.is_empty() {
            errors.push(path.required(""));
            continue;
        }
        let node = match resolve(&path, root) {
            Ok(node) => node,
            Err(error) => {
                errors.push(path.invalid(format!("is an invalid path: {error}")));
                continue;
            }
        };
        if path.split('.').nth(1) == Some("metadata") {
            errors.push(path.invalid("must not point to fields in metadata"));
        }
        if !matches!(node.r#type(), "string" | "boolean" | "integer") {
            errors.push(path.invalid(WRONG_TYPE));
        }
        if !distinct.insert(path.value()) {
            errors.push(path.duplicate());
        }
    }
    if distinct.len() > MAX_FIELDS {
        errors.push(FieldError::too_many(fields.trail(), distinct.len(), MAX_FIELDS));
    }
}

/// The schema of the field at a path such as `.spec.size`.
fn resolve<'a>(mut path: &str, mut node: Props<'a>) -> Result<Props<'a>, String> {
    while let Some(token) = next_token(&mut path) {
        match token {
            "." => {}
            "[" => return Err("array notation is not allowed".into()),
            _ => return Err(format!("expected [ or . but got: {token}")),
        }
        let name = next_token(&mut path).ok_or("unexpected end of JSON path")?;
        node =
            if node.has_properties() { node.property(name) } else { node.additional_properties() };
        if !node.is_set() {
            return Err("does not refer to a valid field".into());
        }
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
