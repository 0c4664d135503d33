//! The keys that a store uses in etcd.

use etcd_client::{Compare, CompareOp, KeyValue, Txn, TxnOp, TxnOpResponse};

use super::member::{self, Member, call};
use crate::backend::FORMAT;
use crate::entry::FIRST_REVISION;
use crate::{Error, Revision};

/// What the head holds in place of the format until an import is whole.
pub(super) const IMPORTING: &str = "importing";

/// A revision as etcd counts them. An [`Offset`] makes it the store's.
pub(super) type EtcdRevision = i64;

pub(super) struct Layout {
    prefix: String,
}

/// Every write also puts the head key. So one small read tells how far a replica must follow to
/// be current, however much else is written to the same etcd.
pub(super) struct Head {
    pub(super) last_write: Revision,
    /// The revision of all of etcd when the head was read.
    pub(super) read_at: EtcdRevision,
    pub(super) offset: Offset,
}

/// How far the store's revisions are above etcd's. A restore takes etcd's back, and the store
/// makes up for it here.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Offset {
    pub(super) amount: Revision,
    /// 0 while the key is absent.
    written_at: EtcdRevision,
}

impl Offset {
    pub(super) fn to_store(self, revision: EtcdRevision) -> Revision {
        revision.cast_unsigned() + self.amount
    }

    pub(super) fn to_etcd(self, revision: Revision) -> EtcdRevision {
        revision.saturating_sub(self.amount).cast_signed()
    }
}

impl Layout {
    pub(super) fn new(prefix: &str) -> Self {
        Self { prefix: prefix.trim_end_matches('/').to_owned() }
    }

    pub(super) fn head_key(&self) -> String {
        format!("{}/head", self.prefix)
    }

    pub(super) fn offset_key(&self) -> String {
        format!("{}/offset", self.prefix)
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

    /// The condition that `offset` is still the one in etcd.
    pub(super) fn has_offset(&self, offset: Offset) -> Compare {
        Compare::mod_revision(self.offset_key(), CompareOp::Equal, offset.written_at)
    }

    pub(super) async fn read_head(&self, member: &mut Member) -> Result<Head, Error> {
        let reads = [self.head_key(), self.offset_key()].map(|key| TxnOp::get(key, None));
        let response = call(member.kv.txn(Txn::new().and_then(reads))).await?;
        let mut found = response.op_responses().into_iter().map(|answer| match answer {
            TxnOpResponse::Get(mut answer) => answer.take_kvs().pop(),
            _ => None,
        });
        let (head, offset) = (found.next().flatten(), found.next().flatten());
        let offset = offset.map_or(Ok(Offset::default()), |pair| self.parse_offset(&pair))?;
        let last_write = match head {
            Some(head) => {
                self.check_format(&head).map(|()| offset.to_store(head.mod_revision()))?
            }
            None => FIRST_REVISION + offset.amount,
        };
        Ok(Head { last_write, read_at: member::revision(response.header()), offset })
    }

    fn parse_offset(&self, pair: &KeyValue) -> Result<Offset, Error> {
        // Clients read a resourceVersion as a signed number.
        match number(pair).filter(|&amount| amount < 1 << 62) {
            Some(amount) => Ok(Offset { amount, written_at: pair.mod_revision() }),
            None => Err(Error::Unavailable(format!("{} is not a revision", self.offset_key()))),
        }
    }

    pub(super) fn check_format(&self, head: &KeyValue) -> Result<(), Error> {
        let prefix = &self.prefix;
        Err(Error::Unavailable(match number(head) {
            Some(format) if format <= FORMAT.into() => return Ok(()),
            Some(newer) => format!(
                "{prefix} has format version {newer}, but this program reads only up to {FORMAT}"
            ),
            None if head.value() == IMPORTING.as_bytes() => {
                format!("an import into {prefix} has not finished; if it failed, run it again")
            }
            None => format!("{} is another program's", self.head_key()),
        }))
    }
}

fn number(pair: &KeyValue) -> Option<u64> {
    pair.value_str().ok()?.parse().ok()
}
