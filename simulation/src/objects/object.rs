//! Any object that a driver hands to the model.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::cron::Schedule;
use super::machine::{Machine, MachineSet};
use super::meta::Meta;
use super::node::Node;
use super::pod::{Pod, Template, UNBOUND_CLAIMS};
use super::settings::{Priorities, Settings};
use super::workloads::{
    Budget, ControllerRevision, CronJob, DaemonSet, Deployment, FailureRule, Job, JobSpec,
    ObjectReference, ReplicaSet, StatefulSet,
};
use crate::keys;
use crate::kind::Kind;
use crate::names::Name;

/// What the model reads of one object.
#[derive(Clone, Debug)]
pub struct Object {
    pub(crate) kind: Kind,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Pod(Pod),
    Node(Node),
    Machine(Machine),
    MachineSet(MachineSet),
    Deployment(Deployment),
    ReplicaSet(ReplicaSet),
    StatefulSet(StatefulSet),
    DaemonSet(DaemonSet),
    ControllerRevision(ControllerRevision),
    Job(Job),
    CronJob(CronJob),
    Budget(Budget),
    Namespace(Meta),
    PriorityClass(PriorityClass),
    ClusterAutoscaler(Meta, Settings),
    MachineAutoscaler(Meta, MachineAutoscalerSpec),
    Priorities(Meta, Result<Priorities, String>),
    /// An object that has no effect, with a warning if its author would expect one.
    Inert(Meta, Option<&'static str>),
}

/// An object's JSON doesn't have the form of its kind.
#[derive(Debug, thiserror::Error)]
#[error("the simulation can't read this {kind}: {cause}")]
pub struct Unreadable {
    kind: Kind,
    cause: serde_json::Error,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PriorityClass {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    pub value: i32,
    pub global_default: bool,
    pub preemption_policy: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct MachineAutoscalerSpec {
    pub min_replicas: i32,
    pub max_replicas: i32,
    pub scale_target_ref: ObjectReference,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WithSpec<Spec: Default> {
    metadata: Meta,
    #[serde(alias = "data")]
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct VolumeSpec {
    node_affinity: Option<IgnoredAny>,
}

fn with_spec<Spec: DeserializeOwned + Default>(json: &[u8]) -> serde_json::Result<(Meta, Spec)> {
    serde_json::from_slice(json).map(|WithSpec { metadata, spec }| (metadata, spec))
}

fn parse_body(kind: Kind, json: &[u8]) -> serde_json::Result<Body> {
    use serde_json::from_slice;
    let meta = || with_spec::<IgnoredAny>(json).map(|(meta, _)| meta);
    Ok(match kind {
        Kind::Pod => Body::Pod(from_slice(json)?),
        Kind::Node => Body::Node(from_slice(json)?),
        Kind::Machine => Body::Machine(from_slice(json)?),
        Kind::MachineSet => Body::MachineSet(from_slice(json)?),
        Kind::Deployment => Body::Deployment(from_slice(json)?),
        Kind::ReplicaSet => Body::ReplicaSet(from_slice(json)?),
        Kind::StatefulSet => Body::StatefulSet(from_slice(json)?),
        Kind::DaemonSet => Body::DaemonSet(from_slice(json)?),
        Kind::ControllerRevision => Body::ControllerRevision(from_slice(json)?),
        Kind::Job => Body::Job(from_slice(json)?),
        Kind::CronJob => Body::CronJob(from_slice(json)?),
        Kind::PodDisruptionBudget => Body::Budget(from_slice(json)?),
        Kind::PriorityClass => Body::PriorityClass(from_slice(json)?),
        Kind::Namespace => Body::Namespace(meta()?),
        Kind::ClusterAutoscaler => {
            let (meta, settings) = with_spec(json)?;
            Body::ClusterAutoscaler(meta, settings)
        }
        Kind::MachineAutoscaler => {
            let (meta, spec) = with_spec(json)?;
            Body::MachineAutoscaler(meta, spec)
        }
        Kind::ConfigMap if &*meta()?.name == keys::PRIORITY_CONFIG_MAP => {
            let (meta, data) = with_spec::<BTreeMap<String, String>>(json)?;
            let text = data.get("priorities").ok_or_else(|| "it has no key priorities".to_owned());
            Body::Priorities(meta, text.and_then(|text| Priorities::parse(text)))
        }
        Kind::HorizontalPodAutoscaler => Body::Inert(
            meta()?,
            Some(
                "a HorizontalPodAutoscaler is not simulated: it never changes its target's replicas",
            ),
        ),
        Kind::PersistentVolume => {
            let (meta, spec) = with_spec::<VolumeSpec>(json)?;
            let zoned = spec.node_affinity.is_some()
                || meta.labels.keys().any(|key| key.ends_with("/zone"));
            let warning = "volumes are not simulated: Pods that use this one are not held to its zone or Node";
            Body::Inert(meta, zoned.then_some(warning))
        }
        Kind::ReplicationController => {
            Body::Inert(meta()?, Some("a ReplicationController is not simulated: it makes no Pods"))
        }
        Kind::ResourceQuota => Body::Inert(
            meta()?,
            Some("a ResourceQuota is not simulated: nothing counts what its namespace uses"),
        ),
        Kind::ConfigMap | Kind::PersistentVolumeClaim | Kind::Event => Body::Inert(meta()?, None),
    })
}

impl Object {
    /// Reads an object as the API server stores it. Missing fields take their defaults.
    pub fn parse(kind: Kind, json: &[u8]) -> Result<Self, Unreadable> {
        let body = parse_body(kind, json).map_err(|cause| Unreadable { kind, cause })?;
        Ok(Self { kind, body })
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Its namespace, which is empty for a kind that has none.
    pub fn namespace(&self) -> &str {
        &self.meta().namespace
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.meta().name
    }

    pub(crate) fn meta(&self) -> &Meta {
        match &self.body {
            Body::Pod(Pod { meta, .. })
            | Body::Node(Node { meta, .. })
            | Body::Machine(Machine { meta, .. })
            | Body::MachineSet(MachineSet { meta, .. })
            | Body::Deployment(Deployment { meta, .. })
            | Body::ReplicaSet(ReplicaSet { meta, .. })
            | Body::StatefulSet(StatefulSet { meta, .. })
            | Body::DaemonSet(DaemonSet { meta, .. })
            | Body::ControllerRevision(ControllerRevision { meta, .. })
            | Body::Job(Job { meta, .. })
            | Body::CronJob(CronJob { meta, .. })
            | Body::Budget(Budget { meta, .. })
            | Body::PriorityClass(PriorityClass { meta, .. })
            | Body::Namespace(meta)
            | Body::ClusterAutoscaler(meta, _)
            | Body::MachineAutoscaler(meta, _)
            | Body::Priorities(meta, _)
            | Body::Inert(meta, _) => meta,
        }
    }

    /// What its author should know: what isn't modelled, can't be read, or is missing.
    pub fn warnings(&self) -> Vec<String> {
        // What a controller made says nothing that its owner hasn't.
        if self.meta().controller_kind().is_some() {
            return Vec::new();
        }
        match &self.body {
            Body::Pod(pod) => pod.warning.iter().map(ToString::to_string).collect(),
            Body::Machine(machine) => machine.hardware.faults.clone(),
            Body::MachineSet(set) => machine_set_warnings(set),
            Body::StatefulSet(set) if !set.spec.volume_claim_templates.is_empty() => {
                let mut warnings = template_warnings(&set.spec.template);
                warnings.push(UNBOUND_CLAIMS.to_owned());
                warnings.dedup();
                warnings
            }
            Body::Deployment(Deployment { spec, .. })
            | Body::ReplicaSet(ReplicaSet { spec, .. })
            | Body::StatefulSet(StatefulSet { spec, .. })
            | Body::DaemonSet(DaemonSet { spec, .. }) => template_warnings(&spec.template),
            Body::Job(job) => job_warnings(&job.spec),
            Body::CronJob(cron) => cron_job_warnings(cron),
            Body::ClusterAutoscaler(_, settings) => settings.warnings.clone(),
            Body::Priorities(_, Err(fault)) => {
                vec![format!("the Priority expander ignores this ConfigMap: {fault}")]
            }
            Body::Inert(_, warning) => warning.iter().map(ToString::to_string).collect(),
            _ => Vec::new(),
        }
    }
}

fn template_warnings(template: &Template) -> Vec<String> {
    template.pod.warning.iter().map(ToString::to_string).collect()
}

fn machine_set_warnings(set: &MachineSet) -> Vec<String> {
    let hardware = &set.spec.hardware;
    let mut warnings = hardware.faults.clone();
    if hardware.declared.is_none() {
        warnings.push(hardware.unknown_size());
    }
    if !set.selects_its_template() {
        warnings.push(
            "spec.selector doesn't match the template's labels, so it makes no Machines".into(),
        );
    }
    warnings
}

fn job_warnings(spec: &JobSpec) -> Vec<String> {
    // Pods never fail by themselves, so only the rules about disruptions could apply.
    let fails_on_disruption = |rule: &FailureRule| {
        matches!(&*rule.action, "FailJob" | "FailIndex")
            && rule.on_pod_conditions.get("DisruptionTarget").is_some()
    };
    let unread = [
        (
            "podFailurePolicy that fails it on a disruption",
            spec.pod_failure_policy.rules.iter().any(fails_on_disruption),
        ),
        ("successPolicy", spec.success_policy.is_some()),
        ("backoffLimitPerIndex", spec.backoff_limit_per_index.is_some()),
    ];
    let unread = unread.into_iter().filter(|(_, set)| *set);
    let unread =
        unread.map(|(field, _)| format!("a Job's {field} is not simulated, and has no effect"));
    unread.chain(template_warnings(&spec.template)).collect()
}

fn cron_job_warnings(cron: &CronJob) -> Vec<String> {
    let mut warnings = job_warnings(&cron.spec.job_template.spec);
    if Schedule::of(&cron.spec).is_none() {
        let zone = cron.spec.time_zone.as_ref().map(|zone| format!(" in {zone:?}"));
        let (schedule, zone) = (&cron.spec.schedule, zone.unwrap_or_default());
        warnings.push(format!("the schedule {schedule:?}{zone} can't be read, so it never runs"));
    }
    warnings
}
