//! The expected values are the answers of kube-apiserver 1.34.

mod normalize;
mod protobuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{BuiltinType, find, object_meta, resource, resources};
use crate::schema::{ListType, MapType};
use crate::strategic;

/// One object, as kube-apiserver returned it in both forms. `cargo xtask record` asks again.
struct Recorded {
    r#type: &'static BuiltinType,
    /// What it was created from.
    body: Value,
    text: String,
    json: Value,
    protobuf: Vec<u8>,
}

fn recorded() -> Vec<Recorded> {
    let parse = |line| {
        let mut case: Value = serde_json::from_str(line).unwrap();
        let text = case["json"].as_str().unwrap().to_owned();
        let json: Value = serde_json::from_str(&text).unwrap();
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| json[key].as_str().unwrap());
        let protobuf = STANDARD.decode(case["protobuf"].as_str().unwrap()).unwrap();
        let r#type = find(api_version, kind).unwrap();
        Recorded { r#type, body: case["body"].take(), text, json, protobuf }
    };
    include_str!("recorded.jsonl").lines().map(parse).collect()
}

fn kind(name: &str) -> &'static BuiltinType {
    let mut versions = resources().map(|each| each.api_version());
    versions.find_map(|api_version| find(api_version, name)).unwrap()
}

#[test]
fn a_kind_is_found_only_in_its_own_version() {
    assert_ne!(find("v1", "Event").unwrap(), find("events.k8s.io/v1", "Event").unwrap());
    assert_eq!(find("v1", "Lease"), None);
    assert_eq!(find("v1", "ObjectMeta"), None);
}

#[test]
fn schemas_say_how_lists_merge() {
    let metadata = &object_meta().schema().properties;
    let owners = &metadata["ownerReferences"];
    assert_eq!(owners.list_type, Some(ListType::Map));
    assert_eq!(owners.list_map_keys, ["uid"]);
    assert_eq!(owners.patch_merge_key.as_deref(), Some("uid"));
    let owner = owners.items.as_ref().unwrap();
    assert_eq!(owner.map_type, Some(MapType::Atomic));
    assert_eq!(owner.properties["uid"].default, Some("".into()));
    assert_eq!(metadata["finalizers"].list_type, Some(ListType::Set));
    assert_eq!(metadata["finalizers"].patch_strategy.as_deref(), Some("merge"));

    // Apply merges these by key, but a strategic merge patch replaces them.
    let status = &kind("CustomResourceDefinition").schema().properties["status"];
    assert_eq!(status.properties["conditions"].list_map_keys, ["type"]);
    assert_eq!(status.properties["conditions"].patch_strategy, None);
}

#[test]
fn the_schema_in_a_definition_is_one_opaque_value() {
    let spec = &kind("CustomResourceDefinition").schema().properties["spec"];
    let version = spec.properties["versions"].items.as_ref().unwrap();
    let schema = &version.properties["schema"].properties["openAPIV3Schema"];
    assert!(schema.preserve_unknown_fields);
    assert_eq!(schema.map_type, Some(MapType::Atomic));
}

#[test]
fn resources_come_in_the_order_of_discovery_and_have_their_types() {
    let scalers = resources().filter(|each| each.group() == "autoscaling");
    assert_eq!(scalers.map(|each| each.version()).collect::<Vec<_>>(), ["v2", "v1"]);
    assert!(resources().all(|each| each.r#type().is_some_and(|t| t.kind() == each.kind())));

    let deployments = resource("apps/v1", "deployments").unwrap();
    assert!(deployments.short_names().eq(["deploy"]) && deployments.categories().eq(["all"]));
    let kinds = deployments.subresources().map(|each| (each.kind_api_version(), each.kind()));
    assert!(kinds.eq([("autoscaling/v1", "Scale"), ("apps/v1", "Deployment")]));
    assert!(resource("v1", "pods").unwrap().returns_deleted_object);
    assert!(!deployments.returns_deleted_object);
}

#[test]
fn apply_tells_ports_apart_by_two_keys_and_a_patch_by_one() {
    let ports = &kind("Service").schema().properties["spec"].properties["ports"];
    assert_eq!(ports.list_map_keys, ["port", "protocol"]);
    assert_eq!(ports.items.as_ref().unwrap().properties["protocol"].default, Some("TCP".into()));
    assert_eq!(ports.patch_merge_key.as_deref(), Some("port"));
}

#[test]
fn only_protobuf_storage_forgets_that_a_list_was_empty() {
    let mut slice = json!({"endpoints": [{"addresses": []}], "ports": []});
    kind("EndpointSlice").pass_through_storage(&mut slice);
    assert_eq!(slice, json!({"endpoints": [{"addresses": null}], "ports": null}));

    let mut definition = json!({"status": {"storedVersions": []}});
    kind("CustomResourceDefinition").pass_through_storage(&mut definition);
    assert_eq!(definition["status"]["storedVersions"], json!([]));
}

#[test]
fn a_patch_swaps_the_inlined_source_of_a_volume() {
    let pod = |volumes: Value| json!({"spec": {"volumes": volumes}});
    let mut object = pod(json!([{"name": "a", "emptyDir": {}}, {"name": "b"}]));
    let patch = pod(json!([{"name": "a", "secret": {}, "$retainKeys": ["name", "secret"]}]));
    strategic::merge(kind("Pod").schema(), &mut object, &patch).unwrap();
    assert_eq!(object, pod(json!([{"name": "a", "secret": {}}, {"name": "b"}])));
}
