//! The parts of timestamps and durations.

use apimachinery::go::quote;
use chrono::{Datelike, FixedOffset, NaiveDateTime, TimeDelta, Timelike};
use jiff::tz::TimeZoneDatabase;

use crate::meter::Fault;
use crate::value::Value;
use crate::value::Value::*;
use crate::value::time::{OVERFLOW, SECOND, Timestamp};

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
