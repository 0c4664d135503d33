//! The definitions of a custom kind, from the schema in its CustomResourceDefinition.

use serde_json::{Map, Value, json};

use super::definitions::{Definitions, Kind};
use super::{Api, Dialect, group_version_kind};
use crate::builtin::model::meta;

type Node = Map<String, Value>;

const OBJECT: &str = "PartialObjectMetadata";
const LIST: &str = "PartialObjectMetadataList";

const PRESERVE_UNKNOWN_FIELDS: &str = "x-kubernetes-preserve-unknown-fields";

/// Defines the kind and its list.
pub(super) fn define(api: &Api<'_>, schema: &Value, definitions: &mut Definitions) -> Kind {
    let object = definitions.define(name(api, api.kind), |definitions| {
        identify(api, api.kind, root(schema, definitions))
    });
    let list = definitions.define(name(api, api.list_kind), |definitions| {
        let items =
            json!({"description": "The objects in this list.", "type": "array", "items": object});
        let mut list = Node::from_iter([
            ("description".to_owned(), format!("A list of {} objects.", api.kind).into()),
            ("type".to_owned(), "object".into()),
            ("required".to_owned(), json!(["items"])),
            ("properties".to_owned(), json!({"items": items})),
        ]);
        add_header(&mut list, LIST, definitions);
        identify(api, api.list_kind, list)
    });
    Kind { object, list }
}

/// A definition's name has the group backwards: `io.openshift.machine.v1beta1.MachineSet`.
fn name(api: &Api<'_>, kind: &str) -> String {
    api.group.rsplit('.').chain([api.version, kind]).collect::<Vec<_>>().join(".")
}

/// Adds the extensions by which clients find a kind and its selectable fields.
fn identify(api: &Api<'_>, kind: &str, node: Node) -> Value {
    let mut schema = Value::Object(node);
    schema["x-kubernetes-group-version-kind"] =
        json!([group_version_kind(&format!("{}/{}", api.group, api.version), kind)]);
    if !api.selectable_fields.is_empty() {
        let paths = api.selectable_fields.iter().map(|path| path.trim_start_matches('.'));
        schema["x-kubernetes-selectable-fields"] =
            paths.map(|path| json!({"fieldPath": path})).collect();
    }
    schema
}

fn root(schema: &Value, definitions: &mut Definitions) -> Node {
    let open = schema[PRESERVE_UNKNOWN_FIELDS] == true && definitions.dialect == Dialect::V2;
    let Some(mut node) = schema.as_object().filter(|_| !open).cloned() else {
        return Node::from_iter([("type".to_owned(), "object".into())]);
    };
    convert(&mut node, definitions);
    add_header(&mut node, OBJECT, definitions);
    node
}

fn convert(node: &mut Node, definitions: &mut Definitions) {
    node.remove("example");
    node.remove("externalDocs");
    match definitions.dialect {
        Dialect::V2 => loosen_for_v2(node),
        Dialect::V3 => spell_out_int_or_string(node),
    }

    for (keyword, value) in node.iter_mut() {
        match (keyword.as_str(), value) {
            ("items" | "additionalProperties", Value::Object(child)) => convert(child, definitions),
            ("properties", Value::Object(properties)) => {
                for child in properties.values_mut().filter_map(Value::as_object_mut) {
                    convert(child, definitions);
                }
            }
            _ => {}
        }
    }

    let open = is_set(node, PRESERVE_UNKNOWN_FIELDS) && definitions.dialect == Dialect::V2;
    if is_set(node, "x-kubernetes-embedded-resource") && !open {
        add_header(node, OBJECT, definitions);
        require(node, "kind");
        require(node, "apiVersion");
    }
}

/// Takes out what version 2 can't say, and whatever would then make kubectl refuse a valid object:
/// it takes `properties` as complete, and a null as missing.
fn loosen_for_v2(node: &mut Node) {
    let (nullable, open) = (is_set(node, "nullable"), is_set(node, PRESERVE_UNKNOWN_FIELDS));
    for keyword in ["allOf", "anyOf", "oneOf", "not", "default", "nullable"] {
        node.remove(keyword);
    }
    if nullable || open {
        node.remove("properties");
        node.remove("items");
    }
    let container = matches!(node.get("type").and_then(Value::as_str), Some("object" | "array"));
    if nullable || (open && container) {
        node.remove("type");
    }

    if let Some(Value::Array(mut required)) = node.remove("required") {
        let may_be_null = |schema: Option<&Value>| schema.is_some_and(|s| s["nullable"] == true);
        required.retain(|name| {
            let property = name.as_str().and_then(|name| node.get("properties")?.get(name));
            !may_be_null(property) && !may_be_null(node.get("additionalProperties"))
        });
        if !required.is_empty() {
            node.insert("required".to_owned(), required.into());
        }
    }
}

/// Says in plain OpenAPI what `x-kubernetes-int-or-string` means, unless the schema already does.
fn spell_out_int_or_string(node: &mut Node) {
    if !is_set(node, "x-kubernetes-int-or-string") {
        return;
    }
    let either = json!([{"type": "integer"}, {"type": "string"}]);
    let nested = node.get("allOf").map(|all_of| &all_of[0]["anyOf"]);
    if node.get("anyOf") == Some(&either) || nested == Some(&either) {
        return;
    }
    if !node.contains_key("anyOf") {
        node.insert("anyOf".to_owned(), either);
    } else if let Value::Array(all_of) = node.entry("allOf").or_insert_with(|| json!([])) {
        all_of.insert(0, json!({"anyOf": either}));
    }
}

/// Sets `apiVersion`, `kind` and `metadata` as the type `like` has them, whatever the schema said about them.
fn add_header(node: &mut Node, like: &str, definitions: &mut Definitions) {
    if let Value::Object(properties) = node.entry("properties").or_insert_with(|| json!({})) {
        for field in meta(like).fields().iter().filter(|field| !field.name.is("items")) {
            properties.insert(field.name.text().to_owned(), definitions.property(field));
        }
    }
}

fn require(node: &mut Node, name: &str) {
    if let Value::Array(required) = node.entry("required").or_insert_with(|| json!([]))
        && !required.iter().any(|present| present == name)
    {
        required.push(name.into());
    }
}

fn is_set(node: &Node, keyword: &str) -> bool {
    node.get(keyword) == Some(&Value::Bool(true))
}
