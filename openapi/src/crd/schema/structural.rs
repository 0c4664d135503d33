//! What makes a schema structural: every field has a type, and `allOf`, `anyOf`, `oneOf` and `not`
//! only add constraints.

use apimachinery::field::{FieldError, FieldPath};
use apimachinery::go;
use serde_json::Value;

use super::JUNCTORS;
use super::lists::missing_or_invalid;
use crate::crd::json::Json;

const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";

/// The keywords that describe structure, each with what it must be inside a constraint.
const STRUCTURE: [(&str, &str); 12] = [
    ("type", "empty"),
    ("default", "undefined"),
    ("title", "empty"),
    ("description", "empty"),
    ("nullable", "false"),
    (PRESERVE, "false"),
    (EMBEDDED, "false"),
    (INT_OR_STRING, "false"),
    ("x-kubernetes-list-map-keys", "empty"),
    ("x-kubernetes-list-type", "undefined"),
    ("x-kubernetes-map-type", "undefined"),
    ("x-kubernetes-validations", "empty"),
];

pub(super) fn check(root: &Value, path: &FieldPath<'_>) -> Vec<FieldError> {
    let mut check = Check::default();
    check.structure(root, Level::Root, path);
    check.root(root, path);
    check.constraints_are_declared(root, path, root, path);
    check.errors.sort_by_cached_key(ToString::to_string);
    check.errors
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Root,
    Item,
    Field,
}

#[derive(Default)]
struct Check {
    errors: Vec<FieldError>,
}

impl Check {
    fn forbid(&mut self, path: FieldPath<'_>, detail: &str) {
        self.errors.push(FieldError::forbidden(path, detail));
    }

    fn require(&mut self, path: FieldPath<'_>, detail: &str) {
        self.errors.push(FieldError::required(path, detail));
    }

    fn structure(&mut self, node: &Value, level: Level, path: &FieldPath<'_>) {
        if !node.is_object() {
            return;
        }
        self.own_type(node, level, path);
        if level == Level::Root || node.flag(EMBEDDED) {
            self.resource_fields(node, &path.field("properties"));
        }
        // The one constraint that may name types stands at the node, or first in its `allOf`.
        let spelled_out = [node, &node["allOf"][0]].map(spells_out_int_or_string);
        self.constraints(node, spelled_out, path);

        self.structure(&node["items"], Level::Item, &path.field("items"));
        self.structure(
            &node["additionalProperties"],
            Level::Field,
            &path.field("additionalProperties"),
        );
        for (name, property) in node.entries("properties") {
            self.structure(property, Level::Field, &path.field("properties").key(name));
        }
    }

    fn own_type(&mut self, node: &Value, level: Level, path: &FieldPath<'_>) {
        let is_embedded = node.flag(EMBEDDED);
        if node["type"] == "array" && !node.has("items") {
            self.require(path.field("items"), "must be specified");
        }
        if is_embedded && node["type"] != "object" {
            let detail = format!("must be object if {EMBEDDED} is true");
            self.errors.push(missing_or_invalid(node, "type", path, detail));
        } else if !node.has("type") && !node.flag(INT_OR_STRING) && !node.flag(PRESERVE) {
            let place = match level {
                Level::Root => "at the root",
                Level::Item => "for specified array items",
                Level::Field => "for specified object fields",
            };
            self.require(path.field("type"), &format!("must not be empty {place}"));
        }
        if is_embedded && node.has("additionalProperties") {
            let detail = format!("must not be used if {EMBEDDED} is set");
            self.forbid(path.field("additionalProperties"), &detail);
        }
        if is_embedded && !node.flag(PRESERVE) && !node.has("properties") {
            let detail = format!("must not be empty if {EMBEDDED} is true without {PRESERVE}");
            self.require(path.field("properties"), &detail);
        }
        for keyword in [PRESERVE, EMBEDDED] {
            if node.flag(INT_OR_STRING) && node.flag(keyword) {
                let detail = format!("must be false if {INT_OR_STRING} is true");
                self.errors.push(FieldError::invalid(path.field(keyword), true, detail));
            }
        }
    }

