//! Timestamps and durations.

use apimachinery::go::{self, quote};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, TimeDelta, Timelike};
use jiff::tz::TimeZoneDatabase;

use crate::cel::meter::Fault;
use crate::cel::value::Value;
use crate::cel::value::Value::*;

pub type Timestamp = DateTime<FixedOffset>;

/// A second in nanoseconds.
pub const SECOND: i64 = 1_000_000_000;
/// The start of the year 1, and the end of 9999, in Unix time.
pub const FIRST_SECOND: i64 = -62_135_596_800;
const LAST_SECOND: i64 = 253_402_300_799;
const OVERFLOW: &str = "timestamp overflow";

overloads! { _meter;
    "duration::getHours() int", [Duration(nanos)] => nanos / (3600 * SECOND);
    "duration::getMinutes() int", [Duration(nanos)] => nanos / (60 * SECOND);
    "duration::getSeconds() int", [Duration(nanos)] => nanos / SECOND;
    "duration::getMilliseconds() int", [Duration(nanos)] => nanos / 1_000_000;

    "timestamp::getFullYear() int" | "timestamp::getFullYear(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.year());
    "timestamp::getMonth() int" | "timestamp::getMonth(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.month0());
    "timestamp::getDayOfYear() int" | "timestamp::getDayOfYear(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.ordinal0());
    "timestamp::getDayOfMonth() int" | "timestamp::getDayOfMonth(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.day0());
    "timestamp::getDate() int" | "timestamp::getDate(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.day());
    "timestamp::getDayOfWeek() int" | "timestamp::getDayOfWeek(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.weekday().num_days_from_sunday());
    "timestamp::getHours() int" | "timestamp::getHours(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.hour());
    "timestamp::getMinutes() int" | "timestamp::getMinutes(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.minute());
    "timestamp::getSeconds() int" | "timestamp::getSeconds(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.second());
    "timestamp::getMilliseconds() int" | "timestamp::getMilliseconds(string) int",
        [Time(time), zone @ ..] => i64::from(local(time, zone)?.nanosecond() / 1_000_000);
}

/// The time on the clock in a zone, which is a name, an offset like `-08:00`, or else UTC.
fn local(time: &Timestamp, zone: &[Value]) -> Result<NaiveDateTime, Fault> {
    let zone = match zone {
        [Str(zone)] if !matches!(&**zone, "" | "Local") => &**zone,
        _ => return Ok(time.naive_utc()),
    };
    let Some((hours, minutes)) = zone.split_once(':') else {
        let offset = offset_in(zone, *time).ok_or_else(|| format!("unknown time zone {zone}"))?;
        return Ok(time.with_timezone(&offset).naive_local());
    };
    let number = |text: &str| {
        let invalid = |_| format!("strconv.Atoi: parsing {}: invalid syntax", quote(text));
        text.parse::<i32>().map(i64::from).map_err(invalid)
    };
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let offset = TimeDelta::minutes(number(hours)? * 60 + sign * number(minutes)?);
    Ok(time.naive_utc().checked_add_signed(offset).ok_or(OVERFLOW)?)
}

fn offset_in(name: &str, time: Timestamp) -> Option<FixedOffset> {
    // Go's lookup minds the case.
    let zone =
        TimeZoneDatabase::bundled().get(name).ok().filter(|zone| zone.iana_name() == Some(name))?;
    let instant = jiff::Timestamp::from_second(time.timestamp()).unwrap_or(jiff::Timestamp::MAX);
    FixedOffset::east_opt(zone.to_offset(instant).seconds())
}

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
