//! Being the one store, among those that share a backend, that does some job.

use tokio::sync::watch;

/// The lead in an election. Dropping it resigns.
#[derive(Debug)]
pub struct Leadership {
    /// Nothing is ever sent: the term ends when the backend drops the sender.
    term: watch::Receiver<()>,
}

impl Leadership {
    pub(crate) fn new(term: watch::Receiver<()>) -> Self {
        Self { term }
    }

    /// Waits until the lead can no longer be counted on, or the store is closed.
    pub async fn lost(&self) {
        let mut term = self.term.clone();
        while term.changed().await.is_ok() {}
    }
}
