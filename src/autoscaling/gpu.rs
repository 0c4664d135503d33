//! The operator's warnings about the label by which GPU limits find their Nodes.

use apimachinery::{Object, Quantity, validation};
use serde_json::Value;

use super::types::{self, MachineSet};

const CAPACITY: &str = "machine.openshift.io/GPU";
pub const ACCELERATOR: &str = "cluster-api/accelerator";
const ADVICE: &str = "This is not an error but may cause issues when using GPU resource limits with the Cluster \
    Autoscaler. For more information on the proper use of these values, please see \
    https://access.redhat.com/solutions/6055181";

/// The warning for a GPU type that no label can have.
pub fn type_warning(r#type: &str) -> Option<String> {
    if r#type.is_empty() {
        return Some(format!("GPU accelerator label is empty. {ADVICE}"));
    }
    let faults = validation::label_value(r#type).join(",");
    (!faults.is_empty()).then(|| {
        format!("GPU accelerator label contains a poorly formed value: {type}, errors: {faults}. {ADVICE}")
    })
}

/// The warning for a pool with GPUs whose Nodes no limit would count.
pub fn pool_warning(pool: &Value) -> Option<String> {
    Quantity::parse(pool.annotation(CAPACITY)?).ok()?.as_integer().filter(|gpus| *gpus > 0)?;
    match types::read::<MachineSet>(pool).spec.template.spec.metadata.label(ACCELERATOR) {
        Some(r#type) => type_warning(r#type),
        None => Some(format!(
            "GPU accelerator label not found on {} {}. {ADVICE}",
            pool.kind(),
            pool.name()
        )),
    }
}
