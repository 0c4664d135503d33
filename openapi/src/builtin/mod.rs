//! The kinds that are Go structs upstream: their JSON form, their protobuf form and their resources.
//!
//! Normalizing, the protobuf codec, the schema that patches follow, the published definitions and
//! the typed views all derive from the tables that `cargo xtask` generates.

mod bytes;
#[rustfmt::skip]
mod generated;
pub(crate) mod model;
pub(crate) mod normalize;
mod protobuf;
mod resources;
pub(crate) mod rows;
mod schema;
mod storage;
#[cfg(test)]
mod tests;

pub use model::{delete_options, find, object_meta};
pub use normalize::TypeError;
pub use protobuf::{
    ListFrame, ProtobufEncoder, ProtobufError, decode_protobuf, protobuf_watch_event,
};
pub use resources::{resource, resources};
pub use rows::{ApiResource, BuiltinType};
