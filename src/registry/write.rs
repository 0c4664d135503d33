//! The write pipeline: plan against the current object, compare-and-swap, and retry if that lost.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use apimachinery::{ApiError, Object};
use bytes::Bytes;
use serde_json::Value;
use storage::Write;

use super::candidate::Change;
use super::plan::{Plan, Planner};
use super::{Entry, Registry, present, stored};
use crate::catalog::{Request, Target};
use crate::runtime::{LARGE_BYTES, off_thread};

/// More than the requests in flight, of which one wins each round.
const MAX_ATTEMPTS: usize = 1000;
/// Upstream's limit for a write.
const MAX_RETRY_TIME: Duration = Duration::from_secs(34);

/// The answer to a write.
pub struct Written {
    pub object: Bytes,
    pub created: bool,
}

impl Registry {
    /// Creates, replaces or patches one object, or runs an action.
    pub async fn write(&self, request: Request, change: Change) -> Result<Written, ApiError> {
        match self.this.upgrade().filter(|_| self.may_take_long(&request.target, &change)) {
            Some(this) => off_thread(async move { this.run(&request, change, true).await }).await,
            None => self.run(&request, change, false).await,
        }
    }

    fn may_take_long(&self, target: &Target, change: &Change) -> bool {
        let is_large = |entry: Arc<Entry>| entry.item.json().len() > LARGE_BYTES;
        target.resource.strategy.is_costly()
            || change.is_large()
            || (!target.name.is_empty() && self.store.get(&target.key()).is_some_and(is_large))
    }

    async fn run(
        &self,
        request: &Request,
        change: Change,
        is_long: bool,
    ) -> Result<Written, ApiError> {
        let mut change = change.decode(request)?;
        request.target.check_name()?;

        let mut retries = Retries::new(request);
        loop {
            if let Some(written) = self.attempt(request, &mut change, is_long).await? {
                return Ok(written);
            }
            retries.another().await?;
            change = change.renew(request)?;
        }
    }

    /// `None` means that another write came first.
    async fn attempt(
        &self,
        first: &Request,
        change: &mut Change,
        is_long: bool,
    ) -> Result<Option<Written>, ApiError> {
        let request = &*self.refresh(first).ok_or_else(|| ApiError::generic(404))?;
        let target = &request.target;
        let mut planner = Planner::new(self, request, first);
        let mut actions = self.kind_of(target).into_iter().flat_map(|kind| &kind.actions);
        if let Some(body) = change.new_object()
            && let Some((_, action)) = actions.find(|(name, _)| *name == target.subresource)
        {
            return Ok(Some(Written {
                object: planner.act(&**action, body).await?,
                created: true,
            }));
        }
        let current = self.current(target, change);
        let plan = match &current {
            Some(entry) => planner.update(change, entry).await?,
            None => planner.create(change).await?,
        };
        if is_long {
            // A client that has hung up meanwhile ends the write here.
            tokio::task::yield_now().await;
        }

        let (write, answer) = match plan {
            Plan::Retry => return Ok(None),
            Plan::Answer(answer) => (None, answer),
            Plan::Put { key, expected, value } => {
                let guards = planner.into_guards();
                (Some(Write { key, expected, value: Some(value), guards }), Bytes::new())
            }
            Plan::Remove { entry, answer } => (Some(replacing(&entry, None)), answer),
        };
        let committed = match write {
            Some(write) => match self.commit(request, write).await? {
                Some(commit) => commit.after.clone(),
                None => return Ok(None),
            },
            None => None,
        };
        let object = match committed {
            Some(entry) if !request.is_restore() => {
                stored::read_json(&target.resource, entry).await?
            }
            _ => answer,
        };
        Ok(Some(Written {
            object: present(target, object)?,
            created: current.is_none() || change.new_object().is_some(),
        }))
    }

    /// Changes an object without admission, validation or a field manager, for an action that has
    /// passed those itself. `change` runs again if another write comes first.
    pub async fn amend(
        &self,
        request: &Request,
        change: impl Fn(&mut Value) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let target = &request.target;
        let mut retries = Retries::new(request);
        loop {
            let entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
            let mut object = stored::read(&target.resource, entry.clone()).await?;
            change(&mut object)?;
            let planner = Planner::new(self, request, request);
            let Plan::Put { value, .. } =
                planner.finish(target.key(), object, Some(&entry)).await?
            else {
                return Ok(());
            };
            if self.commit(request, replacing(&entry, Some(value))).await?.is_some() {
                return Ok(());
            }
            retries.another().await?;
        }
    }

    /// The request, for its resource as that is now. `None` if it is no longer served.
    pub(super) fn refresh<'a>(&self, request: &'a Request) -> Option<Cow<'a, Request>> {
        let resource = self.catalog().successor(&request.target.resource)?;
        Some(match Arc::ptr_eq(&resource, &request.target.resource) {
            true => Cow::Borrowed(request),
            false => Cow::Owned(request.retarget(Target { resource, ..request.target.clone() })),
        })
    }

    /// The object that `change` would alter. A create alters none but a placeholder.
    fn current(&self, target: &Target, change: &Change) -> Option<Arc<Entry>> {
        let Some(new) = change.new_object().map(Value::name) else {
            return self.store.get(&target.key());
        };
        let name = Some(new).filter(|name| !name.is_empty())?;
        let entry = self.store.get(&target.resource.key(&target.namespace, name))?;
        entry.item.is_placeholder(&target.resource).then_some(entry)
    }
}

/// Bounds the attempts at one request, since each runs admission again.
pub(super) struct Retries<'a> {
    request: &'a Request,
    /// How many warnings came before the first attempt.
    warnings: usize,
    attempts: usize,
    began: Instant,
}

impl<'a> Retries<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, warnings: request.warnings.count(), attempts: 1, began: Instant::now() }
    }

    pub async fn another(&mut self) -> Result<(), ApiError> {
        self.attempts += 1;
        if self.attempts > MAX_ATTEMPTS || self.began.elapsed() > MAX_RETRY_TIME {
            let target = &self.request.target;
            return Err(ApiError::modified(target.resource.group_resource(), &target.name));
        }
        self.request.warnings.truncate(self.warnings);
        // In memory nothing else waits, and the connection must get to see that its client is gone.
        tokio::task::yield_now().await;
        Ok(())
    }
}

/// A write that holds only while `entry` is current. No value deletes it.
pub(super) fn replacing(entry: &Entry, value: Option<Bytes>) -> Write {
    Write { key: entry.key.to_string(), expected: Some(entry.revision), value, guards: Vec::new() }
}
