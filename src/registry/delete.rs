//! Deleting an object, or marking it until its finalizers are gone.

use apimachinery::options::{DeleteOptions, ListOptions, Preconditions, Propagation};
use apimachinery::{ApiError, Object, time};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::write::replacing;
use super::{CONCURRENT_WRITES, Page, Registry, Target, name_in_key, stored};
use crate::kinds::namespace;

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
        target: &Target,
        options: &DeleteOptions,
    ) -> Result<Deletion, ApiError> {
        target.check_name()?;
        if target.resource.storage.prefix == namespace::PREFIX
            && namespace::PROTECTED.contains(&&*target.name)
        {
            let why = "this namespace may not be deleted";
            return Err(ApiError::forbidden(target.resource.group_resource(), &target.name, why));
        }
        self.barrier().await?;
        loop {
            if let Some(deletion) = self.attempt_delete(target, options).await? {
                return Ok(deletion);
            }
        }
    }

    /// `None` means that another write came first.
    async fn attempt_delete(
        &self,
        target: &Target,
        options: &DeleteOptions,
    ) -> Result<Option<Deletion>, ApiError> {
        let resource =
            &*self.catalog().successor(&target.resource).ok_or_else(|| target.not_found())?;
        let entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
        let old = stored::value(resource, &entry.item);
        check_preconditions(target, &old, &options.preconditions)?;

        let mut new = old.clone();
        let waits = mark(target, &mut new, options.propagation);
        let deletion = match waits {
            true => Deletion::Pending(stored::encode(resource, &mut new)),
            false => Deletion::Gone { uid: old.uid().into() },
        };
        if options.dry_run || (waits && new == old && !entry.item.blanks.is_left()) {
            return Ok(Some(deletion));
        }
        let mut write = replacing(&entry, None);
        if waits {
            new.unset(&["metadata", "resourceVersion"]);
            resource.strategy().convert_for_storage(&mut new);
            write.value = Some(stored::encode(resource, &mut new));
            write.guards.extend(resource.definition.iter().map(|origin| origin.guard.clone()));
        }
        match self.store.commit(write).await {
            Err(storage::Error::Conflict) => Ok(None),
            outcome => Ok(Some(match &outcome.map_err(super::storage_failure)?.after {
                Some(marked) => Deletion::Pending(stored::json(resource, &marked.item)),
                None => deletion,
            })),
        }
    }

    /// Deletes what a list would return, and returns that list.
    pub async fn delete_collection(
        &self,
        target: &Target,
        selection: &ListOptions,
        options: &DeleteOptions,
    ) -> Result<Page, ApiError> {
        let page = self.list(target, selection).await?;
        let members = page.entries.iter().map(|entry| {
            let (namespace, name) = name_in_key(&entry.key);
            Target::new(&target.resource, namespace, name)
        });
        self.delete_all(members.collect(), options).await?;
        Ok(page)
    }

    /// Deletes many objects side by side. One that is gone already is no fault.
    pub async fn delete_all(
        &self,
        targets: Vec<Target>,
        options: &DeleteOptions,
    ) -> Result<(), ApiError> {
        let delete = |target: Target| async move {
            match self.delete(&target, options).await {
                Err(error) if !error.is_not_found() => Err(error),
                _ => Ok(()),
            }
        };
        stream::iter(targets).map(delete).buffered(CONCURRENT_WRITES).try_collect().await
    }
}

/// Marks the object as being deleted if it has to wait, and says whether it has.
fn mark(target: &Target, object: &mut Value, propagation: Option<Propagation>) -> bool {
    let strategy = target.resource.strategy();
    if object.is_deleting() && strategy.holds_deletion(object) {
        return true;
    }
    if let Some(propagation) = propagation.filter(|_| !strategy.traits().ignores_propagation) {
        object.set_finalizer(ORPHAN_FINALIZER, propagation == Propagation::Orphan);
        object.set_finalizer(FOREGROUND_FINALIZER, propagation == Propagation::Foreground);
    }
    if object.is_deleting() {
        object.set(&["metadata", "deletionGracePeriodSeconds"], 0);
        return !object.finalizers().is_empty();
    }
    if !strategy.begin_deletion(object) {
        if object.finalizers().is_empty() {
            return false;
        }
        object.set(&["metadata", "deletionGracePeriodSeconds"], 0);
        if object.generation() > 0 {
            object.bump_generation();
        }
    }
    object.set(&["metadata", "deletionTimestamp"], time::now());
    true
}

fn check_preconditions(
    target: &Target,
    object: &Value,
    preconditions: &Preconditions,
) -> Result<(), ApiError> {
    let checks = [
        ("UID", &preconditions.uid, object.uid(), "deleted and then recreated"),
        ("ResourceVersion", &preconditions.resource_version, object.resource_version(), "modified"),
    ];
    for (field, wanted, found, fate) in checks {
        let Some(wanted) = wanted.as_deref().filter(|&wanted| wanted != found) else { continue };
        let resource = &target.resource;
        // The kinds that are deleted in steps have their own words for it.
        return Err(if resource.strategy().begin_deletion(&mut object.clone()) {
            let why = format!(
                "Precondition failed: {field} in precondition: {wanted}, {field} in object meta: {found}"
            );
            ApiError::conflict(resource.group_resource(), &target.name, why)
        } else {
            let why = format!(
                "the {field} in the precondition ({wanted}) does not match the {field} in record ({found}). The object might have been {fate}"
            );
            ApiError::conflict(resource.group_kind(), &target.name, why)
        });
    }
    Ok(())
}
