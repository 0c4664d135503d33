//! The group `policy`.

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![]
}
