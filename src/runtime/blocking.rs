//! Keeps long computations off the threads that serve connections.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use apimachinery::ApiError;
use tokio::sync::Notify;

/// Work on less JSON than this takes about a millisecond, and isn't worth another thread.
pub const LARGE_BYTES: usize = 32 << 10;

struct Wakeup(Notify);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Runs `work` here, or on a blocking thread if it may take long.
pub async fn compute<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    if !is_long {
        return work();
    }
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)?
}

/// Polls `future` on blocking threads. It holds one only while it computes, and if the caller goes
/// away it is dropped at its next `await`.
pub async fn off_thread<T: Send + 'static>(
    future: impl Future<Output = Result<T, ApiError>> + Send + 'static,
) -> Result<T, ApiError> {
    let (mut future, wakeup) = (Box::pin(future), Arc::new(Wakeup(Notify::new())));
    loop {
        let waker = Waker::from(wakeup.clone());
        let poll = move || Ok((future.as_mut().poll(&mut Context::from_waker(&waker)), future));
        future = match compute(true, poll).await? {
            (Poll::Ready(result), _) => return result,
            (Poll::Pending, future) => future,
        };
        wakeup.0.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use tokio::sync::oneshot;

    #[tokio::test]
    async fn a_computation_leaves_the_runtime_free_and_ends_with_its_caller() {
        let ((started, has_started), (release, released)) = (oneshot::channel(), mpsc::channel());
        let (finished, has_finished) = oneshot::channel();
        let caller = tokio::spawn(super::off_thread(async move {
            started.send(()).unwrap();
            released.recv().unwrap();
            tokio::task::yield_now().await;
            finished.send(()).unwrap();
            Ok(())
        }));
        // The runtime's only thread gets here while the computation is still blocked.
        has_started.await.unwrap();
        caller.abort();
        assert!(caller.await.unwrap_err().is_cancelled());
        release.send(()).unwrap();
        assert!(has_finished.await.is_err());
    }
}
