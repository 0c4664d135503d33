//! `application/vnd.kubernetes.protobuf`, to and from the JSON that is stored.

mod decode;
mod encode;
mod envelope;
mod wire;

pub use decode::{ProtobufError, decode_protobuf};
pub use envelope::{ListFrame, ProtobufEncoder, protobuf_watch_event};
