//! The types of lists and maps, and the keys of lists.

use std::collections::HashSet;

use apimachinery::field::{ErrorKind, FieldError, FieldPath, MAX_ECHOES};

use crate::crd::internal::{self, Form};
use crate::crd::props::{LIST_MAP_KEYS as KEYS, LIST_TYPE, MAP_TYPE, Props};

pub(super) fn check(node: Props, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    for (keyword, choice, r#type, choices) in [
        (MAP_TYPE, node.map_type(), "object", &["atomic", "granular"][..]),
        (LIST_TYPE, node.list_type(), "array", &["atomic", "set", "map"]),
    ] {
        let Some(choice) = choice else { continue };
        if node.r#type() != r#type {
            errors.push(type_fault(
                node,
                path,
                format!("must be {type} if {keyword} is specified"),
            ));
        }
        if !choices.contains(&choice) {
            errors.push(FieldError::not_supported(path.field(keyword), choice, choices));
        }
    }
    let list_type = node.list_type().unwrap_or_default();
    if !node.list_map_keys().is_empty() && list_type != "map" {
        let detail = format!("must be map if {KEYS} is non-empty");
        errors.push(missing_or_invalid(node.list_type(), path.field(LIST_TYPE), detail));
    }
    match list_type {
        "set" if node.r#type() == "array" => {
            errors.extend(set_item_fault(node.items(), &path.field("items")));
        }
        "set" => {}
        "map" => check_map_items(node, path, errors),
        _ => return,
    }
    if node.items().nullable() {
        let detail = format!("cannot be nullable when {LIST_TYPE} is {list_type}");
        errors.push(FieldError::forbidden(path.field("items").field("nullable"), detail));
    }
}

/// The fault of a node that has to have another type.
pub(super) fn type_fault(node: Props, path: &FieldPath<'_>, detail: String) -> FieldError {
    missing_or_invalid(Some(node.r#type()).filter(|it| !it.is_empty()), path.field("type"), detail)
}

fn missing_or_invalid(value: Option<&str>, path: FieldPath<'_>, detail: String) -> FieldError {
    match value {
        None => FieldError::required(path, detail),
        Some(value) => FieldError::invalid(path, value, detail),
    }
}

fn set_item_fault(items: Props, path: &FieldPath<'_>) -> Option<FieldError> {
    let keyword = match items.r#type() {
        "array" if items.list_type().is_some_and(|it| it != "atomic") => LIST_TYPE,
        "object" if items.map_type() != Some("atomic") => MAP_TYPE,
        _ => return None,
    };
    let detail = format!("must be atomic as item of a list with {LIST_TYPE}=set");
    // Kubernetes shows the list type for either keyword.
    Some(FieldError::invalid(path.field(keyword), items.list_type(), detail))
}

fn check_map_items(list: Props, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let (keys, items, items_path) = (list.list_map_keys(), list.items(), path.field("items"));
    let if_map = |demand: &str| format!("must {demand} {LIST_TYPE} is map");
    if keys.is_empty() {
        errors.push(FieldError::required(path.field(KEYS), if_map("not be empty if")));
    }
    if !items.is_set() {
        errors.push(FieldError::required(items_path, if_map("have a schema if")));
    } else if items.is_tuple() {
        let fault =
            FieldError::new(ErrorKind::Invalid, items_path, if_map("only have a single schema if"));
        errors.push(fault.with_rendered(internal::render(Form::Items, items.json())));
    } else if items.r#type() != "object" {
        let detail = if_map("be object if parent array's");
        errors.push(FieldError::invalid(items_path.field("type"), items.r#type(), detail));
    } else {
        check_key_names(&keys, items, &path.field(KEYS), errors);
    }

    let required: HashSet<_> = items.required().into_iter().collect();
    let properties = items_path.field("properties");
    for name in keys.into_iter().filter(|name| items.property(name).is_set()) {
        let (key, path) = (items.property(name), properties.key(name));
        let so = |demand: &str| format!("this property is in {KEYS}, so it {demand}");
        if items.r#type() == "object" && matches!(key.r#type(), "array" | "object") {
            let detail = if_map("be a scalar type if parent array's");
            errors.push(FieldError::invalid(path.field("type"), "object", detail));
        }
        if !required.contains(name) && key.default().is_none() {
            let detail = so("must have a default or be a required property");
            errors.push(FieldError::required(path.field("default"), detail));
        }
        if key.nullable() {
            errors.push(FieldError::forbidden(path.field("nullable"), so("cannot be nullable")));
        }
    }
}

fn check_key_names(
    keys: &[&str],
    items: Props,
    path: &FieldPath<'_>,
    errors: &mut Vec<FieldError>,
) {
    let mut seen = HashSet::new();
    let faults = keys.iter().flat_map(|name| {
        let is_unknown = !items.property(name).is_set();
        let unknown = is_unknown.then_some("entries must all be names of item properties");
        let repeated = (!seen.insert(name)).then_some("must not contain duplicate entries");
        unknown.into_iter().chain(repeated)
    });
    errors.extend(faults.take(MAX_ECHOES).map(|detail| FieldError::invalid(*path, keys, detail)));
}
