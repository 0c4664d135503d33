//! The part of history that matches one prefix, and its parts for each watched topic.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque, vec_deque};
use std::sync::Arc;

use tokio::sync::Notify;

use crate::{Entry, Event, Revision};

/// The entries that have one value of some facet, such as the Pods on one Node.
pub struct Topic<T> {
    /// Names `read`. All topics of a facet must read the same.
    pub facet: String,
    /// The facet's value for an entry. Each write waits for it, so it must be quick.
    pub read: Arc<ReadFacet<T>>,
    /// The value of interest.
    pub value: String,
}

type ReadFacet<T> = dyn Fn(&Entry<T>) -> Cow<'_, str> + Send + Sync;

/// Events in the order of their revisions.
pub(crate) struct Log<T> {
    /// No event after this revision is missing.
    pub(crate) floor: Revision,
    pub(crate) events: VecDeque<Arc<Event<T>>>,
}

impl<T> Log<T> {
    pub(crate) fn starting_at(floor: Revision) -> Self {
        Self { floor, events: VecDeque::new() }
    }

    pub(crate) fn after(&self, revision: Revision) -> Option<vec_deque::Iter<'_, Arc<Event<T>>>> {
        // Most watchers lack no event or only the last.
        let start = match self.events.iter().rev().take(2).position(|it| it.revision <= revision) {
            Some(lacking) => self.events.len() - lacking,
            None => self.events.partition_point(|event| event.revision <= revision),
        };
        (revision >= self.floor).then(|| self.events.range(start..))
    }

    pub(crate) fn pop(&mut self) -> Option<Arc<Event<T>>> {
        self.events.pop_front().inspect(|event| self.floor = event.revision)
    }
}

/// The floor of a feed or a branch rises only when one of its own events is dropped, so writes
/// elsewhere never expire its watchers.
pub(crate) struct Feed<T> {
    log: Log<T>,
    /// Those of its branches too.
    pub(crate) watchers: usize,
    changed: Arc<Notify>,
    facets: HashMap<String, Facet<T>>,
}

struct Facet<T> {
    read: Arc<ReadFacet<T>>,
    /// By value.
    branches: HashMap<Arc<str>, Branch<T>>,
    /// Where each event went, so that dropping it needn't read it again.
    routes: VecDeque<(Revision, Arc<str>)>,
}

/// The events of one topic.
struct Branch<T> {
    value: Arc<str>,
    /// Earlier events are only in the feed: sorting them would hold up writes.
    since: Revision,
    log: Log<T>,
    watchers: usize,
    changed: Arc<Notify>,
}

impl<T> Feed<T> {
    pub(crate) fn new(log: Log<T>) -> Self {
        Self { log, watchers: 0, changed: Arc::default(), facets: HashMap::new() }
    }

    /// Adds a watcher while the store is at `now`, and returns its signal.
    pub(crate) fn subscribe(&mut self, topic: Option<&Topic<T>>, now: Revision) -> Arc<Notify> {
        self.watchers += 1;
        let Some(topic) = topic else { return self.changed.clone() };
        let facet = self.facets.entry(topic.facet.clone()).or_insert_with(|| Facet {
            read: topic.read.clone(),
            branches: HashMap::new(),
            routes: VecDeque::new(),
        });
        let value = Arc::<str>::from(topic.value.as_str());
        let branch = facet.branches.entry(value.clone()).or_insert_with(|| Branch {
            value,
            since: now,
            log: Log::starting_at(now),
            watchers: 0,
            changed: Arc::default(),
        });
        branch.watchers += 1;
        branch.changed.clone()
    }

    pub(crate) fn unsubscribe(&mut self, topic: Option<&Topic<T>>, signal: &Arc<Notify>) {
        if self.log_for(topic, signal, 0).is_none() {
            return;
        }
        self.watchers -= 1;
        if let Some(topic) = topic
            && let Some(facet) = self.facets.get_mut(&topic.facet)
            && let Some(branch) = facet.branches.get_mut(topic.value.as_str())
        {
            branch.watchers -= 1;
            if branch.watchers == 0 {
                facet.branches.remove(topic.value.as_str());
            }
            if facet.branches.is_empty() {
                self.facets.remove(&topic.facet);
            }
        }
    }

    /// Where a watcher at `revision` goes on. `None` if its signal is from a history that this one
    /// has replaced.
    pub(crate) fn log_for(
        &self,
        topic: Option<&Topic<T>>,
        signal: &Arc<Notify>,
        revision: Revision,
    ) -> Option<&Log<T>> {
        let Some(topic) = topic else {
            return Arc::ptr_eq(&self.changed, signal).then_some(&self.log);
        };
        let branch = self.facets.get(&topic.facet)?.branches.get(topic.value.as_str())?;
        let log = if revision < branch.since { &self.log } else { &branch.log };
        Arc::ptr_eq(&branch.changed, signal).then_some(log)
    }

    pub(crate) fn signals(&self) -> impl Iterator<Item = &Arc<Notify>> {
        let branches = self.facets.values().flat_map(|facet| facet.branches.values());
        branches.map(|branch| &branch.changed).chain([&self.changed])
    }

    /// Records `event`, and adds the signals of those whom it concerns to `signals`.
    pub(crate) fn push(&mut self, event: &Arc<Event<T>>, signals: &mut Vec<Arc<Notify>>) {
        self.log.events.push_back(event.clone());
        signals.push(self.changed.clone());
        for Facet { read, branches, routes } in self.facets.values_mut() {
            let [before, after] =
                [&event.before, &event.after].map(|side| side.as_deref().map(&**read));
            let left = before.filter(|before| Some(before) != after.as_ref());
            for value in left.iter().chain(&after) {
                let Some(branch) = branches.get_mut(&**value) else { continue };
                branch.log.events.push_back(event.clone());
                routes.push_back((event.revision, branch.value.clone()));
                signals.push(branch.changed.clone());
            }
        }
    }

    /// Drops the oldest event, and says whether there was one.
    pub(crate) fn pop(&mut self) -> bool {
        let Some(event) = self.log.pop() else { return false };
        for Facet { branches, routes, .. } in self.facets.values_mut() {
            while let Some((_, value)) = routes.pop_front_if(|route| route.0 == event.revision) {
                // The branch that it went to may have ended, and another begun.
                if let Some(branch) =
                    branches.get_mut(&value).filter(|it| it.since < event.revision)
                {
                    branch.log.pop();
                }
            }
        }
        true
    }
}
