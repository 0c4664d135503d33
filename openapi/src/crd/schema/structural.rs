//! What makes a schema structural: every field has a type, and `allOf`, `anyOf`, `oneOf` and `not`
//! only add constraints.

use apimachinery::field::{FieldError, FieldPath};
use apimachinery::go;

use super::lists::type_fault;
use crate::crd::props::{
    EMBEDDED, INT_OR_STRING, JUNCTORS, LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, Props,
};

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
    (LIST_MAP_KEYS, "empty"),
    (LIST_TYPE, "undefined"),
    (MAP_TYPE, "undefined"),
    ("x-kubernetes-validations", "empty"),
];

pub(super) fn check(root: Props, path: &FieldPath<'_>) -> Vec<FieldError> {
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

    fn structure(&mut self, node: Props, level: Level, path: &FieldPath<'_>) {
        if !node.is_schema() {
            return;
        }
        self.own_type(node, level, path);
        if level == Level::Root || node.embedded_resource() {
            self.resource_fields(node, &path.field("properties"));
        }
        // The one constraint that may name types stands at the node, or first in its `allOf`.
        let spelled_out = [Some(node), node.listed("allOf").next()]
            .map(|it| it.is_some_and(spells_out_int_or_string));
        self.constraints(node, spelled_out, path);

        self.structure(node.items(), Level::Item, &path.field("items"));
        self.structure(
            node.additional_properties(),
            Level::Field,
            &path.field("additionalProperties"),
        );
        for (name, property) in node.properties() {
            self.structure(property, Level::Field, &path.field("properties").key(name));
        }
    }

    fn own_type(&mut self, node: Props, level: Level, path: &FieldPath<'_>) {
        let is_embedded = node.embedded_resource();
        let preserves = node.preserve_unknown_fields() == Some(true);
        if node.r#type() == "array" && !node.items().is_set() {
            self.require(path.field("items"), "must be specified");
        }
        if is_embedded && node.r#type() != "object" {
            let detail = format!("must be object if {EMBEDDED} is true");
            self.errors.push(type_fault(node, path, detail));
        } else if node.r#type().is_empty() && !node.int_or_string() && !preserves {
            let place = match level {
                Level::Root => "at the root",
                Level::Item => "for specified array items",
                Level::Field => "for specified object fields",
            };
            self.require(path.field("type"), &format!("must not be empty {place}"));
        }
        if is_embedded && node.additional_properties().is_set() {
            let detail = format!("must not be used if {EMBEDDED} is set");
            self.forbid(path.field("additionalProperties"), &detail);
        }
        if is_embedded && !preserves && !node.has_properties() {
            let detail = format!("must not be empty if {EMBEDDED} is true without {PRESERVE}");
            self.require(path.field("properties"), &detail);
        }
        for (keyword, is_set) in [(PRESERVE, preserves), (EMBEDDED, is_embedded)] {
            if node.int_or_string() && is_set {
                let detail = format!("must be false if {INT_OR_STRING} is true");
                self.errors.push(FieldError::invalid(path.field(keyword), true, detail));
            }
        }
    }

    fn resource_fields(&mut self, node: Props, properties: &FieldPath<'_>) {
        for (name, r#type) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")]
        {
            let (field, path) = (node.property(name), properties.key(name));
            if field.is_set() && field.r#type() != r#type {
                let detail = format!("must be {type}");
                self.errors.push(FieldError::invalid(path.field("type"), field.r#type(), detail));
            }
        }
    }

    fn root(&mut self, root: Props, path: &FieldPath<'_>) {
        if root.additional_properties().is_set() {
            self.forbid(path.field("additionalProperties"), "must not be used at the root");
        }
        if !matches!(root.r#type(), "" | "object") {
            let detail = "must be object at the root";
            self.errors.push(FieldError::invalid(path.field("type"), root.r#type(), detail));
        }
        let metadata = root.property("metadata");
        let is_harmless = |keyword: &str| {
            matches!(keyword, "type" | "default" | "example" | "externalDocs" | "properties")
        };
        let is_name = |field: &str| matches!(field, "name" | "generateName");
        if !metadata.keywords().all(is_harmless)
            || !metadata.properties().all(|(field, _)| is_name(field))
        {
            let detail = "must not specify anything other than name and generateName, \
                          but metadata is implicitly specified";
            self.forbid(path.field("properties").key("metadata"), detail);
        }
    }

    /// `exempt` tells whether to pass over the `anyOf` of the node, and that of its first `allOf`.
    fn constraints(&mut self, node: Props, exempt: [bool; 2], path: &FieldPath<'_>) {
        for junctor in JUNCTORS.into_iter().filter(|junctor| !(*junctor == "anyOf" && exempt[0])) {
            for (index, part) in node.listed(junctor).enumerate() {
                let is_exempt = exempt[1] && (junctor, index) == ("allOf", 0);
                self.constraint(part, is_exempt, &path.field(junctor).index(index));
            }
        }
        self.constraint(node.not(), false, &path.field("not"));
        let pattern = node.pattern();
        if let Err(error) = go::check_regex(pattern) {
            let detail = format!("must be a valid regular expression, but isn't: {error}");
            self.errors.push(FieldError::invalid(path.field("pattern"), pattern, detail));
        }
    }

    fn constraint(&mut self, node: Props, any_of_is_exempt: bool, path: &FieldPath<'_>) {
        if !node.is_schema() {
            return;
        }
        self.constraints(node, [any_of_is_exempt, false], path);
        self.constraint(node.items(), false, &path.field("items"));
        for (name, property) in node.properties() {
            self.constraint(property, false, &path.field("properties").key(name));
        }
        for (keyword, unset) in STRUCTURE.into_iter().filter(|(keyword, _)| node.has(keyword)) {
            self.forbid(path.field(keyword), &format!("must be {unset} to be structural"));
        }
        if node.additional_properties().is_set()
            && node.allows_additional_properties() != Some(false)
        {
            self.forbid(path.field("additionalProperties"), "must be undefined to be structural");
        }
        if node.property("metadata").is_set() {
            self.forbid(
                path.field("properties").key("metadata"),
                "must not be specified in a nested context",
            );
        }
    }

    /// Each field that the junctors of `source` speak of must be declared in `node`. Kubernetes
    /// asks this only of the junctors at the root.
    fn constraints_are_declared(
        &mut self,
        source: Props,
        source_path: &FieldPath<'_>,
        node: Props,
        path: &FieldPath<'_>,
    ) {
        self.is_declared(source.not(), &source_path.field("not"), node, path);
        for junctor in JUNCTORS {
            for (index, part) in source.listed(junctor).enumerate() {
                self.is_declared(part, &source_path.field(junctor).index(index), node, path);
            }
        }
    }

    fn is_declared(
        &mut self,
        source: Props,
        source_path: &FieldPath<'_>,
        node: Props,
        path: &FieldPath<'_>,
    ) {
        if !source.is_set() {
            return;
        }
        if !node.is_set() {
            return self.require(*path, &format!("because it is defined in {source_path}"));
        }
        self.constraints_are_declared(source, source_path, node, path);
        self.is_declared(
            source.items(),
            &source_path.field("items"),
            node.items(),
            &path.field("items"),
        );
        let (source_path, path) = (source_path.field("properties"), path.field("properties"));
        for (name, property) in source.properties() {
            self.is_declared(
                property,
                &source_path.key(name),
                node.property(name),
                &path.key(name),
            );
        }
    }
}

/// Whether a node has `anyOf: [{type: integer}, {type: string}]`.
fn spells_out_int_or_string(node: Props) -> bool {
    let alternatives = node.listed("anyOf").map(|part| (part.r#type(), part.keywords().count()));
    alternatives.eq([("integer", 1), ("string", 1)])
}
