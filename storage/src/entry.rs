//! What goes into the store and what comes out of it.

use std::sync::Arc;

use bytes::Bytes;

/// The position of a write in the order of all writes. An empty store is at revision 1.
pub type Revision = u64;

/// The revision of a store that was never written to.
pub(crate) const FIRST_REVISION: Revision = 1;

/// What the store keeps in memory for a value. The store drops the raw bytes after decoding.
pub trait Item: Send + Sync + Sized + 'static {
    /// Builds the item from the bytes written to `key` at `revision`.
    ///
    /// An error rejects the write, or refuses the store if the bytes were found while opening it.
    fn decode(key: &str, bytes: &[u8], revision: Revision) -> Result<Self, String>;

    /// About how many bytes of memory the item holds. It must not change over time.
    fn size(&self) -> usize;

    /// Bits that the index keeps beside the item, so that [`scan_marked`](crate::Snapshot::scan_marked)
    /// passes over it without reading it. They must not change over time.
    fn marks(&self) -> u64 {
        0
    }
}

/// One version of one key.
#[derive(Debug)]
pub struct Entry<T> {
    /// The key.
    pub key: Arc<str>,
    /// The revision of the write that made this version.
    pub revision: Revision,
    /// The decoded value.
    pub item: T,
}

impl<T: Item> Entry<T> {
    pub(crate) fn decode(
        key: Arc<str>,
        bytes: &[u8],
        revision: Revision,
    ) -> Result<Arc<Self>, String> {
        match T::decode(&key, bytes, revision) {
            Ok(item) => Ok(Arc::new(Self { key, revision, item })),
            Err(reason) => Err(format!("the value of {key:?} cannot be decoded: {reason}")),
        }
    }
}

/// One committed write.
#[derive(Debug)]
pub struct Event<T> {
    /// The revision that the write was given.
    pub revision: Revision,
    /// The key that it wrote.
    pub key: Arc<str>,
    /// The version that it replaced; `None` for a creation.
    pub before: Option<Arc<Entry<T>>>,
    /// The version that it made; `None` for a deletion.
    pub after: Option<Arc<Entry<T>>>,
}

impl<T: Item> Event<T> {
    /// The event of writing `value` over `before`.
    pub(crate) fn decode(
        revision: Revision,
        key: &str,
        before: Option<Arc<Entry<T>>>,
        value: Option<&[u8]>,
    ) -> Result<Arc<Self>, String> {
        let key = before.as_ref().map_or_else(|| Arc::from(key), |before| before.key.clone());
        let after = value.map(|bytes| Entry::decode(key.clone(), bytes, revision)).transpose()?;
        Ok(Arc::new(Self { revision, key, before, after }))
    }

    /// The memory that would be free had nobody kept the version that this event replaced.
    pub(crate) fn superseded_bytes(&self) -> usize {
        self.before.as_ref().map_or(0, |before| before.key.len() + before.item.size())
    }
}

/// A compare-and-swap of one key.
#[derive(Debug, Clone)]
pub struct Write {
    /// The key to write.
    pub key: String,
    /// The revision that the key must be at; `None` if it must be absent.
    pub expected: Option<Revision>,
    /// The new value; `None` deletes the key.
    pub value: Option<Bytes>,
    /// Other keys that must still be at these revisions, checked atomically with the write.
    pub guards: Vec<(String, Revision)>,
}

impl Write {
    /// Whether every condition holds, given the revision that each key is at.
    pub(crate) fn holds(&self, revision_of: impl Fn(&str) -> Option<Revision>) -> bool {
        revision_of(&self.key) == self.expected
            && self.guards.iter().all(|(key, revision)| revision_of(key) == Some(*revision))
    }
}
