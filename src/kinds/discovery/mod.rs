//! The group `discovery.k8s.io`.

mod endpoint_slice;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![endpoint_slice::kind()]
}
