//! Deleting an object, or marking it until its finalizers are gone and its grace period is over.

use apimachinery::options::{DeleteOptions, ListOptions, Preconditions, Propagation};
use apimachinery::time::Time;
use apimachinery::{ApiError, Object, time};
use bytes::Bytes;
use chrono::TimeDelta;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use storage::Write;

use super::plan::Planner;
use super::stored::VERSION;
use super::write::{Retries, replacing};
use super::{Attributes, CONCURRENT_WRITES, Operation, Page, Registry, name_in_key, stored};
use crate::catalog::{Request, Target, Version};

pub const ORPHAN_FINALIZER: &str = "orphan";
pub const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

const DEADLINE: &[&str] = &["metadata", "deletionTimestamp"];
const GRACE_PERIOD: &[&str] = &["metadata", "deletionGracePeriodSeconds"];

/// What a delete came to.
pub enum Deletion {
    Gone {
        uid: String,
    },
    /// It is gone, and of a kind that answers with the object.
    Returned(Bytes),
    /// The object stays until what holds it lets go.
    Pending(Bytes),
}

/// What a delete does to the stored object.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Mark,
    /// A grace period of zero, which watchers see begin.
    MarkAndRemove,
    Remove,
}

/// How a delete meets admission.
#[derive(Clone, Copy, PartialEq)]
enum Admission {
    ByName,
    InCollection,
    Passed,
}

impl Registry {
    pub async fn delete(
        &self,
        request: &Request,
        options: &DeleteOptions,
    ) -> Result<Deletion, ApiError> {
        request.target.resource.strategy.check_delete(request, options)?;
        self.run_delete(request, options, Admission::ByName).await
    }

    /// Deletes without admission, for an action that has passed it itself.
    pub async fn delete_admitted(
        &self,
        request: &Request,
        options: &DeleteOptions,
    ) -> Result<Deletion, ApiError> {
        self.run_delete(request, options, Admission::Passed).await
    }

