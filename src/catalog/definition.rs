//! A set of resources that an object in the store defines.

use std::sync::Arc;

use serde::Deserialize;
use storage::Revision;
use tokio_util::sync::CancellationToken;

use super::{Resource, VersionSchema};

/// `spec.names`, or `status.acceptedNames`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Names {
    pub plural: String,
    pub singular: String,
    pub kind: String,
    pub list_kind: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
}

/// What stays the same until a definition's spec changes.
#[derive(Clone)]
pub struct Generation {
    /// The definition's uid and generation.
    pub identity: (String, i64),
    pub since: Revision,
    pub schemas: Arc<[Arc<VersionSchema>]>,
    pub retired: CancellationToken,
}

/// One CustomResourceDefinition.
pub struct Definition {
    pub name: String,
    pub accepted_names: Names,
    /// It asks for names that it doesn't have yet.
    pub awaits_names: bool,
    /// The version that objects are stored in, whether it is served or not.
    pub stored: Arc<Resource>,
    pub served: Vec<Arc<Resource>>,
    pub generation: Generation,
}

impl Definition {
    pub fn is_terminating(&self) -> bool {
        self.stored.definition.as_ref().is_some_and(|origin| origin.terminating)
    }

    /// Ends the watches of this definition's kind, unless `next` has the same spec.
    pub fn hand_over_to(&self, next: Option<&Self>) {
        if next.is_none_or(|next| next.generation.identity != self.generation.identity) {
            self.generation.retired.cancel();
        }
    }
}
