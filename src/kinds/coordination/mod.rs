//! The group `coordination.k8s.io`.

mod lease;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![lease::kind()]
}
