//! Numbers, sizes and times as people type them. An error is what follows the quoted cell.

use std::time::Duration;

use apimachinery::Quantity;
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use simulation::Time;

/// The longest run, and so the longest of any span in one.
pub const LONGEST: Duration = Duration::from_secs(3650 * 86_400);
/// A count of seconds from here on is a Unix time, in 2001 or later.
const UNIX_TIMES: f64 = 1e9;

/// `text` without grouping, and with a point for its decimal mark.
fn plain_number(text: &str) -> Result<String, String> {
    let text: String = text
        .replace('−', "-")
        .chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '’' | '_'))
        .collect();
    let Some((before, after)) = text.rsplit_once(',') else { return Ok(text) };
    let digits = after.bytes().take_while(u8::is_ascii_digit).count();
    if digits == 3 && (before.contains(',') || after.contains('.')) {
        Ok(text.replace(',', ""))
    } else if digits == 3 && (1..=3).contains(&before.len()) && before != "0" {
        Err(format!("is ambiguous: write {before}{after} or {before}.{after}"))
    } else {
        Ok(format!("{}.{after}", before.replace('.', "")))
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

pub fn whole<T: TryFrom<i64>>(text: &str) -> Result<T, String> {
    let number = number(&plain_number(text)?)
        .filter(|number| number.fract() == 0.0)
        .ok_or("is not a whole number")?;
    T::try_from(number as i64)
        .map_err(|_| if number < 0.0 { "is negative" } else { "is too large" }.to_owned())
}

/// A Quantity, in which a binary unit may be in any case and end in B.
pub fn quantity(text: &str) -> Result<Quantity, String> {
    let mut text = plain_number(text)?;
    let lower = text.to_ascii_lowercase();
    if let Some(amount) = lower.strip_suffix("ib").or_else(|| lower.strip_suffix('i')) {
        text = amount.to_ascii_uppercase() + "i";
    }
    match Quantity::parse(&text) {
        Ok(amount) if amount.is_negative() => Err("is negative".to_owned()),
        Ok(amount) if text.contains(|c: char| c.is_ascii_digit()) => Ok(amount),
        _ => Err("is not a quantity such as 2, 500m, 512Mi or 4G".to_owned()),
    }
}

fn seconds_in(text: &str) -> Result<f64, String> {
    let text = plain_number(text)?.to_lowercase();
    let clock = || match text.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [seconds] => Some(seconds),
        [hours, minutes, seconds] => Some(hours * 3600.0 + minutes * 60.0 + seconds),
        _ => None,
    };
    match clock().or_else(|| with_units(text.trim_start_matches('-'))) {
        Some(_) if text.contains('-') && !text.contains("e-") => Err("is negative".to_owned()),
        Some(seconds) if seconds >= 0.0 => Ok(seconds),
        _ => {
            Err("is not a count of seconds, or a duration such as 90m, 1h30m, 7d or 1:30:00"
                .to_owned())
        }
    }
}

/// Go's durations, with days and weeks.
fn with_units(mut text: &str) -> Option<f64> {
    let mut seconds = None;
    while !text.is_empty() {
        let (amount, rest) = text.split_at(text.find(char::is_alphabetic)?);
        let (unit, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        let unit = match unit {
            "ms" => 0.001,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            "w" | "week" | "weeks" => 604_800.0,
            _ => return None,
        };
        *seconds.get_or_insert(0.0) += number(amount)? * unit;
        text = rest;
    }
    seconds
}

fn within_limit(seconds: f64) -> Result<Duration, String> {
    if seconds > LONGEST.as_secs_f64() {
        return Err("is past the limit of ten years".to_owned());
    }
    Ok(Duration::from_millis((seconds * 1000.0).round() as u64))
}

/// A length of time.
pub fn span(text: &str) -> Result<Duration, String> {
    within_limit(seconds_in(text)?)
}

/// When something happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// After the start of the run.
    After(Duration),
    At(Time),
}

