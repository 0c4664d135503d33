//! Whole answers in protobuf: objects, lists and watch events.

use std::sync::Arc;

use prost::encoding::{WireType, encode_key, encode_varint};

use super::encode::Messages;
use super::wire::{MAGIC, close, open, put_bytes};
use crate::builtin::model::meta;
use crate::builtin::rows::BuiltinType;

/// An empty content encoding and an empty content type.
const ENVELOPE_END: &[u8] = b"\x1a\x00\x22\x00";

type Result<T> = serde_json::Result<T>;

/// Turns the normalized JSON of one kind into the bytes that Go would write. It fails only on JSON
/// that doesn't fit the kind.
pub struct ProtobufEncoder {
    r#type: &'static BuiltinType,
    messages: Messages,
}

/// What goes before the items of a list, and what after.
pub struct ListFrame {
    /// The start of the envelope, and the list's metadata.
    pub head: Vec<u8>,
    /// The end of the envelope.
    pub tail: &'static [u8],
}

impl ProtobufEncoder {
    /// An encoder for objects of a kind.
    pub fn new(r#type: &'static BuiltinType) -> Self {
        Self { r#type, messages: Messages::default() }
    }

    /// One object in its envelope.
    pub fn object(&mut self, json: &[u8]) -> Result<Vec<u8>> {
        self.message(json).map(|message| self.wrap(&message))
    }

    /// One object as an item of a list, which is also what an envelope holds.
    pub fn message(&mut self, json: &[u8]) -> Result<Arc<[u8]>> {
        let mut out = Vec::with_capacity(json.len());
        self.messages.append(self.r#type, 2, json, &mut out)?;
        Ok(out.into())
    }

    /// Puts a `message` in its envelope.
    pub fn wrap(&self, message: &[u8]) -> Vec<u8> {
        let mut out = envelope_start(self.r#type.api_version(), self.r#type.kind(), message.len());
        out.extend_from_slice(message);
        out.extend_from_slice(ENVELOPE_END);
        out
    }

    /// The rest of a list whose items take `items_length` bytes. `metadata` is JSON.
    pub fn list_frame(&mut self, metadata: &[u8], items_length: usize) -> Result<ListFrame> {
        let mut list_meta = Vec::new();
        self.messages.append(meta("ListMeta"), 1, metadata, &mut list_meta)?;
        let kind = format!("{}List", self.r#type.kind());
        let mut head = envelope_start(self.r#type.api_version(), &kind, list_meta.len());
        encode_key(2, WireType::LengthDelimited, &mut head);
        encode_varint((list_meta.len() + items_length) as u64, &mut head);
        head.extend(list_meta);
        Ok(ListFrame { head, tail: ENVELOPE_END })
    }
}

/// Appends a `WatchEvent` around an object that is in its envelope.
pub fn protobuf_watch_event(r#type: &str, object: &[u8], out: &mut Vec<u8>) {
    put_bytes(1, r#type.as_bytes(), out);
    encode_key(2, WireType::LengthDelimited, out);
    encode_varint((1 + prost::length_delimiter_len(object.len()) + object.len()) as u64, out);
    put_bytes(1, object, out);
}

/// It has room for `content_length` bytes and the end.
fn envelope_start(api_version: &str, kind: &str, content_length: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(api_version.len() + kind.len() + content_length + 16);
    out.extend_from_slice(MAGIC);
    let type_meta = open(1, &mut out);
    put_bytes(1, api_version.as_bytes(), &mut out);
    put_bytes(2, kind.as_bytes(), &mut out);
    close(type_meta, &mut out);
    out
}
