//! The group `apps`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
