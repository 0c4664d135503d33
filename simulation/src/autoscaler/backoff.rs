//! How long a group is left alone after a failed scale-up.

use std::time::Duration;

use crate::time::Time;

const FIRST: Duration = Duration::from_secs(5 * 60);
const LONGEST: Duration = Duration::from_secs(30 * 60);
const FORGOTTEN_AFTER: Duration = Duration::from_secs(3 * 3600);

#[derive(Clone, PartialEq)]
pub(crate) struct Backoff {
    failed: Time,
    length: Duration,
    pub code: &'static str,
    pub message: String,
}

impl Backoff {
    /// A failure during a back-off restarts it. One after it doubles it.
    pub(super) fn after(
        last: Option<&Self>,
        now: Time,
        code: &'static str,
        message: String,
    ) -> Self {
        let length = match last.filter(|last| now <= last.failed + FORGOTTEN_AFTER) {
            Some(last) if last.until() < now => LONGEST.min(last.length * 2),
            Some(last) => last.length,
            None => FIRST,
        };
        Self { failed: now, length, code, message }
    }

    pub fn until(&self) -> Time {
        self.failed + self.length
    }
}
