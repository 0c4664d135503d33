//! How the model's changes reach a live cluster.

use serde_json::Value;

use crate::kind::Kind;
use crate::names::Name;

/// The API server that a live driver puts the model's writes through.
pub trait Api {
    /// Makes one write, and returns once it is stored.
    ///
    /// The answer is the stored object's JSON. The model reads it after a [`Verb::Create`] of an
    /// object other than an Event, and after any write of a ConfigMap. Otherwise it may be empty.
    fn write(&mut self, request: Request) -> Result<Vec<u8>, Refusal>;
}

/// A write, as a client would send it.
#[derive(Clone, Debug)]
pub struct Request {
    /// What to do.
    pub verb: Verb,
    /// The kind of the object.
    pub kind: Kind,
    /// Empty for a kind that has none.
    pub namespace: Name,
    /// Empty when an object is created, which has a `name` or a `generateName` in its body.
    pub name: Name,
    /// `status`, `binding` or `eviction`.
    pub subresource: Option<&'static str>,
    /// The object, the patch or the DeleteOptions.
    pub body: Value,
    /// The field manager: the name of the program that would write this on a cluster.
    pub manager: &'static str,
}

/// What a [`Request`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// POST.
    Create,
    /// PATCH with `application/merge-patch+json`.
    MergePatch,
    /// PATCH with `application/strategic-merge-patch+json`.
    StrategicPatch,
    /// DELETE.
    Delete,
}

impl Request {
    /// The path of its URL.
    pub fn path(&self) -> String {
        let root = if self.kind.group().is_empty() { "api" } else { "apis" };
        let scope = if self.namespace.is_empty() { "" } else { "namespaces" };
        let parts = [
            root,
            self.kind.api_version(),
            scope,
            &self.namespace,
            self.kind.plural(),
            &self.name,
            self.subresource.unwrap_or(""),
        ];
        parts.iter().filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect()
    }
}

/// A write that wasn't made. The model tries again later, as a controller does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The HTTP status.
    pub code: u16,
    /// The Status's message, which users see in Events and conditions.
    pub message: String,
}

impl Refusal {
    pub(crate) const FORBIDDEN: u16 = 403;
    pub(crate) const NOT_FOUND: u16 = 404;
    pub(crate) const CONFLICT: u16 = 409;
    pub(crate) const TOO_MANY_REQUESTS: u16 = 429;

    pub(crate) fn new(code: u16, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
