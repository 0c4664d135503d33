//! Snapshots that are kept for paging after history has moved on.

use std::time::Instant;

use crate::{Event, Item, Limits, Revision, Snapshot};

pub(crate) struct Pins<T> {
    /// In the order of their revisions.
    pins: Vec<Pin<T>>,
}

struct Pin<T> {
    snapshot: Snapshot<T>,
    pinned_at: Instant,
    /// The superseded values that this is the newest pin to hold. Each is counted once, and is
    /// free when this pin and all older ones are gone.
    bytes: usize,
}

impl<T> Default for Pins<T> {
    fn default() -> Self {
        Self { pins: Vec::new() }
    }
}

impl<T: Item> Pins<T> {
    pub(crate) fn get(&self, revision: Revision, limits: &Limits) -> Option<&Snapshot<T>> {
        let pin = &self.pins[self.position(revision).ok()?];
        (pin.pinned_at.elapsed() < limits.pinned_age).then_some(&pin.snapshot)
    }

    /// Starts the age of a pin anew, and tells whether there is one at `revision`.
    pub(crate) fn renew(&mut self, revision: Revision) -> bool {
        self.position(revision).map(|at| self.pins[at].pinned_at = Instant::now()).is_ok()
    }

    /// Pins `snapshot`, which the events `since` have already overtaken.
    pub(crate) fn insert<'a>(
        &mut self,
        snapshot: Snapshot<T>,
        since: impl Iterator<Item = &'a Event<T>>,
    ) {
        let bytes = since.map(|event| held_bytes(&snapshot, event)).sum();
        if let Err(at) = self.position(snapshot.revision) {
            self.pins.insert(at, Pin { snapshot, pinned_at: Instant::now(), bytes });
        }
    }

    pub(crate) fn charge(&mut self, event: &Event<T>) {
        if let Some(newest) = self.pins.last_mut() {
            newest.bytes += held_bytes(&newest.snapshot, event);
        }
    }

    pub(crate) fn trim(&mut self, limits: &Limits) {
        if self.pins.is_empty() {
            return;
        }
        let now = Instant::now();
        while let Some(at) =
            self.pins.iter().position(|pin| now - pin.pinned_at >= limits.pinned_age)
        {
            let bytes = self.pins.remove(at).bytes;
            if let Some(older) = self.pins[..at].last_mut() {
                older.bytes += bytes;
            }
        }
        while self.pins.len() > limits.pinned_snapshots
            || self.pins.iter().map(|pin| pin.bytes).sum::<usize>() > limits.pinned_bytes
        {
            self.pins.remove(0);
        }
    }

    fn position(&self, revision: Revision) -> Result<usize, usize> {
        self.pins.binary_search_by_key(&revision, |pin| pin.snapshot.revision)
    }
}

/// The size of what `event` replaced, if `snapshot` holds it.
fn held_bytes<T: Item>(snapshot: &Snapshot<T>, event: &Event<T>) -> usize {
    let held = event.before.as_ref().is_some_and(|before| before.revision <= snapshot.revision);
    if held { event.superseded_bytes() } else { 0 }
}
