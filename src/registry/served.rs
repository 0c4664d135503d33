//! A stored object on its way to a client.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use openapi::builtin::ProtobufEncoder;
use storage::Revision;

use super::{Stored, stored};
use crate::catalog::Resource;

/// An object as one resource shows it. Nothing is converted or encoded until it is asked for.
#[derive(Clone, Copy)]
pub struct Served<'a> {
    pub resource: &'a Resource,
    pub stored: &'a Stored,
    /// The later resourceVersion under which a DELETED event shows it.
    pub deleted_at: Option<Revision>,
}

impl<'a> Served<'a> {
    pub fn new(resource: &'a Resource, stored: &'a Stored) -> Self {
        Self { resource, stored, deleted_at: None }
    }

    /// Whether its JSON is what the store holds.
    pub fn is_as_stored(self) -> bool {
        self.deleted_at.is_none() && !self.stored.needs_conversion(self.resource)
    }

    pub fn json(self) -> Bytes {
        match self.deleted_at {
            Some(revision) => stored::json_at(self.resource, self.stored, revision),
            None => stored::json(self.resource, self.stored),
        }
    }

    /// `json`, without the reference counting that would be much of the cost of a long list.
    pub fn borrow_json(self) -> Cow<'a, [u8]> {
        match self.is_as_stored() {
            true => Cow::Borrowed(self.stored.json()),
            false => Cow::Owned(self.json().into()),
        }
    }

    /// Its protobuf message. `encoder` must be that of its kind, since the store keeps the result.
    pub fn protobuf(self, encoder: &mut ProtobufEncoder) -> serde_json::Result<Arc<[u8]>> {
        if !self.is_as_stored() {
            return encoder.message(&self.json());
        }
        if let Some(kept) = self.stored.protobuf.get() {
            return Ok(kept.clone());
        }
        let message = encoder.message(self.stored.json())?;
        Ok(self.stored.protobuf.get_or_init(|| message).clone())
    }
}
