//! Semantic versions.

use std::cmp::Ordering;

use apimachinery::go::quote;

use crate::meter::{Fault, Meter};

/// A version without its build metadata, which counts for nothing.
pub struct Semver {
    pub numbers: [u64; 3],
    prerelease: Vec<Identifier>,
    /// The length of the text, which bounds the work of a comparison.
    length: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

impl Semver {
    pub fn read(text: &str, normalizing: bool) -> Result<Self, String> {
        if normalizing { Self::parse(&normalize(text)?) } else { Self::parse(text) }
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("Version string empty".into());
        }
        let [major, minor, rest] = text.splitn(3, '.').collect::<Vec<_>>()[..] else {
            return Err("No Major.Minor.Patch elements found".into());
        };
        let (rest, build) = split_off(rest, '+');
        let (patch, prerelease) = split_off(rest, '-');
        let numbers = [part(major, "Major")?, part(minor, "Minor")?, part(patch, "Patch")?];
        let prerelease = prerelease.map(Identifier::parse).collect::<Result<_, _>>()?;
        for word in build {
            if word.is_empty() {
                return Err("Build meta data is empty".into());
            }
            check_word(word, "build meta data")?;
        }
        Ok(Self { numbers, prerelease, length: text.len() })
    }

    pub fn compare(&self, other: &Self, meter: &mut Meter) -> Result<Ordering, Fault> {
        meter.work(self.length.min(other.length))?;
        Ok(self.rank().cmp(&other.rank()))
    }

    /// A release comes after its prereleases.
    fn rank(&self) -> impl Ord {
        (self.numbers, self.prerelease.is_empty(), &self.prerelease)
    }
}

impl Identifier {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" => Err("Prerelease is empty".into()),
            _ if is_numeric(text) => number(text, "Numeric PreRelease version").map(Self::Number),
            _ => check_word(text, "prerelease").map(|()| Self::Word(text.to_owned())),
        }
    }
}

/// What stands before `marker`, and the dotted words after it.
fn split_off(text: &str, marker: char) -> (&str, impl Iterator<Item = &str>) {
    let (before, after) = text.split_once(marker).map_or((text, None), |(a, b)| (a, Some(b)));
    (before, after.into_iter().flat_map(|words| words.split('.')))
}

fn is_numeric(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn check_word(text: &str, what: &str) -> Result<(), String> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Ok(());
    }
    Err(format!("Invalid character(s) found in {what} {}", quote(text)))
}

fn part(text: &str, name: &str) -> Result<u64, String> {
    if !is_numeric(text) {
        let name = name.to_ascii_lowercase();
        return Err(format!("Invalid character(s) found in {name} number {}", quote(text)));
    }
    number(text, &format!("{name} number"))
}

fn number(digits: &str, what: &str) -> Result<u64, String> {
    if digits.len() > 1 && digits.starts_with('0') {
        return Err(format!("{what} must not contain leading zeroes \"{digits}\""));
    }
    let why = if digits.is_empty() { "invalid syntax" } else { "value out of range" };
    digits.parse().map_err(|_| format!("strconv.ParseUint: parsing \"{digits}\": {why}"))
}

/// Drops a leading `v` and leading zeros, and fills in a missing minor and patch number.
fn normalize(text: &str) -> Result<String, &'static str> {
    let trim = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<_> =
        text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(trim).collect();
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err("short version cannot contain PreRelease/Build meta data");
    }
    parts.resize(3, "0".to_owned());
    Ok(parts.join("."))
}
