//! Following etcd: load, then watch, and after any fault go on with the next member.

use std::convert::Infallible;
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{EventType, GetOptions, WatchOptions, WatchStream};
use tokio::time::{Instant, sleep};

use super::Replica;
use super::member::{self, Member, TIMEOUT, call, call_within};
use crate::{Entry, Error, Event, Item, OpenError, Revision, Snapshot};

const PROBE_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
const PAGE: i64 = 2_000;
const PAGE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Feed<T> {
    replica: Arc<Replica<T>>,
    /// Never empty. The first is in use.
    members: Vec<Member>,
    /// The revision of etcd up to which the state has every write; `None` if it must be loaded.
    position: Option<Revision>,
}

impl<T: Item> Feed<T> {
    /// Loads the state from the first member that answers.
    pub(super) async fn start(
        replica: Arc<Replica<T>>,
        members: Vec<Member>,
    ) -> Result<Self, OpenError> {
        let mut feed = Self { replica, members, position: None };
        let mut faults = Vec::new();
        while faults.len() < feed.members.len() {
            match feed.attach().await {
                Ok(_) => return Ok(feed),
                Err(error) => faults.push(feed.leave_member(error)),
            }
        }
        Err(OpenError::new(format!("cannot use {}", faults.join("; nor "))))
    }

    pub(super) async fn run(mut self) -> Infallible {
        let mut failures = 0;
        loop {
            let ended = match self.attach().await {
                Ok(position) => self.follow(position, &mut failures).await,
                Err(error) => Err(error),
            };
            let Err(error) = ended else { continue };
            let fault = self.leave_member(error);
            failures += 1;
            if failures == 1 {
                tracing::warn!("lost {fault}");
            }
            // Nobody is turned away until every member has had its chance.
            if failures >= self.members.len() {
                self.replica.state.set_health(Err(Error::Unavailable(fault)));
                sleep(RETRY_INTERVAL).await;
            }
        }
    }

    /// Turns to the next member, and describes the fault of this one.
    fn leave_member(&mut self, error: Error) -> String {
        let url = self.members[0].url.clone();
        self.members.rotate_left(1);
        match error {
            Error::Unavailable(reason) | Error::Rejected(reason) => {
                format!("etcd at {url}: {reason}")
            }
            other => format!("etcd at {url}: {other}"),
        }
    }

    /// Makes sure that the member answers and that the state can go on from its position.
    async fn attach(&mut self) -> Result<Revision, Error> {
        let mut member = self.members[0].clone();
        let head = self.replica.layout.read_head(&mut member).await?;
        let position = match self.position {
            Some(position) if self.is_readable(&mut member, position).await => position,
            _ => {
                let entries = self.load(&mut member, head.read_at).await?;
                self.adopt(entries, head.last_write, head.read_at);
                head.read_at
            }
        };
        self.position = Some(position);
        *self.replica.member.lock() = Some(member);
        Ok(position)
    }

    /// False if etcd has compacted `revision` away, or was restored from a backup made before it.
    async fn is_readable(&self, member: &mut Member, revision: Revision) -> bool {
        let options = GetOptions::new().with_revision(revision.cast_signed());
        call(member.kv.get(self.replica.layout.head_key(), Some(options))).await.is_ok()
    }

    async fn load(&self, member: &mut Member, at: Revision) -> Result<Vec<Arc<Entry<T>>>, Error> {
        let layout = &self.replica.layout;
        let options = GetOptions::new().with_range(layout.data_end()).with_limit(PAGE);
        let options = options.with_revision(at.cast_signed());
        let (mut entries, mut from) = (Vec::new(), layout.data_key("").into_bytes());
        loop {
            let page =
                call_within(PAGE_TIMEOUT, member.kv.get(from, Some(options.clone()))).await?;
            for pair in page.kvs() {
                let key = layout.store_key(pair.key())?.into();
                let entry = Entry::decode(key, pair.value(), pair.mod_revision().cast_unsigned());
                entries.push(entry.map_err(Error::Unavailable)?);
            }
            match page.kvs().last() {
                Some(last) if page.more() => from = [last.key(), b"\0"].concat(),
                _ => return Ok(entries),
            }
        }
    }

