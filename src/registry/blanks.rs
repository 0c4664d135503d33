//! The trace that an apply of `labels: {}` leaves.
//!
//! Upstream stores the empty or null collections that an apply puts in a custom object's metadata,
//! and drops them on every read. No client sees them, but the next write stores other bytes, and so
//! gets a new resourceVersion even if it changes nothing. Only that effect is kept here, in memory.

use std::sync::atomic::{AtomicU8, Ordering};

use serde_json::Value;

const COLLECTIONS: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// Which collections of an object's metadata are null or empty, in two bits each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Blanks(u8);

impl Blanks {
    pub fn of(metadata: &Value) -> Self {
        let state = |field| match metadata.get(field) {
            Some(Value::Null) => 1,
            Some(Value::Object(entries)) if entries.is_empty() => 2,
            Some(Value::Array(items)) if items.is_empty() => 2,
            _ => 0,
        };
        Self(COLLECTIONS.into_iter().fold(0, |bits, field| bits << 2 | state(field)))
    }
}

/// The blanks of a stored object, which its writer notes after the commit.
#[derive(Default)]
pub struct NotedBlanks(AtomicU8);

impl NotedBlanks {
    pub fn get(&self) -> Blanks {
        Blanks(self.0.load(Ordering::Relaxed))
    }

    pub fn set(&self, blanks: Blanks) {
        self.0.store(blanks.0, Ordering::Relaxed);
    }
}
