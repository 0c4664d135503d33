//! The keywords that a definition may not use, or not in that place.

use apimachinery::field::{FieldError, FieldPath};
use serde_json::Value;

use super::{JUNCTORS, lists};
use crate::crd::json::Json;
use crate::schema::RESOURCE_FIELDS;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 6] =
    ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";

/// Whether each keyword of a node has a meaning in a structural schema.
pub(super) fn is_understood(node: &Value) -> bool {
    !UNSUPPORTED.iter().any(|keyword| node.has(keyword))
        && !node.has("$schema")
        && !node["items"].is_array()
        && node[PRESERVE] != false
}

pub(super) fn check(root: &Value, path: &FieldPath<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    visit(root, Place { is_root: true, ..Place::default() }, path, &mut errors);
    errors
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    is_root: bool,
    /// Within the `apiVersion`, `kind` or `metadata` of a resource.
    in_resource_meta: bool,
    /// Where we are, in the two parts of a message, if no default may stand here.
    without_defaults: Option<(&'a str, &'a str)>,
}

fn visit(node: &Value, place: Place<'_>, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    if !node.is_object() {
        return;
    }
    check_own(node, place, path, errors);
    lists::check(node, path, errors);

    let below = Place { is_root: false, ..place };
    let mut values = below;
    if place.in_resource_meta {
        values.without_defaults =
            Some(("inside additionalProperties applying to", "object metadata"));
    }
    visit(&node["additionalProperties"], values, &path.field("additionalProperties"), errors);
    let is_resource = place.is_root || node.flag(EMBEDDED);
    for (name, property) in node.entries("properties") {
        let mut inside = below;
        if is_resource && RESOURCE_FIELDS.contains(&name.as_str()) {
            inside.in_resource_meta = true;
            if place.is_root {
                inside.without_defaults = Some(("in top-level", name));
            }
        }
        visit(property, inside, &path.field("properties").key(name), errors);
    }
    for keyword in ["not", "items"] {
        visit(&node[keyword], below, &path.field(keyword), errors);
    }
    for keyword in JUNCTORS.into_iter().chain(["items"]) {
        for (index, child) in node.list(keyword).iter().enumerate() {
            visit(child, below, &path.field(keyword).index(index), errors);
        }
    }
    for keyword in ["definitions", "dependencies"] {
        for (name, child) in node.entries(keyword) {
            visit(child, below, &path.field(keyword).key(name), errors);
        }
    }
}

fn check_own(node: &Value, place: Place<'_>, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let r#type = node.text("type");
    if !r#type.is_empty() && !TYPES.contains(&r#type) {
        errors.push(FieldError::not_supported(path.field("type"), r#type, &TYPES));
    }
    if node[PRESERVE] == false {
        errors.push(FieldError::invalid(path.field(PRESERVE), false, "must be true or undefined"));
    }

    let mut forbid =
        |keyword, detail: &str| errors.push(FieldError::forbidden(path.field(keyword), detail));
    if let Some((relation, field)) = place.without_defaults.filter(|_| node.has("default")) {
        forbid("default", &format!("must not be set {relation} {field}"));
    }
    for keyword in UNSUPPORTED.into_iter().filter(|keyword| node.has(keyword)) {
        forbid(keyword, &format!("{keyword} is not supported"));
    }
    if r#type == "null" {
        forbid("type", "type cannot be set to null, use nullable as an alternative");
    }
    if node["items"].is_array() {
        forbid("items", "items must be a schema object and not an array");
    }
    if place.in_resource_meta && node.flag(EMBEDDED) {
        forbid(EMBEDDED, "must not be used inside of resource meta");
    }
    if node.flag("uniqueItems") {
        let detail =
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
        forbid("uniqueItems", detail);
    }
    if node.has("properties")
        && node.has("additionalProperties")
        && !node.flag("additionalProperties")
    {
        forbid("additionalProperties", "additionalProperties and properties are mutual exclusive");
    }
}
