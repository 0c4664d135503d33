//! The group `scheduling.k8s.io`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
