//! The labels by which a namespace chooses its Pod security standards.

use std::fmt;

use apimachinery::field::FieldError;
use openapi::view::prelude::*;

const PREFIX: &str = "pod-security.kubernetes.io/";

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(&str, Level); 3] = [
    ("privileged", Level::Privileged),
    ("baseline", Level::Baseline),
    ("restricted", Level::Restricted),
];

/// A level as one release of Kubernetes defined it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Standard {
    pub level: Level,
    /// The minor version, unless it is `latest`.
    pub minor: Option<i64>,
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, _) = LEVELS[self.level as usize];
        match self.minor {
            Some(minor) => write!(f, "\"{level}:v1.{minor}\""),
            None => write!(f, "\"{level}:latest\""),
        }
    }
}

/// There is no audit log, so the labels of `audit` are only checked.
pub struct Policy {
    pub enforce: Standard,
    pub warn: Standard,
    pub errors: Vec<FieldError>,
}

impl Policy {
    pub fn of<'a>(labels: Dict<'a, Text<'a>>) -> Self {
        let mut errors = Vec::new();
        let [enforce, _, warn] = ["enforce", "audit", "warn"].map(|mode| {
            let level = labels.get(&[PREFIX, mode].concat()).map(level);
            let version = labels.get(&[PREFIX, mode, "-version"].concat()).map(minor_version);
            errors.extend(level.clone().and_then(Result::err));
            errors.extend(version.clone().and_then(Result::err));
            (level.map(Result::ok), version.map(Result::unwrap_or_default))
        });
        let ((enforced, enforced_minor), (warned, warned_minor)) = (enforce, warn);
        // A level that can't be read enforces the most, and warns of nothing.
        let level = enforced.map_or(Level::Privileged, |level| level.unwrap_or(Level::Restricted));
        let enforce = Standard { level, minor: enforced_minor.flatten() };
        let warn = match (warned, enforced.flatten()) {
            (None, Some(level)) => Standard { level, minor: warned_minor.unwrap_or(enforce.minor) },
            _ => Standard {
                level: warned.flatten().unwrap_or_default(),
                minor: warned_minor.flatten(),
            },
        };
        Self { enforce, warn, errors }
    }
}

fn level(label: Text<'_>) -> Result<Level, FieldError> {
    let known = LEVELS.iter().find(|(name, _)| label == *name).map(|(_, level)| *level);
    known.ok_or_else(|| label.invalid("must be one of privileged, baseline, restricted"))
}

fn minor_version(label: Text<'_>) -> Result<Option<i64>, FieldError> {
    let minor = label.strip_prefix("v1.").and_then(|digits| digits.parse::<i64>().ok());
    match minor.filter(|minor| *minor >= 0 && *label == format!("v1.{minor}")) {
        None if label != "latest" => Err(label.invalid(r#"must be "latest" or "v1.x""#)),
        minor => Ok(minor),
    }
}
