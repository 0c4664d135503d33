//! Where a replica is in etcd's history, and how it gets there: by loading, or by finding that
//! etcd still has the past that it knows.

use std::sync::Arc;
use std::time::Duration;

use etcd_client::{GetOptions, KeyValue, Txn, TxnOp};

use super::Replica;
use super::layout::{EtcdRevision, Head, Offset};
use super::member::{self, Member, call, call_within};
use crate::{Entry, Error, Item, Revision, Snapshot};

const PAGE: i64 = 2_000;
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);
/// How far revisions leap after a restore: past all that any other replica may have given out.
const LEAP: Revision = 1_000_000_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) offset: Offset,
    /// The state has every write up to here.
    pub(super) revision: EtcdRevision,
    /// The revision and the checksum of the newest value seen. A restored etcd may give the same
    /// key the same revision again.
    newest_value: (EtcdRevision, u32),
    /// The watch could not say what came next.
    pub(super) needs_load: bool,
}

enum Past {
    Same,
    Compacted,
    Different,
}

impl Position {
    pub(super) fn note_value(&mut self, pair: &KeyValue) {
        if pair.mod_revision() > self.newest_value.0 {
            self.newest_value = (pair.mod_revision(), crc32fast::hash(pair.value()));
        }
    }

    fn contradicts(&self, pair: &KeyValue) -> bool {
        let (revision, checksum) = self.newest_value;
        pair.mod_revision() == revision && crc32fast::hash(pair.value()) != checksum
    }
}

impl<T: Item> Replica<T> {
    /// Makes the state one that etcd's watch can go on from, and returns where that is.
    pub(super) async fn find_position(
        &self,
        member: &mut Member,
        known: Option<Position>,
    ) -> Result<Position, Error> {
        let head = self.layout.read_head(member).await?;
        // A higher offset is that of a replica which has dealt with a restore already.
        let Some(known) = known.filter(|known| known.offset.amount >= head.offset.amount) else {
            return self.start_over(member, &head).await;
        };
        match self.compare_past(member, &head, known).await? {
            Past::Same if !known.needs_load => return Ok(known),
            Past::Same | Past::Compacted => {
                let (loaded, position) = self.load(member, &head).await?;
                let current = self.state.read().current.clone();
                if loaded.revision > current.revision {
                    self.state.reset(loaded, head.offset.to_store(head.read_at));
                    return Ok(position);
                }
                let version = |entry: &Arc<Entry<T>>| (entry.key.clone(), entry.revision);
                if loaded.scan("", None).map(version).eq(current.scan("", None).map(version)) {
                    // Nothing was missed, so watchers go on.
                    return Ok(position);
                }
            }
            Past::Different => {}
        }
        self.leap(member, head.offset).await?;
        let head = self.layout.read_head(member).await?;
        self.start_over(member, &head).await
    }

    /// Checks the number of keys and the newest one. A restore that undid anything changed one.
    async fn compare_past(
        &self,
        member: &mut Member,
        head: &Head,
        known: Position,
    ) -> Result<Past, Error> {
        if head.offset != known.offset || head.read_at < known.revision {
            return Ok(Past::Different);
        }
        let (layout, current) = (&self.layout, self.state.read().current.clone());
        let then = GetOptions::new().with_revision(known.revision);
        let all = then.clone().with_range(layout.data_end()).with_count_only();
        let compared = async {
            let count = call(member.kv.get(layout.data_key(""), Some(all))).await?.count();
            let mut same = usize::try_from(count) == Ok(current.count("", None));
            if let Some(newest) = current.scan("", None).max_by_key(|entry| entry.revision) {
                let found = call(member.kv.get(layout.data_key(&newest.key), Some(then))).await?;
                same &= found.kvs().first().is_some_and(|pair| {
                    known.offset.to_store(pair.mod_revision()) == newest.revision
                        && !known.contradicts(pair)
                });
            }
            Ok(if same { Past::Same } else { Past::Different })
        };
        match compared.await {
            Err(error) if member::is_compacted(&error) => Ok(Past::Compacted),
            outcome => outcome,
        }
    }

    /// Moves every revision above those given out so far, unless another replica just has.
    async fn leap(&self, member: &mut Member, from: Offset) -> Result<(), Error> {
        let offset = self.state.revision() + LEAP;
        let put = TxnOp::put(self.layout.offset_key(), offset.to_string(), None);
        let leap = Txn::new().when([self.layout.has_offset(from)]).and_then([put]);
        if call(member.kv.txn(leap)).await?.succeeded() {
            tracing::warn!(
                "etcd was restored, or edited by another program: all watches expire, and \
                 revisions go on above {offset}"
            );
        }
        Ok(())
    }

    async fn start_over(&self, member: &mut Member, head: &Head) -> Result<Position, Error> {
        let (loaded, position) = self.load(member, head).await?;
        self.state.reset(loaded, head.offset.to_store(head.read_at));
        Ok(position)
    }

    async fn load(
        &self,
        member: &mut Member,
        &Head { last_write, read_at, offset }: &Head,
    ) -> Result<(Snapshot<T>, Position), Error> {
        let options = GetOptions::new().with_range(self.layout.data_end());
        let options = options.with_limit(PAGE).with_revision(read_at);
        let mut position = Position { offset, revision: read_at, ..Position::default() };
        let (mut entries, mut from) = (Vec::new(), self.layout.data_key("").into_bytes());
        loop {
            let page =
                call_within(PAGE_TIMEOUT, member.kv.get(from, Some(options.clone()))).await?;
            for pair in page.kvs() {
                let key = self.layout.store_key(pair.key())?.into();
                let entry = Entry::decode(key, pair.value(), offset.to_store(pair.mod_revision()));
                entries.push(entry.map_err(Error::Unavailable)?);
                position.note_value(pair);
            }
            match page.kvs().last() {
                Some(last) if page.more() => from = [last.key(), b"\0"].concat(),
                _ => break,
            }
        }
        let newest = entries.iter().map(|entry| entry.revision).fold(last_write, Revision::max);
        Ok((Snapshot::new(newest, entries), position))
    }
}
