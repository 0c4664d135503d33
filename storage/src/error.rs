//! Why an operation failed, and why a store did not open.

use std::fmt::Display;

use crate::Revision;

/// Why an operation on an open store failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The key or a guard is not at the expected revision. The winning write is already visible.
    #[error("the key or one of its guards has changed")]
    Conflict,
    /// The revision is no longer in history.
    #[error("the revision has expired; the oldest is {oldest}")]
    Expired {
        /// The oldest revision that can still be read or watched from.
        oldest: Revision,
    },
    /// This write can never succeed, and nothing was stored: its value does not decode, it is too
    /// large for the backend, or it deletes a key that it expects to be absent.
    #[error("the write was rejected: {0}")]
    Rejected(String),
    /// The backend cannot be reached and may recover. A write may or may not have landed.
    #[error("storage is unavailable: {0}")]
    Unavailable(String),
    /// The backend failed. Reads go on, but there are no more writes until the store is reopened.
    #[error("storage has failed: {0}")]
    Failed(String),
    /// The store was closed.
    #[error("storage is closed")]
    Closed,
}

/// Why a store did not open, in one line.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct OpenError(String);

impl OpenError {
    /// Paths and the messages of libraries may hold line breaks, which become spaces.
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string().replace(char::is_control, " "))
    }
}
