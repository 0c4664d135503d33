//! A built-in kind, as the registry is given it.

use std::sync::Arc;

use apimachinery::{ApiError, Subresource};
use futures_util::future::BoxFuture;
use serde_json::Value;
use storage::Write;

use super::{Attributes, Commit, Registry, storage_failure, submission};
use crate::catalog::{Request, Resource, Target};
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

/// What became of a write. `None` means that another came first.
pub type Committed = Result<Option<Arc<Commit>>, ApiError>;

/// What a kind does about its writes beyond the object itself.
pub trait Hook: Send + Sync {
    /// Completes an object from what else is stored, after admission has changed it and before the
    /// strategy sees it. It writes nothing, since the write may yet be refused.
    fn prepare(&self, _: &Attributes, _new: &mut Value) -> Result<(), ApiError> {
        Ok(())
    }

    /// Commits a write or a delete. `None` has it planned again. This and `after_commit` run to
    /// their end even if the client hangs up.
    fn commit<'a>(&'a self, registry: &'a Registry, write: Write) -> BoxFuture<'a, Committed> {
        Box::pin(registry.swap(write))
    }

    /// Runs before the client is answered. A crash may come between the two.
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

impl Registry {
    /// Commits through the kind's hook, if it has one.
    pub(super) async fn commit(&self, request: &Request, write: Write) -> Committed {
        submission::note(&write);
        let Some(this) = self.hook_of(&request.target).and_then(|_| self.this.upgrade()) else {
            return self.swap(write).await;
        };
        let request = request.clone();
        let task = tokio::spawn(async move {
            let Some(hook) = this.hook_of(&request.target) else { return this.swap(write).await };
            let commit = hook.commit(&this, write).await?;
            if let Some(commit) = &commit {
                hook.after_commit(&this, &request, commit).await;
            }
            Ok(commit)
        });
        task.await.map_err(ApiError::internal)?
    }

    /// Commits, and nothing else.
    pub async fn swap(&self, write: Write) -> Committed {
        match self.store.commit(write).await {
            Err(storage::Error::Conflict) => Ok(None),
            outcome => outcome.map(Some).map_err(storage_failure),
        }
    }

    pub(super) fn hook_of(&self, target: &Target) -> Option<&dyn Hook> {
        self.kind_of(target)?.hook.as_deref()
    }
}
