//! The whole store at one revision.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::index::Index;
use crate::{Entry, Item, Revision};

/// The whole store at one revision. It never changes, and is cheap to take and to clone.
pub struct Snapshot<T> {
    pub(crate) revision: Revision,
    pub(crate) index: Index<T>,
}

impl<T: Item> Snapshot<T> {
    pub(crate) fn new(revision: Revision, entries: Vec<Arc<Entry<T>>>) -> Self {
        Self { revision, index: Index::from_entries(entries) }
    }
}

impl<T> Snapshot<T> {
    /// The revision that this is a snapshot of.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// The version that `key` had.
    pub fn get(&self, key: &str) -> Option<&Arc<Entry<T>>> {
        self.index.get(key)
    }

    /// The entries whose keys begin with `prefix` and sort strictly after `after`, in key order.
    pub fn scan<'a>(
        &'a self,
        prefix: &'a str,
        after: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Arc<Entry<T>>> + 'a {
        self.scan_marked(prefix, after, 0)
    }

    /// Those of [`scan`](Self::scan) whose [`Item::marks`] include all of `marks`.
    pub fn scan_marked<'a>(
        &'a self,
        prefix: &'a str,
        after: Option<&'a str>,
        marks: u64,
    ) -> impl Iterator<Item = &'a Arc<Entry<T>>> + 'a {
        let ranks = self.ranks(prefix, after);
        let slots = self.index.iter_from(ranks.start).take(ranks.len());
        slots.filter(move |slot| slot.marks & marks == marks).map(|slot| &slot.entry)
    }

    /// How many entries [`scan`](Self::scan) would give, in logarithmic time.
    pub fn count(&self, prefix: &str, after: Option<&str>) -> usize {
        self.ranks(prefix, after).len()
    }

    fn ranks(&self, prefix: &str, after: Option<&str>) -> Range<usize> {
        let start = self.index.rank(|key| key < prefix || Some(key) <= after);
        let end = self.index.rank(|key| key < prefix || key.starts_with(prefix));
        start..end
    }
}

impl<T> Clone for Snapshot<T> {
    fn clone(&self) -> Self {
        Self { revision: self.revision, index: self.index.clone() }
    }
}

impl<T> fmt::Debug for Snapshot<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("revision", &self.revision).finish_non_exhaustive()
    }
}
