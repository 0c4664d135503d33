//! Errors, as the `Status` objects that clients get.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::field::FieldError;
use crate::go::{aggregate, quote};

/// A resource or a kind with its group, written `machinesets.machine.openshift.io`.
#[derive(Clone, Copy, Debug)]
pub struct GroupName<'a> {
    pub group: &'a str,
    pub name: &'a str,
}

impl fmt::Display for GroupName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group {
            "" => f.write_str(self.name),
            group => write!(f, "{}.{group}", self.name),
        }
    }
}

/// One of the reasons for an error.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub reason: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
}

impl From<&FieldError> for Cause {
    fn from(error: &FieldError) -> Self {
        Self { reason: error.kind.reason(), message: error.body(), field: error.field.clone() }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    group: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    kind: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_seconds: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize)]
struct ListMeta {
    #[serde(skip_serializing_if = "Option::is_none")]
    r#continue: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    kind: &'static str,
    api_version: &'static str,
    metadata: ListMeta,
    status: &'static str,
    message: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    reason: Cow<'static, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
    /// Another server's, in place of `details`.
    #[serde(rename = "details", skip_serializing_if = "Value::is_null")]
    relayed_details: Value,
    code: u16,
    #[serde(skip)]
    unsent_causes: Vec<Cause>,
}

/// A failed request. It serializes as its `Status`.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{}", .0.message)]
pub struct ApiError(Box<Status>);

