//! The kinds that make Pods, and disruption budgets.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::constraints::Selector;
use super::meta::{Conditions, IntOrPercent, Meta};
use super::pod::Template;
use crate::kind::Kind;
use crate::names::{Labels, Name};
use crate::time::Time;

/// An object with a spec, and a status that the model writes whole.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Reconciled<Spec: Default, Status: Default> {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    pub spec: Arc<Spec>,
    pub status: Status,
}

pub(crate) type Deployment = Reconciled<ReplicatedSpec, DeploymentStatus>;
pub(crate) type ReplicaSet = Reconciled<ReplicatedSpec, ReplicaSetStatus>;
pub(crate) type StatefulSet = Reconciled<ReplicatedSpec, StatefulSetStatus>;
pub(crate) type DaemonSet = Reconciled<ReplicatedSpec, DaemonSetStatus>;
pub(crate) type Job = Reconciled<JobSpec, JobStatus>;
pub(crate) type CronJob = Reconciled<CronJobSpec, CronJobStatus>;
pub(crate) type Budget = Reconciled<BudgetSpec, BudgetStatus>;

/// The fields of the four kinds of `apps/v1`, each of which has some of them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReplicatedSpec {
    pub replicas: Option<i32>,
    pub selector: Selector,
    pub template: Template,
    pub min_ready_seconds: i32,
    #[serde(alias = "updateStrategy")]
    pub strategy: Strategy,
    pub paused: bool,
    pub revision_history_limit: Option<i32>,
    pub progress_deadline_seconds: Option<i32>,
    pub pod_management_policy: Name,
    pub service_name: Name,
    pub ordinals: Ordinals,
    pub volume_claim_templates: Vec<ClaimTemplate>,
    #[serde(rename = "persistentVolumeClaimRetentionPolicy")]
    pub claim_retention: ClaimRetention,
}

