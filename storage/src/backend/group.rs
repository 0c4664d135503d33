//! Ordering writes where there is only one writer.

use std::collections::HashMap;
use std::sync::Arc;

use super::Outcome;
use crate::state::State;
use crate::{Entry, Error, Event, Item, Revision, Write};

/// Writes that have their revisions but are not visible yet. Each sees those before it.
pub(super) struct Group<'a, T> {
    state: &'a State<T>,
    revision: Revision,
    written: HashMap<Arc<str>, Option<Arc<Entry<T>>>>,
}

impl<'a, T: Item> Group<'a, T> {
    /// Nobody else may publish to `state` while the group lives.
    pub(super) fn new(state: &'a State<T>) -> Self {
        Self { state, revision: state.revision(), written: HashMap::new() }
    }

    /// Gives `write` the next revision if its conditions hold and its value decodes.
    pub(super) fn stage(&mut self, write: &Write) -> Outcome<T> {
        if !write.holds(|key| self.get(key).map(|entry| entry.revision)) {
            return Err(Error::Conflict);
        }
        let before = write.expected.and_then(|_| self.get(&write.key));
        let event = Event::decode(self.revision + 1, &write.key, before, write.value.as_deref())
            .map_err(Error::Rejected)?;
        self.revision = event.revision;
        self.written.insert(event.key.clone(), event.after.clone());
        Ok(event)
    }

    fn get(&self, key: &str) -> Option<Arc<Entry<T>>> {
        self.written.get(key).cloned().unwrap_or_else(|| self.state.get(key))
    }
}
