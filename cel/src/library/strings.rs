//! Functions of strings. Positions count characters, not bytes.

use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::{List, Value};

overloads! { meter;
    "string::contains(string) bool", [Str(text), Str(part)] => {
        meter.charge(text.len().div_ceil(10).saturating_mul(part.len().div_ceil(10)))?;
        text.contains(&**part)
    };
    "string::startsWith(string) bool", [Str(text), Str(part)] =>
        meter.scan(text.len()).map(|()| text.starts_with(&**part))?;
    "string::endsWith(string) bool", [Str(text), Str(part)] =>
        meter.scan(text.len()).map(|()| text.ends_with(&**part))?;

    "string::lowerAscii() string", [Str(text)] =>
        meter.scan(text.len()).map(|()| text.to_ascii_lowercase())?;
    "string::upperAscii() string", [Str(text)] =>
        meter.scan(text.len()).map(|()| text.to_ascii_uppercase())?;
    "string::trim() string", [Str(text)] =>
        meter.scan(text.len()).map(|()| text.trim().to_owned())?;
    "strings.quote(string) string", [Str(text)] => meter.scan(text.len()).map(|()| quote(text))?;

    "string::charAt(int) string", [Str(text), Int(at)] => {
        meter.work(text.len() / 4)?;
        text[byte_at(text, *at)?..].chars().take(1).collect::<String>()
    };
    "string::substring(int) string", [Str(text), Int(start)] => {
        meter.scan(text.len())?;
        text[byte_at(text, *start)?..].to_owned()
    };
    "string::substring(int, int) string", [Str(text), Int(start), Int(end)] =>
        meter.scan(text.len()).and_then(|()| substring(text, *start, *end))?;

    "string::indexOf(string) int", [Str(text), Str(part)] => index_of(text, part, 0, meter)?;
    "string::indexOf(string, int) int", [Str(text), Str(part), Int(from)] =>
        index_of(text, part, *from, meter)?;
    "string::lastIndexOf(string) int", [Str(text), Str(part)] =>
        meter.charge(text.len() / 10).map(|()| position(text, text.rfind(&**part)))?;
    "string::lastIndexOf(string, int) int", [Str(text), Str(part), Int(from)] =>
        last_index_of(text, part, *from, meter)?;

    "string::replace(string, string) string", [Str(text), Str(old), Str(new)] =>
        replace(text, old, new, -1, meter)?;
    "string::replace(string, string, int) string", [Str(text), Str(old), Str(new), Int(limit)] =>
        replace(text, old, new, *limit, meter)?;
    "string::split(string) list<string>", [Str(text), Str(separator)] =>
        split(text, separator, -1, meter)?;
    "string::split(string, int) list<string>", [Str(text), Str(separator), Int(limit)] =>
        split(text, separator, *limit, meter)?;
    "list<string>::join() string", [List(parts)] => join(parts, "", meter)?;
    "list<string>::join(string) string", [List(parts), Str(separator)] =>
        join(parts, separator, meter)?;
}

/// A negative limit is none.
pub(super) fn at_most(limit: i64) -> usize {
    usize::try_from(limit).unwrap_or(usize::MAX)
}

fn out_of_range(position: i64) -> Fault {
    format!("index out of range: {position}").into()
}

/// Where the character at `position` starts. The end of the text is a position too.
fn byte_at(text: &str, position: i64) -> Result<usize, Fault> {
    let mut starts = text.char_indices().map(|(start, _)| start).chain([text.len()]);
    starts.nth(at_most(position)).ok_or_else(|| out_of_range(position))
}

fn position(text: &str, byte: Option<usize>) -> i64 {
    byte.map_or(-1, |byte| text[..byte].chars().count() as i64)
}

fn substring(text: &str, start: i64, end: i64) -> Result<String, Fault> {
    if start > end {
        return Err(format!("invalid substring range. start: {start}, end: {end}").into());
    }
    Ok(text[byte_at(text, start)?..byte_at(text, end)?].to_owned())
}

fn index_of(text: &str, part: &str, from: i64, meter: &mut Meter) -> Result<i64, Fault> {
    meter.charge(text.len() / 10)?;
    match byte_at(text, from) {
        _ if part.is_empty() => Ok(from),
        Ok(start) => Ok(position(text, text[start..].find(part).map(|found| start + found))),
        Err(fault) if from < 0 => Err(fault),
        Err(_) => Ok(-1),
    }
}

fn last_index_of(text: &str, part: &str, from: i64, meter: &mut Meter) -> Result<i64, Fault> {
    meter.charge(text.len() / 10)?;
    match byte_at(text, from) {
        _ if part.is_empty() => Ok(from),
        Ok(start) if start < text.len() => {
            let end = text.floor_char_boundary(start + part.len());
            Ok(position(text, text[..end].rfind(part)))
        }
        Err(fault) if from < 0 => Err(fault),
        _ => Ok(-1),
    }
}

fn replace(
    text: &str,
    old: &str,
    new: &str,
    limit: i64,
    meter: &mut Meter,
) -> Result<String, Fault> {
    meter.scan(2 * text.len())?;
    meter.work(text.matches(old).take(at_most(limit)).count().saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, at_most(limit)))
}

fn split<'a>(text: &str, by: &str, limit: i64, meter: &mut Meter) -> Result<Vec<Value<'a>>, Fault> {
    meter.scan(2 * text.len())?;
    let limit = at_most(limit);
    let part = |part: &str| meter.build(2).map(|()| part.to_owned().into());
    if !by.is_empty() {
        return text.splitn(limit, by).map(part).collect();
    }
    let characters = text.char_indices().take(limit).enumerate().map(|(count, (start, each))| {
        if count + 1 == limit { &text[start..] } else { &text[start..start + each.len_utf8()] }
    });
    characters.map(part).collect()
}

fn join(parts: &List, separator: &str, meter: &mut Meter) -> Result<String, Fault> {
    let mut joined = String::new();
    for (index, part) in parts.iter().enumerate() {
        let part = part?;
        let Str(text) = &part else { return Err(format!("join: invalid input: {part}").into()) };
        meter.work(8 + separator.len() + text.len())?;
        joined.extend([if index == 0 { "" } else { separator }, text]);
    }
    meter.scan(2 * joined.len())?;
    Ok(joined)
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match ('\x07'..).zip("abtnvfr".chars()).find(|(control, _)| *control == character) {
            Some((_, letter)) => quoted.extend(['\\', letter]),
            None if matches!(character, '"' | '\\') => quoted.extend(['\\', character]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}