impl Moment {
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_date = text.matches(['-', '/', '.']).count() >= 2
            && text.starts_with(|c: char| c.is_ascii_digit());
        match seconds_in(text) {
            Ok(seconds) if seconds >= UNIX_TIMES && !text.ends_with(char::is_alphabetic) => {
                Self::unix(seconds)
            }
            Ok(seconds) => within_limit(seconds).map(Self::After),
            Err(_) if is_date => timestamp(text).map(Self::At),
            Err(why) => Err(why.replace("or a duration", "a timestamp, or a duration")),
        }
    }

    pub fn unix(seconds: f64) -> Result<Self, String> {
        if !(0.0..1e10).contains(&seconds) {
            return Err(
                "is too large for a Unix time in seconds; is it in milliseconds?".to_owned()
            );
        }
        Ok(Self::At(Time::from_unix_millis((seconds * 1000.0).round() as i64)))
    }
}

/// One without a zone is in UTC.
fn timestamp(text: &str) -> Result<Time, String> {
    let upper = text.to_uppercase();
    let text = upper.trim_end_matches("UTC").trim_end_matches('Z').trim().replacen('T', " ", 1);
    let year_first = text.bytes().take_while(u8::is_ascii_digit).count() == 4;
    let dates: &[&str] =
        if year_first { &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"] } else { &["%d.%m.%Y"] };
    let found = dates.iter().find_map(|date| {
        let (day, rest) = NaiveDate::parse_and_remainder(&text, date).ok()?;
        if rest.is_empty() {
            return Some(day.and_hms_opt(0, 0, 0)?.and_utc());
        }
        ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"].iter().find_map(|time| {
            let local = NaiveDateTime::parse_from_str(&text, &format!("{date} {time}"))
                .map(|local| local.and_utc());
            local
                .or_else(|_| {
                    DateTime::parse_from_str(&text, &format!("{date} {time} %#z"))
                        .map(|zoned| zoned.to_utc())
                })
                .ok()
        })
    });
    match found.filter(|instant| (0..10_000_000_000).contains(&instant.timestamp())) {
        Some(instant) => Ok(instant.into()),
        None if year_first => Err("is not a timestamp such as 2025-01-31T09:00:00Z".to_owned()),
        None => Err("is ambiguous: write the year first, as in 2025-01-31 09:00:00".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_are_read_as_people_write_them() {
        for (text, millis) in [
            ("0", 0),
            ("90", 90_000),
            ("0,5", 500),
            ("1,234.5", 1_234_500),
            ("1.234,5", 1_234_500),
            ("1,234,567", 1_234_567_000),
            ("1 200", 1_200_000),
            ("1.5E+3", 1_500_000),
            ("90 Min", 5_400_000),
            ("1d12h", 129_600_000),
            ("1:30:00", 5_400_000),
        ] {
            assert_eq!(span(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for (text, cause) in [
            ("1,200", "ambiguous"),
            ("-5m", "negative"),
            ("1:30", "not a"),
            ("NaN", "not a"),
            ("4000d", "limit"),
            ("m", "not a"),
        ] {
            assert!(span(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_timestamp_has_many_spellings_but_is_never_guessed() {
        for text in [
            "2025-02-01T09:00:00Z",
            "2025-02-01t10:00:00.000+01:00",
            "2025-02-01 09:00",
            "2025/2/1 9:00:00 AM",
            "2025-02-01 09:00:00 UTC",
            "01.02.2025 09:00",
            "1738400400",
        ] {
            assert_eq!(
                Moment::parse(text),
                Ok(Moment::At(Time::from_unix_millis(1_738_400_400_000))),
                "{text}"
            );
        }
        for (text, cause) in [
            ("01/02/2025 09:00", "ambiguous"),
            ("2025-02-30", "not a timestamp"),
            ("1738400400000", "milliseconds"),
        ] {
            assert!(Moment::parse(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_binary_unit_may_be_in_any_case_but_gb_is_refused() {
        for text in ["1.5Gi", "1,5 GiB", "1536mi"] {
            assert_eq!(quantity(text).unwrap().value(), 1536 << 20, "{text}");
        }
        assert!(["4GB", "-1", "Mi", "."].iter().all(|text| quantity(text).is_err()));
    }
}
