//! What a MachineAutoscaler does to the node pool that it targets.

use apimachinery::Object;
use apimachinery::codec::patch::merge;
use serde_json::{Value, json};

use crate::autoscaling::types::{MachineAutoscalerSpec, TargetReference};

const OWNER: &str = "autoscaling.openshift.io/machineautoscaler";
const MIN_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size";
const MAX_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size";

/// A kind that can be a target.
pub struct TargetKind {
    api_version: &'static str,
    kind: &'static str,
    /// Where its objects are stored.
    pub prefix: &'static str,
    /// The limits as fields of the spec. Only the kinds that OpenShift doesn't support have one.
    spec: Option<fn(i64, i64) -> Value>,
}

static KINDS: [TargetKind; 3] = [
    TargetKind {
        api_version: "machine.openshift.io/v1beta1",
        kind: "MachineSet",
        prefix: "machine.openshift.io/machinesets/",
        spec: None,
    },
    TargetKind {
        api_version: "infrastructure.cluster.x-k8s.io/v1beta1",
        kind: "GCPManagedMachinePool",
        prefix: "infrastructure.cluster.x-k8s.io/gcpmanagedmachinepools/",
        spec: Some(
            |min, max| json!({"scaling": {"enableAutoscaling": true, "minCount": min, "maxCount": max}}),
        ),
    },
    TargetKind {
        api_version: "aws.kubeform.com/v1alpha1",
        kind: "AutoscalingGroup",
        prefix: "aws.kubeform.com/autoscalinggroups/",
        spec: Some(|min, max| json!({"minSize": min, "maxSize": max})),
    },
];

impl TargetKind {
    pub fn of(reference: &TargetReference, extras: bool) -> Option<&'static Self> {
        let kind = KINDS.iter().find(|each| {
            each.api_version == reference.api_version && each.kind == reference.kind
        })?;
        (extras || kind.spec.is_none()).then_some(kind)
    }

    pub fn adopt(&self, target: &mut Value, owner: &str, limits: &MachineAutoscalerSpec) {
        let (min, max) = (limits.min_replicas, limits.max_replicas);
        let annotations =
            json!({OWNER: owner, MIN_SIZE: min.to_string(), MAX_SIZE: max.to_string()});
        merge(target, &json!({"metadata": {"annotations": annotations}}));
        if let Some(spec) = self.spec {
            merge(target, &json!({"spec": spec(min, max)}));
        }
    }
}

/// The `namespace/name` of the MachineAutoscaler that has adopted `target`.
pub fn owner(target: &Value) -> Option<&str> {
    target.annotation(OWNER)
}

/// The least and most replicas that the annotations of `target` allow.
pub fn annotated_limits(target: &Value) -> Option<(i64, i64)> {
    let size = |key| target.annotation(key)?.parse().ok();
    size(MIN_SIZE).zip(size(MAX_SIZE))
}

/// Takes the annotations away. The limits in a spec stay, as there is nothing to go back to.
pub fn release(target: &mut Value) {
    let annotations = json!({OWNER: null, MIN_SIZE: null, MAX_SIZE: null});
    merge(target, &json!({"metadata": {"annotations": annotations}}));
}
