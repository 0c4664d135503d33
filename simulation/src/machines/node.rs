//! The Node that a Machine becomes.

use serde_json::{Value, json};

use crate::keys;
use crate::names::{Labels, Name, labels};
use crate::objects::{Hardware, MachineSpec, Meta, Node, NodeSpec, NodeStatus};
use crate::size::Instance;

const KUBELET_VERSION: &str = "v1.34.3";

/// The Node of a Machine named `name`, if its size is known. It has no conditions yet.
pub(crate) fn node_of(name: &Name, spec: &MachineSpec, hardware: &Hardware) -> Option<Node> {
    let capacity = hardware.capacity()?;
    let mut meta = Meta::named(Name::default(), name.clone());
    meta.labels = labels([
        (keys::HOSTNAME, name),
        (keys::OS, "linux"),
        (keys::ARCH, &hardware.architecture()),
    ]);
    meta.labels.extend(placement(hardware, [keys::INSTANCE_TYPE, keys::REGION, keys::ZONE]));
    // On a real platform the kubelet registers itself as a worker, whatever the Machine says.
    if hardware.instance != Instance::default() {
        meta.labels.insert("node-role.kubernetes.io/worker".into(), Name::default());
    }
    meta.labels.extend(spec.metadata.labels.clone());
    meta.annotations.clone_from(&spec.metadata.annotations);
    Some(Node {
        meta,
        spec: NodeSpec {
            provider_id: spec.provider_id.clone(),
            unschedulable: false,
            taints: spec.taints.clone(),
        },
        status: NodeStatus {
            allocatable: Some(capacity.less(&hardware.reserved)),
            capacity,
            ..NodeStatus::default()
        },
    })
}

/// The instance type, region and zone, as far as they are known, under these keys.
pub(super) fn placement(hardware: &Hardware, keys: [&str; 3]) -> Labels {
    let instance = &hardware.instance;
    let values = keys.into_iter().zip([&instance.type_name, &instance.region, &instance.zone]);
    let is_valid = |value: &Name| apimachinery::validation::label_value(value).is_empty();
    values.filter_map(|(key, value)| Some((key.into(), value.clone().filter(is_valid)?))).collect()
}

pub(super) fn to_json(node: &Node, addresses: &impl serde::Serialize) -> Value {
    let mut conditions = json!(node.status.conditions);
    for condition in conditions.as_array_mut().into_iter().flatten() {
        condition["lastHeartbeatTime"] = condition["lastTransitionTime"].clone();
    }
    json!({
        "spec": {"providerID": node.spec.provider_id, "taints": node.spec.taints},
        "status": {
            "capacity": node.status.capacity,
            "allocatable": node.status.allocatable,
            "conditions": conditions,
            "addresses": addresses,
            "nodeInfo": {
                "kubeletVersion": KUBELET_VERSION,
                "operatingSystem": "linux",
                "architecture": node.meta.labels.get(keys::ARCH),
            },
        },
    })
}
