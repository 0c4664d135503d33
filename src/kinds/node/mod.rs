//! The group `node.k8s.io`.

mod runtime_class;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![runtime_class::kind()]
}
