//! The options of a request, from its query string or a `DeleteOptions` body.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::selector::{FieldSelector, LabelSelector};
use super::{ApiError, GroupName};
use crate::field::FieldError;
use crate::go::{parse_duration, quote};

const MAX_MANAGER_BYTES: usize = 128;

/// A parsed query string.
#[derive(Debug, Default)]
pub struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    /// As in Go, a pair with a semicolon or a broken escape is left out.
    pub fn parse(text: &'a str) -> Self {
        let mut pairs = Vec::new();
        for pair in text.split('&').filter(|pair| !pair.is_empty()) {
            // Few pairs have an escape, and looking for one is much quicker than decoding.
            if !pair.bytes().any(|byte| matches!(byte, b'%' | b'+' | b';')) {
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                pairs.push((key.into(), value.into()));
            } else if is_well_formed(pair) {
                pairs.extend(form_urlencoded::parse(pair.as_bytes()));
            }
        }
        Self(pairs)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    /// The first value of `key`.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.pairs().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).unwrap_or_default()
    }

    fn all(&self, key: &str) -> Vec<String> {
        self.pairs().filter(|(name, _)| *name == key).map(|(_, value)| value.into()).collect()
    }

    /// To Kubernetes everything but `0` and `false` is true, the empty value too.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    /// How long the client will wait, if it says so. As upstream, zero or less says nothing.
    pub fn timeout(&self) -> Result<Option<Duration>, ApiError> {
        let Some(text) = self.get("timeout").filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let nanoseconds = parse_duration(text).map_err(|why| {
            ApiError::bad_request(format!("invalid timeout specified in the request URL - {why}"))
        })?;
        Ok((nanoseconds > 0).then(|| Duration::from_nanos(nanoseconds.unsigned_abs())))
    }

    fn integer(&self, key: &str) -> Result<Option<i64>, ApiError> {
        let parse = |text: &str| {
            text.parse().map_err(|error| ApiError::bad_request(number_error("Int", text, &error)))
        };
        self.get(key).map(parse).transpose()
    }
}

fn is_well_formed(pair: &str) -> bool {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    !pair.contains(';') && pair.split('%').skip(1).all(is_escape)
}

fn number_error(sort: &str, text: &str, error: &std::num::ParseIntError) -> String {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let why = match error.kind() {
        PosOverflow | NegOverflow => "value out of range",
        _ => "invalid syntax",
    };
    format!("strconv.Parse{sort}: parsing {}: {why}", quote(text))
}

/// Reads a resourceVersion. The empty one is 0.
pub fn parse_version(text: &str) -> Result<u64, String> {
    if text.is_empty() {
        return Ok(0);
    }
    // Rust takes a leading plus, and Go doesn't.
    let digits = if text.starts_with('+') { "+" } else { text };
    digits.parse().map_err(|error| number_error("Uint", text, &error))
}

fn check(kind: &str, errors: &[FieldError]) -> Result<(), ApiError> {
    ApiError::check(GroupName { group: "meta.k8s.io", name: kind }, "", errors)
}

fn dry_run_error(values: &[String]) -> Option<FieldError> {
    let unknown = values.iter().any(|value| value != "All");
    unknown.then(|| FieldError::not_supported("dryRun", values, &["All"]))
}

/// What to do about unknown and duplicate fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FieldValidation {
    Ignore,
    #[default]
    Warn,
    Strict,
}

/// The sorts of write whose options differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteSort {
    Create,
    Update,
    Patch,
    Apply,
}

/// The options of any write. A delete heeds only `dry_run`.
#[derive(Clone, Debug, Default)]
pub struct WriteOptions {
    pub dry_run: bool,
    pub manager: String,
    pub validation: FieldValidation,
    pub force: bool,
    /// `fieldManager` and `fieldValidation`, as far as the client has named them.
    pub named: Vec<(&'static str, String)>,
}

impl WriteOptions {
    /// The options of a write that the server makes itself.
    pub fn by(manager: &str) -> Self {
        Self { manager: manager.into(), ..Self::default() }
    }

