//! A CronJob's schedule.

use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDate, Timelike, Utc};
use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::workloads::CronJobSpec;
use crate::time::{Time, parse_duration};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

pub(crate) enum Schedule {
    Every(Duration),
    Calendar(Calendar, TimeZone),
}

pub(crate) struct Calendar {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
}

/// The values that one field allows, as bits.
struct Field {
    values: u64,
    is_star: bool,
}

impl Field {
    fn parse(text: &str, low: u32, high: u32, names: &[&str]) -> Option<Self> {
        let value = |text: &str| {
            let named = (low..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(text));
            let value = named.map(|(value, _)| value).or_else(|| text.parse().ok());
            value.filter(|value| (low..=high).contains(value))
        };
        let mut field = Self { values: 0, is_star: false };
        for item in text.split(',') {
            let (range, step) = match item.split_once('/') {
                Some((range, step)) => {
                    (range, Some(step.parse::<usize>().ok().filter(|step| *step > 0)?))
                }
                None => (item, None),
            };
            let (first, last) = match range.split_once('-') {
                _ if matches!(range, "*" | "?") => {
                    field.is_star |= step.is_none_or(|step| step == 1);
                    (low, high)
                }
                Some((first, last)) => (value(first)?, value(last)?),
                None => (value(range)?, if step.is_some() { high } else { value(range)? }),
            };
            (first..=last).step_by(step.unwrap_or(1)).for_each(|value| field.values |= 1 << value);
        }
        (field.values != 0).then_some(field)
    }

    fn has(&self, value: u32) -> bool {
        self.values >> value & 1 == 1
    }
}

impl Schedule {
    pub fn of(spec: &CronJobSpec) -> Option<Self> {
        let zone = match &spec.time_zone {
            Some(name) => TimeZoneDatabase::bundled().get(name).ok()?,
            None => TimeZone::UTC,
        };
        Self::parse(&spec.schedule, zone)
    }

    fn parse(text: &str, zone: TimeZone) -> Option<Self> {
        let text = match text.trim() {
            "@yearly" | "@annually" => "0 0 1 1 *",
            "@monthly" => "0 0 1 * *",
            "@weekly" => "0 0 * * 0",
            "@daily" | "@midnight" => "0 0 * * *",
            "@hourly" => "0 * * * *",
            other => other,
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["@every", span] => {
                Some(Self::Every(Duration::from_secs(parse_duration(span)?.as_secs().max(1))))
            }
            [minutes, hours, days, months, weekdays] => Some(Self::Calendar(
                Calendar {
                    minutes: Field::parse(minutes, 0, 59, &[])?,
                    hours: Field::parse(hours, 0, 23, &[])?,
                    days: Field::parse(days, 1, 31, &[])?,
                    months: Field::parse(months, 1, 12, &MONTHS)?,
                    weekdays: Field::parse(weekdays, 0, 6, &WEEKDAYS)?,
                },
                zone,
            )),
            _ => None,
        }
    }

    /// The first time after `time`, if there is one within five years. As on a cluster, a time
    /// that a change of the clocks skips has no run, and one that it repeats has two.
    pub fn after(&self, time: Time) -> Option<Time> {
        let (calendar, zone) = match self {
            Self::Every(span) => return Some(time + *span).filter(|next| *next < Time::MAX),
            Self::Calendar(calendar, zone) => (calendar, zone),
        };
        let mut after = time.unix_millis();
        let mut period = Timestamp::from_millisecond(after).ok()?;
        loop {
            let offset = i64::from(zone.to_offset(period).seconds()) * 1000;
            let local = calendar.after(Time::from_unix_millis(after + offset))?;
            let next = local.unix_millis() - offset;
            match zone.following(period).next().map(|change| change.timestamp()) {
                Some(change) if change.as_millisecond() <= next => {
                    (after, period) = (change.as_millisecond() - 1, change);
                }
                _ => return Some(Time::from_unix_millis(next)).filter(|next| *next < Time::MAX),
            }
        }
    }
}

impl Calendar {
    /// Both times are on the zone's clock.
    fn after(&self, time: Time) -> Option<Time> {
        let Self { minutes, hours, days, months, weekdays } = self;
        let runs_on = |date: &NaiveDate| {
            let day = days.has(date.day());
            let weekday = weekdays.has(date.weekday().num_days_from_sunday());
            let both = days.is_star || weekdays.is_star;
            months.has(date.month()) && if both { day && weekday } else { day || weekday }
        };
        let start = DateTime::<Utc>::from(time);
        let found = start.date_naive().iter_days().take(5 * 366).filter(runs_on).find_map(|date| {
            let first =
                if date == start.date_naive() { start.hour() * 60 + start.minute() + 1 } else { 0 };
            let minute = (first..24 * 60).find(|at| hours.has(at / 60) && minutes.has(at % 60))?;
            date.and_hms_opt(minute / 60, minute % 60, 0)
        });
        Some(Time::from(found?.and_utc())).filter(|next| *next < Time::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_run_follows_the_calendar() {
        let thursday: Time = serde_json::from_str("\"2026-01-01T10:07:30Z\"").unwrap();
        for (schedule, next) in [
            ("*/15 * * * *", Some("2026-01-01T10:15:00Z")),
            ("7 10 * * *", Some("2026-01-02T10:07:00Z")),
            ("0 9-17/4 * * MON-fri", Some("2026-01-01T13:00:00Z")),
            ("0 0 20 * sat", Some("2026-01-03T00:00:00Z")),
            ("@monthly", Some("2026-02-01T00:00:00Z")),
            ("@every 90s", Some("2026-01-01T10:09:00Z")),
            ("0 0 30 feb *", None),
        ] {
            let found = Schedule::parse(schedule, TimeZone::UTC).unwrap().after(thursday);
            assert_eq!(found.map(|time| time.to_string()).as_deref(), next, "{schedule}");
        }
        assert!(
            ["* * * *", "60 * * * *", "*/0 * * * *"].iter().all(|bad| Schedule::parse(
                bad,
                TimeZone::UTC
            )
            .is_none())
        );
    }

    #[test]
    fn a_schedule_follows_its_zones_clocks() {
        let time_zone = Some("Europe/Berlin".to_owned());
        let spec = CronJobSpec { schedule: "30 2 * * *".into(), time_zone, ..Default::default() };
        let schedule = Schedule::of(&spec).unwrap();
        for (time, next) in [
            ("2026-01-01T00:00:00Z", "2026-01-01T01:30:00Z"),
            ("2026-03-28T01:30:00Z", "2026-03-30T00:30:00Z"),
            ("2026-10-24T00:30:00Z", "2026-10-25T00:30:00Z"),
            ("2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"),
            ("2026-10-25T01:30:00Z", "2026-10-26T01:30:00Z"),
        ] {
            let time = serde_json::from_value(time.into()).unwrap();
            assert_eq!(schedule.after(time).unwrap().to_string(), next);
        }
    }
}
