//! Why a strategic merge patch fails.

use apimachinery::{ApiError, go};
use serde_json::Value;

/// A patch that cannot be applied. Each variant has its own HTTP status.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatchError {
    /// The patch is of this JSON type: a 400.
    #[error("json: cannot unmarshal {0} into Go value of type map[string]interface {{}}")]
    NotAnObject(&'static str),
    /// A directive has the wrong form: a 400.
    #[error("{0}")]
    Malformed(&'static str),
    /// A list to be merged holds lists: a 422.
    #[error("lists of lists are not supported")]
    ListOfLists,
    /// Anything else: a 500.
    #[error("{0}")]
    Failed(String),
}

impl PatchError {
    /// The HTTP status that Kubernetes answers with.
    pub fn code(&self) -> u16 {
        match self {
            Self::NotAnObject(_) | Self::Malformed(_) => 400,
            Self::ListOfLists => 422,
            Self::Failed(_) => 500,
        }
    }

    pub(super) fn no_merge_key(item: &Value, key: &str) -> Self {
        let item = go::format_value(item);
        Self::Failed(format!("map: {item} does not contain declared merge key: {key}"))
    }

    pub(super) fn unknown_directive(directive: &Value, map: &Value) -> Self {
        let [directive, map] = [directive, map].map(go::format_value);
        Self::Failed(format!("unknown patch type: {directive} in map: {map}"))
    }

    pub(super) fn expected(go_type: &str, found: &Value) -> Self {
        Self::Failed(format!("expected a {go_type}, but received a {}", type_name(found)))
    }
}

/// The Go type of a decoded JSON value.
pub(super) fn type_name(value: &Value) -> &'static str {
    if value.is_null() { "%!s(<nil>)" } else { go::type_name(value) }
}

impl From<PatchError> for ApiError {
    fn from(error: PatchError) -> Self {
        match error.code() {
            400 => Self::bad_request(error.to_string()),
            500 => Self::unclassified(error.to_string()),
            code => Self::generic(code),
        }
    }
}
