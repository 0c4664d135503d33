//! The group `node.k8s.io`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
