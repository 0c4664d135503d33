//! The group `resource.k8s.io`: dynamic allocation of devices.
//!
//! Taints, partitions, shared capacity, binding conditions and extended resources are off by
//! default in 1.34, so their fields are dropped. Upstream keeps tolerations all the same.

mod allocation;
mod claim;
mod device_class;
mod devices;
mod rules;
mod slice;
mod template;

use crate::registry::Kind;

const API: &str = "resource.k8s.io/v1";

pub fn kinds() -> Vec<Kind> {
    vec![claim::kind(), device_class::kind(), slice::kind(), template::kind()]
}
