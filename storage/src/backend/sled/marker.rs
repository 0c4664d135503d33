//! The small text file beside sled that says what sled must hold.
//!
//! A damaged sled opens as an older state of itself, or as empty, without a word. Only something
//! outside it can tell.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use super::Fault;
use crate::Revision;
use crate::backend::FORMAT;
use crate::entry::FIRST_REVISION;

pub(super) const FILE: &str = "STORE";
const TITLE: &str = "autoscaling-apiserver store";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Marker {
    /// Tells this store's sled from that of another.
    pub(super) id: u64,
    /// sled has synced at least this revision.
    pub(super) revision: Revision,
}

impl Marker {
    pub(super) fn of_new_store() -> Self {
        Self { id: RandomState::new().hash_one(SystemTime::now()), revision: FIRST_REVISION }
    }

    /// Always of one length and within one sector, so that it can be overwritten in place.
    pub(super) fn encode(self) -> String {
        let Self { id, revision } = self;
        let text = format!("{TITLE}\nformat {FORMAT}\nid {id:016x}\nrevision {revision:020}\n");
        format!("{text}crc32 {:08x}\n", crc32fast::hash(text.as_bytes()))
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let text = String::from_utf8_lossy(bytes);
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
        if let Some(format) = field("format ").and_then(|format| format.parse().ok())
            && format > FORMAT
        {
            return Err(Fault::Newer(format));
        }
        let id = field("id ").and_then(|id| u64::from_str_radix(id, 16).ok());
        let revision = field("revision ").and_then(|revision| revision.parse().ok());
        id.zip(revision)
            .map(|(id, revision)| Self { id, revision })
            .filter(|marker| marker.encode() == text)
            .ok_or_else(|| Fault::Damaged(format!("the file {FILE} fails its checksum")))
    }
}
