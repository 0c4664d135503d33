//! A Node in `kubectl get`.

use std::collections::BTreeSet;

use apimachinery::time::Time;
use openapi::view::core_v1::Node;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, age_cell};
use crate::kinds::common::cells;

pub fn columns() -> Vec<Column> {
    vec![
        Column::name(),
        Column::text("Status", "Whether it is ready, and whether it takes new Pods."),
        Column::text("Roles", "The roles that its labels name."),
        Column::age(),
        Column::text("Version", "The version of its kubelet."),
        Column::text("Internal-IP", "Its address within the cluster.").wide(),
        Column::text("External-IP", "Its address outside the cluster.").wide(),
        Column::text("OS-Image", "Its operating system.").wide(),
        Column::text("Kernel-Version", "The version of its kernel.").wide(),
        Column::text("Container-Runtime", "Its container runtime.").wide(),
    ]
}

pub fn cells(node: Node, now: Time) -> Vec<Value> {
    let info = node.status().node_info();
    let address = |sort: &str| {
        let found = node.status().addresses().iter().find(|each| each.r#type() == sort);
        found.map_or("<none>", |each| each.address().value()).into()
    };
    let known = |text: Text| if text.is_empty() { "<unknown>" } else { &text }.into();
    vec![
        node.metadata().name().value().into(),
        status(node).into(),
        cells::or_none(&cells::joined(roles(node))),
        age_cell(node.json(), now),
        info.kubelet_version().value().into(),
        address("InternalIP"),
        address("ExternalIP"),
        known(info.os_image()),
        known(info.kernel_version()),
        known(info.container_runtime_version()),
    ]
}

fn status(node: Node) -> String {
    let readiness = match node.status().conditions().iter().rfind(|each| each.r#type() == "Ready") {
        Some(ready) if ready.status() == "True" => "Ready",
        Some(_) => "NotReady",
        None => "Unknown",
    };
    let cordon = if node.spec().unschedulable().value() { ",SchedulingDisabled" } else { "" };
    [readiness, cordon].concat()
}

fn roles(node: Node<'_>) -> BTreeSet<&str> {
    let roles = node.metadata().labels().iter().filter_map(|(key, value)| match key {
        "kubernetes.io/role" => Some(value.value()),
        _ => key.strip_prefix("node-role.kubernetes.io/"),
    });
    roles.filter(|role| !role.is_empty()).collect()
}
