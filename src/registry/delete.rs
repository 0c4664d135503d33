//! Deleting an object, or marking it until its finalizers are gone.

use apimachinery::options::{DeleteOptions, ListOptions, Preconditions, Propagation};
use apimachinery::{ApiError, Object, time};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::plan::Planner;
use super::stored::VERSION;
use super::write::{Retries, replacing};
use super::{CONCURRENT_WRITES, Operation, Page, Registry, name_in_key, stored};
use crate::catalog::{Request, Target, Version};

pub const ORPHAN_FINALIZER: &str = "orphan";
pub const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

/// What a delete came to.
pub enum Deletion {
    Gone {
        uid: String,
    },
    /// The object stays until what holds it lets go.
    Pending(Bytes),
}

impl Registry {
    pub async fn delete(
        &self,
        request: &Request,
        options: &DeleteOptions,
    ) -> Result<Deletion, ApiError> {
        request.target.check_name()?;
        self.barrier().await?;
        let mut retries = Retries::new(request);
        loop {
            if let Some(deletion) = self.attempt_delete(request, options).await? {
                return Ok(deletion);
            }
            retries.another().await?;
        }
    }

    /// `None` means that another write came first.
    async fn attempt_delete(
        &self,
        first: &Request,
        options: &DeleteOptions,
    ) -> Result<Option<Deletion>, ApiError> {
        let request = &*self.refresh(first).ok_or_else(|| first.target.not_found())?;
        let (target, resource) = (&request.target, &*request.target.resource);
        let entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
        let old = stored::read(resource, entry.clone()).await?;
        check_preconditions(request, &old, &options.preconditions)?;
        let planner = Planner::new(self, request, first);
        let admission = planner.attributes(Operation::Delete, Some(&old));
        admission.mutate(None).await?;
        admission.validate(None).await?;

        let mut new = old.clone();
        let waits = mark(request, &mut new, options.propagation);
        let deletion = match waits {
            true => Deletion::Pending(stored::encode(resource, &mut new)),
            false => Deletion::Gone { uid: old.uid().into() },
        };
        if request.options.dry_run || (waits && new == old && !entry.item.was_coerced()) {
            return Ok(Some(deletion));
        }
        let mut write = replacing(&entry, None);
        if waits {
            new.unset(VERSION);
            stored::convert(resource, &mut new, Version::Stored).await?;
            write.value = Some(stored::encode(resource, &mut new));
            write.guards = planner.into_guards();
        }
        // Many deletes wait here at once.
        drop((old, new));
        let Some(commit) = self.commit(request, write).await? else { return Ok(None) };
        Ok(Some(match commit.after.clone() {
            Some(marked) => Deletion::Pending(stored::read_json(resource, marked).await?),
            None => deletion,
        }))
    }

    /// Deletes what a list would return, and returns that list.
    pub async fn delete_collection(
        &self,
        request: &Request,
        selection: &ListOptions,
        options: &DeleteOptions,
    ) -> Result<Page, ApiError> {
        let target = &request.target;
        let page = self.list(target, selection).await?;
        let members = page.entries.iter().map(|entry| {
            let (namespace, name) = name_in_key(&entry.key);
            Target::new(&target.resource, namespace, name)
        });
        self.delete_all(request, members.collect(), options).await?;
        Ok(page)
    }

    /// Deletes many objects side by side. One that is gone already is no fault.
    pub async fn delete_all(
        &self,
        request: &Request,
        targets: Vec<Target>,
        options: &DeleteOptions,
    ) -> Result<(), ApiError> {
        let delete = |target: Target| async move {
            // In memory no delete waits, and a long series must not keep the thread.
            tokio::task::coop::consume_budget().await;
            match self.delete(&request.retarget(target), options).await {
                Err(error) if !error.is_not_found() => Err(error),
                _ => Ok(()),
            }
        };
        stream::iter(targets).map(delete).buffered(CONCURRENT_WRITES).try_collect().await
    }
}

/// Marks the object as being deleted if it has to wait, and says whether it has.
fn mark(request: &Request, object: &mut Value, propagation: Option<Propagation>) -> bool {
    let strategy = &request.target.resource.strategy;
    if object.is_deleting() && strategy.holds_deletion(object) {
        return true;
    }
    if let Some(propagation) = propagation.filter(|_| strategy.supports_garbage_collection()) {
        object.set_finalizer(ORPHAN_FINALIZER, propagation == Propagation::Orphan);
        object.set_finalizer(FOREGROUND_FINALIZER, propagation == Propagation::Foreground);
    }
    if object.is_deleting() {
        object.set(&["metadata", "deletionGracePeriodSeconds"], 0);
        return !object.finalizers().is_empty();
    }
    if !strategy.begin_deletion(request, object) {
        if object.finalizers().is_empty() {
            return false;
        }
        object.set(&["metadata", "deletionGracePeriodSeconds"], 0);
        if object.generation() > 0 {
            object.bump_generation();
        }
    }
    object.set(&["metadata", "deletionTimestamp"], time::format(request.now));
    true
}

fn check_preconditions(
    request: &Request,
    object: &Value,
    preconditions: &Preconditions,
) -> Result<(), ApiError> {
    let checks = [
        ("UID", &preconditions.uid, object.uid(), "deleted and then recreated"),
        ("ResourceVersion", &preconditions.resource_version, object.resource_version(), "modified"),
    ];
    for (field, wanted, found, fate) in checks {
        let Some(wanted) = wanted.as_deref().filter(|&wanted| wanted != found) else { continue };
        let Target { resource, name, .. } = &request.target;
        // The kinds that are deleted in steps have their own words for it.
        return Err(if resource.strategy.begin_deletion(request, &mut object.clone()) {
            let why = format!(
                "Precondition failed: {field} in precondition: {wanted}, {field} in object meta: {found}"
            );
            ApiError::conflict(resource.group_resource(), name, why)
        } else {
            let why = format!(
                "the {field} in the precondition ({wanted}) does not match the {field} in record ({found}). The object might have been {fate}"
            );
            ApiError::conflict(resource.group_kind(), name, why)
        });
    }
    Ok(())
}
