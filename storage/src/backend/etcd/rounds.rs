//! Lets concurrent callers share one read.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Mutex;

/// Runs one read at a time. Each caller gets the outcome of one that began after its call did.
pub(super) struct Rounds<R> {
    begun: AtomicU64,
    /// The number and the outcome of the last that finished.
    finished: Mutex<Option<(u64, R)>>,
}

impl<R: Clone> Rounds<R> {
    pub(super) fn new() -> Self {
        Self { begun: AtomicU64::new(0), finished: Mutex::new(None) }
    }

    /// Runs `read`, unless another caller's will do.
    pub(super) async fn share(&self, read: impl Future<Output = R>) -> R {
        let too_early = self.begun.load(Ordering::SeqCst);
        let mut finished = self.finished.lock().await;
        if let Some((_, outcome)) = finished.as_ref().filter(|(round, _)| *round > too_early) {
            return outcome.clone();
        }
        let round = self.begun.fetch_add(1, Ordering::SeqCst) + 1;
        finished.insert((round, read.await)).1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn those_who_come_during_a_read_share_the_next() {
        let rounds = Rounds::new();
        let ask = |name| {
            rounds.share(async move {
                tokio::task::yield_now().await;
                name
            })
        };
        assert_eq!(tokio::join!(biased; ask("a"), ask("b"), ask("c")), ("a", "b", "b"));
        assert_eq!(ask("d").await, "d");
    }
}
