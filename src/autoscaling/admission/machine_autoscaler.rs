//! The operator's rule for a MachineAutoscaler.

use super::{Fault, Webhook, deny};
use crate::autoscaling::types::{self, MachineAutoscaler};

pub(super) const WEBHOOK: Webhook = Webhook {
    name: "machineautoscalers.autoscaling.openshift.io",
    group: "autoscaling.openshift.io",
    kind: "MachineAutoscaler",
    check: |_, new, _| deny(fault(&types::read(new))),
};

pub fn fault(MachineAutoscaler { spec, .. }: &MachineAutoscaler) -> Option<Fault> {
    let message = "max replicas must be greater than or equal to min";
    (spec.max_replicas < spec.min_replicas).then(|| Fault::new("spec.maxReplicas", message))
}