    pub fn parse(query: &Query, sort: WriteSort, user_agent: &str) -> Result<Self, ApiError> {
        let (manager, force) = (query.text("fieldManager"), query.flag("force"));
        let dry_run = query.all("dryRun");
        let mut errors = Vec::new();
        if sort == WriteSort::Apply && manager.is_empty() {
            errors.push(FieldError::required("fieldManager", "is required for apply patch"));
        }
        if sort == WriteSort::Patch && force.is_some() {
            errors.push(FieldError::forbidden("force", "may not be specified for non-apply patch"));
        }
        errors.extend(crate::validation::field_manager(manager, "fieldManager"));
        errors.extend(dry_run_error(&dry_run));
        let validation = match query.text("fieldValidation") {
            "" | "Warn" => FieldValidation::Warn,
            "Ignore" => FieldValidation::Ignore,
            "Strict" => FieldValidation::Strict,
            other => {
                let supported = ["", "Ignore", "Strict", "Warn"];
                errors.push(FieldError::not_supported("fieldValidation", other, &supported));
                FieldValidation::Warn
            }
        };
        let kind = match sort {
            WriteSort::Create => "CreateOptions",
            WriteSort::Update => "UpdateOptions",
            WriteSort::Patch | WriteSort::Apply => "PatchOptions",
        };
        check(kind, &errors)?;
        let manager = if manager.is_empty() { manager_of(user_agent) } else { manager.into() };
        let named = ["fieldManager", "fieldValidation"].into_iter();
        let named = named.filter(|key| !query.text(key).is_empty());
        let named = named.map(|key| (key, query.text(key).to_owned())).collect();
        Ok(Self {
            dry_run: !dry_run.is_empty(),
            manager,
            validation,
            force: force == Some(true),
            named,
        })
    }
}

/// The field manager of a client that names none: its product name.
fn manager_of(user_agent: &str) -> String {
    let product = user_agent.split('/').next().unwrap_or_default();
    let mut manager: String = product.chars().filter(|&c| crate::go::is_printable(c)).collect();
    manager.truncate(manager.floor_char_boundary(MAX_MANAGER_BYTES));
    manager
}

/// What becomes of an object's dependents when it is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

/// What an object must still be for a delete to go ahead.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preconditions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
}

impl Preconditions {
    fn is_empty(&self) -> bool {
        self.uid.is_none() && self.resource_version.is_none()
    }
}

/// `DeleteOptions` as it was sent.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SentDeleteOptions {
    dry_run: Vec<String>,
    grace_period_seconds: Option<i64>,
    preconditions: Preconditions,
    propagation_policy: Option<String>,
    pub orphan_dependents: Option<bool>,
}

impl SentDeleteOptions {
    pub fn parse(query: &Query) -> Result<Self, ApiError> {
        let owned = |key| query.get(key).map(String::from);
        Ok(Self {
            dry_run: query.all("dryRun"),
            grace_period_seconds: query.integer("gracePeriodSeconds")?,
            preconditions: Preconditions {
                uid: owned("uid"),
                resource_version: owned("resourceVersion"),
            },
            propagation_policy: owned("propagationPolicy"),
            orphan_dependents: query.flag("orphanDependents"),
        })
    }

    pub fn is_dry_run(&self) -> bool {
        !self.dry_run.is_empty()
    }

    pub fn check(&self) -> Result<DeleteOptions, ApiError> {
        let mut errors = Vec::new();
        let policy = self.propagation_policy.as_deref();
        if let (Some(policy), Some(_)) = (policy, self.orphan_dependents) {
            let detail = "orphanDependents and deletionPropagation cannot be both set";
            errors.push(FieldError::invalid("propagationPolicy", policy, detail));
        }
        let propagation = match (policy, self.orphan_dependents) {
            (None, None) => None,
            (Some("Orphan"), _) | (None, Some(true)) => Some(Propagation::Orphan),
            (Some("Background"), _) | (None, Some(false)) => Some(Propagation::Background),
            (Some("Foreground"), _) => Some(Propagation::Foreground),
            (Some(other), _) => {
                let supported = ["Foreground", "Background", "Orphan", "nil"];
                errors.push(FieldError::not_supported("propagationPolicy", other, &supported));
                None
            }
        };
        errors.extend(dry_run_error(&self.dry_run));
        check("DeleteOptions", &errors)?;
        let grace_period = self.grace_period_seconds.map(|each| if each < 0 { 1 } else { each });
        Ok(DeleteOptions { preconditions: self.preconditions.clone(), propagation, grace_period })
    }
}