    /// Replaces the state with what was loaded. If nothing was missed, watchers go on.
    fn adopt(&self, entries: Vec<Arc<Entry<T>>>, last_write: Revision, read_at: Revision) {
        let current = self.replica.state.read().current.clone();
        let newest = entries.iter().map(|entry| entry.revision).fold(last_write, Revision::max);
        let version = |entry: &Arc<Entry<T>>| (entry.key.clone(), entry.revision);
        let revision = if newest > current.revision || read_at < current.revision {
            newest
        } else if entries.iter().map(version).eq(current.scan("", None).map(version)) {
            return;
        } else {
            // Another program deleted keys, at a revision that etcd no longer tells.
            read_at
        };
        self.replica.state.reset(Snapshot::new(revision, entries));
    }

    /// Publishes etcd's events. Returns `Ok` when the state must be loaded anew.
    async fn follow(&mut self, position: Revision, failures: &mut usize) -> Result<(), Error> {
        let (replica, mut member) = (self.replica.clone(), self.members[0].clone());
        // Not from the next revision: if etcd compacted at exactly that one, some versions of it
        // drop a deletion there without a word.
        let options = WatchOptions::new().with_start_revision(position.cast_signed());
        let options = options.with_range(replica.layout.data_end());
        let mut stream =
            call(member.watch.watch(replica.layout.data_key(""), Some(options))).await?;

        if std::mem::take(failures) > 0 {
            tracing::info!("following etcd at {}", member.url);
        }
        replica.state.set_health(Ok(()));
        tokio::select! {
            ended = self.publish_all(&mut stream, position) => ended?,
            ended = probe(&replica, &mut member) => ended?,
        }
        self.position = None;
        Ok(())
    }

    async fn publish_all(
        &mut self,
        stream: &mut WatchStream,
        after: Revision,
    ) -> Result<(), Error> {
        let Replica { state, layout, .. } = &*self.replica;
        while let Some(response) = stream.message().await.map_err(member::failure)? {
            if response.compact_revision() != 0 {
                return Ok(());
            }
            if response.canceled() {
                let reason = response.cancel_reason();
                return Err(Error::Unavailable(format!("it cancelled the watch: {reason}")));
            }
            let changes: Vec<_> = (response.events().iter())
                .filter_map(|event| Some((event.event_type(), event.kv()?)))
                .filter(|(_, pair)| pair.mod_revision().cast_unsigned() > after)
                .collect();
            for together in changes.chunk_by(|a, b| a.1.mod_revision() == b.1.mod_revision()) {
                // Only another program writes several keys at one revision, which no event can say.
                let [(kind, pair)] = together else { return Ok(()) };
                let revision = pair.mod_revision().cast_unsigned();
                let event = layout.store_key(pair.key()).ok().and_then(|key| {
                    let value = (*kind == EventType::Put).then(|| pair.value());
                    Event::decode(revision, key, state.get(key), value).ok()
                });
                // Loading names the bad value, and succeeds once it is gone.
                let Some(event) = event else { return Ok(()) };
                state.publish(slice::from_ref(&event));
                self.position = Some(revision);
            }
        }
        Err(Error::Unavailable("it ended the watch".into()))
    }
}

/// Fails when the member stops answering. Returns `Ok` when the watch has stood still for a
/// while though there are writes to deliver.
async fn probe<T: Item>(replica: &Replica<T>, member: &mut Member) -> Result<(), Error> {
    let (mut revision, mut moved_at) = (replica.state.revision(), Instant::now());
    while moved_at.elapsed() < TIMEOUT {
        sleep(PROBE_INTERVAL).await;
        let head = replica.layout.read_head(member).await?;
        let previous = std::mem::replace(&mut revision, replica.state.revision());
        if revision >= head.last_write || revision != previous {
            moved_at = Instant::now();
        }
    }
    Ok(())
}
