//! What a schema says about an object: pruning, defaulting, validation, field ownership and the
//! published OpenAPI documents. Nothing here does I/O.
//!
//! This crate is a part of `autoscaling-apiserver` and makes no promise of a stable API.

pub mod builtin;
pub mod crd;
pub mod definitions;
mod embedded;
pub mod jsonpath;
pub mod managed;
pub mod publish;
pub mod schema;
pub mod strategic;
pub mod view;
