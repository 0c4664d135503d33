//! The time that objects see. Network time-outs, certificates and leases stay on real time.

use apimachinery::time::Time;

/// One server's time.
#[derive(Clone, Default)]
pub struct Clock {}

impl Clock {
    pub fn now(&self) -> Time {
        Time::from(std::time::SystemTime::now())
    }

    pub async fn sleep_until(&self, time: Time) {
        while let Ok(rest) = (time - self.now()).to_std()
            && !rest.is_zero()
        {
            tokio::time::sleep(rest).await;
        }
    }
}
