//! The recent events: all of them, and those of each watched prefix.
//!
//! A watcher has no queue of its own, only a position in the feed of its prefix. So a write costs
//! the same for one watcher as for a thousand, and a stalled watcher holds nothing.

use std::collections::{BTreeMap, VecDeque, vec_deque};
use std::ops::{Bound, Range};
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Notify;

use crate::feed::{Feed, Log};
use crate::{Error, Event, Item, Limits, Revision, Topic};

pub(crate) struct History<T> {
    all: Log<T>,
    /// When each event of `all` came.
    times: VecDeque<Instant>,
    bytes: usize,
    freed: Option<Freed>,
    /// Revisions that this store never gave. Whoever has one has it from before a restore.
    foreign: Range<Revision>,
    feeds: BTreeMap<Box<[u8]>, Feed<T>>,
}

/// What a watcher follows.
pub(crate) struct Interest<T> {
    pub(crate) prefix: Box<str>,
    pub(crate) topic: Option<Topic<T>>,
}

/// What recent deletions took out of the store, less what has been put in since. History may
/// borrow it, since that takes no more memory than was in use before.
#[derive(Clone, Copy)]
struct Freed {
    keys: usize,
    bytes: usize,
    last_deletion: Instant,
}

impl<T> History<T> {
    /// The store was at `floor` when its backend was at `read_at`.
    pub(crate) fn starting_at(floor: Revision, read_at: Revision) -> Self {
        Self {
            all: Log::starting_at(floor),
            times: VecDeque::new(),
            bytes: 0,
            freed: None,
            foreign: floor + 1..read_at + 1,
            feeds: BTreeMap::new(),
        }
    }

    /// Every event after `revision`.
    pub(crate) fn after(
        &self,
        revision: Revision,
    ) -> Result<vec_deque::Iter<'_, Arc<Event<T>>>, Error> {
        let events = self.all.after(revision).filter(|_| !self.foreign.contains(&revision));
        events.ok_or(Error::Expired { oldest: self.all.floor })
    }

    /// The event of `revision`, if it is still here.
    #[cfg(feature = "etcd")]
    pub(crate) fn at(&self, revision: Revision) -> Option<Arc<Event<T>>> {
        let at = self.all.events.binary_search_by_key(&revision, |event| event.revision).ok()?;
        Some(self.all.events[at].clone())
    }

    /// The first event after `revision` for the watcher that `subscribe` returned `signal` to.
    pub(crate) fn next_in(
        &self,
        interest: &Interest<T>,
        signal: &Arc<Notify>,
        revision: Revision,
    ) -> Result<Option<Arc<Event<T>>>, Error> {
        let feed = self.feeds.get(interest.prefix.as_bytes());
        let log = feed.and_then(|feed| feed.log_for(interest.topic.as_ref(), signal, revision));
        let events = log.and_then(|log| log.after(revision));
        Ok(events.ok_or(Error::Expired { oldest: self.all.floor })?.next().cloned())
    }

    /// Keeps a feed until the matching `unsubscribe`, and returns its signal. The store is at `now`.
    pub(crate) fn subscribe(&mut self, interest: &Interest<T>, now: Revision) -> Arc<Notify> {
        let prefix = &*interest.prefix;
        let feed = self.feeds.entry(prefix.as_bytes().into()).or_insert_with(|| {
            let matching = self.all.events.iter().filter(|event| event.key.starts_with(prefix));
            Feed::new(Log { floor: self.all.floor, events: matching.cloned().collect() })
        });
        feed.subscribe(interest.topic.as_ref(), now)
    }

    pub(crate) fn unsubscribe(&mut self, interest: &Interest<T>, signal: &Arc<Notify>) {
        let Some(feed) = self.feeds.get_mut(interest.prefix.as_bytes()) else { return };
        feed.unsubscribe(interest.topic.as_ref(), signal);
        if feed.watchers == 0 {
            self.feeds.remove(interest.prefix.as_bytes());
        }
    }

    /// The signals of all watchers.
    pub(crate) fn signals(&self) -> Vec<Arc<Notify>> {
        self.feeds.values().flat_map(Feed::signals).cloned().collect()
    }

    /// Drops every event up to `revision`, the current one. Only watchers that had yet to read
    /// one of them expire.
    pub(crate) fn forget(&mut self, revision: Revision) {
        self.all = Log::starting_at(revision);
        self.times.clear();
        self.bytes = 0;
        for feed in self.feeds.values_mut() {
            while feed.pop() {}
        }
    }

    /// Calls `visit` on the feed of each prefix of `key`, longest first.
    fn feeds_of(&mut self, key: &str, mut visit: impl FnMut(&mut Feed<T>)) {
        let mut rest = key.as_bytes();
        while let Some((prefix, feed)) =
            self.feeds.range_mut::<[u8], _>((Bound::Unbounded, Bound::Included(rest))).next_back()
        {
            // Any prefix of the key that sorts before this one is also a prefix of this one.
            let shared = prefix.iter().zip(rest).take_while(|(a, b)| a == b).count();
            if shared < prefix.len() {
                rest = &rest[..shared];
                continue;
            }
            visit(feed);
            let Some(shorter) = shared.checked_sub(1) else { return };
            rest = &rest[..shorter];
        }
    }
}

impl<T: Item> History<T> {
    /// Records `event`, and adds the signals of the feeds that it went to to `signals`.
    pub(crate) fn push(&mut self, event: &Arc<Event<T>>, signals: &mut Vec<Arc<Notify>>) {
        self.bytes += event.superseded_bytes();
        self.all.events.push_back(event.clone());
        let now = Instant::now();
        self.times.push_back(now);
        self.track_freed(event, now);
        self.feeds_of(&event.key, |feed| feed.push(event, signals));
    }

    fn track_freed(&mut self, event: &Event<T>, now: Instant) {
        match (&event.after, &mut self.freed) {
            (None, freed) => {
                let (keys, bytes) = freed.map_or((0, 0), |freed| (freed.keys, freed.bytes));
                let bytes = bytes + event.superseded_bytes();
                *freed = Some(Freed { keys: keys + 1, bytes, last_deletion: now });
            }
            (Some(after), Some(freed)) => {
                let size = after.key.len() + after.item.size();
                freed.keys = freed.keys.saturating_sub(event.before.is_none().into());
                freed.bytes = (freed.bytes + event.superseded_bytes()).saturating_sub(size);
            }
            (Some(_), None) => {}
        }
    }

    pub(crate) fn trim(&mut self, limits: &Limits) {
        self.freed.take_if(|freed| freed.last_deletion.elapsed() >= limits.deletion_grace);
        while self.is_over(limits)
            && let Some(event) = self.all.pop()
        {
            self.times.pop_front();
            self.bytes -= event.superseded_bytes();
            self.feeds_of(&event.key, |feed| _ = feed.pop());
        }
    }

    fn is_over(&self, limits: &Limits) -> bool {
        let events = self.all.events.len().saturating_sub(limits.history_events);
        let bytes = self.bytes.saturating_sub(limits.history_bytes);
        let may_borrow = |freed: Freed| {
            let is_recent = |time: &Instant| time.elapsed() < limits.deletion_grace;
            events <= freed.keys
                && bytes <= freed.bytes
                && self.times.front().is_some_and(is_recent)
        };
        (events > 0 || bytes > 0) && !self.freed.is_some_and(may_borrow)
    }
}
