//! The OpenAPI v2 and v3 documents.
//!
//! Both are rendered from the same routes and definitions. Clients find their way through them by
//! names and extensions, so those are the ones that a cluster publishes.

mod connect;
mod custom;
mod definitions;
mod document;
mod gnostic;
mod operation;
mod parameters;
mod routes;
#[cfg(test)]
mod tests;
mod v2;
mod v3;
mod verb;

pub use document::Document;
pub use gnostic::v2_protobuf;
use serde_json::{Value, json};

use crate::builtin::BuiltinType;

/// One resource in one version.
#[derive(Clone, Copy, Debug)]
pub struct Api<'a> {
    /// The API group, which is empty for the core group.
    pub group: &'a str,
    /// The version within that group.
    pub version: &'a str,
    /// The kind of its objects.
    pub kind: &'a str,
    /// The kind of its lists.
    pub list_kind: &'a str,
    /// Its name in paths.
    pub plural: &'a str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
    /// The Kubernetes verbs that it serves, such as `list` and `deletecollection`.
    pub verbs: &'a [&'a str],
    /// The names of its subresources, such as `status`.
    pub subresources: &'a [&'a str],
    /// The selectable fields of a custom kind, such as `spec.color`. A leading dot is ignored.
    pub selectable_fields: &'a [String],
    /// What its objects look like.
    pub shape: Shape<'a>,
}

/// Where the schema of a kind comes from.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    /// A table of fields.
    Builtin(&'static BuiltinType),
    /// The `openAPIV3Schema` of a CustomResourceDefinition.
    Custom(&'a Value),
}

impl Api<'_> {
    fn is_custom(&self) -> bool {
        matches!(self.shape, Shape::Custom(_))
    }
}

/// The version of OpenAPI that is being written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    V2,
    V3,
}

fn group_version_kind(api_version: &str, kind: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    json!({"group": group, "version": version, "kind": kind})
}
