//! The tables of fields, a module for each API group or family of kinds.

pub(crate) mod autoscaling;
mod coordination;
mod core;
mod crd;
mod events;
pub(crate) mod json_schema;
pub(crate) mod meta;
mod reviews;

use super::BuiltinType;

/// The types that a request or an answer can be made of.
pub(crate) static KINDS: &[&BuiltinType] = &[
    &meta::STATUS,
    &meta::DELETE_OPTIONS,
    &core::NAMESPACE,
    &core::NAMESPACE_LIST,
    &core::CONFIG_MAP,
    &core::CONFIG_MAP_LIST,
    &core::SECRET,
    &core::SECRET_LIST,
    &events::CORE_EVENT,
    &events::CORE_EVENT_LIST,
    &events::EVENT,
    &events::EVENT_LIST,
    &coordination::LEASE,
    &coordination::LEASE_LIST,
    &autoscaling::SCALE,
    &reviews::ACCESS_REVIEW,
    &reviews::RULES_REVIEW,
    &reviews::SUBJECT_REVIEW,
    &crd::DEFINITION,
    &crd::DEFINITION_LIST,
];
