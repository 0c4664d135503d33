//! A controller's work queue. A key waits in it at most once, and is never reconciled twice at a time.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::Hash;
use std::time::Duration;

use apimachinery::time::Time;
use tokio::time::Instant;

/// A conflict is over in a moment, while other failures tend to last.
const FIRST_RETRY_AFTER_CONFLICT: Duration = Duration::from_millis(5);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub struct Queue<K> {
    ready: VecDeque<K>,
    /// The keys that are ready, or will be when their current run ends.
    wanted: HashSet<K>,
    running: HashSet<K>,
    /// On the server's clock.
    scheduled: Timers<Time, K>,
    /// On real time, since what made a key fail knows no other.
    retries: Timers<Instant, K>,
    /// The latest delay of each key whose last run failed.
    backoff: HashMap<K, Duration>,
}

impl<K: Clone + Hash + Ord> Queue<K> {
    pub(super) fn new() -> Self {
        let (ready, wanted, running, backoff) = Default::default();
        Self { ready, wanted, running, scheduled: Timers::new(), retries: Timers::new(), backoff }
    }

    pub fn add(&mut self, key: K) {
        if self.wanted.insert(key.clone()) && !self.running.contains(&key) {
            self.ready.push_back(key);
        }
    }

    /// Adds the key when the server's clock says `due`, in place of any earlier such request.
    pub fn schedule(&mut self, key: K, due: Time) {
        self.scheduled.set(key, due);
    }

    pub fn unschedule(&mut self, key: &K) {
        self.scheduled.cancel(key);
    }

    pub(super) fn start_next(&mut self) -> Option<K> {
        let key = self.ready.pop_front()?;
        self.wanted.remove(&key);
        self.running.insert(key.clone());
        Some(key)
    }

    pub(super) fn finish(&mut self, key: &K) {
        self.running.remove(key);
        self.backoff.remove(key);
        self.retries.cancel(key);
        if self.wanted.contains(key) {
            self.ready.push_back(key.clone());
        }
    }

    /// Finishes a key and adds it again later: twice as late with each failure in a row.
    pub(super) fn fail(&mut self, key: K, is_conflict: bool) {
        let first = if is_conflict { FIRST_RETRY_AFTER_CONFLICT } else { FIRST_RETRY };
        let delay =
            self.backoff.get(&key).map_or(first, |last| (*last * 2).clamp(first, LONGEST_RETRY));
        self.finish(&key);
        self.backoff.insert(key.clone(), delay);
        self.retries.set(key, Instant::now() + delay);
    }

    /// Whether a key is about to be tried again after a conflict.
    pub(super) fn retries_soon(&self) -> bool {
        self.backoff.values().any(|delay| *delay < FIRST_RETRY)
    }

    /// When the next scheduled key is due, and when the next retry.
    pub(super) fn next_due(&self) -> (Option<Time>, Option<Instant>) {
        (self.scheduled.first(), self.retries.first())
    }

    /// Adds the keys whose time has come.
    pub(super) fn add_due(&mut self, now: Time, instant: Instant) {
        while let Some(key) = self.scheduled.pop(now).or_else(|| self.retries.pop(instant)) {
            self.add(key);
        }
    }
}

/// At most one moment for each key.
struct Timers<T, K> {
    in_order: BTreeSet<(T, K)>,
    by_key: HashMap<K, T>,
}

impl<T: Copy + Ord, K: Clone + Hash + Ord> Timers<T, K> {
    fn new() -> Self {
        Self { in_order: BTreeSet::new(), by_key: HashMap::new() }
    }

    fn set(&mut self, key: K, due: T) {
        self.cancel(&key);
        self.in_order.insert((due, key.clone()));
        self.by_key.insert(key, due);
    }

    fn cancel(&mut self, key: &K) {
        if let Some(due) = self.by_key.remove(key) {
            self.in_order.remove(&(due, key.clone()));
        }
    }

    fn first(&self) -> Option<T> {
        self.in_order.first().map(|(due, _)| *due)
    }

    fn pop(&mut self, now: T) -> Option<K> {
        self.first().filter(|due| *due <= now)?;
        let (_, key) = self.in_order.pop_first()?;
        self.by_key.remove(&key);
        Some(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_asked_for_while_it_runs_runs_once_more() {
        let mut queue = Queue::new();
        queue.add("a");
        queue.add("a");
        assert_eq!(queue.start_next(), Some("a"));
        queue.add("a");
        queue.add("a");
        assert_eq!(queue.start_next(), None);
        queue.finish(&"a");
        assert_eq!([queue.start_next(), queue.start_next()], [Some("a"), None]);
    }

    #[test]
    fn retries_slow_down_until_the_key_succeeds() {
        let mut queue = Queue::new();
        let fail = |queue: &mut Queue<_>| {
            queue.fail("a", false);
            queue.backoff["a"].as_secs()
        };
        assert_eq!([(); 8].map(|()| fail(&mut queue)), [1, 2, 4, 8, 16, 32, 60, 60]);
        queue.finish(&"a");
        assert_eq!(fail(&mut queue), 1);
    }

    #[test]
    fn a_conflict_is_retried_soon_but_not_at_once() {
        let (mut queue, before) = (Queue::new(), Instant::now());
        queue.fail("a", true);
        queue.add_due(Time::UNIX_EPOCH, before);
        assert_eq!((queue.start_next(), queue.retries_soon()), (None, true));
        queue.add_due(Time::UNIX_EPOCH, Instant::now() + FIRST_RETRY_AFTER_CONFLICT);
        assert_eq!(queue.start_next(), Some("a"));
        // Conflicts that never end must not keep `settle` waiting.
        (0..8).for_each(|_| queue.fail("a", true));
        assert!(!queue.retries_soon());
    }
}
