//! What a scalar means in Kubernetes' dialect of YAML 1.1.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use granit_parser as granit;
use serde_json::Value;

use super::{DecodeError, syntax};
use crate::codec::json::{replace_invalid_utf8, stored_number};
use crate::go;

/// The type that a scalar's tag, or its quotes, ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    /// A plain scalar without a tag: its text decides.
    Implicit,
    Str,
    Null,
    Bool,
    Int,
    Float,
    Binary,
    Timestamp,
    Merge,
}

impl Tag {
    pub fn of(tag: Option<&granit::Tag>, plain: bool) -> Self {
        let Some(tag) = tag else {
            return if plain { Self::Implicit } else { Self::Str };
        };
        match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
            Some("null") => Self::Null,
            Some("bool") => Self::Bool,
            Some("int") => Self::Int,
            Some("float") => Self::Float,
            Some("binary") => Self::Binary,
            Some("timestamp") => Self::Timestamp,
            Some("merge") => Self::Merge,
            _ => Self::Str,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Implicit | Self::Str => "!!str",
            Self::Null => "!!null",
            Self::Bool => "!!bool",
            Self::Int => "!!int",
            Self::Float => "!!float",
            Self::Binary => "!!binary",
            Self::Timestamp => "!!timestamp",
            Self::Merge => "!!merge",
        }
    }
}

pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
    Text(String),
}

impl Scalar {
    pub fn into_value(self, line: usize) -> Result<Value, DecodeError> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(boolean) => boolean.into(),
            Self::Int(integer) => integer.into(),
            Self::Unsigned(integer) => (integer as f64).into(),
            Self::Float(float) if float.is_finite() => stored_number(float),
            Self::Float(float) => {
                let name = non_finite(float, ["+Inf", "-Inf", "NaN"]);
                return Err(DecodeError::new(line, format!("json: unsupported value: {name}")));
            }
            Self::Text(text) => text.into(),
        })
    }

    /// The JSON key that this becomes, or Kubernetes' description of a key that it refuses.
    pub fn into_key(self) -> Result<String, String> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Bool(boolean) => Ok(boolean.to_string()),
            Self::Int(integer) => Ok(integer.to_string()),
            // Keys are printed in single precision.
            Self::Float(float) => Ok(match (float as f32).to_string().parse::<f64>() {
                Ok(rounded) if rounded.is_finite() => go::format_float(rounded),
                _ => non_finite(float, [".inf", "-.inf", ".nan"]).to_owned(),
            }),
            Self::Null => Err("%!s(<nil>), key: <nil>".to_owned()),
            Self::Unsigned(integer) => Err(format!("uint64, key: {integer:#x}")),
        }
    }

    fn tag(&self) -> Tag {
        match self {
            Self::Null => Tag::Null,
            Self::Bool(_) => Tag::Bool,
            Self::Int(_) | Self::Unsigned(_) => Tag::Int,
            Self::Float(_) => Tag::Float,
            Self::Text(_) => Tag::Str,
        }
    }
}

fn non_finite(float: f64, [positive, negative, not_a_number]: [&str; 3]) -> &str {
    match float {
        0.0.. => positive,
        ..0.0 => negative,
        _ => not_a_number,
    }
}

/// The meaning of a scalar's text under its tag.
pub(super) fn resolve(text: Cow<'_, str>, tag: Tag, line: usize) -> Result<Scalar, DecodeError> {
    match tag {
        Tag::Implicit => Ok(implicit(&text).unwrap_or_else(|| Scalar::Text(text.into_owned()))),
        Tag::Str | Tag::Merge => Ok(Scalar::Text(text.into_owned())),
        Tag::Timestamp if is_timestamp(&text) => Ok(Scalar::Text(text.into_owned())),
        Tag::Binary => match BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok(Scalar::Text(replace_invalid_utf8(&bytes))),
            Err(_) => Err(syntax::error(line, "!!binary value contains invalid base64 data")),
        },
        _ => match implicit(&text) {
            Some(scalar) if scalar.tag() == tag => Ok(scalar),
            Some(Scalar::Int(integer)) if tag == Tag::Float => Ok(Scalar::Float(integer as f64)),
            other => {
                let (found, wanted) = (other.map_or(Tag::Str, |s| s.tag()).name(), tag.name());
                Err(syntax::error(line, format!("cannot decode {found} `{text}` as a {wanted}")))
            }
        },
    }
}

/// Whether a reader of YAML 1.1 takes this text, unquoted, for something other than a string.
pub(super) fn is_ambiguous(text: &str) -> bool {
    implicit(text).is_some() || is_timestamp(text) || is_base_60(text) || matches!(text, "<<" | "=")
}

/// The meaning of a plain scalar, unless it is a string.
fn implicit(text: &str) -> Option<Scalar> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Scalar::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Scalar::Bool(false)
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        _ => return number(text),
    })
}

fn number(text: &str) -> Option<Scalar> {
    let between_digits = |(index, _): (usize, &str)| {
        let is_digit = |index| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
        is_digit(index - 1) && is_digit(index + 1)
    };
    match text.as_bytes().first()? {
        b'0'..=b'9' | b'+' | b'-' => {}
        b'.' if text.match_indices('_').all(between_digits) => {}
        _ => return None,
    }
    let text = text.replace('_', "");
    integer(&text).or_else(|| text.parse().ok().filter(|f: &f64| f.is_finite()).map(Scalar::Float))
}

fn integer(text: &str) -> Option<Scalar> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => (10, unsigned),
    };
    // Kubernetes lets a sign follow `0b`, and no other prefix.
    if digits.starts_with(['+', '-']) && !text.starts_with("0b") {
        return None;
    }
    let magnitude = i128::from_str_radix(digits, radix).ok()?;
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    i64::try_from(value).map(Scalar::Int).or_else(|_| value.try_into().map(Scalar::Unsigned)).ok()
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `2001-12-14`, alone or before a time of day.
fn is_timestamp(text: &str) -> bool {
    let Some((_, rest)) = text.split_once('-').filter(|(year, _)| is_digits(year, 4..=4)) else {
        return false;
    };
    let (date, time) = rest.split_once(['T', 't', ' ']).unwrap_or((rest, "0:"));
    date.split_once('-')
        .is_some_and(|(month, day)| is_digits(month, 1..=2) && is_digits(day, 1..=2))
        && time.trim_start().split_once(':').is_some_and(|(hour, _)| is_digits(hour, 1..=2))
}

/// `1:30`, which Kubernetes reads as a string and other readers as 90.
fn is_base_60(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_decimal = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_place =
        |place: &str| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    text.starts_with(|first: char| first.is_ascii_digit())
        && text.split_once(':').is_some_and(|(first, rest)| {
            let (places, fraction) = rest.split_once('.').unwrap_or((rest, ""));
            is_decimal(first) && places.split(':').all(is_place) && is_decimal(fraction)
        })
}
