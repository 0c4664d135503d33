//! Following the writes to a prefix.

use std::fmt;
use std::sync::Arc;

use tokio::sync::Notify;

use crate::history::Interest;
use crate::state::State;
use crate::{Error, Event, Revision};

/// The writes to one prefix, each once and in order.
pub struct Watcher<T> {
    state: Arc<State<T>>,
    interest: Interest<T>,
    progress: Revision,
    changed: Arc<Notify>,
}

impl<T> Watcher<T> {
    pub(crate) fn new(
        state: Arc<State<T>>,
        interest: Interest<T>,
        after: Revision,
    ) -> Result<Self, Error> {
        let changed = state.subscribe(&interest, after)?;
        Ok(Self { state, interest, progress: after, changed })
    }

    /// Waits for the next event. Dropping the future loses none.
    ///
    /// Fails with [`Error::Expired`] once an event that it had yet to read has left history, and
    /// with [`Error::Closed`] after the last event of a closed store.
    pub async fn next(&mut self) -> Result<Arc<Event<T>>, Error> {
        loop {
            // Listen before looking, or an event in between would wake nobody.
            let changed = self.changed.clone().notified_owned();
            if let Some(event) = self.try_next()? {
                return Ok(event);
            }
            changed.await;
        }
    }

    /// The next event if there is one already. Fails as [`next`](Self::next) does.
    pub fn try_next(&mut self) -> Result<Option<Arc<Event<T>>>, Error> {
        let committed = self.state.read();
        let next = committed.history.next_in(&self.interest, &self.changed, self.progress)?;
        self.progress = match &next {
            Some(event) => event.revision,
            None if committed.health == Err(Error::Closed) => return Err(Error::Closed),
            None => self.progress.max(committed.current.revision),
        };
        Ok(next)
    }

    /// Every write up to this revision was delivered or did not match.
    ///
    /// After [`try_next`](Self::try_next) gave `None` it is the store's revision at that time,
    /// unless the watch began at a later one.
    pub fn progress(&self) -> Revision {
        self.progress
    }
}

impl<T> Drop for Watcher<T> {
    fn drop(&mut self) {
        self.state.unsubscribe(&self.interest, &self.changed);
    }
}

impl<T> fmt::Debug for Watcher<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watcher")
            .field("prefix", &self.interest.prefix)
            .field("progress", &self.progress)
            .finish_non_exhaustive()
    }
}
