//! Which failures of a call to the cluster may pass, and how long to wait for that.

use std::time::Duration;

use hyper::StatusCode;
use hyper::header::RETRY_AFTER;
use hyper::http::response::Parts;
use tokio::time::Instant;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Retries {
    made: u32,
    deadline: Instant,
}

impl Retries {
    pub(super) fn until(deadline: Instant) -> Self {
        Self { made: 0, deadline }
    }

    /// The pause before another attempt, if there is to be one. No `answer` is a broken connection.
    pub(super) fn pause_after(&mut self, answer: Option<&Parts>) -> Option<Duration> {
        let may_pass = answer.is_none_or(|answer| {
            answer.status == StatusCode::TOO_MANY_REQUESTS || answer.status.is_server_error()
        });
        if !may_pass || self.made == RETRIES {
            return None;
        }
        let asked = answer.and_then(|it| it.headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok());
        // Calls that failed together must not come back together.
        let backoff = (FIRST_PAUSE * (1 << self.made)).mul_f64(1.0 + fastrand::f64() / 2.0);
        let pause = backoff.max(asked.map_or(Duration::ZERO, Duration::from_secs));
        self.made += 1;
        (pause < self.deadline.saturating_duration_since(Instant::now())).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use hyper::Response;

    use super::*;

    #[test]
    fn waits_as_long_as_it_is_asked_to_if_there_is_time() {
        for (asked, seconds) in
            [("3", Some(3)), ("soon", Some(0)), ("100", None), ("18446744073709551615", None)]
        {
            let answer = Response::builder().status(429).header(RETRY_AFTER, asked).body(());
            let mut retries = Retries::until(Instant::now() + Duration::from_secs(100));
            let pause = retries.pause_after(Some(&answer.unwrap().into_parts().0));
            assert_eq!(pause.map(|pause| pause.as_secs()), seconds, "{asked}");
        }
    }
}
