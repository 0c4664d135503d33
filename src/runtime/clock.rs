//! The time that objects see. Network time-outs, certificates and leases stay on real time.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use apimachinery::time::Time;
use chrono::TimeDelta;
use tokio::sync::watch;

const MAX_SPEED: u32 = 100_000;

/// How a server's time passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClockMode {
    /// As fast as the system's.
    #[default]
    Real,
    /// This many times as fast, from 1 to 100,000.
    Scaled(u32),
    /// Only when it is advanced. It starts at the beginning of 2025.
    Manual,
}

impl ClockMode {
    pub(crate) fn speed(self) -> u32 {
        match self {
            Self::Real => 1,
            Self::Scaled(speed) => speed,
            Self::Manual => 0,
        }
    }

    pub(crate) fn check(self) -> Result<Self, String> {
        match self {
            Self::Scaled(speed) if !(1..=MAX_SPEED).contains(&speed) => {
                Err(format!("a clock's speed must be from 1x to {MAX_SPEED}x"))
            }
            _ => Ok(self),
        }
    }
}

impl FromStr for ClockMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "real" => Ok(Self::Real),
            "manual" => Ok(Self::Manual),
            other => {
                let speed = other.strip_suffix(['x', '×']).and_then(|speed| speed.parse().ok());
                Self::Scaled(speed.ok_or("use real, manual, or a whole speed such as 60x")?).check()
            }
        }
    }
}

impl fmt::Display for ClockMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real => f.write_str("real"),
            Self::Scaled(speed) => write!(f, "{speed}x"),
            Self::Manual => f.write_str("manual"),
        }
    }
}

/// What a clock showed at one moment of the system's time, and how fast it went on from there.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub time: Time,
    pub system_time: Time,
    pub speed: u32,
}

impl Reading {
    /// A clock that shows `time` at this moment.
    pub fn new(time: Time, speed: u32) -> Self {
        Self { time, system_time: system_time(), speed }
    }

    pub fn now(self) -> Time {
        let passed = (system_time() - self.system_time).to_std().unwrap_or_default();
        after(self.time, passed.saturating_mul(self.speed)).unwrap_or(Clock::END)
    }
}

pub fn system_time() -> Time {
    SystemTime::now().into()
}

/// `span` after `time`, unless that is past [`Clock::END`].
pub fn after(time: Time, span: Duration) -> Option<Time> {
    time.checked_add_signed(TimeDelta::from_std(span).ok()?).filter(|time| *time <= Clock::END)
}

/// One server's time. The default is the system's own.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<watch::Sender<Reading>>>);

impl Clock {
    /// Where a manual clock starts: 2025-01-01.
    pub const START: Time = Time::from_timestamp(1_735_689_600, 0).expect("a date");
    /// Where every clock stops: 9000-01-01, which leaves deadlines their four digits.
    pub const END: Time = Time::from_timestamp(221_845_392_000, 0).expect("a date");

    pub fn new(reading: Reading) -> Self {
        Self(Some(watch::Sender::new(reading).into()))
    }

    pub fn now(&self) -> Time {
        self.0.as_ref().map_or_else(system_time, |reading| reading.borrow().now())
    }

    /// Moves any clock but the system's.
    pub fn set(&self, reading: Reading) {
        if let Some(current) = &self.0 {
            current.send_replace(reading);
        }
    }

    pub async fn sleep_until(&self, time: Time) {
        let mut readings = self.0.as_ref().map(|reading| reading.subscribe());
        while let Ok(rest) = (time - self.now()).to_std()
            && !rest.is_zero()
        {
            let Some(readings) = &mut readings else {
                tokio::time::sleep(rest).await;
                continue;
            };
            let speed = if time > Self::END { 0 } else { readings.borrow().speed };
            match rest.checked_div(speed) {
                Some(rest) => drop(tokio::time::timeout(rest, readings.changed()).await),
                None => drop(readings.changed().await),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_are_read_as_people_type_them() {
        assert_eq!(" Manual".parse(), Ok(ClockMode::Manual));
        assert_eq!("60X".parse(), Ok(ClockMode::Scaled(60)));
        for wrong in ["60", "0x", "-1x", "0.5x", "100001x", "fast", ""] {
            assert!(wrong.parse::<ClockMode>().is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_fast_clock_runs_ahead_but_not_past_the_end() {
        let reading = |ago, speed| Reading {
            time: Clock::START,
            system_time: system_time() - TimeDelta::days(ago),
            speed,
        };
        assert_eq!((reading(1, 60).now() - Clock::START).num_days(), 60);
        assert_eq!(reading(1, 0).now(), Clock::START);
        assert_eq!(reading(1000, MAX_SPEED).now().to_string(), "9000-01-01 00:00:00 UTC");
    }
}
