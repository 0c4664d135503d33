//! The keywords that a definition may not use, or not in that place.

use apimachinery::field::{FieldError, FieldPath};

use super::lists;
use crate::crd::props::{EMBEDDED, JUNCTORS, PRESERVE, Props};
use crate::schema::{RESOURCE_FIELDS, Type};

const UNSUPPORTED: [&str; 6] =
    ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"];

/// Whether each keyword of a node has a meaning in a structural schema.
pub(super) fn is_understood(node: Props) -> bool {
    !UNSUPPORTED.iter().any(|keyword| node.has(keyword))
        && !node.has("$schema")
        && !node.items().is_tuple()
        && node.preserve_unknown_fields() != Some(false)
}

pub(super) fn check(root: Props, path: &FieldPath<'_>) -> Vec<FieldError> {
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

fn visit(node: Props, place: Place<'_>, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    if !node.is_schema() {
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
    visit(node.additional_properties(), values, &path.field("additionalProperties"), errors);
    let is_resource = place.is_root || node.embedded_resource();
    for (name, property) in node.properties() {
        let mut inside = below;
        if is_resource && RESOURCE_FIELDS.contains(&name) {
            inside.in_resource_meta = true;
            if place.is_root {
                inside.without_defaults = Some(("in top-level", name));
            }
        }
        visit(property, inside, &path.field("properties").key(name), errors);
    }
    visit(node.not(), below, &path.field("not"), errors);
    visit(node.items(), below, &path.field("items"), errors);
    for keyword in JUNCTORS.into_iter().chain(["items"]) {
        for (index, child) in node.listed(keyword).enumerate() {
            visit(child, below, &path.field(keyword).index(index), errors);
        }
    }
    for keyword in ["definitions", "dependencies"] {
        for (name, child) in node.named(keyword) {
            visit(child, below, &path.field(keyword).key(name), errors);
        }
    }
}

fn check_own(node: Props, place: Place<'_>, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let (r#type, types) = (node.r#type(), Type::ALL.map(Type::name));
    if !r#type.is_empty() && !types.contains(&r#type) {
        errors.push(FieldError::not_supported(path.field("type"), r#type, &types));
    }
    if node.preserve_unknown_fields() == Some(false) {
        errors.push(FieldError::invalid(path.field(PRESERVE), false, "must be true or undefined"));
    }

    let mut forbid =
        |keyword, detail: &str| errors.push(FieldError::forbidden(path.field(keyword), detail));
    if let Some((relation, field)) = place.without_defaults.filter(|_| node.default().is_some()) {
        forbid("default", &format!("must not be set {relation} {field}"));
    }
    for keyword in UNSUPPORTED.into_iter().filter(|keyword| node.has(keyword)) {
        forbid(keyword, &format!("{keyword} is not supported"));
    }
    if r#type == "null" {
        forbid("type", "type cannot be set to null, use nullable as an alternative");
    }
    if node.items().is_tuple() {
        forbid("items", "items must be a schema object and not an array");
    }
    if place.in_resource_meta && node.embedded_resource() {
        forbid(EMBEDDED, "must not be used inside of resource meta");
    }
    if node.unique_items() {
        let detail =
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
        forbid("uniqueItems", detail);
    }
    if node.has_properties()
        && node.additional_properties().is_set()
        && node.allows_additional_properties() != Some(true)
    {
        forbid("additionalProperties", "additionalProperties and properties are mutual exclusive");
    }
}
