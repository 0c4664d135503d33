//! Field ownership and server-side apply.
//!
//! Every write records in `metadata.managedFields` who set which fields. [`FieldManager`] is the
//! entry point. Beneath it, a `FieldSet` is a tree of paths, a `FieldType` says how a schema
//! divides a value into paths, and `check`, `compare`, `merge` and `prune` each walk objects by it.

mod check;
mod compare;
mod conflict;
mod element;
mod entries;
mod field_type;
mod last_applied;
mod manager;
mod merge;
mod prune;
mod scale;
mod set;
#[cfg(test)]
mod tests;
mod timestamps;
mod value;
mod versions;

pub use conflict::Conflict;
pub use manager::{ApplyError, BEFORE_FIRST_APPLY, FieldManager};
pub use scale::{entries_for_scale, merge_scale_entries, parent_of_scale};
pub use timestamps::ignore_timestamp_changes;
pub use versions::{Definition, Versions};
