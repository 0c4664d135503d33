//! The formats for dates and durations.

use chrono::NaiveDate;

use super::{is_match, is_space};
use crate::go;

const SECOND: i64 = 1_000_000_000;

/// For each unit: its abbreviations, the word that its longer names begin with, and its length.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs"], "micro", 1_000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", 3_600 * SECOND),
    (&["d"], "day", 86_400 * SECOND),
    (&["w", "wk"], "week", 604_800 * SECOND),
];

pub(super) fn is_date(text: &str) -> bool {
    let date = || {
        let mut parts = text.split('-');
        let mut number = |width| {
            let digits = parts.next().filter(|part| part.len() == width && !part.starts_with('+'));
            digits?.parse::<u16>().ok()
        };
        NaiveDate::from_ymd_opt(number(4)?.into(), number(2)?.into(), number(2)?.into())
    };
    text.len() == 10 && date().is_some()
}

pub(super) fn is_date_time(text: &str) -> bool {
    const TIME: &str = "^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$";
    let mut parts = text.split(['T', 't']);
    parts.next().is_some_and(is_date) && parts.next().is_some_and(|time| is_match!(TIME, time))
}

/// Reads the format `duration`, in nanoseconds: Go's form, or else any text with terms such as
/// `3 days` in it.
pub fn parse_duration(text: &str) -> Result<i64, String> {
    if let Ok(nanoseconds) = go::parse_duration(text) {
        return Ok(nanoseconds);
    }
    let mut total = None;
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (digits, after) = split_while(&rest[start..], |c| c.is_ascii_digit());
        let is_letter = |c: char| c.is_ascii_alphabetic() || c == 'µ';
        let (word, after) = split_while(after.trim_start_matches(is_space), is_letter);
        rest = after;
        if word.is_empty() {
            continue;
        }
        let count: i64 = digits
            .parse()
            .map_err(|_| format!("strconv.Atoi: parsing \"{digits}\": value out of range"))?;
        let word = word.to_ascii_lowercase();
        let unit =
            UNITS.iter().find(|(short, long, _)| short.contains(&&*word) || word.starts_with(long));
        if let Some((_, _, length)) = unit {
            total = Some(count.wrapping_mul(*length).wrapping_add(total.unwrap_or(0)));
        }
    }
    total.ok_or_else(|| format!("unable to parse {text} as duration"))
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_add_up_their_terms() {
        assert_eq!(parse_duration("1w 2 Days"), Ok(9 * 86_400 * 1_000_000_000));
        assert_eq!(parse_duration("1y"), Err("unable to parse 1y as duration".into()));
    }
}