impl ApiError {
    /// An error with the reason that usually goes with `code`.
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        Self(Box::new(Status {
            kind: "Status",
            api_version: "v1",
            metadata: ListMeta::default(),
            status: "Failure",
            message: message.into(),
            reason: usual_reason(code).into(),
            details: None,
            relayed_details: Value::Null,
            code,
            unsent_causes: Vec::new(),
        }))
    }

    /// A webhook's refusal, which is passed on as it is.
    pub fn relayed(code: u16, reason: &str, message: String, details: Value) -> Self {
        let mut error = Self::new(code, message);
        (error.0.reason, error.0.relayed_details) = (reason.to_owned().into(), details);
        error
    }

    /// What kube-apiserver says for `code` when it knows nothing more.
    pub fn generic(code: u16) -> Self {
        let message = match code {
            401 => return Self::new(code, "Unauthorized"),
            400 => "the server rejected our request for an unknown reason",
            404 => "the server could not find the requested resource",
            405 => "the server does not allow this method on the requested resource",
            409 => "the server reported a conflict",
            422 => "the server rejected our request due to an error in our request",
            429 => "Too many requests, please try again later.",
            503 => "the server is currently unable to handle the request",
            _ => &format!("the server responded with the status code {code}"),
        };
        Self::new(code, message).with_causes([])
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    /// A 500 without a reason: what a plain Go error becomes.
    pub fn unclassified(message: impl Into<String>) -> Self {
        Self::new(500, message).with_reason("")
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        let cause = Cause { reason: "", message: cause.to_string(), field: String::new() };
        Self::new(500, format!("Internal error occurred: {}", cause.message)).with_causes([cause])
    }

    /// A 503 for a fault that may pass, which tells clients to try again.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(503, message).with_retry_after(1)
    }

    pub fn too_large(limit: impl fmt::Display) -> Self {
        Self::new(413, format!("Request entity too large: {limit}"))
    }

    pub fn not_found(resource: GroupName, name: &str) -> Self {
        Self::new(404, format!("{resource} {} not found", quote(name))).about(resource, name)
    }

    pub fn already_exists(resource: GroupName, name: &str, deleting: bool) -> Self {
        let prefix = if deleting { "object is being deleted: " } else { "" };
        Self::new(409, format!("{prefix}{resource} {} already exists", quote(name)))
            .with_reason("AlreadyExists")
            .about(resource, name)
    }

    pub fn conflict(resource: GroupName, name: &str, why: impl fmt::Display) -> Self {
        Self::new(
            409,
            format!("Operation cannot be fulfilled on {resource} {}: {why}", quote(name)),
        )
        .about(resource, name)
    }

    /// The conflict of a write that names an older resourceVersion.
    pub fn modified(resource: GroupName, name: &str) -> Self {
        let why = "the object has been modified; please apply your changes to the latest version and try again";
        Self::conflict(resource, name, why)
    }

    pub fn forbidden(resource: GroupName, name: &str, why: impl fmt::Display) -> Self {
        let message = match name {
            "" => format!("{resource} is forbidden: {why}"),
            _ => format!("{resource} {} is forbidden: {why}", quote(name)),
        };
        Self::new(403, message).about(resource, name)
    }

    pub fn invalid(kind: GroupName, name: &str, errors: &[FieldError]) -> Self {
        let texts: Vec<_> = errors.iter().map(FieldError::to_string).collect();
        Self::new(422, format!("{kind} {} is invalid: {}", quote(name), aggregate(&texts)))
            .about(kind, name)
            .with_causes(errors.iter().map(Cause::from))
    }

    /// `invalid`, unless there are no errors.
    pub fn check(kind: GroupName, name: &str, errors: &[FieldError]) -> Result<(), Self> {
        if errors.is_empty() { Ok(()) } else { Err(Self::invalid(kind, name, errors)) }
    }

    pub fn with_reason(mut self, reason: &'static str) -> Self {
        self.0.reason = reason.into();
        self
    }

    pub fn with_prefix(mut self, prefix: &str) -> Self {
        self.0.message.insert_str(0, prefix);
        self
    }

    pub fn about(mut self, subject: GroupName, name: &str) -> Self {
        let details = self.0.details.get_or_insert_default();
        details.group = subject.group.into();
        details.kind = subject.name.into();
        details.name = name.into();
        self
    }

    pub fn with_causes(mut self, causes: impl IntoIterator<Item = Cause>) -> Self {
        self.0.details.get_or_insert_default().causes.extend(causes);
        self
    }

    /// Causes for `validate` to point at, where upstream's Status has none or misspells a field.
    pub fn with_unsent_causes(mut self, causes: Vec<Cause>) -> Self {
        self.0.unsent_causes = causes;
        self
    }

    /// Gives a new message to each cause for which `reword` has one.
    pub fn with_reworded_causes(mut self, reword: impl Fn(&Cause) -> Option<String>) -> Self {
        let Status { message, details, .. } = &mut *self.0;
        // The message lists the causes in their order, so one pass finds them all.
        let (mut reworded, mut rest) = (String::new(), message.as_str());
        for cause in details.iter_mut().flat_map(|details| &mut details.causes) {
            let Some(new) = reword(cause) else { continue };
            let old = std::mem::replace(&mut cause.message, new);
            if let Some((before, after)) = rest.split_once(&format!("{}: {old}", cause.field)) {
                reworded.extend([before, &cause.field, ": ", &cause.message]);
                rest = after;
            }
        }
        *message = reworded + rest;
        self
    }

    pub fn with_retry_after(mut self, seconds: u32) -> Self {
        self.0.details.get_or_insert_default().retry_after_seconds = Some(seconds);
        self
    }

    pub fn with_continue(mut self, token: String) -> Self {
        self.0.metadata.r#continue = Some(token);
        self
    }

    pub fn code(&self) -> u16 {
        self.0.code
    }

    pub fn is_not_found(&self) -> bool {
        self.0.code == 404
    }

    pub fn is_already_exists(&self) -> bool {
        self.0.reason == "AlreadyExists"
    }

    pub fn retry_after(&self) -> Option<u32> {
        match &self.0.details {
            Some(details) => details.retry_after_seconds,
            None => self.0.relayed_details["retryAfterSeconds"].as_u64()?.try_into().ok(),
        }
    }

    /// The causes to show to the author of a manifest.
    pub fn causes(&self) -> &[Cause] {
        match &self.0.details {
            Some(details) if self.0.unsent_causes.is_empty() => &details.causes,
            _ => &self.0.unsent_causes,
        }
    }
}

fn usual_reason(code: u16) -> &'static str {
    match code {
        400 => "BadRequest",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        405 => "MethodNotAllowed",
        406 => "NotAcceptable",
        408 | 504 => "Timeout",
        409 => "Conflict",
        410 => "Expired",
        413 => "RequestEntityTooLarge",
        415 => "UnsupportedMediaType",
        422 => "Invalid",
        429 => "TooManyRequests",
        503 => "ServiceUnavailable",
        500.. => "InternalError",
        _ => "",
    }
}
