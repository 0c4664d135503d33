//! The group `batch`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
