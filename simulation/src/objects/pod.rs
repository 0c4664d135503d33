//! Pods, and the templates that they are made from.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value, json};

use super::constraints::NodeSelector;
use super::meta::{Conditions, Meta};
use super::pod_spec::{PodSpec, parse_run_time};
use super::shape::Shape;
use crate::keys;
use crate::kind::Kind;
use crate::names::{Labels, Name, stable_hash, suffix};
use crate::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "StoredPod")]
pub(crate) struct Pod {
    /// Without labels, which are in the shape, and without annotations.
    pub meta: Meta,
    pub shape: Arc<Shape>,
    pub node: Option<Name>,
    /// The only Node that its affinity allows. It is kept out of the shape, which is then shared.
    pub pinned: Option<Name>,
    pub gated: bool,
    pub run_time: Option<Duration>,
    pub deletion_cost: i32,
    pub phase: Phase,
    pub started: Option<Time>,
    pub ready: bool,
    /// The scheduler's message, if it has found no Node.
    pub unschedulable: Option<Name>,
    pub nominated: Option<Name>,
    /// It was submitted as a [`Task`](crate::Task), and so starts over when it is evicted.
    pub task: bool,
    /// Its binding was refused a moment ago.
    pub held: bool,
    pub warning: Option<Name>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Phase {
    Running,
    Succeeded,
    Failed,
    #[default]
    #[serde(other)]
    Pending,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredPod {
    metadata: Meta,
    spec: PodSpec,
    status: StoredStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredStatus {
    phase: Phase,
    start_time: Option<Time>,
    nominated_node_name: Name,
    conditions: Conditions,
}

impl From<StoredPod> for Pod {
    fn from(StoredPod { metadata: mut meta, mut spec, status }: StoredPod) -> Self {
        let required = &mut spec.affinity.node_affinity.required;
        let pinned = required.as_ref().and_then(NodeSelector::only_node).cloned();
        if pinned.is_some() {
            *required = None;
        }
        let refusal = status.conditions.get("PodScheduled");
        let refusal = refusal.filter(|each| !each.holds() && each.has_reason("Unschedulable"));
        let cost = meta.annotation("controller.kubernetes.io/pod-deletion-cost");
        let pod = Self {
            node: Some(spec.node_name.clone()).filter(|name| !name.is_empty()),
            pinned,
            gated: !spec.scheduling_gates.is_empty(),
            run_time: spec.run_time(&meta),
            deletion_cost: cost.and_then(|cost| cost.parse().ok()).unwrap_or(0),
            phase: status.phase,
            started: status.start_time,
            ready: status.conditions.holds("Ready"),
            unschedulable: refusal.map(|each| each.message.clone().unwrap_or_default()),
            nominated: Some(status.nominated_node_name).filter(|name| !name.is_empty()),
            task: false,
            held: false,
            warning: warning(&meta, &spec).map(Name::from),
            shape: spec.into_shape(&meta).sealed(),
            meta: Meta::default(),
        };
        (meta.labels, meta.annotations) = Default::default();
        Self { meta, ..pod }
    }
}

pub(super) const UNBOUND_CLAIMS: &str = "volumes are not simulated: Pods run whether or not their claims are bound, and are not held to a volume's zone";

fn warning(meta: &Meta, spec: &PodSpec) -> Option<String> {
    match meta.annotation(keys::RUN_TIME) {
        Some(text) if parse_run_time(text).is_none() => Some(format!(
            "the annotation {} is {text:?}, not a duration such as 90s, so the Pod never completes",
            keys::RUN_TIME
        )),
        _ if !spec.resource_claims.is_empty() => {
            Some("resourceClaims are not simulated: the Pod is scheduled as if it had none".into())
        }
        _ => spec.has_volume_claims().then(|| UNBOUND_CLAIMS.into()),
    }
}

impl Pod {
    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    /// Whether its controller counts it as a replica.
    pub fn is_active(&self) -> bool {
        !self.is_finished() && !self.meta.is_deleted()
    }

    pub fn is_ready(&self) -> bool {
        self.ready && self.is_active()
    }

    /// Whether it is deleted, and only a finalizer keeps its object.
    pub fn has_ended(&self) -> bool {
        self.meta.is_deleted() && self.meta.deletion_grace_period_seconds.unwrap_or(0) == 0
    }

    /// The Node on which it takes room.
    pub fn occupies(&self) -> Option<&Name> {
        self.node.as_ref().filter(|_| !self.is_finished() && !self.has_ended())
    }

    /// The Node that a DaemonSet's Pod is on, or is meant for.
    pub fn daemon_node(&self) -> Option<&Name> {
        self.node.as_ref().or(self.pinned.as_ref()).filter(|_| self.shape.daemon)
    }

    /// The containers of a long-running workload are restarted when they end, so its Pods never do.
    pub fn completes_after(&self) -> Option<Duration> {
        self.run_time.filter(|_| {
            !matches!(
                self.meta.controller_kind(),
                Some(Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet)
            )
        })
    }

    pub fn is_waiting(&self) -> bool {
        self.node.is_none() && self.is_active()
    }

    /// The revision of a StatefulSet's or DaemonSet's template that it was made from.
    pub fn revision(&self) -> Option<&Name> {
        self.shape.labels.get(keys::REVISION_HASH)
    }

    pub fn completion_index(&self) -> Option<i32> {
        self.shape.labels.get(keys::COMPLETION_INDEX)?.parse().ok()
    }
}

/// A PodTemplateSpec, both as it was written and as the model reads it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Template {
    pub annotations: Labels,
    pub spec: Arc<Map<String, Value>>,
    pub pod: Pod,
    /// The same for a Deployment's template and its ReplicaSet's.
    pub hash: Name,
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Written {
            metadata: Meta,
            spec: Map<String, Value>,
        }

        let Written { metadata, spec } = Written::deserialize(deserializer)?;
        let (mut labels, annotations) = (metadata.labels.clone(), metadata.annotations.clone());
        labels.remove(keys::TEMPLATE_HASH);
        let hash = suffix(stable_hash(&json!([labels, annotations, spec]).to_string()), 10).into();
        let parsed = PodSpec::deserialize(&spec).map_err(de::Error::custom)?;
        let pod = StoredPod { metadata, spec: parsed, status: StoredStatus::default() }.into();
        Ok(Self { annotations, spec: Arc::new(spec), pod, hash })
    }
}

impl Template {
    pub fn labels(&self) -> &Labels {
        &self.pod.shape.labels
    }

    pub fn with_labels(&self, labels: Labels) -> Self {
        let shape = self.pod.shape.edited(|shape| shape.labels.extend(labels));
        Self { pod: Pod { shape, ..self.pod.clone() }, ..self.clone() }
    }

    /// A Pod of `owner`, still without a name.
    pub fn pod_of(&self, kind: Kind, owner: &Meta, labels: Labels) -> Pod {
        let shape = self.pod.shape.edited(|shape| {
            shape.namespace = owner.namespace.clone();
            shape.labels.extend(labels);
            shape.daemon |= kind == Kind::DaemonSet;
        });
        let mut meta = owner.child(kind);
        meta.finalizers.clone_from(&self.pod.meta.finalizers);
        Pod { meta, shape, warning: None, ..self.pod.clone() }
    }

    /// As the API server writes it, since kubectl compares a revision's bytes.
    pub fn to_json(&self) -> Value {
        let mut metadata = json!({"labels": self.labels()});
        if !self.annotations.is_empty() {
            metadata["annotations"] = json!(self.annotations);
        }
        if !self.pod.meta.finalizers.is_empty() {
            metadata["finalizers"] = json!(self.pod.meta.finalizers);
        }
        json!({"metadata": metadata, "spec": self.spec})
    }
}
