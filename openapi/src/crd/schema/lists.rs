//! The types of lists and maps, and the keys of lists.

use std::collections::HashSet;

use apimachinery::field::{ErrorKind, FieldError, FieldPath, MAX_ECHOES};
use serde_json::Value;

use crate::crd::internal::{self, Form};
use crate::crd::json::Json;

const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const KEYS: &str = "x-kubernetes-list-map-keys";

pub(super) fn check(node: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    for (keyword, r#type, choices) in [
        (MAP_TYPE, "object", &["atomic", "granular"][..]),
        (LIST_TYPE, "array", &["atomic", "set", "map"]),
    ] {
        let Some(choice) = node[keyword].as_str() else { continue };
        if node["type"] != r#type {
            let detail = format!("must be {type} if {keyword} is specified");
            errors.push(missing_or_invalid(node, "type", path, detail));
        }
        if !choices.contains(&choice) {
            errors.push(FieldError::not_supported(path.field(keyword), choice, choices));
        }
    }
    let list_type = node.text(LIST_TYPE);
    if node.has(KEYS) && list_type != "map" {
        let detail = format!("must be map if {KEYS} is non-empty");
        errors.push(missing_or_invalid(node, LIST_TYPE, path, detail));
    }
    match list_type {
        "set" if node["type"] == "array" => {
            check_set_items(&node["items"], &path.field("items"), errors)
        }
        "set" => {}
        "map" => check_map_items(node, path, errors),
        _ => return,
    }
    if node["items"].flag("nullable") {
        let detail = format!("cannot be nullable when {LIST_TYPE} is {list_type}");
        errors.push(FieldError::forbidden(path.field("items.nullable"), detail));
    }
}

/// The fault of a `keyword` that has to have another value.
pub(super) fn missing_or_invalid(
    node: &Value,
    keyword: &str,
    path: &FieldPath<'_>,
    detail: String,
) -> FieldError {
    match node[keyword].as_str() {
        None => FieldError::required(path.field(keyword), detail),
        Some(value) => FieldError::invalid(path.field(keyword), value, detail),
    }
}

fn check_set_items(items: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let keyword = match items.text("type") {
        "array" if items.has(LIST_TYPE) && items[LIST_TYPE] != "atomic" => LIST_TYPE,
        "object" if items[MAP_TYPE] != "atomic" => MAP_TYPE,
        _ => return,
    };
    let detail = format!("must be atomic as item of a list with {LIST_TYPE}=set");
    // Kubernetes shows the list type for either keyword.
    errors.push(FieldError::invalid(path.field(keyword), items[LIST_TYPE].clone(), detail));
}

fn check_map_items(list: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let (items, items_path) = (&list["items"], path.field("items"));
    let if_map = |demand: &str| format!("must {demand} {LIST_TYPE} is map");
    if !list.has(KEYS) {
        errors.push(FieldError::required(path.field(KEYS), if_map("not be empty if")));
    }
    match items {
        Value::Null => errors.push(FieldError::required(items_path, if_map("have a schema if"))),
        Value::Array(_) => errors.push(
            FieldError::new(ErrorKind::Invalid, items_path, if_map("only have a single schema if"))
                .with_rendered(internal::render(Form::Items, items)),
        ),
        _ if items["type"] != "object" => {
            let detail = if_map("be object if parent array's");
            errors.push(FieldError::invalid(items_path.field("type"), items.text("type"), detail));
        }
        _ => check_key_names(list, &path.field(KEYS), errors),
    }

    let required: HashSet<_> = items.texts("required").collect();
    let properties = items_path.field("properties");
    for name in list.texts(KEYS) {
        let Some(key) = items["properties"].get(name) else { continue };
        let path = properties.key(name);
        let so = |demand: &str| format!("this property is in {KEYS}, so it {demand}");
        if items["type"] == "object" && matches!(key.text("type"), "array" | "object") {
            let detail = if_map("be a scalar type if parent array's");
            errors.push(FieldError::invalid(path.field("type"), "object", detail));
        }
        if !required.contains(name) && !key.has("default") {
            let detail = so("must have a default or be a required property");
            errors.push(FieldError::required(path.field("default"), detail));
        }
        if key.flag("nullable") {
            errors.push(FieldError::forbidden(path.field("nullable"), so("cannot be nullable")));
        }
    }
}

fn check_key_names(list: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let mut seen = HashSet::new();
    let faults = list.texts(KEYS).flat_map(|name| {
        let is_unknown = !list["items"]["properties"].has(name);
        let unknown = is_unknown.then_some("entries must all be names of item properties");
        unknown
            .into_iter()
            .chain((!seen.insert(name)).then_some("must not contain duplicate entries"))
    });
    errors.extend(
        faults.take(MAX_ECHOES).map(|it| FieldError::invalid(*path, list[KEYS].clone(), it)),
    );
}