/// The options that only a delete has.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DeleteOptions {
    #[serde(skip_serializing_if = "Preconditions::is_empty")]
    pub preconditions: Preconditions,
    /// Without one, the object's own finalizers decide.
    #[serde(rename = "propagationPolicy", skip_serializing_if = "Option::is_none")]
    pub propagation: Option<Propagation>,
    /// In seconds, and never negative. Only a kind that is deleted gracefully heeds it.
    #[serde(rename = "gracePeriodSeconds", skip_serializing_if = "Option::is_none")]
    pub grace_period: Option<i64>,
}

/// The options of a list or a watch.
#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub labels: LabelSelector,
    pub fields: FieldSelector,
    pub resource_version: String,
    /// `resourceVersionMatch`: whether it is `Exact`, if it is given.
    pub exact: Option<bool>,
    pub limit: Option<usize>,
    pub continue_token: String,
    pub timeout: Option<Duration>,
    pub bookmarks: bool,
    pub send_initial_events: Option<bool>,
}

impl ListOptions {
    pub fn parse(query: &Query, watch: bool) -> Result<Self, ApiError> {
        let positive =
            |key| query.integer(key).map(|n| n.filter(|&n| n > 0).map(i64::unsigned_abs));
        let version_match = query.text("resourceVersionMatch");
        let (limit, timeout) = (positive("limit")?, positive("timeoutSeconds")?);
        let options = Self {
            labels: LabelSelector::parse(query.text("labelSelector"))
                .map_err(ApiError::bad_request)?,
            fields: FieldSelector::parse(query.text("fieldSelector"))
                .map_err(ApiError::bad_request)?,
            resource_version: query.text("resourceVersion").into(),
            exact: (!version_match.is_empty()).then_some(version_match == "Exact"),
            limit: limit.map(|n| usize::try_from(n).unwrap_or(usize::MAX)),
            continue_token: query.text("continue").into(),
            timeout: timeout.map(Duration::from_secs),
            bookmarks: query.flag("allowWatchBookmarks") == Some(true),
            send_initial_events: query.flag("sendInitialEvents"),
        };
        let errors = match watch {
            true => options.watch_errors(version_match),
            false => options.list_errors(version_match),
        };
        check("ListOptions", &errors).map(|()| options)
    }

    fn list_errors(&self, version_match: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        if !version_match.is_empty() {
            if self.resource_version.is_empty() {
                errors.push(bad_match(
                    "resourceVersionMatch is forbidden unless resourceVersion is provided",
                ));
            }
            errors.extend(self.match_with_continue());
            errors.extend(unsupported_match(version_match, &["Exact", "NotOlderThan", ""]));
            if version_match == "Exact" && self.resource_version == "0" {
                errors.push(bad_match(
                    r#"resourceVersionMatch "exact" is forbidden for resourceVersion "0""#,
                ));
            }
        }
        if self.send_initial_events.is_some() {
            let detail = "sendInitialEvents is forbidden for list";
            errors.push(FieldError::forbidden("sendInitialEvents", detail));
        }
        errors
    }

    fn watch_errors(&self, version_match: &str) -> Vec<FieldError> {
        let mut errors = Vec::new();
        if self.send_initial_events.is_some() && version_match != "NotOlderThan" {
            errors.push(bad_match(
                "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan",
            ));
        }
        if !version_match.is_empty() {
            if self.send_initial_events.is_none() {
                errors.push(bad_match("resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided"));
            }
            errors.extend(unsupported_match(version_match, &["NotOlderThan"]));
        }
        // A watch that starts with the current state is given a match by default.
        let defaulted = self.send_initial_events.is_none()
            && matches!(self.resource_version.as_str(), "" | "0");
        if defaulted || !version_match.is_empty() {
            errors.extend(self.match_with_continue());
        }
        errors
    }

    fn match_with_continue(&self) -> Option<FieldError> {
        let detail = "resourceVersionMatch is forbidden when continue is provided";
        (!self.continue_token.is_empty()).then(|| bad_match(detail))
    }
}

fn bad_match(detail: &str) -> FieldError {
    FieldError::forbidden("resourceVersionMatch", detail)
}

fn unsupported_match(given: &str, supported: &[&str]) -> Option<FieldError> {
    (!supported.contains(&given))
        .then(|| FieldError::not_supported("resourceVersionMatch", given, supported))
}
