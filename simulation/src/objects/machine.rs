//! MachineSets and Machines.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::constraints::{Selector, Taint};
use super::hardware::Hardware;
use super::meta::{Conditions, Meta};
use super::workloads::ObjectReference;
use crate::keys;
use crate::names::{Labels, Name, fingerprint};
use crate::size::Instance;
use crate::time::{Time, parse_duration};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "StoredSet")]
pub(crate) struct MachineSet {
    pub meta: Meta,
    pub replicas: i32,
    pub spec: Arc<SetSpec>,
    pub status: MachineSetStatus,
}

/// All that the model reads of a MachineSet but its replicas, annotations included.
#[derive(Debug, PartialEq)]
pub(crate) struct SetSpec {
    pub selector: Selector,
    pub delete_policy: Name,
    pub min_ready_seconds: i32,
    pub template: Meta,
    pub machine: Arc<MachineSpec>,
    pub written_machine: Map<String, Value>,
    pub hardware: Arc<Hardware>,
    /// The least and most replicas that the annotations allow the autoscaler.
    pub limits: Option<(i32, i32)>,
    pub options: GroupOptions,
    /// Changes with anything that the autoscaler's idea of a new Node depends on.
    pub node_id: u64,
}

/// One node group's own values for the autoscaler's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GroupOptions {
    pub utilization_threshold: Option<f64>,
    pub gpu_utilization_threshold: Option<f64>,
    pub unneeded_time: Option<Duration>,
    pub unready_time: Option<Duration>,
    pub max_provision_time: Option<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineSetStatus {
    pub observed_generation: i64,
    pub replicas: i32,
    pub fully_labeled_replicas: i32,
    pub ready_replicas: i32,
    pub available_replicas: i32,
    pub label_selector: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredSet {
    metadata: Meta,
    spec: StoredSetSpec,
    status: MachineSetStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredSetSpec {
    replicas: Option<i32>,
    selector: Selector,
    delete_policy: Name,
    min_ready_seconds: i32,
    template: StoredTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredTemplate {
    metadata: Meta,
    spec: Map<String, Value>,
}

impl TryFrom<StoredSet> for MachineSet {
    type Error = serde_json::Error;

    fn try_from(
        StoredSet { metadata: meta, spec, status }: StoredSet,
    ) -> Result<Self, Self::Error> {
        let machine = MachineSpec::deserialize(&spec.template.spec)?;
        let hardware = Hardware::read(&meta.annotations, machine.provider_spec.0.clone());
        let limit =
            |key| meta.annotation(key)?.trim().parse::<i32>().ok().filter(|size| *size >= 0);
        let option = |name| meta.annotation(&format!("{}{name}", keys::GROUP_OPTION_PREFIX));
        let ratio = |name| option(name)?.parse::<f64>().ok().filter(|ratio| ratio.is_finite());
        let duration = |name| parse_duration(option(name)?);
        let promised = (&hardware.declared, &hardware.promised_labels, &hardware.promised_taints);
        let details = SetSpec {
            node_id: fingerprint(&(
                promised,
                &hardware.instance,
                &machine.metadata.labels,
                &machine.taints,
            )),
            selector: spec.selector,
            delete_policy: spec.delete_policy,
            min_ready_seconds: spec.min_ready_seconds,
            template: spec.template.metadata,
            machine: Arc::new(machine),
            written_machine: spec.template.spec,
            hardware: Arc::new(hardware),
            limits: limit(keys::MAX_SIZE).map(|max| (limit(keys::MIN_SIZE).unwrap_or(0), max)),
            options: GroupOptions {
                utilization_threshold: ratio("scaledownutilizationthreshold"),
                gpu_utilization_threshold: ratio("scaledowngpuutilizationthreshold"),
                unneeded_time: duration("scaledownunneededtime"),
                unready_time: duration("scaledownunreadytime"),
                max_provision_time: duration("maxnodeprovisiontime"),
            },
        };
        Ok(Self {
            meta,
            replicas: spec.replicas.unwrap_or(1).max(0),
            spec: Arc::new(details),
            status,
        })
    }
}

impl MachineSet {
    /// Its name in the autoscaler's Events and status.
    pub fn group_id(&self) -> String {
        format!("MachineSet/{}/{}", self.meta.namespace, self.meta.name)
    }

    /// Whether the Machines that it makes would be its own. If not, it would make them for ever.
    pub fn selects_its_template(&self) -> bool {
        self.spec.selector.matches(&self.spec.template.labels)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "StoredMachine")]
pub(crate) struct Machine {
    pub meta: Meta,
    pub spec: Arc<MachineSpec>,
    pub hardware: Arc<Hardware>,
    pub status: MachineStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredMachine {
    metadata: Meta,
    spec: MachineSpec,
    status: MachineStatus,
}

impl From<StoredMachine> for Machine {
    fn from(StoredMachine { metadata: meta, spec, status }: StoredMachine) -> Self {
        let hardware = Arc::new(Hardware::read(&meta.annotations, spec.provider_spec.0.clone()));
        Self { meta, spec: Arc::new(spec), hardware, status }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineSpec {
    pub metadata: NodeMeta,
    pub taints: Vec<Taint>,
    pub lifecycle_hooks: Hooks,
    #[serde(rename = "providerID")]
    pub provider_id: Name,
    provider_spec: ProviderSpec,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct NodeMeta {
    pub labels: Labels,
    pub annotations: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "StoredProviderSpec")]
struct ProviderSpec(Instance);

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredProviderSpec {
    value: Value,
}

impl From<StoredProviderSpec> for ProviderSpec {
    fn from(stored: StoredProviderSpec) -> Self {
        Self(Instance::read(&stored.value))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Hooks {
    pub pre_drain: Vec<Hook>,
    pub pre_terminate: Vec<Hook>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Hook {
    pub name: Name,
    pub owner: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineStatus {
    pub phase: Option<Name>,
    pub node_ref: Option<ObjectReference>,
    pub error_reason: Option<Name>,
    pub error_message: Option<Name>,
    pub addresses: Vec<Address>,
    pub conditions: Conditions,
    pub last_updated: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Address {
    #[serde(rename = "type")]
    pub kind: Name,
    pub address: Name,
}

impl Machine {
    pub fn node_name(&self) -> Option<&Name> {
        self.status.node_ref.as_ref().map(|node| &node.name)
    }

    pub fn has_failed(&self) -> bool {
        self.status.error_message.is_some() || self.status.error_reason.is_some()
    }

    /// The name of the MachineSet that controls it.
    pub fn pool(&self) -> Option<&Name> {
        self.meta.controller().map(|owner| &owner.name)
    }
}