    fn resource_fields(&mut self, node: &Value, properties: &FieldPath<'_>) {
        for (name, r#type) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")]
        {
            if let Some(field) = node["properties"].get(name).filter(|it| it["type"] != r#type) {
                let path = format!("{}.type", properties.key(name));
                self.errors.push(FieldError::invalid(
                    path,
                    field.text("type"),
                    format!("must be {type}"),
                ));
            }
        }
    }

    fn root(&mut self, root: &Value, path: &FieldPath<'_>) {
        if root.has("additionalProperties") {
            self.forbid(path.field("additionalProperties"), "must not be used at the root");
        }
        if let Some(r#type) = root["type"].as_str().filter(|it| *it != "object") {
            let detail = "must be object at the root";
            self.errors.push(FieldError::invalid(path.field("type"), r#type, detail));
        }
        let properties = &root["properties"];
        let is_harmless = |keyword: &str| {
            matches!(keyword, "type" | "default" | "example" | "externalDocs" | "properties")
        };
        let is_name = |field: &str| matches!(field, "name" | "generateName");
        if !properties.entries("metadata").all(|(keyword, _)| is_harmless(keyword))
            || !properties["metadata"].entries("properties").all(|(field, _)| is_name(field))
        {
            let detail = "must not specify anything other than name and generateName, \
                          but metadata is implicitly specified";
            self.forbid(path.field("properties[metadata]"), detail);
        }
    }

    /// `exempt` tells whether to pass over the `anyOf` of the node, and that of its first `allOf`.
    fn constraints(&mut self, node: &Value, exempt: [bool; 2], path: &FieldPath<'_>) {
        for junctor in JUNCTORS.into_iter().filter(|junctor| !(*junctor == "anyOf" && exempt[0])) {
            for (index, part) in node.list(junctor).iter().enumerate() {
                let is_exempt = exempt[1] && (junctor, index) == ("allOf", 0);
                self.constraint(part, is_exempt, &path.field(junctor).index(index));
            }
        }
        self.constraint(&node["not"], false, &path.field("not"));
        let pattern = node.text("pattern");
        if let Err(error) = go::check_regex(pattern) {
            let detail = format!("must be a valid regular expression, but isn't: {error}");
            self.errors.push(FieldError::invalid(path.field("pattern"), pattern, detail));
        }
    }

    fn constraint(&mut self, node: &Value, any_of_is_exempt: bool, path: &FieldPath<'_>) {
        if !node.is_object() {
            return;
        }
        self.constraints(node, [any_of_is_exempt, false], path);
        self.constraint(&node["items"], false, &path.field("items"));
        for (name, property) in node.entries("properties") {
            self.constraint(property, false, &path.field("properties").key(name));
        }
        for (keyword, unset) in STRUCTURE.into_iter().filter(|(keyword, _)| node.has(keyword)) {
            self.forbid(path.field(keyword), &format!("must be {unset} to be structural"));
        }
        if node.has("additionalProperties") && node["additionalProperties"] != false {
            self.forbid(path.field("additionalProperties"), "must be undefined to be structural");
        }
        if node["properties"].has("metadata") {
            self.forbid(
                path.field("properties[metadata]"),
                "must not be specified in a nested context",
            );
        }
    }

    /// Each field that the junctors of `source` speak of must be declared in `node`. Kubernetes
    /// asks this only of the junctors at the root.
    fn constraints_are_declared(
        &mut self,
        source: &Value,
        source_path: &FieldPath<'_>,
        node: &Value,
        path: &FieldPath<'_>,
    ) {
        self.is_declared(&source["not"], &source_path.field("not"), node, path);
        for junctor in JUNCTORS {
            for (index, part) in source.list(junctor).iter().enumerate() {
                self.is_declared(part, &source_path.field(junctor).index(index), node, path);
            }
        }
    }

    fn is_declared(
        &mut self,
        source: &Value,
        source_path: &FieldPath<'_>,
        node: &Value,
        path: &FieldPath<'_>,
    ) {
        if source.is_null() {
            return;
        }
        if node.is_null() {
            return self.require(*path, &format!("because it is defined in {source_path}"));
        }
        self.constraints_are_declared(source, source_path, node, path);
        self.is_declared(
            &source["items"],
            &source_path.field("items"),
            &node["items"],
            &path.field("items"),
        );
        let (source_path, path) = (source_path.field("properties"), path.field("properties"));
        for (name, property) in source.entries("properties") {
            self.is_declared(
                property,
                &source_path.key(name),
                &node["properties"][name],
                &path.key(name),
            );
        }
    }
}

/// Whether a node has `anyOf: [{type: integer}, {type: string}]`.
fn spells_out_int_or_string(node: &Value) -> bool {
    let is_only = |part: &Value, r#type: &str| {
        part["type"] == r#type && part.as_object().is_some_and(|keywords| keywords.len() == 1)
    };
    matches!(node.list("anyOf"), [a, b] if is_only(a, "integer") && is_only(b, "string"))
}
