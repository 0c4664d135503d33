//! Typed views of the autoscaling kinds: only the fields that the operator, the webhooks and the lints read.

use std::collections::BTreeMap;

use apimachinery::selector::StructuredSelector;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Reads an object that its schema has accepted. Under a user's own, other schema it may be empty.
pub fn read<T: DeserializeOwned + Default>(object: &Value) -> T {
    T::deserialize(object).unwrap_or_default()
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClusterAutoscaler {
    pub spec: ClusterAutoscalerSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterAutoscalerSpec {
    pub expanders: Vec<String>,
    pub resource_limits: Limits,
    pub scale_down: ScaleDown,
    pub scale_up: ScaleUp,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Limits {
    pub max_nodes_total: i64,
    pub cores: Range,
    pub memory: Range,
    pub gpus: Vec<Range>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Range {
    /// Only a range of GPUs has one.
    pub r#type: String,
    pub min: i64,
    pub max: i64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScaleDown {
    pub delay_after_add: Option<String>,
    pub delay_after_delete: Option<String>,
    pub delay_after_failure: Option<String>,
    pub unneeded_time: Option<String>,
    pub utilization_threshold: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScaleUp {
    pub new_pod_scale_up_delay: Option<String>,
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
#[serde(default, rename_all = "camelCase")]
pub struct MachineSpec {
    /// For the Nodes.
    pub metadata: Labelled,
    pub taints: Option<Vec<Taint>>,
    pub provider_spec: Option<ProviderSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub effect: String,
}

#[derive(Deserialize)]
pub struct ProviderSpec {
    pub value: Option<IgnoredAny>,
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

/// Anything with replicas, or a HorizontalPodAutoscaler of any version.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scaled {
    pub spec: ScaledSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScaledSpec {
    pub replicas: Option<i64>,
    pub scale_target_ref: TargetReference,
}
