//! Garbage collection by ownerReferences.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use apimachinery::options::{DeleteOptions, Preconditions, Propagation};
use apimachinery::{ApiError, Object};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use storage::Revision;

use super::{Commit, Job, MANAGER, Queue, events};
use crate::catalog::Target;
use crate::kinds::definition;
use crate::registry::{CONCURRENT_WRITES, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Registry};

pub struct Collector<'a> {
    registry: &'a Registry,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// By the owner's uid.
    families: HashMap<Box<str>, Family>,
    /// The objects that are being deleted, by uid, as last seen: they may wait for their dependents.
    deleting: HashMap<String, (Arc<str>, Revision)>,
    /// The objects with an owner of a kind that isn't served, which a new CRD may change.
    undecided: HashSet<Arc<str>>,
}

#[derive(Default)]
struct Family {
    dependents: BTreeSet<Arc<str>>,
    /// The dependents that have not been found harmless since their last write.
    may_block: BTreeSet<Arc<str>>,
    /// The owner was seen to go. That holds even after its kind has gone too.
    bereft: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    Absent,
    WaitingForDependents,
    /// There is nowhere to look for it.
    Unknown,
}

impl<'a> Collector<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, index: Mutex::default() }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        // As upstream, Events only expire.
        if commit.key.starts_with(events::PREFIX) {
            return;
        }
        let mut index = self.index.lock();
        let [before, after] =
            [&commit.before, &commit.after].map(|side| side.as_ref().map(|entry| &entry.item));
        let owners: HashSet<_> = after.iter().flat_map(|after| after.owner_uids()).collect();
        index.undecided.remove(&commit.key);
        for &uid in &owners {
            let family = index.families.entry(uid.into()).or_default();
            family.dependents.insert(commit.key.clone());
            family.may_block.insert(commit.key.clone());
        }
        for uid in before.iter().flat_map(|before| before.owner_uids()) {
            if let Some((owner, _)) = index.deleting.get(uid) {
                queue.add(Job::Collect(owner.clone()));
            }
            if !owners.contains(uid) {
                index.unlink(uid, &commit.key);
            }
        }
        if !owners.is_empty() {
            queue.add(Job::Collect(commit.key.clone()));
        }

        // An owner that goes, or begins to, is news for its dependents.
        if let Some(leaving) = after.map_or(before, |after| after.is_deleting().then_some(after)) {
            let uid = leaving.uid();
            if let Some(family) = index.families.get_mut(&*uid) {
                family.bereft = after.is_none();
                family.dependents.iter().for_each(|key| queue.add(Job::Collect(key.clone())));
            }
            if after.is_some() {
                queue.add(Job::Collect(commit.key.clone()));
                index.deleting.insert(uid, (commit.key.clone(), commit.revision));
            } else {
                index.deleting.remove(&uid);
            }
        }
        if commit.key.starts_with(definition::PREFIX) {
            index.undecided.drain().for_each(|key| queue.add(Job::Collect(key)));
        }
    }

    pub async fn collect(&self, key: &Arc<str>) -> Result<(), ApiError> {
        let Some((target, object)) = self.read(key) else { return Ok(()) };
        if !object.is_deleting() {
            return self.judge(key, &target, &object).await;
        }
        // Until the feed has shown this version, the index may lack dependents that came before it.
        let seen = self.index.lock().deleting.get(object.uid()).map(|(_, seen)| seen.to_string());
        if seen.as_deref() != Some(object.resource_version()) {
            return Ok(());
        }
        let finalizer = if object.has_finalizer(ORPHAN_FINALIZER) {
            self.orphan_dependents(&object).await?;
            ORPHAN_FINALIZER
        } else if object.has_finalizer(FOREGROUND_FINALIZER) && !self.is_blocked(&object) {
            FOREGROUND_FINALIZER
        } else {
            return Ok(());
        };
        let remaining: Vec<_> =
            object.finalizers().into_iter().filter(|each| *each != finalizer).collect();
        self.patch_metadata(&target, &object, "finalizers", remaining.into()).await
    }

    /// Deletes an object whose owners are all gone or going, and else forgets those that are.
    async fn judge(&self, key: &Arc<str>, target: &Target, object: &Value) -> Result<(), ApiError> {
        let references = object.owner_references();
        let owners: Vec<_> =
            references.iter().map(|reference| self.find_owner(key, target, reference)).collect();
        let awaited = owners.contains(&Owner::WaitingForDependents);
        let undecided = owners.contains(&Owner::Unknown);
        // Upstream leaves an undecided object alone even when that keeps an owner waiting for ever.
        if !awaited && (undecided || !owners.contains(&Owner::Absent)) {
            return Ok(());
        }
        let stays = |owner: &Owner| matches!(owner, Owner::Present | Owner::Unknown);
        if owners.iter().any(stays) {
            let kept = references.iter().zip(&owners).filter(|(_, owner)| stays(owner));
            let kept = kept.map(|(reference, _)| reference.clone()).collect();
            return self.patch_metadata(target, object, "ownerReferences", kept).await;
        }
        let cascades = awaited && self.dependents(object).next().is_some();
        // A dependent that already waits may be waiting for us: a cycle, which someone has to break.
        let in_cycle = cascades
            && self.dependents(object).any(|(_, dependent)| waits_for_dependents(&dependent));
        if in_cycle && references.iter().any(blocks) {
            let unblock = |mut reference: Value| {
                reference.set(&["blockOwnerDeletion"], false);
                reference
            };
            let unblocked = references.iter().cloned().map(unblock).collect();
            return self.patch_metadata(target, object, "ownerReferences", unblocked).await;
        }
        let options = DeleteOptions {
            preconditions: Preconditions {
                uid: None,
                resource_version: Some(object.resource_version().into()),
            },
            propagation: cascades.then_some(Propagation::Foreground),
        };
        match self.registry.delete(&self.registry.request(MANAGER, target), &options).await {
            // A protected namespace, which no retry would change.
            Err(error) if error.code() == 403 => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    fn find_owner(&self, key: &Arc<str>, dependent: &Target, reference: &Value) -> Owner {
        let uid = reference.text(&["uid"]);
        let catalog = self.registry.catalog();
        let Some(resource) = catalog
            .find_kind(reference.api_version(), reference.kind())
            .filter(|each| !each.is_action())
        else {
            let mut index = self.index.lock();
            index.undecided.insert(key.clone());
            return if index.families.get(uid).is_some_and(|family| family.bereft) {
                Owner::Absent
            } else {
                Owner::Unknown
            };
        };
        // There is no namespace to look in, so upstream never decides either.
        if resource.namespaced && !dependent.resource.namespaced {
            return Owner::Unknown;
        }
        let target = Target::new(resource, &dependent.namespace, reference.text(&["name"]));
        match self.registry.store().get(&target.key()).filter(|entry| entry.item.uid() == uid) {
            None => Owner::Absent,
            Some(entry)
                if entry.item.is_deleting()
                    && self
                        .registry
                        .peek(&target)
                        .is_some_and(|owner| waits_for_dependents(&owner)) =>
            {
                Owner::WaitingForDependents
            }
            Some(_) => Owner::Present,
        }
    }

    async fn orphan_dependents(&self, owner: &Value) -> Result<(), ApiError> {
        let orphan = |(target, dependent): (Target, Value)| async move {
            let references = dependent.owner_references().iter();
            let others = references.filter(|each| each["uid"] != owner.uid()).cloned().collect();
            match self.patch_metadata(&target, &dependent, "ownerReferences", others).await {
                Err(error) if error.is_not_found() => Ok(()),
                outcome => outcome,
            }
        };
        let patches = stream::iter(self.dependents(owner)).map(orphan);
        patches.buffer_unordered(CONCURRENT_WRITES).try_collect().await
    }

    /// This is asked after each write to a dependent, so it reads no harmless one twice.
    fn is_blocked(&self, owner: &Value) -> bool {
        let blocks_owner = |reference: &Value| reference["uid"] == owner.uid() && blocks(reference);
        let mut index = self.index.lock();
        let Some(family) = index.families.get_mut(owner.uid()) else { return false };
        while let Some(key) = family.may_block.first() {
            if self.read(key).is_some_and(|(_, it)| it.owner_references().iter().any(blocks_owner))
            {
                return true;
            }
            family.may_block.pop_first();
        }
        false
    }

    /// The dependents of `owner`, each read when it is reached.
    fn dependents(&self, owner: &Value) -> impl Iterator<Item = (Target, Value)> + Send {
        let next_key = |last: Option<&Arc<str>>| {
            let index = self.index.lock();
            let rest = (last.map_or(Unbounded, Excluded), Unbounded);
            index.families.get(owner.uid())?.dependents.range::<Arc<str>, _>(rest).next().cloned()
        };
        std::iter::successors(next_key(None), move |last| next_key(Some(last)))
            .filter_map(|key| self.read(&key))
    }

    fn read(&self, key: &str) -> Option<(Target, Value)> {
        let target = self.registry.target_of(key)?;
        let object = self.registry.peek(&target)?;
        Some((target, object))
    }

    /// Sets one field of the metadata, unless the object has changed since it was read.
    async fn patch_metadata(
        &self,
        target: &Target,
        object: &Value,
        field: &str,
        value: Value,
    ) -> Result<(), ApiError> {
        let patch =
            json!({"metadata": {"resourceVersion": object.resource_version(), field: value}});
        self.registry.merge(MANAGER, target, patch).await.map(drop)
    }
}

impl Index {
    fn unlink(&mut self, owner: &str, dependent: &str) {
        if let Some(family) = self.families.get_mut(owner) {
            family.dependents.remove(dependent);
            family.may_block.remove(dependent);
            if family.dependents.is_empty() {
                self.families.remove(owner);
            }
        }
    }
}

fn blocks(reference: &Value) -> bool {
    reference["blockOwnerDeletion"] == true
}

fn waits_for_dependents(object: &Value) -> bool {
    object.is_deleting() && object.has_finalizer(FOREGROUND_FINALIZER)
}
