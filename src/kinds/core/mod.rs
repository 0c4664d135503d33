//! The core group.

pub mod addresses;
pub mod checks;
pub mod claim;
pub mod component_status;
mod config_map;
mod endpoints;
mod event;
mod limit_range;
pub mod load_balancer;
pub mod namespace;
pub mod node;
pub mod node_selector;
mod payload;
pub mod persistent_volume;
pub mod pod;
mod pod_template;
pub mod replication_controller;
mod resource_quota;
pub mod resources;
mod secret;
pub mod service;
mod service_account;
pub mod volume;
pub mod workload;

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
pub fn kinds(ranges: &service::ServiceRanges) -> Vec<Kind> {
    vec![
        claim::kind(),
        component_status::kind(),
        endpoints::kind(),
        limit_range::kind(),
        node::kind(),
        persistent_volume::kind(),
        pod::bindings_kind(),
        pod::kind(),
        pod_template::kind(),
        replication_controller::kind(),
        resource_quota::kind(),
        service::kind(ranges),
        service_account::kind(),
    ]
}
