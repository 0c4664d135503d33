//! The domain: what autoscalers and node pools mean, beyond being stored.

pub mod admission;
pub mod bundled;
mod gpu;
pub mod lint;
pub mod live;
pub mod operator;
pub mod simulate;
pub mod tanzu;
mod types;

/// Where OpenShift keeps its node pools and their autoscalers.
pub const NAMESPACE: &str = "openshift-machine-api";
