//! What the tests share: a server process, an HTTP client and objects to send.

mod client;
pub mod objects;
mod process;

use std::time::Duration;

use tokio::time::{Instant, sleep};

pub use client::{Client, Reply};
pub use process::{Exit, Process, run};

/// How long a test waits before it calls something stuck. Generous, since a pass never waits it out.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Repeats `probe` until it gives a value, and panics naming `what` if it never does.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(10)).await;
    }
}

/// Awaits `future`, and panics naming `what` if it hangs.
pub async fn patiently<T>(what: &str, future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(PATIENCE, future).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
