//! The admission rules and the reconciler.

mod admission;
mod reconciler;

use serde_json::{Value, json};

const POOL_API: &str = "infrastructure.cluster.x-k8s.io/v1beta1";

fn gcp_pool(name: &str, spec: Value) -> Value {
    json!({"apiVersion": POOL_API, "kind": "GCPManagedMachinePool", "metadata": {"name": name}, "spec": spec})
}
