//! The trace that an apply of `labels: {}` leaves.
//!
//! Upstream stores the empty or null collections that an apply puts in a custom object's metadata,
//! and drops them on every read. No client sees them, but neither that write nor the next counts as
//! changing nothing, so each gets a new resourceVersion. Only that effect is kept here, in memory.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

/// Whether one of the collections in an object's metadata is null or empty.
pub fn any_in(metadata: &Value) -> bool {
    let collections = ["labels", "annotations", "finalizers", "ownerReferences"];
    collections.iter().filter_map(|field| metadata.get(field)).any(|value| match value {
        Value::Object(entries) => entries.is_empty(),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    })
}

/// Whether a stored object was written with blanks. Its writer notes that after the commit.
#[derive(Default)]
pub struct Trace(AtomicBool);

impl Trace {
    pub fn is_left(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn leave(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
