//! The group `autoscaling`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
