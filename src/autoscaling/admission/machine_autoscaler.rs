//! The operator's rules for a MachineAutoscaler.

use serde_json::Value;

use super::Fault;

/// The least and the most replicas.
pub fn limits(autoscaler: &Value) -> (i64, i64) {
    let number = |field| autoscaler["spec"][field].as_i64().unwrap_or_default();
    (number("minReplicas"), number("maxReplicas"))
}

pub fn faults(autoscaler: &Value) -> Vec<Fault> {
    let (min, max) = limits(autoscaler);
    let fault =
        || ("spec.maxReplicas".into(), "max replicas must be greater than or equal to min".into());
    (max < min).then(fault).into_iter().collect()
}
