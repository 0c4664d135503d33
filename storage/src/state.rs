//! The committed state in memory: backends publish to it, and every read comes from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{RwLock, RwLockReadGuard};
use tokio::sync::Notify;

use crate::held::Holds;
use crate::history::{History, Interest};
use crate::pins::Pins;
use crate::{Entry, Error, Event, Item, Limits, Revision, Snapshot};

pub(crate) struct State<T> {
    committed: RwLock<Committed<T>>,
    /// That of `committed`, set while it is locked. Every request asks, and most need no lock.
    revision: AtomicU64,
    limits: Limits,
    /// Signalled when the revision moves.
    advanced: Notify,
    pub(crate) holds: Arc<Holds>,
}

pub(crate) struct Committed<T> {
    pub(crate) current: Snapshot<T>,
    pub(crate) history: History<T>,
    pub(crate) health: Result<(), Error>,
    pins: Pins<T>,
    /// The revision of the last `compact`.
    compacted: Revision,
}

/// Wakes the watchers of some feeds when dropped, so that a writer can first answer its callers.
pub(crate) struct Wakeups(Vec<Arc<Notify>>);

impl Drop for Wakeups {
    fn drop(&mut self) {
        self.0.sort_unstable_by_key(Arc::as_ptr);
        self.0.dedup_by_key(|signal| Arc::as_ptr(signal));
        self.0.iter().for_each(|signal| signal.notify_waiters());
    }
}

impl<T> State<T> {
    pub(crate) fn new(current: Snapshot<T>, limits: Limits) -> Arc<Self> {
        let history = History::starting_at(current.revision, current.revision);
        let revision = AtomicU64::new(current.revision);
        let committed =
            Committed { current, history, health: Ok(()), pins: Pins::default(), compacted: 0 };
        Arc::new(Self {
            committed: RwLock::new(committed),
            revision,
            limits,
            advanced: Notify::new(),
            holds: Arc::default(),
        })
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Committed<T>> {
        self.committed.read()
    }

    pub(crate) fn revision(&self) -> Revision {
        self.revision.load(Ordering::SeqCst)
    }

    pub(crate) fn get(&self, key: &str) -> Option<Arc<Entry<T>>> {
        self.read().current.get(key).cloned()
    }

    pub(crate) async fn wait_for(&self, revision: Revision) {
        loop {
            let advanced = self.advanced.notified();
            if self.revision() >= revision {
                return;
            }
            advanced.await;
        }
    }

    pub(crate) fn health(&self) -> Result<(), Error> {
        self.read().health.clone()
    }

    /// A closed store stays closed.
    pub(crate) fn set_health(&self, health: Result<(), Error>) {
        let mut committed = self.committed.write();
        if committed.health != Err(Error::Closed) {
            committed.health = health;
        }
    }

    pub(crate) fn close(&self) {
        self.set_health(Err(Error::Closed));
        let signals = self.read().history.signals();
        drop(Wakeups(signals));
    }

    pub(crate) fn subscribe(
        &self,
        interest: &Interest<T>,
        after: Revision,
    ) -> Result<Arc<Notify>, Error> {
        let mut committed = self.committed.write();
        if committed.health == Err(Error::Closed) {
            return Err(Error::Closed);
        }
        let _ = committed.history.after(after)?;
        let now = committed.current.revision;
        Ok(committed.history.subscribe(interest, now))
    }

    pub(crate) fn unsubscribe(&self, interest: &Interest<T>, signal: &Arc<Notify>) {
        self.committed.write().history.unsubscribe(interest, signal);
    }

    /// Jumps to `current` without the events that led there, which expires every watcher.
    ///
    /// The backend had reached `read_at` by then, with writes that were not this store's.
    #[cfg(feature = "etcd")]
    pub(crate) fn reset(&self, current: Snapshot<T>, read_at: Revision) {
        let mut committed = self.committed.write();
        let wakeups = Wakeups(committed.history.signals());
        committed.history = History::starting_at(current.revision, read_at);
        committed.pins = Pins::default();
        self.revision.store(current.revision, Ordering::SeqCst);
        committed.current = current;
        drop(committed);
        self.advanced.notify_waiters();
        drop(wakeups);
    }

    pub(crate) fn compact(&self) {
        let committed = &mut *self.committed.write();
        committed.history.forget(committed.current.revision);
        committed.compacted = committed.current.revision;
        committed.pins = Pins::default();
    }
}

impl<T: Item> State<T> {
    /// Makes durable events visible, all at once.
    pub(crate) fn publish(&self, events: &[Arc<Event<T>>]) -> Wakeups {
        let mut wakeups = Wakeups(Vec::new());
        let mut committed = self.committed.write();
        // Trimming first lets a waiting watcher read a group that is itself beyond the limits.
        committed.history.trim(&self.limits);
        for event in events {
            committed.current.revision = event.revision;
            self.revision.store(event.revision, Ordering::SeqCst);
            committed.current.index.set(&event.key, event.after.clone());
            committed.history.push(event, &mut wakeups.0);
            committed.pins.charge(event);
        }
        committed.pins.trim(&self.limits);
        drop(committed);
        self.advanced.notify_waiters();
        self.holds.charge(events.iter().map(|event| event.superseded_bytes()).sum(), &self.limits);
        wakeups
    }

    pub(crate) fn snapshot_at(&self, revision: Revision) -> Result<Snapshot<T>, Error> {
        let committed = self.read();
        if revision >= committed.current.revision {
            return Ok(committed.current.clone());
        }
        if let Some(pinned) = committed.pins.get(revision, &self.limits) {
            return Ok(pinned.clone());
        }
        let since: Vec<_> = committed.history.after(revision)?.cloned().collect();
        let mut index = committed.current.index.clone();
        drop(committed);
        for event in since.iter().rev() {
            index.set(&event.key, event.before.clone());
        }
        Ok(Snapshot { revision, index })
    }

    pub(crate) fn resume(&self, revision: Revision) -> Result<Snapshot<T>, Error> {
        let committed = self.read();
        if revision <= committed.compacted && committed.pins.get(revision, &self.limits).is_none() {
            return Err(Error::Expired { oldest: committed.compacted });
        }
        drop(committed);
        self.snapshot_at(revision)
    }

    pub(crate) fn pin(&self, snapshot: &Snapshot<T>) {
        let committed = &mut *self.committed.write();
        // Without the events since, what the snapshot holds can't be weighed: it has expired.
        if !committed.pins.renew(snapshot.revision)
            && let Ok(since) = committed.history.after(snapshot.revision)
        {
            committed.pins.insert(snapshot.clone(), since.map(Arc::as_ref));
        }
        committed.pins.trim(&self.limits);
    }
}
