use prost::encoding::{WireType, decode_key, decode_varint};
use serde_json::{Value, json};

use super::{Api, Document, Shape, v2_protobuf};
use crate::builtin::{self, BuiltinType};

const ALL_VERBS: &[&str] =
    &["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
const WIDGET: &str = "com.example.big-shop.v1.Widget";

fn finish(mut document: Document, apis: &[Api<'_>]) -> Value {
    apis.iter().for_each(|api| document.add(api));
    serde_json::from_slice(&document.finish()).unwrap()
}

fn v2(apis: &[Api<'_>]) -> Value {
    finish(Document::v2(), apis)
}

fn v3(apis: &[Api<'_>]) -> Value {
    finish(Document::v3(), apis)
}

fn widgets(schema: &Value) -> Api<'_> {
    Api {
        group: "big-shop.example.com",
        version: "v1",
        kind: "Widget",
        list_kind: "WidgetSet",
        plural: "widgets",
        namespaced: true,
        verbs: ALL_VERBS,
        subresources: &["status", "scale"],
        selectable_fields: &[],
        shape: Shape::Custom(schema),
    }
}

fn built_in(t: &'static BuiltinType) -> Api<'static> {
    let (group, version) = t.api_version().split_once('/').unwrap_or(("", t.api_version()));
    let (kind, shape) = (t.kind(), Shape::Builtin(t));
    Api { group, version, kind, plural: kind, subresources: &[], shape, ..widgets(&Value::Null) }
}

fn namespaces() -> Api<'static> {
    Api {
        list_kind: "NamespaceList",
        plural: "namespaces",
        namespaced: false,
        verbs: &["create", "delete", "get", "list"],
        subresources: &["finalize"],
        ..built_in(builtin::find("v1", "Namespace").unwrap())
    }
}

fn visit(value: &mut Value, each: &mut impl FnMut(&mut serde_json::Map<String, Value>)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit(item, each)),
        Value::Object(object) => {
            each(object);
            object.values_mut().for_each(|value| visit(value, each));
        }
        _ => {}
    }
}

/// Each operation as its method, path and id.
fn operations(document: &Value) -> Vec<String> {
    let mut operations = Vec::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let id = operation["operationId"].as_str();
            operations.extend(id.map(|id| format!("{path} {method} {id}")));
        }
    }
    operations.sort();
    operations
}

/// `recorded.jsonl` has what kube-apiserver 1.34 published for some schemas, less descriptions.
#[test]
fn custom_schemas_are_published_as_a_cluster_does() {
    for line in include_str!("recorded.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (schema, pointer) = match case["at"].as_str() {
            Some("root") => (case["given"].clone(), ""),
            _ => (json!({"type": "object", "properties": {"a": case["given"]}}), "/properties/a"),
        };
        let apis = [widgets(&schema)];
        let published = [
            ("v2", v2(&apis)["definitions"][WIDGET].take()),
            ("v3", v3(&apis)["components"]["schemas"][WIDGET].take()),
        ];
        for (dialect, mut definition) in published {
            visit(&mut definition, &mut |node| {
                node.remove("description");
                node.remove("x-kubernetes-group-version-kind");
            });
            assert_eq!(definition.pointer(pointer), Some(&case[dialect]), "{}", case["given"]);
        }
    }
}

#[test]
fn a_custom_kind_and_its_list_are_identified() {
    let (schema, fields) = (json!({"type": "object"}), [".spec.color".to_owned()]);
    let document = v3(&[Api { selectable_fields: &fields, ..widgets(&schema) }]);
    for kind in ["Widget", "WidgetSet"] {
        let definition = &document["components"]["schemas"][WIDGET.replace("Widget", kind)];
        let gvk = json!([{"group": "big-shop.example.com", "version": "v1", "kind": kind}]);
        assert_eq!(definition["x-kubernetes-group-version-kind"], gvk);
        assert_eq!(
            definition["x-kubernetes-selectable-fields"],
            json!([{"fieldPath": "spec.color"}])
        );
    }
}

#[test]
fn operations_follow_verbs_and_subresources() {
    let schema = json!({"type": "object"});
    let custom =
        Api { verbs: &["list", "deletecollection"], subresources: &["scale"], ..widgets(&schema) };
    let base = "/apis/big-shop.example.com/v1";
    let collection = format!("{base}/namespaces/{{namespace}}/widgets");
    let expected = [
        "/api/v1/ get getCoreV1APIResources",
        "/api/v1/namespaces get listCoreV1Namespace",
        "/api/v1/namespaces post createCoreV1Namespace",
        "/api/v1/namespaces/{name} delete deleteCoreV1Namespace",
        "/api/v1/namespaces/{name} get readCoreV1Namespace",
        "/api/v1/namespaces/{name}/finalize put replaceCoreV1NamespaceFinalize",
        &format!("{collection} delete deleteBigShopExampleComV1CollectionNamespacedWidget"),
        &format!("{collection} get listBigShopExampleComV1NamespacedWidget"),
        &format!("{collection}/{{name}}/scale get readBigShopExampleComV1NamespacedWidgetScale"),
        &format!("{collection}/{{name}}/scale patch patchBigShopExampleComV1NamespacedWidgetScale"),
        &format!("{collection}/{{name}}/scale put replaceBigShopExampleComV1NamespacedWidgetScale"),
        &format!("{base}/widgets get listBigShopExampleComV1WidgetForAllNamespaces"),
    ];
    assert_eq!(operations(&v2(&[namespaces(), custom])), expected);
    assert_eq!(operations(&v3(&[namespaces(), custom])), expected);
}

