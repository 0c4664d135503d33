//! Valid objects, their paths, and the fields that tests read most.

use serde_json::{Value, json};

/// The MachineAutoscalers of the namespace `default`.
pub const AUTOSCALERS: &str =
    "/apis/autoscaling.openshift.io/v1beta1/namespaces/default/machineautoscalers";

/// The MachineAutoscalers of `namespace`.
pub fn autoscalers_in(namespace: &str) -> String {
    format!("/apis/autoscaling.openshift.io/v1beta1/namespaces/{namespace}/machineautoscalers")
}

/// One MachineAutoscaler of the namespace `default`.
pub fn autoscaler_path(name: &str) -> String {
    format!("{AUTOSCALERS}/{name}")
}

/// A MachineAutoscaler that keeps the MachineSet of the same name between 1 and 4 replicas.
pub fn autoscaler(name: &str) -> Value {
    json!({
        "apiVersion": "autoscaling.openshift.io/v1beta1",
        "kind": "MachineAutoscaler",
        "metadata": {"name": name},
        "spec": {
            "minReplicas": 1,
            "maxReplicas": 4,
            "scaleTargetRef": {
                "apiVersion": "machine.openshift.io/v1beta1",
                "kind": "MachineSet",
                "name": name,
            },
        },
    })
}

pub fn namespace(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// `object` with a JSON merge patch applied.
pub fn merged(mut object: Value, patch: Value) -> Value {
    json_patch::merge(&mut object, &patch);
    object
}

#[track_caller]
pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().expect("an object has a name")
}

/// The resourceVersion of an object or a list.
#[track_caller]
pub fn version(object: &Value) -> u64 {
    let version = object["metadata"]["resourceVersion"].as_str();
    version.and_then(|text| text.parse().ok()).expect("a resourceVersion is a number in a string")
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list["items"].as_array().expect("a list has items")
}
