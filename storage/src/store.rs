//! The handle that everything else is reached through.

use std::fmt;
use std::sync::Arc;

use crate::backend::{self, Backend};
use crate::history::Interest;
use crate::state::State;
use crate::{
    Entry, Error, Event, Held, Item, Leadership, Limits, Location, OpenError, Revision, Snapshot,
    Topic, Watcher, Write,
};

/// An open store. Clones are cheap and share it; dropping the last one closes it.
pub struct Store<T> {
    state: Arc<State<T>>,
    backend: Arc<dyn Backend<T>>,
}

impl<T: Item> Store<T> {
    /// Opens the store at `location`, making it if there is none, and reads it all into memory.
    ///
    /// History starts at the revision found.
    pub async fn open(location: Location, limits: Limits) -> Result<Self, OpenError> {
        let (state, backend) = backend::open(location, limits).await?;
        Ok(Self { state, backend })
    }

    /// Writes one key if its conditions hold. On return the write is durable and visible.
    ///
    /// Once first polled, the write is finished and published even if the future is dropped.
    /// After [`Error::Conflict`] the winning write is visible, so a retry loop never spins.
    pub async fn commit(&self, write: Write) -> Result<Arc<Event<T>>, Error> {
        if write.expected.is_none() && write.value.is_none() {
            return Err(Error::Rejected(format!("deleting {:?} needs its revision", write.key)));
        }
        self.backend.commit(write).await
    }

    /// Waits until every write that any replica has acknowledged is visible here.
    ///
    /// Free on memory and sled, where it also passes after a failure, since reads go on.
    pub async fn barrier(&self) -> Result<(), Error> {
        match self.backend.barrier() {
            Some(caught_up) => caught_up.await,
            None => Ok(()),
        }
    }

    /// The revision of the newest visible write.
    pub fn revision(&self) -> Revision {
        self.state.revision()
    }

    /// The current version of `key`.
    pub fn get(&self, key: &str) -> Option<Arc<Entry<T>>> {
        self.state.get(key)
    }

    /// The store as it is now.
    pub fn snapshot(&self) -> Snapshot<T> {
        self.state.read().current.clone()
    }

    /// The store as it was at `revision`, which must be in history or pinned.
    ///
    /// A future revision gives the current snapshot.
    pub fn snapshot_at(&self, revision: Revision) -> Result<Snapshot<T>, Error> {
        self.state.snapshot_at(revision)
    }

    /// [`snapshot_at`](Self::snapshot_at) for a later page of a list. A [`compact`](Self::compact)
    /// since the page before expires it, even if nothing was written.
    pub fn resume(&self, revision: Revision) -> Result<Snapshot<T>, Error> {
        self.state.resume(revision)
    }

    /// Keeps `snapshot` at hand for [`snapshot_at`](Self::snapshot_at), within the [`Limits`].
    ///
    /// Pinning it again renews its age. One that has already expired stays expired.
    pub fn pin(&self, snapshot: &Snapshot<T>) {
        self.state.pin(snapshot);
    }

    /// Keeps `value`, which refers to entries of this moment, for a reader that may stall.
    ///
    /// It is dropped if it lies unused while too much is superseded; see [`Limits::held_bytes`].
    pub fn hold<V: Send + 'static>(&self, value: V) -> Held<V> {
        self.state.holds.hold(value)
    }

    /// Waits until [`revision`](Self::revision) is at least `revision`, however long that takes.
    pub async fn wait_for(&self, revision: Revision) {
        self.state.wait_for(revision).await;
    }

    /// Follows the writes to keys that begin with `prefix`, from the first one after `after`.
    ///
    /// Fails with [`Error::Expired`] if `after` has left history. A future revision just waits.
    pub fn watch(&self, prefix: &str, after: Revision) -> Result<Watcher<T>, Error> {
        self.watch_topic(prefix, None, after)
    }

    /// [`watch`](Self::watch), but a later write neither wakes nor expires the watcher unless the
    /// entry was in `topic` before it or is after it. Earlier writes are not filtered.
    pub fn watch_topic(
        &self,
        prefix: &str,
        topic: Option<Topic<T>>,
        after: Revision,
    ) -> Result<Watcher<T>, Error> {
        Watcher::new(self.state.clone(), Interest { prefix: prefix.into(), topic }, after)
    }

    /// Forgets history and pins, so that every revision below the current one has expired.
    ///
    /// Watchers that have read all their events go on.
    pub fn compact(&self) {
        self.state.compact();
    }

    /// The error that a write would meet now, if any.
    pub fn health(&self) -> Result<(), Error> {
        self.state.health().and_then(|()| self.backend.check_space())
    }

    /// Waits to win the election `name`. Memory and sled have no replicas, and win at once.
    ///
    /// A closed store gives a leadership that is already lost.
    pub async fn lead(&self, name: &str) -> Leadership {
        self.backend.lead(name).await
    }

    /// Finishes the writes that have begun, ends all watchers, and releases the backend.
    pub async fn close(&self) {
        self.backend.close().await;
    }
}

impl<T> Clone for Store<T> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), backend: self.backend.clone() }
    }
}

impl<T> fmt::Debug for Store<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("revision", &self.state.revision()).finish_non_exhaustive()
    }
}