impl ReplicatedSpec {
    pub fn replicas(&self) -> i32 {
        self.replicas.unwrap_or(1).max(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Strategy {
    #[serde(rename = "type")]
    pub kind: Name,
    pub rolling_update: RollingUpdate,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RollingUpdate {
    pub max_unavailable: Option<IntOrPercent>,
    pub max_surge: Option<IntOrPercent>,
    pub partition: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct Ordinals {
    pub start: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct ClaimTemplate {
    pub metadata: Meta,
    pub spec: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ClaimRetention {
    pub when_deleted: Name,
    pub when_scaled: Name,
}

/// One template that a StatefulSet or DaemonSet has had.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct ControllerRevision {
    #[serde(rename = "metadata")]
    pub meta: Meta,
    pub revision: i64,
    #[serde(rename = "data", deserialize_with = "template_in_patch")]
    pub template: Option<Template>,
}

/// Other controllers keep any data that they like there.
fn template_in_patch<'de, D: Deserializer<'de>>(data: D) -> Result<Option<Template>, D::Error> {
    let data = Value::deserialize(data)?;
    Ok(data.pointer("/spec/template").and_then(|template| Template::deserialize(template).ok()))
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeploymentStatus {
    pub observed_generation: i64,
    pub replicas: i32,
    pub updated_replicas: i32,
    pub ready_replicas: i32,
    pub available_replicas: i32,
    pub unavailable_replicas: i32,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReplicaSetStatus {
    pub observed_generation: i64,
    pub replicas: i32,
    pub fully_labeled_replicas: i32,
    pub ready_replicas: i32,
    pub available_replicas: i32,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct StatefulSetStatus {
    pub observed_generation: i64,
    pub replicas: i32,
    pub ready_replicas: i32,
    pub available_replicas: i32,
    pub current_replicas: i32,
    pub updated_replicas: i32,
    pub current_revision: Name,
    pub update_revision: Name,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DaemonSetStatus {
    pub observed_generation: i64,
    pub desired_number_scheduled: i32,
    pub current_number_scheduled: i32,
    pub updated_number_scheduled: i32,
    pub number_misscheduled: i32,
    pub number_ready: i32,
    pub number_available: i32,
    pub number_unavailable: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobSpec {
    pub parallelism: Option<i32>,
    pub completions: Option<i32>,
    pub completion_mode: Name,
    pub backoff_limit: Option<i32>,
    pub active_deadline_seconds: Option<i64>,
    pub ttl_seconds_after_finished: Option<i32>,
    pub suspend: bool,
    pub managed_by: Option<Name>,
    pub pod_failure_policy: FailurePolicy,
    pub success_policy: Option<IgnoredAny>,
    pub backoff_limit_per_index: Option<i32>,
    pub template: Template,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(crate) struct FailurePolicy {
    pub rules: Vec<FailureRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FailureRule {
    pub action: Name,
    pub on_pod_conditions: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct JobStatus {
    pub start_time: Option<Time>,
    pub completion_time: Option<Time>,
    pub active: i32,
    pub ready: i32,
    pub succeeded: i32,
    pub failed: i32,
    pub completed_indexes: String,
    pub conditions: Conditions,
}

impl JobStatus {
    /// When the Job completed or failed.
    pub fn finished(&self) -> Option<Time> {
        let ends = ["Complete", "Failed"].into_iter().filter_map(|kind| self.conditions.get(kind));
        ends.filter(|end| end.holds()).map(|end| end.last_transition_time.unwrap_or_default()).min()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CronJobSpec {
    pub schedule: String,
    pub time_zone: Option<String>,
    pub suspend: bool,
    pub concurrency_policy: Name,
    pub starting_deadline_seconds: Option<i64>,
    pub successful_jobs_history_limit: Option<i32>,
    pub failed_jobs_history_limit: Option<i32>,
    pub job_template: JobTemplate,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "WrittenJobTemplate")]
pub(crate) struct JobTemplate {
    pub meta: Meta,
    pub spec: Arc<JobSpec>,
    pub written_spec: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrittenJobTemplate {
    metadata: Meta,
    spec: Map<String, Value>,
}

impl TryFrom<WrittenJobTemplate> for JobTemplate {
    type Error = serde_json::Error;

    fn try_from(written: WrittenJobTemplate) -> Result<Self, Self::Error> {
        let spec = Arc::new(JobSpec::deserialize(&written.spec)?);
        Ok(Self { meta: written.metadata, spec, written_spec: written.spec })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CronJobStatus {
    pub active: Vec<ObjectReference>,
    pub last_schedule_time: Option<Time>,
    pub last_successful_time: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ObjectReference {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub api_version: Name,
    pub kind: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub namespace: Name,
    pub name: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub uid: Name,
}

impl ObjectReference {
    pub fn to(kind: Kind, meta: &Meta) -> Self {
        Self {
            api_version: kind.api_version().into(),
            kind: kind.name().into(),
            namespace: meta.namespace.clone(),
            name: meta.name.clone(),
            uid: meta.uid.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BudgetSpec {
    pub selector: Option<Selector>,
    pub min_available: Option<IntOrPercent>,
    pub max_unavailable: Option<IntOrPercent>,
    pub unhealthy_pod_eviction_policy: Name,
}

impl BudgetSpec {
    /// How many of `expected` Pods must stay healthy.
    pub fn desired_healthy(&self, expected: i32) -> i32 {
        match (&self.max_unavailable, &self.min_available) {
            (Some(most), _) => (expected - most.rounded_up(expected)).max(0),
            (None, Some(least)) => least.rounded_up(expected),
            (None, None) => 0,
        }
    }
}

impl Budget {
    pub fn covers(&self, namespace: &Name, labels: &Labels) -> bool {
        self.meta.namespace == *namespace
            && self.spec.selector.as_ref().is_some_and(|selector| selector.matches(labels))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BudgetStatus {
    pub observed_generation: i64,
    pub disruptions_allowed: i32,
    pub current_healthy: i32,
    pub desired_healthy: i32,
    pub expected_pods: i32,
    /// The API server lists evicted Pods here, until the controller has seen them go.
    pub disrupted_pods: Option<Map<String, Value>>,
    pub conditions: Conditions,
}
