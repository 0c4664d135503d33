//! The kinds that are Go structs upstream: their JSON form and their protobuf form.
//!
//! Each struct is one table of fields in `types`. Normalizing, decoding, the schema that patches
//! follow and the published definitions all derive from those tables.

mod bytes;
pub(crate) mod model;
mod normalize;
mod protobuf;
mod schema;
#[cfg(test)]
mod tests;
pub(crate) mod types;
mod wire;

pub use model::BuiltinType;
pub use normalize::TypeError;
pub use protobuf::{ProtobufError, decode_protobuf};

/// The built-in kind of that name, lists included.
pub fn find(api_version: &str, kind: &str) -> Option<&'static BuiltinType> {
    types::KINDS.iter().copied().find(|t| t.name == kind && t.api_version() == api_version)
}

/// The `metadata` of every object.
pub fn object_meta() -> &'static BuiltinType {
    &types::meta::OBJECT_META
}

/// The body of a delete request.
pub fn delete_options() -> &'static BuiltinType {
    &types::meta::DELETE_OPTIONS
}
