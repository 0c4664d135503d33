//! An object's labels, in the form that is quickest to select by.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// A Bloom filter of labels. The store's index keeps it, so a list passes over most objects
/// without following a pointer.
#[derive(Clone, Copy)]
pub(super) struct Summary(pub u64);

impl Summary {
    pub fn of<'a>(labels: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let hashes = labels.map(|it| BuildHasherDefault::<DefaultHasher>::new().hash_one(it));
        Self(hashes.fold(0, |bits, hash| bits | 1 << (hash % 64) | 1 << (hash / 64 % 64)))
    }
}

pub(super) struct Labels {
    /// Sorted by key.
    pairs: Box<[(Box<str>, Box<str>)]>,
    pub summary: Summary,
}

impl Labels {
    pub fn new(labels: BTreeMap<Box<str>, Box<str>>) -> Self {
        let summary = Summary::of(labels.iter().map(|(key, value)| (&**key, &**value)));
        Self { pairs: labels.into_iter().collect(), summary }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let index = self.pairs.binary_search_by(|(each, _)| (**each).cmp(key)).ok()?;
        Some(&self.pairs[index].1)
    }

    /// False only if one of `wanted` is missing.
    pub fn may_have(&self, wanted: Summary) -> bool {
        self.summary.0 & wanted.0 == wanted.0
    }

    pub fn heap_bytes(&self) -> usize {
        self.pairs.iter().map(|pair| size_of_val(pair) + pair.0.len() + pair.1.len()).sum()
    }
}
