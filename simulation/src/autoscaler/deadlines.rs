//! The times that a pass has compared the present with.

use std::time::Duration;

use crate::time::Time;

/// The time between two passes.
pub(crate) const SCAN_INTERVAL: Duration = Duration::from_secs(10);

/// A pass asks this, and never the clock, whether a time has come. So it knows the first moment at
/// which an unchanged cluster could get another answer, and the passes before that can be skipped.
pub(super) struct Deadlines {
    pub now: Time,
    pub next: Time,
}

impl Deadlines {
    pub fn new(now: Time) -> Self {
        Self { now, next: Time::MAX }
    }

    pub fn reached(&mut self, time: Time) -> bool {
        if time > self.now {
            self.next = self.next.min(time);
        }
        time <= self.now
    }

    /// Whether the present is strictly after `time`.
    pub fn passed(&mut self, time: Time) -> bool {
        self.reached(time + Duration::from_millis(1))
    }

    /// The pass has changed what the next one starts from.
    pub fn look_again(&mut self) {
        self.next = self.now;
    }
}
