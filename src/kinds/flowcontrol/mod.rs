//! The group `flowcontrol.apiserver.k8s.io`. Its objects are stored, and throttle nobody.

mod flow_schema;
mod priority_level;
mod shared;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![flow_schema::kind(), priority_level::kind()]
}
