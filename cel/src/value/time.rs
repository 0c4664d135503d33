//! The range of timestamps, and their text.

use apimachinery::go;
use chrono::{DateTime, FixedOffset, TimeDelta, Timelike};

use crate::meter::Fault;

pub type Timestamp = DateTime<FixedOffset>;

/// A second in nanoseconds.
pub const SECOND: i64 = 1_000_000_000;
/// The start of the year 1, and the end of 9999, in Unix time.
pub const FIRST_SECOND: i64 = -62_135_596_800;
const LAST_SECOND: i64 = 253_402_300_799;
pub const OVERFLOW: &str = "timestamp overflow";

pub fn in_range(time: Timestamp) -> Result<Timestamp, Fault> {
    let fits = (FIRST_SECOND..=LAST_SECOND).contains(&time.timestamp());
    if fits { Ok(time) } else { Err(OVERFLOW.into()) }
}

pub fn from_unix(seconds: i64) -> Result<Timestamp, Fault> {
    in_range(DateTime::from_timestamp(seconds, 0).ok_or(OVERFLOW)?.fixed_offset())
}

pub fn shift(time: Timestamp, nanoseconds: i64) -> Result<Timestamp, Fault> {
    in_range(time.checked_add_signed(TimeDelta::nanoseconds(nanoseconds)).ok_or(OVERFLOW)?)
}

/// Reads RFC 3339 as Go does: with capital letters, and without leap seconds.
pub fn parse_rfc3339(text: &str) -> Option<Timestamp> {
    let time = DateTime::parse_from_rfc3339(&text.replacen(',', ".", 1)).ok()?;
    (!text.contains(['t', 'z', ' ']) && i64::from(time.nanosecond()) < SECOND).then_some(time)
}

/// Reads a string of the format `date`.
pub fn parse_date(text: &str) -> Result<Timestamp, String> {
    go::time::parse_date(text).map(Into::into)
}

/// Reads a string of the format `date-time`. That format lets more through than can be read,
/// such as small letters. Go then reports on the last layout that it tried, which has no zone.
pub fn parse_date_time(text: &str) -> Result<Timestamp, String> {
    if text.is_empty() {
        return Ok(DateTime::UNIX_EPOCH.into());
    }
    parse_rfc3339(text).map_or_else(|| go::time::parse_local(text).map(Into::into), Ok)
}

/// RFC 3339, with no more digits after the point than are needed.
pub fn format(time: &Timestamp) -> String {
    let seconds = time.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
    let seconds = seconds.trim_end_matches('0').trim_end_matches('.');
    match time.offset().local_minus_utc() {
        0 => format!("{seconds}Z"),
        _ => format!("{seconds}{}", time.offset()),
    }
}
