//! The group `scheduling.k8s.io`.

pub mod priority_class;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![priority_class::kind()]
}
