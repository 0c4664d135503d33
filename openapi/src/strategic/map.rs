//! Merges the fields of a map.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{PatchError, list};
use crate::schema::{Additional, Schema};

pub(super) const DIRECTIVE: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder";
const DELETE_FROM_LIST: &str = "$deleteFromPrimitiveList";

type Fields = Map<String, Value>;

pub(super) fn merge(
    schema: Option<&Schema>,
    object: &mut Fields,
    patch: &Fields,
) -> Result<(), PatchError> {
    if let Some(directive) = patch.get(DIRECTIVE) {
        match directive.as_str() {
            Some("replace") => object.clone_from(patch),
            Some("delete") => object.clear(),
            _ => return Err(PatchError::unknown_directive(directive, &patch.clone().into())),
        }
        object.remove(DIRECTIVE);
        return Ok(());
    }
    retain_keys(object, patch)?;

    let mut ordered = HashSet::new();
    for (key, order) in patch.iter().filter(|(key, _)| key.starts_with(SET_ORDER)) {
        let order = list::items(order)?;
        let name = target(key, SET_ORDER)
            .ok_or(PatchError::Malformed("invalid patch format of setElementOrder list"))?;
        list::merge_in_order(field(schema, name), object, name, patch.get(name), order)?;
        ordered.insert(name);
    }
    for (name, value) in patch {
        if name != RETAIN_KEYS && !is_list_directive(name) && !ordered.contains(name.as_str()) {
            merge_field(field(schema, name), object, name, value)?;
        }
    }
    for (key, unwanted) in patch.iter().filter(|(key, _)| key.starts_with(DELETE_FROM_LIST)) {
        let name = target(key, DELETE_FROM_LIST)
            .ok_or(PatchError::Malformed("invalid patch format of primitive list"))?;
        match (object.get_mut(name), unwanted) {
            (Some(Value::Array(items)), Value::Array(unwanted)) => {
                list::delete(field(schema, name), items, unwanted)?;
            }
            (_, Value::Null) => drop(object.remove(name)),
            _ => {}
        }
    }
    Ok(())
}

fn merge_field(
    schema: Option<&Schema>,
    object: &mut Fields,
    name: &str,
    patch: &Value,
) -> Result<(), PatchError> {
    match (object.get_mut(name), patch) {
        (Some(Value::Object(fields)), Value::Object(patch)) => {
            if has_strategy(schema, "replace") {
                fields.clone_from(patch);
            } else {
                merge(schema, fields, patch)?;
            }
        }
        (Some(Value::Array(items)), Value::Array(patch)) => {
            list::merge(schema, items, patch)?;
        }
        _ => {
            match literal(patch).filter(|value| !value.is_null()) {
                Some(value) => object.insert(name.to_owned(), value),
                None => object.remove(name),
            };
        }
    }
    Ok(())
}

/// What a part of a patch stands for where there is nothing to merge it into: itself, without
/// null fields and without the maps that carry a directive.
pub(super) fn literal(patch: &Value) -> Option<Value> {
    Some(match patch {
        Value::Object(fields) if fields.get(DIRECTIVE).is_some_and(|d| !d.is_null()) => {
            return None;
        }
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .filter_map(|(name, value)| Some((name.clone(), literal(value)?)))
            .collect(),
        Value::Array(items) => items.iter().filter_map(literal).collect(),
        scalar => scalar.clone(),
    })
}

/// Clears the fields that `$retainKeys` does not name. It must name all that the patch sets.
fn retain_keys(object: &mut Fields, patch: &Fields) -> Result<(), PatchError> {
    const MALFORMED: PatchError = PatchError::Malformed("invalid patch format of retainKeys");
    let Some(names) = patch.get(RETAIN_KEYS) else { return Ok(()) };
    let names: HashSet<_> =
        names.as_array().ok_or(MALFORMED)?.iter().filter_map(Value::as_str).collect();
    let is_allowed = |(name, value): (&String, &Value)| {
        value.is_null() || name == RETAIN_KEYS || is_list_directive(name) || names.contains(&**name)
    };
    if !patch.iter().all(is_allowed) {
        return Err(MALFORMED);
    }
    object.retain(|name, _| names.contains(name.as_str()));
    Ok(())
}

fn is_list_directive(key: &str) -> bool {
    key.starts_with(SET_ORDER) || key.starts_with(DELETE_FROM_LIST)
}

/// The field that a key such as `$setElementOrder/finalizers` is about.
fn target<'a>(key: &'a str, directive: &str) -> Option<&'a str> {
    key.strip_prefix(directive)?.strip_prefix('/')
}

fn field<'s>(schema: Option<&'s Schema>, name: &str) -> Option<&'s Schema> {
    let schema = schema?;
    match &schema.additional_properties {
        Some(Additional::Schema(values)) => Some(values),
        _ => schema.property(name),
    }
}

pub(super) fn has_strategy(schema: Option<&Schema>, strategy: &str) -> bool {
    let strategies = schema.and_then(|schema| schema.patch_strategy.as_deref());
    strategies.is_some_and(|strategies| strategies.split(',').any(|s| s == strategy))
}
