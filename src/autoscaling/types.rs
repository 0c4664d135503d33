//! Typed views of the autoscaling kinds: only the fields that the operator and the webhooks read.

use std::collections::BTreeMap;

use apimachinery::selector::StructuredSelector;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Reads an object that its schema has accepted. Under a user's own, other schema it may be empty.
pub fn read<T: DeserializeOwned + Default>(object: &Value) -> T {
    T::deserialize(object).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineAutoscaler {
    pub spec: MachineAutoscalerSpec,
    pub status: MachineAutoscalerStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineAutoscalerSpec {
    pub min_replicas: i64,
    pub max_replicas: i64,
    pub scale_target_ref: TargetReference,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineAutoscalerStatus {
    pub last_target_ref: Option<TargetReference>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TargetReference {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineSet {
    pub spec: MachineSetSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineSetSpec {
    pub selector: StructuredSelector,
    pub template: MachineTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineTemplate {
    /// For the Machines.
    pub metadata: Labelled,
    pub spec: MachineSpec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MachineSpec {
    /// For the Nodes.
    pub metadata: Labelled,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Labelled {
    pub labels: Option<BTreeMap<String, String>>,
}

impl Labelled {
    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.as_ref()?.get(key).map(String::as_str)
    }
}