    async fn run_delete(
        &self,
        request: &Request,
        options: &DeleteOptions,
        admission: Admission,
    ) -> Result<Deletion, ApiError> {
        request.target.check_name()?;

        let mut retries = Retries::new(request);
        loop {
            if let Some(deletion) = self.attempt_delete(request, options, admission).await? {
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
        admission: Admission,
    ) -> Result<Option<Deletion>, ApiError> {
        let request = &*self.refresh(first).ok_or_else(|| first.target.not_found())?;
        let (target, resource) = (&request.target, &*request.target.resource);
        let mut entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
        let old = stored::read(resource, entry.clone()).await?;
        check_preconditions(request, &old, &options.preconditions)?;
        let planner = Planner::new(self, request, first);
        if admission != Admission::Passed {
            let admission = Attributes {
                delete_options: Some(options),
                is_in_collection: admission == Admission::InCollection,
                ..planner.attributes(Operation::Delete, Some(&old))
            };
            admission.mutate(None).await?;
            admission.validate(None).await?;
        }

        let mut new = old.clone();
        let step = mark(request, &mut new, options);
        let is_marked_already = step == Step::Mark && new == old && !entry.item.was_coerced();
        let gone =
            (!resource.returns_deleted_object()).then(|| Deletion::Gone { uid: old.uid().into() });
        if request.options.dry_run || is_marked_already {
            let object = stored::encode(resource, &mut new);
            return Ok(Some(match step {
                Step::Mark => Deletion::Pending(object),
                _ => gone.unwrap_or(Deletion::Returned(object)),
            }));
        }
        let mut marking = None;
        if step != Step::Remove {
            new.unset(VERSION);
            stored::convert(resource, &mut new, Version::Stored).await?;
            let write = replacing(&entry, Some(stored::encode(resource, &mut new)));
            marking = Some(Write { guards: planner.into_guards(), ..write });
        }
        // Many deletes wait here at once.
        drop((old, new));

        if let Some(write) = marking {
            let commit = self.commit(request, write).await?;
            let Some(marked) = commit.and_then(|each| each.after.clone()) else { return Ok(None) };
            entry = marked;
        }
        if step == Step::Mark {
            return Ok(Some(Deletion::Pending(stored::read_json(resource, entry).await?)));
        }
        let commit = self.commit(request, replacing(&entry, None)).await?;
        let returned =
            |revision| Deletion::Returned(stored::json_at(resource, &entry.item, revision));
        Ok(commit.map(|commit| gone.unwrap_or_else(|| returned(commit.revision))))
    }

    /// Deletes what a list would return, and returns that list.
    pub async fn delete_collection(
        &self,
        request: &Request,
        selection: &ListOptions,
        options: &DeleteOptions,
    ) -> Result<Page, ApiError> {
        let target = &request.target;
        target.resource.strategy.check_delete(request, options)?;
        let page = self.list(target, selection).await?;
        let members = page.entries.iter().map(|entry| {
            let (namespace, name) = name_in_key(&entry.key);
            Target::new(&target.resource, namespace, name)
        });
        self.delete_each(request, members.collect(), options, Admission::InCollection).await?;
        Ok(page)
    }

    /// Deletes many objects side by side. One that is gone already is no fault.
    pub async fn delete_all(
        &self,
        request: &Request,
        targets: Vec<Target>,
        options: &DeleteOptions,
    ) -> Result<(), ApiError> {
        self.delete_each(request, targets, options, Admission::ByName).await
    }

    async fn delete_each(
        &self,
        request: &Request,
        targets: Vec<Target>,
        options: &DeleteOptions,
        admission: Admission,
    ) -> Result<(), ApiError> {
        let delete = |target: Target| async move {
            // In memory no delete waits, and a long series must not keep the thread.
            tokio::task::coop::consume_budget().await;
            match self.run_delete(&request.retarget(target), options, admission).await {
                Err(error) if !error.is_not_found() => Err(error),
                _ => Ok(()),
            }
        };
        stream::iter(targets).map(delete).buffered(CONCURRENT_WRITES).try_collect().await
    }
}

/// Marks the object as being deleted, if it has to wait or is deleted gracefully.
fn mark(request: &Request, object: &mut Value, options: &DeleteOptions) -> Step {
    let strategy = &request.target.resource.strategy;
    let shortens = options.grace_period.is_some_and(|asked| asked < object.deletion_grace_period());
    let is_in_grace = object.deletion_grace_period() > 0;
    if object.is_deleting() && (strategy.holds_deletion(object) || (is_in_grace && !shortens)) {
        return Step::Mark;
    }
    let orphans = strategy.orphans_by_default() && !object.has_finalizer(FOREGROUND_FINALIZER);
    let propagation = options.propagation.or(orphans.then_some(Propagation::Orphan));
    if let Some(propagation) = propagation.filter(|_| strategy.supports_garbage_collection()) {
        object.set_finalizer(ORPHAN_FINALIZER, propagation == Propagation::Orphan);
        object.set_finalizer(FOREGROUND_FINALIZER, propagation == Propagation::Foreground);
    }
    let has_finalizers = !object.finalizers().is_empty();

    let grace_period = match object.is_deleting() {
        true => options.grace_period.filter(|_| shortens),
        false => strategy.grace_period(object, options.grace_period),
    };
    if let Some(seconds) = grace_period {
        set_deadline(object, seconds, request.now);
        return if seconds > 0 || has_finalizers { Step::Mark } else { Step::MarkAndRemove };
    }
    if !object.is_deleting() && strategy.begin_deletion(request, object) {
        object.set(DEADLINE, time::format(request.now));
        return Step::Mark;
    }
    if !has_finalizers {
        return Step::Remove;
    }
    match object.is_deleting() {
        true => object.set(GRACE_PERIOD, 0),
        false => set_deadline(object, 0, request.now),
    }
    Step::Mark
}

/// Gives the object `seconds` from its first delete, which may be this one.
fn set_deadline(object: &mut Value, seconds: i64, now: Time) {
    // As Go's durations do, a period of centuries wraps around.
    let span = |seconds: i64| TimeDelta::nanoseconds(seconds.wrapping_mul(1_000_000_000));
    let began = match object.text(DEADLINE).parse::<Time>() {
        Ok(deadline) => deadline - span(object.deletion_grace_period()),
        Err(_) => now,
    };
    if !object.is_deleting() && object.generation() > 0 {
        object.bump_generation();
    }
    let deadline = began + span(seconds);
    // Only a client that asks for zero gets it, as zero lets the object go.
    object.set(GRACE_PERIOD, if deadline < now { seconds.min(1) } else { seconds });
    object.set(DEADLINE, time::format(deadline.max(now)));
}

pub fn check_preconditions(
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
