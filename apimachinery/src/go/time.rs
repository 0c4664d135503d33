//! Timestamps as text, with the grammar and the messages of Go's `time.Parse`.

use std::fmt::{self, Write};

use chrono::{DateTime, NaiveDate, SecondsFormat, TimeDelta, Utc};

/// Go's zero `time.Time`, the first second of the year 1, as a Unix time.
const ZERO: i64 = -62_135_596_800;

/// How much of an instant a field keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Seconds,
    Micros,
}

/// The JSON text of an instant. Go's zero time has none: it is written as null.
pub fn format(instant: DateTime<Utc>, precision: Precision) -> Option<String> {
    let (format, fraction) = match precision {
        Precision::Seconds => (SecondsFormat::Secs, 0),
        Precision::Micros => (SecondsFormat::Micros, instant.timestamp_subsec_micros()),
    };
    (instant.timestamp() != ZERO || fraction != 0).then(|| instant.to_rfc3339_opts(format, true))
}

/// Reads RFC 3339, in which microseconds must have exactly six digits.
pub fn parse(text: &str, precision: Precision) -> Result<DateTime<Utc>, String> {
    let layout = match precision {
        Precision::Seconds => "2006-01-02T15:04:05Z07:00",
        Precision::Micros => "2006-01-02T15:04:05.000000Z07:00",
    };
    parse_as(text, layout, |parser| {
        Ok(Parts { date: parser.date()?, clock: parser.clock(precision)?, offset: parser.zone()? })
    })
}

/// Reads a date alone, as its midnight in UTC.
pub fn parse_date(text: &str) -> Result<DateTime<Utc>, String> {
    parse_as(text, "2006-01-02", |parser| Ok(Parts { date: parser.date()?, ..Parts::default() }))
}

/// Reads a date and a time without a zone, as UTC.
pub fn parse_local(text: &str) -> Result<DateTime<Utc>, String> {
    parse_as(text, "2006-01-02T15:04:05", |parser| {
        let (date, clock) = (parser.date()?, parser.clock(Precision::Seconds)?);
        Ok(Parts { date, clock, ..Parts::default() })
    })
}

fn parse_as<'a>(
    text: &'a str,
    layout: &str,
    read: impl FnOnce(&mut Parser<'a>) -> Result<Parts, Fault<'a>>,
) -> Result<DateTime<Utc>, String> {
    let mut parser = Parser { rest: text.as_bytes() };
    let instant = read(&mut parser).and_then(|parts| match parser.rest {
        [] => parts.instant().ok_or(Fault::OutOfRange("day")),
        rest => Err(Fault::Extra(rest)),
    });
    instant.map_err(|fault| {
        let text = Quoted(text.as_bytes());
        match fault {
            Fault::Expected(part, rest) => format!(
                r#"parsing time {text} as "{layout}": cannot parse {} as "{part}""#,
                Quoted(rest)
            ),
            Fault::OutOfRange(unit) => format!("parsing time {text}: {unit} out of range"),
            Fault::Extra(rest) => format!("parsing time {text}: extra text: {}", Quoted(rest)),
        }
    })
}

#[derive(Default)]
struct Parts {
    date: [u32; 3],
    /// Hours, minutes, seconds and microseconds.
    clock: [u32; 4],
    offset: TimeDelta,
}

impl Parts {
    fn instant(self) -> Option<DateTime<Utc>> {
        let ([year, month, day], [hour, minute, second, micros]) = (self.date, self.clock);
        let date = NaiveDate::from_ymd_opt(year.cast_signed(), month, day)?;
        Some(date.and_hms_micro_opt(hour, minute, second, micros)?.and_utc() - self.offset)
    }
}

enum Fault<'a> {
    /// A part of the layout, and the text that is in its place.
    Expected(&'static str, &'a [u8]),
    OutOfRange(&'static str),
    Extra(&'a [u8]),
}

struct Parser<'a> {
    rest: &'a [u8],
}

impl<'a> Parser<'a> {
    fn date(&mut self) -> Result<[u32; 3], Fault<'a>> {
        let year = self.number("2006", 4)?;
        self.literal("-")?;
        let month = within(self.number("01", 2)?, 1, 12, "month")?;
        self.literal("-")?;
        Ok([year, month, self.number("02", 2)?])
    }

    fn clock(&mut self, precision: Precision) -> Result<[u32; 4], Fault<'a>> {
        self.literal("T")?;
        let hour = within(self.number("15", 2).or_else(|_| self.number("15", 1))?, 0, 23, "hour")?;
        self.literal(":")?;
        let minute = within(self.number("04", 2)?, 0, 59, "minute")?;
        self.literal(":")?;
        let second = within(self.number("05", 2)?, 0, 59, "second")?;
        Ok([hour, minute, second, self.fraction(precision)?])
    }

    fn literal(&mut self, part: &'static str) -> Result<(), Fault<'a>> {
        let rest = self.rest.strip_prefix(part.as_bytes());
        self.rest = rest.ok_or(Fault::Expected(part, self.rest))?;
        Ok(())
    }

    fn number(&mut self, part: &'static str, width: usize) -> Result<u32, Fault<'a>> {
        let (number, rest) = digits(self.rest, width).ok_or(Fault::Expected(part, self.rest))?;
        self.rest = rest;
        Ok(number)
    }

    fn fraction(&mut self, precision: Precision) -> Result<u32, Fault<'a>> {
        let fraction = match self.rest {
            [b'.' | b',', fraction @ ..] => fraction,
            _ => &[],
        };
        if precision == Precision::Micros {
            let (micros, rest) =
                digits(fraction, 6).ok_or(Fault::Expected(".000000", self.rest))?;
            self.rest = rest;
            return Ok(micros);
        }
        let width = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if width > 0 {
            self.rest = &fraction[width..];
        }
        Ok(0)
    }

    fn zone(&mut self) -> Result<TimeDelta, Fault<'a>> {
        if self.literal("Z").is_ok() {
            return Ok(TimeDelta::zero());
        }
        let malformed = Fault::Expected("Z07:00", self.rest);
        let [sign, h1, h2, b':', m1, m2, ref rest @ ..] = *self.rest else { return Err(malformed) };
        let pair = |pair: [u8; 2]| digits(&pair, 2).map(|(number, _)| number);
        let Some((hours, minutes)) = pair([h1, h2]).zip(pair([m1, m2])) else {
            return Err(malformed);
        };
        within(minutes, 0, 60, "time zone offset minute")?;
        within(hours, 0, 24, "time zone offset hour")?;
        let offset = TimeDelta::minutes(i64::from(hours * 60 + minutes));
        self.rest = rest;
        match sign {
            b'+' => Ok(offset),
            b'-' => Ok(-offset),
            _ => Err(malformed),
        }
    }
}

fn digits(text: &[u8], width: usize) -> Option<(u32, &[u8])> {
    let (digits, rest) = text.split_at_checked(width)?;
    let number = digits.iter().try_fold(0, |n, &d| Some(n * 10 + char::from(d).to_digit(10)?))?;
    Some((number, rest))
}

fn within(number: u32, min: u32, max: u32, unit: &'static str) -> Result<u32, Fault<'static>> {
    if (min..=max).contains(&number) { Ok(number) } else { Err(Fault::OutOfRange(unit)) }
}

/// Go's `time` package quotes byte by byte, unlike its `%q`.
struct Quoted<'a>(&'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'"' | b'\\' => write!(f, "\\{}", char::from(byte))?,
                b' '..=0x7f => f.write_char(char::from(byte))?,
                _ => write!(f, "\\x{byte:02x}")?,
            }
        }
        f.write_char('"')
    }
}
