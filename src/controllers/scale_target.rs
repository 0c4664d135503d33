//! What a MachineAutoscaler does to the node pool that it targets.

use apimachinery::Object;
use serde_json::Value;

const OWNER: &str = "autoscaling.openshift.io/machineautoscaler";
const MIN_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size";
const MAX_SIZE: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size";

/// A kind that can be a target.
pub struct TargetKind {
    api_version: &'static str,
    kind: &'static str,
    /// Where its objects are stored.
    pub prefix: &'static str,
    /// Writes the limits into the spec. Only the kinds that OpenShift doesn't support have one.
    set_spec: Option<fn(&mut Value, i64, i64)>,
}

static KINDS: [TargetKind; 3] = [
    TargetKind {
        api_version: "machine.openshift.io/v1beta1",
        kind: "MachineSet",
        prefix: "machine.openshift.io/machinesets/",
        set_spec: None,
    },
    TargetKind {
        api_version: "infrastructure.cluster.x-k8s.io/v1beta1",
        kind: "GCPManagedMachinePool",
        prefix: "infrastructure.cluster.x-k8s.io/gcpmanagedmachinepools/",
        set_spec: Some(|pool, min, max| {
            pool.set(&["spec", "scaling", "enableAutoscaling"], true);
            pool.set(&["spec", "scaling", "minCount"], min);
            pool.set(&["spec", "scaling", "maxCount"], max);
        }),
    },
    TargetKind {
        api_version: "aws.kubeform.com/v1alpha1",
        kind: "AutoscalingGroup",
        prefix: "aws.kubeform.com/autoscalinggroups/",
        set_spec: Some(|group, min, max| {
            group.set(&["spec", "minSize"], min);
            group.set(&["spec", "maxSize"], max);
        }),
    },
];

/// Whether the operator acts on what this `scaleTargetRef` names.
pub fn is_supported_target(reference: &Value, extras: bool) -> bool {
    TargetKind::of(reference, extras).is_some()
}

impl TargetKind {
    pub fn of(reference: &Value, extras: bool) -> Option<&'static Self> {
        let kind = KINDS.iter().find(|each| {
            each.api_version == reference.api_version() && each.kind == reference.kind()
        })?;
        (extras || kind.set_spec.is_none()).then_some(kind)
    }

    pub fn adopt(&self, target: &mut Value, owner: &str, (min, max): (i64, i64)) {
        for (key, value) in
            [(OWNER, owner.to_owned()), (MIN_SIZE, min.to_string()), (MAX_SIZE, max.to_string())]
        {
            target.set(&["metadata", "annotations", key], value);
        }
        if let Some(set_spec) = self.set_spec {
            set_spec(target, min, max);
        }
    }
}

/// The `namespace/name` of the MachineAutoscaler that has adopted `target`.
pub fn owner(target: &Value) -> Option<&str> {
    target.annotation(OWNER)
}

/// Takes the annotations away. The limits in a spec stay, as there is nothing to go back to.
pub fn release(target: &mut Value) {
    for key in [OWNER, MIN_SIZE, MAX_SIZE] {
        target.unset(&["metadata", "annotations", key]);
    }
}
