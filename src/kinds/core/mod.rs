//! The core group.

mod config_map;
mod event;
pub mod namespace;
mod payload;
mod secret;

use crate::registry::Kind;

/// Those that every profile has, with the Event of `events.k8s.io`.
pub fn essential() -> Vec<Kind> {
    vec![
        config_map::kind(),
        event::core_kind(),
        event::events_kind(),
        namespace::kind(),
        secret::kind(),
    ]
}

/// The others.
pub fn kinds() -> Vec<Kind> {
    vec![]
}
