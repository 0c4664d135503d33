//! The expected values are the answers of kube-apiserver 1.34.

mod normalize;
mod protobuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{BuiltinType, find, object_meta, resources};
use crate::schema::{ListType, MapType};

/// One object, as kube-apiserver returned it in both forms.
struct Recorded {
    r#type: &'static BuiltinType,
    json: Value,
    protobuf: Vec<u8>,
}

fn recorded() -> Vec<Recorded> {
    let parse = |line| {
        let mut pair: Value = serde_json::from_str(line).unwrap();
        let json = pair["json"].take();
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| json[key].as_str().unwrap());
        let protobuf = STANDARD.decode(pair["protobuf"].as_str().unwrap()).unwrap();
        Recorded { r#type: find(api_version, kind).unwrap(), json, protobuf }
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
