//! Watches: the feed of commits, as one client's selection sees it.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use apimachinery::ApiError;
use apimachinery::options::ListOptions;

use storage::{Held, Revision, Watcher};
use tokio::time::{Instant, Sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::selection::Selection;
use super::{Commit, Entry, Registry, Stored, read_version, stored};
use crate::catalog::Target;

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
/// The last bookmark comes this long before a watch times out.
const BOOKMARK_LEAD: Duration = Duration::from_secs(2);
const MAX_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// One line of a watch.
pub enum WatchEvent {
    /// ADDED, MODIFIED or DELETED, the object, and the revision of the write unless the object was
    /// there at the start.
    Change(&'static str, Arc<Entry>, Option<Revision>),
    Bookmark {
        revision: Revision,
        ends_initial_events: bool,
    },
    Error(ApiError),
}

/// An open watch.
pub struct Watch {
    selection: Selection,
    /// The objects that were there at the start, until all are sent.
    initial: Option<Held<std::vec::IntoIter<Arc<Entry>>>>,
    /// What follows the initial objects: their closing bookmark, or why the watch can't start.
    opening: Option<WatchEvent>,
    /// Absent once the watch is over.
    feed: Option<Watcher<Stored>>,
    /// A commit whose objects a webhook has yet to convert.
    unresolved: Option<Arc<Commit>>,
    start: Revision,
    deadline: Instant,
    next_bookmark: Option<Instant>,
    /// Rings at the earlier of the two. Setting it anew for each event would cost more than the event.
    alarm: Pin<Box<Sleep>>,
    retired: CancellationToken,
}

impl Registry {
    pub async fn watch(&self, target: &Target, options: &ListOptions) -> Result<Watch, ApiError> {
        let selection = Selection::new(target, options)?;
        let wanted = read_version(&options.resource_version).map_err(ApiError::unclassified)?;
        let streams_list = options.send_initial_events == Some(true);
        let reached = self.reach(if streams_list { wanted } else { 0 }).await;
        if let Err(error) = &reached
            && error.code() != 504
        {
            return Err(error.clone());
        }

        let snapshot = self.store.snapshot();
        let sends_state = reached.is_ok() && options.send_initial_events.unwrap_or(wanted == 0);
        let start = if sends_state || wanted == 0 { snapshot.revision() } else { wanted };
        let mut initial: Vec<_> = if sends_state {
            snapshot.scan(&selection.prefix, None).cloned().collect()
        } else {
            Vec::new()
        };
        stored::resolve(&selection.resource, &mut initial).await?;
        let feed = reached.and_then(|()| {
            // Upstream starts a new history whenever a definition changes.
            let oldest = target.resource.storage.schema_revision;
            if start < oldest {
                return Err(too_old(start, storage::Error::Expired { oldest }));
            }
            self.store
                .watch_topic(&selection.prefix, selection.topic(), start)
                .map_err(|error| too_old(start, error))
        });
        let opening = match &feed {
            Ok(_) => streams_list
                .then_some(WatchEvent::Bookmark { revision: start, ends_initial_events: true }),
            Err(error) => Some(WatchEvent::Error(error.clone())),
        };

        // Without a timeout, spread the reconnects of clients that began together.
        let timeout =
            options.timeout.unwrap_or_else(|| Duration::from_secs(fastrand::u64(1800..3600)));
        let deadline = Instant::now() + timeout.min(MAX_TIMEOUT);
        let next_bookmark = bookmark_time(deadline).filter(|_| options.bookmarks);
        Ok(Watch {
            selection,
            initial: (!initial.is_empty()).then(|| self.store.hold(initial.into_iter())),
            opening,
            feed: feed.ok(),
            unresolved: None,
            start,
            deadline,
            next_bookmark,
            alarm: Box::pin(sleep_until(next_bookmark.unwrap_or(deadline))),
            retired: target
                .resource
                .definition
                .as_ref()
                .map(|origin| origin.retired.child_token())
                .unwrap_or_default(),
        })
    }
}

fn too_old(revision: Revision, error: storage::Error) -> ApiError {
    match error {
        storage::Error::Expired { oldest } => {
            ApiError::new(410, format!("too old resource version: {revision} ({oldest})"))
        }
        other => super::storage_failure(other),
    }
}

fn bookmark_time(deadline: Instant) -> Option<Instant> {
    let now = Instant::now();
    let time = (now + BOOKMARK_INTERVAL).min(deadline.checked_sub(BOOKMARK_LEAD)?);
    (time > now).then_some(time)
}

impl Watch {
    /// When the watch ends, if nothing else ends it first.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The next event if there is one already.
    pub fn ready(&mut self) -> Option<WatchEvent> {
        if let Some(initial) = &mut self.initial {
            match initial.with(|entries| entries.find(|entry| self.selection.includes(entry))) {
                Some(Some(entry)) => return Some(WatchEvent::Change("ADDED", entry, None)),
                Some(None) => {}
                // The client stalled, and the store has let go of the rest.
                None => {
                    let message = format!("too old resource version: {}", self.start);
                    self.opening = Some(WatchEvent::Error(ApiError::new(410, message)));
                    self.feed = None;
                }
            }
            self.initial = None;
        }
        if self.opening.is_some() {
            return self.opening.take();
        }
        while self.unresolved.is_none() {
            let commit = self.feed.as_mut()?.try_next().transpose()?;
            if let Some(event) = self.translate(commit) {
                return Some(event);
            }
        }
        None
    }

    /// The next event, or `None` when the watch is over. Cancel-safe.
    pub async fn next(&mut self) -> Option<WatchEvent> {
        loop {
            let now = Instant::now();
            if now >= self.deadline {
                return None;
            }
            // Read first, so that the deletions which came before a CRD's own still get out.
            let retired = self.retired.is_cancelled();
            if let Some(event) = self.ready() {
                return Some(event);
            }
            if self.unresolved.is_some() {
                match self.resolve().await {
                    None => continue,
                    event => return event,
                }
            }
            let feed = self.feed.as_mut().filter(|_| !retired)?;
            if self.next_bookmark.is_some_and(|time| time <= now) {
                self.next_bookmark = bookmark_time(self.deadline);
                self.alarm.as_mut().reset(self.next_bookmark.unwrap_or(self.deadline));
                if feed.progress() > self.start {
                    return Some(WatchEvent::Bookmark {
                        revision: feed.progress(),
                        ends_initial_events: false,
                    });
                }
            }
            let commit = tokio::select! {
                biased;
                commit = feed.next() => commit,
                () = self.retired.cancelled() => continue,
                () = &mut self.alarm => continue,
            };
            if let Some(event) = self.translate(commit) {
                return Some(event);
            }
        }
    }

    fn translate(&mut self, commit: Result<Arc<Commit>, storage::Error>) -> Option<WatchEvent> {
        let commit = match commit {
            Ok(commit) => commit,
            Err(error) => {
                let reached = self.feed.take()?.progress();
                return (!matches!(error, storage::Error::Closed))
                    .then(|| WatchEvent::Error(too_old(reached, error)));
            }
        };
        let (sides, resource) = (self.sides(&commit), &self.selection.resource);
        if sides.iter().flatten().any(|entry| entry.item.is_unresolved(resource)) {
            self.unresolved = Some(commit);
            return None;
        }
        self.change(sides, commit.revision)
    }

    /// The object before a write and after it, as far as the event depends on them.
    fn sides<'a>(&self, commit: &'a Commit) -> [Option<&'a Arc<Entry>>; 2] {
        match (commit.before.as_ref(), commit.after.as_ref()) {
            (Some(_), after @ Some(_)) if self.selection.is_everything() => [after, after],
            (before, after) => [before, after],
        }
    }

    /// The event of the commit that waits for its conversion. A failure ends the watch.
    async fn resolve(&mut self) -> Option<WatchEvent> {
        let commit = self.unresolved.clone()?;
        let [before, after] = self.sides(&commit);
        let mut entries: Vec<_> = before.into_iter().chain(after).cloned().collect();
        entries.dedup_by_key(|entry| entry.revision);
        let outcome = stored::resolve(&self.selection.resource, &mut entries).await;
        self.unresolved = None;
        if let Err(error) = outcome {
            self.feed = None;
            return Some(WatchEvent::Error(error));
        }
        self.change([before.and(entries.first()), after.and(entries.last())], commit.revision)
    }

    /// What the selection sees of a write, given the object before it and after it.
    fn change(&self, sides: [Option<&Arc<Entry>>; 2], revision: Revision) -> Option<WatchEvent> {
        let [before, after] = sides.map(|side| side.filter(|entry| self.selection.includes(entry)));
        let (r#type, entry) = match (before, after) {
            (None, None) => return None,
            (None, Some(new)) => ("ADDED", new),
            (Some(_), Some(new)) => ("MODIFIED", new),
            (Some(old), None) => ("DELETED", old),
        };
        Some(WatchEvent::Change(r#type, entry.clone(), Some(revision)))
    }
}
