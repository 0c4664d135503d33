//! The keys that a store uses in etcd.

use super::member::{self, Member, call};
use crate::backend::FORMAT;
use crate::entry::FIRST_REVISION;
use crate::{Error, Revision};

pub(super) struct Layout {
    prefix: String,
}

/// Every write also puts the head key. So one small read tells how far a replica must follow to
/// be current, however much else is written to the same etcd.
pub(super) struct Head {
    pub(super) last_write: Revision,
    /// The revision of all of etcd when the head was read.
    pub(super) read_at: Revision,
}

impl Layout {
    pub(super) fn new(prefix: &str) -> Self {
        Self { prefix: prefix.trim_end_matches('/').to_owned() }
    }

    pub(super) fn head_key(&self) -> String {
        format!("{}/head", self.prefix)
    }

    pub(super) fn leader_key(&self, election: &str) -> String {
        format!("{}/leaders/{election}", self.prefix)
    }

    pub(super) fn data_key(&self, key: &str) -> String {
        format!("{}/data/{key}", self.prefix)
    }

    /// The first key that sorts after all data keys.
    pub(super) fn data_end(&self) -> String {
        format!("{}/data0", self.prefix)
    }

    /// The inverse of [`data_key`](Self::data_key).
    pub(super) fn store_key<'a>(&self, data_key: &'a [u8]) -> Result<&'a str, Error> {
        let key = str::from_utf8(data_key).ok();
        key.and_then(|key| key.strip_prefix(&self.prefix)?.strip_prefix("/data/")).ok_or_else(
            || Error::Unavailable(format!("the key {} is not text", data_key.escape_ascii())),
        )
    }

    pub(super) async fn read_head(&self, member: &mut Member) -> Result<Head, Error> {
        let response = call(member.kv.get(self.head_key(), None)).await?;
        let read_at = member::revision(response.header());
        let Some(head) = response.kvs().first() else {
            return Ok(Head { last_write: FIRST_REVISION, read_at });
        };
        match head.value_str().ok().and_then(|format| format.parse::<u32>().ok()) {
            Some(..=FORMAT) => {
                Ok(Head { last_write: head.mod_revision().cast_unsigned(), read_at })
            }
            Some(newer) => Err(Error::Unavailable(format!(
                "{} has format version {newer}, but this program reads only up to {FORMAT}",
                self.prefix
            ))),
            None => Err(Error::Unavailable(format!("{} is another program's", self.head_key()))),
        }
    }
}
