//! Repeated keys, and where they are.

use crate::field::FieldPath;

/// A key that its object already had.
#[derive(Debug)]
pub struct Duplicate {
    pub path: String,
    /// The line of the repeated key.
    pub line: usize,
    /// Whether it only overrides, or is overridden by, a YAML merge (`<<`).
    pub merged: bool,
}

/// Collects duplicates in bounded memory: a long key is part of every path below it.
#[derive(Default)]
pub struct Duplicates {
    found: Vec<Duplicate>,
    bytes: usize,
}

impl Duplicates {
    const MAX_BYTES: usize = 1 << 20;

    /// Records a duplicate, and says whether there was room for it.
    pub fn record(&mut self, path: FieldPath<'_>, line: usize, merged: bool) -> bool {
        let has_room = self.bytes < Self::MAX_BYTES;
        if has_room {
            let path = path.to_string();
            self.bytes += size_of::<Duplicate>() + path.len();
            self.found.push(Duplicate { path, line, merged });
        }
        has_room
    }

    /// Hands over what was recorded, and starts afresh.
    pub fn take(&mut self) -> Vec<Duplicate> {
        std::mem::take(self).found
    }
}
