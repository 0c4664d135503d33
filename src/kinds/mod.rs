//! The rules of each kind: a small strategy for each built-in one, and one for all custom kinds.
//!
//! A built-in kind is a file in its group's folder, and an entry in that group's list. The order of
//! the lists doesn't matter.

pub mod admissionregistration;
mod api_service;
mod apps;
mod autoscaling;
mod batch;
pub mod certificates;
pub mod common;
mod coordination;
pub mod core;
pub mod custom;
pub mod definition;
mod discovery;
mod flowcontrol;
pub mod initial;
pub mod networking;
mod node;
mod policy;
pub mod project;
mod rbac;
mod resource;
mod reviews;
mod scale;
pub mod scheduling;
pub mod storage;

pub use self::core::namespace;
use crate::registry::Kind;

/// The built-in kinds that every profile has.
pub fn essential() -> Vec<Kind> {
    let groups = [core::essential(), coordination::kinds(), reviews::essential()];
    groups.into_iter().flatten().chain([definition::kind()]).collect()
}

/// The kinds of a whole kube-apiserver.
pub fn all(ranges: &core::service::ServiceRanges) -> Vec<Kind> {
    let groups = [
        essential(),
        admissionregistration::kinds(),
        api_service::kinds(),
        apps::kinds(),
        autoscaling::kinds(),
        batch::kinds(),
        certificates::kinds(),
        core::kinds(ranges),
        discovery::kinds(),
        flowcontrol::kinds(),
        networking::kinds(),
        node::kinds(),
        policy::kinds(),
        rbac::kinds(),
        resource::kinds(),
        reviews::kinds(),
        scheduling::kinds(),
        storage::kinds(),
    ];
    groups.into_iter().flatten().collect()
}
