//! The group `policy`.

mod disruption_budget;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![disruption_budget::kind()]
}
