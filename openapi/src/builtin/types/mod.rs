//! The tables of fields, a module for each API group.

pub(crate) mod core;
pub(crate) mod json_schema;
pub(crate) mod meta;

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
];