/// `pods.txt` has the operations that kube-apiserver 1.34 publishes.
#[test]
fn a_built_in_resource_has_the_operations_of_its_subresources() {
    let facts = builtin::resource("v1", "pods").unwrap();
    let subresources: Vec<_> = facts.subresources().filter_map(|each| each.subresource()).collect();
    let pods =
        Api { plural: "pods", subresources: &subresources, ..built_in(facts.r#type().unwrap()) };
    let document = v3(&[pods]);
    assert_eq!(operations(&document)[1..], include_str!("pods.txt").lines().collect::<Vec<_>>());
    let evict = &document["paths"]["/api/v1/namespaces/{namespace}/pods/{name}/eviction"]["post"];
    assert_eq!(evict["x-kubernetes-group-version-kind"]["group"], "policy");
}

/// By these kubectl decides who validates, and which sort of patch it sends.
#[test]
fn patch_operations_tell_kubectl_what_the_server_supports() {
    let schema = json!({"type": "object"});
    let patchable = Api { verbs: ALL_VERBS, ..namespaces() };
    let widget = "/apis/big-shop.example.com/v1/namespaces/{namespace}/widgets/{name}";
    for (api, path, strategic) in
        [(patchable, "/api/v1/namespaces/{name}", true), (widgets(&schema), widget, false)]
    {
        let [v2, v3] = [v2, v3].map(|publish| publish(&[api])["paths"][path]["patch"].take());
        for patch in [&v2, &v3] {
            assert_eq!(patch["x-kubernetes-group-version-kind"]["kind"], api.kind);
            assert!(
                patch["parameters"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .any(|p| p["name"] == "fieldValidation")
            );
        }
        let media_type = v3["requestBody"]["content"].get("application/strategic-merge-patch+json");
        assert_eq!(media_type.is_some(), strategic);
    }
}

#[test]
fn every_kind_is_described() {
    for t in builtin::resources().filter_map(|each| each.r#type()) {
        assert!(t.description.text().ends_with('.'), "{t:?}");
        assert!(t.fields().iter().all(|field| field.description.text().ends_with('.')), "{t:?}");
    }
}

#[test]
fn every_reference_resolves() {
    let schema = json!({"description": "A widget.", "type": "object"});
    let mut apis = vec![widgets(&schema)];
    apis.extend(builtin::resources().map(|each| built_in(each.r#type().unwrap())));
    for document in [v2(&apis), v3(&apis)] {
        let mut references = 0;
        visit(&mut document.clone(), &mut |node| {
            if let Some(Value::String(reference)) = node.get("$ref") {
                assert!(
                    document.pointer(&reference[1..]).is_some_and(Value::is_object),
                    "{reference}"
                );
                references += 1;
            }
        });
        assert!(references > 100);
    }
}

/// The payloads of the length-delimited fields that `numbers` lead to.
fn select<'a>(mut message: &'a [u8], numbers: &[u32]) -> Vec<&'a [u8]> {
    let Some((&wanted, inner)) = numbers.split_first() else { return vec![message] };
    let mut found = Vec::new();
    while !message.is_empty() {
        let (number, wire_type) = decode_key(&mut message).unwrap();
        let length = match wire_type {
            WireType::Varint => decode_varint(&mut message).map(|_| 0).unwrap(),
            WireType::SixtyFourBit => 8,
            _ => decode_varint(&mut message).unwrap() as usize,
        };
        let payload = message.split_off(..length).unwrap();
        if number == wanted {
            found.extend(select(payload, inner));
        }
    }
    found
}

#[test]
fn protobuf_has_what_kubectl_reads() {
    let color = json!({"type": "string", "enum": ["a\u{85}b"]});
    let schema = json!({"type": "object", "required": ["color"], "properties": {"color": color}});
    let bytes = v2_protobuf(v2(&[widgets(&schema)]).to_string().as_bytes()).unwrap();
    let gvk = json!([{"group": "big-shop.example.com", "version": "v1", "kind": "Widget"}]);
    let cases: [(&[u32], &str); 10] = [
        (&[1], "2.0"),
        (&[8, 2, 1], "/apis/big-shop.example.com/v1/widgets"),
        (&[8, 2, 2, 8, 8, 1, 2, 3, 4], "fieldValidation"),
        (&[8, 2, 2, 8, 13, 1], "x-kubernetes-group-version-kind"),
        (&[9, 1, 1], WIDGET),
        (&[9, 1, 2, 19], "color"),
        (&[9, 1, 2, 22, 1], "object"),
        (&[9, 1, 2, 25, 1, 2, 20, 2], r#""a\u0085b""#),
        (&[9, 1, 2, 25, 1, 2, 23, 1, 1], &format!("#/definitions/{WIDGET}")),
        (&[9, 1, 2, 31, 2, 2], &gvk.to_string()),
    ];
    for (numbers, text) in cases {
        assert!(select(&bytes, numbers).contains(&text.as_bytes()), "{numbers:?}: {text}");
    }
}
