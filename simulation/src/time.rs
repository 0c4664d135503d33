//! Instants on the simulated clock.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

use apimachinery::go;
use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instant, to the millisecond, between the years 1970 and 9999. Arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    /// The end of time. Nothing that is due then ever happens.
    pub const MAX: Self = Self(253_402_300_799_000);

    /// The instant that many milliseconds after the start of 1970.
    pub fn from_unix_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::MAX.0))
    }

    /// The milliseconds since the start of 1970.
    pub fn unix_millis(self) -> i64 {
        self.0
    }

    /// How long after `earlier` this is, or zero.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }

    pub(crate) fn unix_seconds(self) -> i64 {
        self.0 / 1000
    }
}

fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_unix_millis(self.0.saturating_add(millis(span)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_unix_millis(self.0.saturating_sub(millis(span)))
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(instant: DateTime<Utc>) -> Self {
        Self::from_unix_millis(instant.timestamp_millis())
    }
}

impl From<Time> for DateTime<Utc> {
    fn from(time: Time) -> Self {
        Self::from_timestamp_millis(time.0).unwrap_or_default()
    }
}

/// RFC 3339 in whole seconds, as Kubernetes writes it.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&DateTime::from(*self).to_rfc3339_opts(SecondsFormat::Secs, true))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let instant = DateTime::parse_from_rfc3339(&String::deserialize(deserializer)?);
        Ok(instant.map_err(de::Error::custom)?.to_utc().into())
    }
}

/// A count of seconds from an object, in which a negative one means none.
pub(crate) fn seconds(count: impl Into<i64>) -> Duration {
    Duration::from_secs(u64::try_from(count.into()).unwrap_or(0))
}

/// A Go duration that isn't negative.
pub(crate) fn parse_duration(text: &str) -> Option<Duration> {
    u64::try_from(go::parse_duration(text.trim()).ok()?).ok().map(Duration::from_nanos)
}

/// A duration as Go writes it, such as `10m0s`.
pub(crate) fn format_duration(span: Duration) -> String {
    go::format_duration(i64::try_from(span.as_nanos()).unwrap_or(i64::MAX))
}
