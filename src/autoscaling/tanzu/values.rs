//! Reads the values of settings, quoted or not.

use apimachinery::go;
use serde_json::Value;

/// A value as text. It is empty for a key that was left empty.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        _ => value.to_string(),
    }
}

pub(super) fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" | "1" => Ok(true),
        "false" | "no" | "n" | "off" | "0" => Ok(false),
        _ => Err(format!("must be true or false, not {text:?}")),
    }
}

/// An int32 that is not negative.
pub(super) fn count(text: &str) -> Result<i32, String> {
    at_least(0, text)
}

/// A pool's upper bound.
pub(super) fn max_size(text: &str) -> Result<i32, String> {
    at_least(1, text)
}

fn at_least(least: i32, text: &str) -> Result<i32, String> {
    text.parse()
        .ok()
        .filter(|&number| number >= least)
        .ok_or_else(|| format!("must be a whole number from {least} to {}, not {text:?}", i32::MAX))
}

/// A Go duration, spelled so that the ClusterAutoscaler's schema accepts it.
pub(super) fn duration(text: &str) -> Result<String, String> {
    match go::parse_duration(text) {
        Ok(..0) => Err(format!("must not be negative, not {text:?}")),
        Ok(_) if fits_schema(text) => Ok(text.to_owned()),
        Ok(nanoseconds) => Ok(go::format_duration(nanoseconds)),
        Err(_) => Err(format!("must be a duration such as 10m or 1h30m, not {text:?}")),
    }
}

/// Go also takes `0`, `+1m`, `.5h`, `1.h` and a Greek mu, which the schema refuses.
fn fits_schema(duration: &str) -> bool {
    let is_digit = |character: char| character.is_ascii_digit();
    let mut around_points = duration.split('.').zip(duration.split('.').skip(1));
    duration.starts_with(is_digit)
        && !duration.ends_with(is_digit)
        && !duration.contains('\u{3bc}')
        && around_points
            .all(|(before, after)| before.ends_with(is_digit) && after.starts_with(is_digit))
}
