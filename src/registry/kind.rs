//! A built-in kind, as the registry is given it.

use std::sync::Arc;

use apimachinery::Subresource;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Commit, Registry};
use crate::catalog::{Request, Resource};
use crate::runtime::MaybeReady;

/// A create that stores nothing of its own, such as a review. Its body has passed admission.
pub trait Action: Send + Sync {
    fn run<'a>(
        &'a self,
        registry: &'a Registry,
        request: &'a Request,
        body: Value,
    ) -> MaybeReady<'a, Value>;
}

/// What a kind does about its writes beyond the object itself.
pub trait Hook: Send + Sync {
    /// Runs before the client is answered. A client that hangs up cuts it short, so a controller
    /// must be able to do the same.
    fn after_commit<'a>(
        &'a self,
        registry: &'a Registry,
        request: &'a Request,
        commit: &'a Commit,
    ) -> BoxFuture<'a, ()>;
}

/// A resource, with those of its parts that need the registry.
pub struct Kind {
    pub resource: Arc<Resource>,
    pub(super) actions: Vec<(Option<Subresource>, Box<dyn Action>)>,
    pub(super) hook: Option<Box<dyn Hook>>,
}

impl From<Resource> for Kind {
    fn from(resource: Resource) -> Self {
        Self { resource: resource.into(), actions: Vec::new(), hook: None }
    }
}

impl Kind {
    /// Answers creates of `subresource`, or of the resource itself, with `action`.
    pub fn with_action(
        mut self,
        subresource: Option<Subresource>,
        action: impl Action + 'static,
    ) -> Self {
        self.actions.push((subresource, Box::new(action)));
        self
    }

    pub fn with_hook(self, hook: impl Hook + 'static) -> Self {
        Self { hook: Some(Box::new(hook)), ..self }
    }
}
