//! Small rules that the kinds of many groups share.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, port_name};
use openapi::view::prelude::*;

pub const PROTOCOLS: &[&str] = &["SCTP", "TCP", "UDP"];

/// The faults of a text that must be set and follow `rule`.
pub fn required(text: Text, rule: impl FnOnce(&str) -> Vec<String>) -> Vec<FieldError> {
    text.non_empty().map_or_else(|| text.check(rule), |missing| vec![missing])
}

/// The faults of a text that follows `rule` unless it is empty.
pub fn optional(text: Text, rule: impl FnOnce(&str) -> Vec<String>) -> Vec<FieldError> {
    if text.is_empty() { Vec::new() } else { text.check(rule) }
}

/// The fault of a text that must be set to one of `supported`.
pub fn required_one_of(text: Text, supported: &[&str]) -> Option<FieldError> {
    text.non_empty().or_else(|| text.one_of(supported))
}

/// A fault at `path` for each of `details`, about a text that has no view, such as a map's key.
pub fn invalid_each(path: Trail, text: &str, details: Vec<String>) -> Vec<FieldError> {
    details.into_iter().map(|detail| FieldError::invalid(path, text, detail)).collect()
}

pub fn in_range(number: Int, range: RangeInclusive<i64>) -> Option<FieldError> {
    (!range.contains(&number.value())).then(|| {
        number.invalid(format!("must be between {} and {}, inclusive", range.start(), range.end()))
    })
}

pub fn port(number: Int) -> Option<FieldError> {
    in_range(number, 1..=65535)
}

pub fn port_or_name(target: IntOrString) -> Vec<FieldError> {
    match target.value() {
        Ok(_) => port(Int::wrap(target.cursor())).into_iter().collect(),
        Err(name) => invalid_each(target.trail(), name, port_name(name)),
    }
}

/// The faults of a text that follows `rule` unless it is nil.
pub fn if_set<'a>(
    text: Opt<'a, Text<'a>>,
    rule: impl FnOnce(&str) -> Vec<String>,
) -> Vec<FieldError> {
    text.get().map_or_else(Vec::new, |text| text.check(rule))
}

/// The faults of a name such as `example.com/some/path`.
pub fn domain_prefixed_path(text: Text) -> Vec<FieldError> {
    let parts = text.split_once('/').filter(|(host, path)| !host.is_empty() && !path.is_empty());
    let Some((host, path)) = parts else {
        let invalid = || text.invalid(r#"must be a domain-prefixed path (such as "acme.io/foo")"#);
        return vec![text.non_empty().unwrap_or_else(invalid)];
    };
    let mut errors = invalid_each(text.trail(), host, dns1123_subdomain(host));
    if !path.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~%!$&'()*+,;=:".contains(c)) {
        let detail =
            r"Invalid path (regex used for validation is '[A-Za-z0-9/\-._~%!$&'()*+,;=:]+')";
        errors.push(FieldError::invalid(text.trail(), path, detail));
    }
    errors
}

/// The fault of a host name that lacks a domain. It may end in a dot.
pub fn fully_qualified_name(text: Text) -> Option<FieldError> {
    let name = text.strip_suffix('.').unwrap_or(&text);
    let undotted = || "should be a domain with at least two segments separated by dots".into();
    let whole = [dns1123_subdomain(name), Vec::from_iter((!name.contains('.')).then(undotted))];
    let parts = name.split('.').map(|part| (part, dns1123_label(part)));
    let mut rules = whole.into_iter().map(|faults| (name, faults)).chain(parts);
    let (shown, faults) = rules.find(|(_, faults)| !faults.is_empty())?;
    text.non_empty().or_else(|| Some(FieldError::invalid(text.trail(), shown, faults.join(","))))
}

/// The fault of a text that has been `seen`, which it has from now on.
pub fn unique<'a>(text: Text<'a>, seen: &mut HashSet<&'a str>) -> Option<FieldError> {
    (!seen.insert(text.value())).then(|| text.duplicate())
}

/// The fault of a list that has `*` among other items, which it calls `what`.
pub fn lone_wildcard<'a>(list: List<'a, Text<'a>>, what: &str) -> Option<FieldError> {
    (list.len() > 1 && list.contains("*"))
        .then(|| list.invalid(format!("if '*' is present, must not specify other {what}")))
}

/// The faults in the name of a driver of volumes or devices.
pub fn driver_name(path: Trail, name: &str) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(name.is_empty().then(|| FieldError::required(path, "")));
    errors.extend((name.len() > 63).then(|| FieldError::too_long(path, 63)));
    errors.extend(invalid_each(path, name, dns1123_subdomain(&name.to_lowercase())));
    errors
}
