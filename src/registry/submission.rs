//! Lets a writer go on as soon as its write is in the store's queue, so that a series of writes
//! shares its syncs and yet meets every refusal in order.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use storage::Write;

use crate::catalog::Target;

tokio::task_local! {
    static WATCHED: Submission;
}

/// Tells when a write has passed every check. Only a conflict or a failing store can stop it then.
#[derive(Clone)]
pub struct Submission(Arc<(String, OnceLock<(String, Bytes)>)>);

impl Submission {
    /// Admission may write other resources first, and those don't count.
    pub fn of(target: &Target) -> Self {
        Self(Arc::new((target.resource.storage.prefix.clone(), OnceLock::new())))
    }

    /// `write`, watched. A write that moves to another thread is never seen to be submitted.
    pub fn watch<F: Future>(&self, write: F) -> impl Future<Output = F::Output> + use<F> {
        WATCHED.scope(self.clone(), write)
    }

    /// The key, and the object without a resourceVersion, which is empty for a delete.
    pub fn get(&self) -> Option<&(String, Bytes)> {
        self.0.1.get()
    }
}

pub(super) fn note(write: &Write) {
    let _ = WATCHED.try_with(|Submission(shared)| {
        let (prefix, submitted) = &**shared;
        if write.key.starts_with(prefix) {
            submitted.get_or_init(|| (write.key.clone(), write.value.clone().unwrap_or_default()));
        }
    });
}
