//! A CronJob's schedule and time zone. Clients show the messages of upstream's cron library.

use std::num::IntErrorKind::{NegOverflow, PosOverflow};
use std::num::ParseIntError;

use apimachinery::go::{parse_duration, quote};
use jiff::tz::TimeZoneDatabase;

const DESCRIPTORS: [&str; 7] =
    ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

/// One of the five fields. Its names stand for the numbers from `min` on.
struct Field {
    min: u64,
    max: u64,
    names: &'static str,
}

const FIELDS: [Field; 5] = [
    Field { min: 0, max: 59, names: "" },
    Field { min: 0, max: 23, names: "" },
    Field { min: 1, max: 31, names: "" },
    Field { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec" },
    Field { min: 0, max: 6, names: "sun mon tue wed thu fri sat" },
];

pub fn faults(schedule: &str) -> Vec<String> {
    let zone = "cannot use TZ or CRON_TZ in schedule, use timeZone field instead";
    check(schedule).err().into_iter().chain(schedule.contains("TZ").then(|| zone.into())).collect()
}

fn check(mut schedule: &str) -> Result<(), String> {
    if let Some(rest) = schedule.strip_prefix("TZ=").or(schedule.strip_prefix("CRON_TZ=")) {
        let (zone, rest) = rest.split_once(' ').ok_or("invalid schedule format")?;
        if !zone.is_empty() && !is_zone(zone) {
            return Err(format!("provided bad location {zone}: unknown time zone {zone}"));
        }
        schedule = rest.trim();
    }
    if let Some(period) = schedule.strip_prefix("@every ") {
        let fault = |why| format!("failed to parse duration {schedule}: {why}");
        return parse_duration(period).map(drop).map_err(fault);
    } else if DESCRIPTORS.contains(&schedule) {
        return Ok(());
    } else if schedule.starts_with('@') {
        return Err(format!("unrecognized descriptor: {schedule}"));
    }
    let texts: Vec<_> = schedule.split_whitespace().collect();
    if texts.len() != FIELDS.len() {
        return Err(format!(
            "expected exactly 5 fields, found {}: [{}]",
            texts.len(),
            texts.join(" ")
        ));
    }
    FIELDS.iter().zip(texts).try_for_each(|(field, text)| {
        text.split(',').filter(|range| !range.is_empty()).try_for_each(|range| field.check(range))
    })
}

fn number(text: &str) -> Result<u64, String> {
    let number: i64 = text.parse().map_err(|error: ParseIntError| {
        let overflows = matches!(error.kind(), PosOverflow | NegOverflow);
        let why = if overflows { "value out of range" } else { "invalid syntax" };
        format!("failed to parse int from {text}: strconv.Atoi: parsing {}: {why}", quote(text))
    })?;
    number.try_into().map_err(|_| format!("negative number ({number}) not allowed: {text}"))
}

impl Field {
    fn value(&self, text: &str) -> Result<u64, String> {
        let mut names = self.names.split_whitespace().zip(self.min..);
        names
            .find(|(name, _)| name.eq_ignore_ascii_case(text))
            .map_or_else(|| number(text), |it| Ok(it.1))
    }

    /// One of `*`, `3` and `3-5`, with or without a step such as `/2`.
    fn check(&self, range: &str) -> Result<(), String> {
        let Self { min, max, .. } = *self;
        let (span, step) = range.split_once('/').map_or((range, None), |(a, b)| (a, Some(b)));
        let (start, end) = match *Vec::from_iter(span.split('-')) {
            [] | ["*" | "?", ..] => (min, max),
            [only] => (self.value(only)?, if step.is_some() { max } else { self.value(only)? }),
            [first, last] => (self.value(first)?, self.value(last)?),
            [first, ..] => return self.value(first).and(Err(format!("too many hyphens: {range}"))),
        };
        let why = match step.filter(|step| !step.contains('/')).map(number).transpose()? {
            None if step.is_some() => "too many slashes".to_owned(),
            _ if start < min => format!("beginning of range ({start}) below minimum ({min})"),
            _ if end > max => format!("end of range ({end}) above maximum ({max})"),
            _ if start > end => format!("beginning of range ({start}) beyond end of range ({end})"),
            Some(0) => "step of range should be a positive number".to_owned(),
            _ => return Ok(()),
        };
        Err(format!("{why}: {range}"))
    }
}

fn is_zone(name: &str) -> bool {
    name == "Local"
        || TimeZoneDatabase::bundled().get(name).is_ok_and(|it| it.iana_name() == Some(name))
}

pub fn zone_faults(name: &str) -> Vec<String> {
    if name.is_empty() {
        return vec!["timeZone must be nil or non-empty string".into()];
    }
    let local = name.eq_ignore_ascii_case("Local").then(|| {
        "timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"
            .into()
    });
    local.into_iter().chain((!is_zone(name)).then(|| format!("unknown time zone {name}"))).collect()
}
