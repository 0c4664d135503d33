//! Garbage collection by ownerReferences.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Bound::{Excluded, Unbounded};

use apimachinery::options::{DeleteOptions, Preconditions, Propagation};
use apimachinery::{ApiError, Object};
use futures_util::{StreamExt, TryStreamExt, stream};
use openapi::view::meta_v1::{ObjectMeta, OwnerReference, OwnerReferenceMut};
use openapi::view::prelude::*;
use parking_lot::Mutex;
use serde_json::{Value, json};
use storage::Revision;

use super::recorder::EVENTS;
use super::{Client, Commit, Controller, ObjectKey, Queue};
use crate::catalog::Target;
use crate::kinds::{definition, namespace};
use crate::registry::{CONCURRENT_WRITES, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Stored, parse};

#[derive(Default)]
pub struct GarbageCollector {
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// By the owner's uid.
    families: HashMap<Box<str>, Family>,
    /// The objects that are being deleted, by uid, as last seen: they may wait for their dependents.
    deleting: HashMap<String, (ObjectKey, Revision)>,
    /// The objects with an owner of a kind that isn't served, which a new CRD may change.
    undecided: HashSet<ObjectKey>,
}

#[derive(Default)]
struct Family {
    dependents: BTreeSet<ObjectKey>,
    /// The dependents that have not been found harmless since their last write.
    may_block: BTreeSet<ObjectKey>,
    /// They have been told that the owner waits for them.
    awaited: bool,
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

impl Controller for GarbageCollector {
    type Key = ObjectKey;

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        // As upstream, Events only expire.
        if commit.key.starts_with(EVENTS) {
            return;
        }
        let (mut index, key) = (self.index.lock(), ObjectKey::of(commit));
        let [before, after] =
            [&commit.before, &commit.after].map(|side| side.as_ref().map(|entry| &entry.item));
        index.note_dependent(&key, before, after, queue);
        if let Some(leaving) = after.map_or(before, |after| after.is_deleting().then_some(after)) {
            let uid = leaving.uid();
            index.note_leaving(&uid, after, queue);
            if after.is_some() {
                queue.add(key.clone());
                index.deleting.insert(uid, (key, commit.revision));
            } else {
                index.deleting.remove(&uid);
            }
        }
        if commit.key.starts_with(definition::PREFIX) {
            index.undecided.drain().for_each(|key| queue.add(key));
        }
    }

    async fn reconcile(&self, client: &Client, key: &ObjectKey) -> Result<(), ApiError> {
        Pass { client, index: &self.index }.collect(key).await
    }
}

/// One look at one object.
struct Pass<'a> {
    client: &'a Client,
    index: &'a Mutex<Index>,
}

impl Pass<'_> {
    async fn collect(&self, key: &ObjectKey) -> Result<(), ApiError> {
        let Some((target, object)) = self.client.get_metadata(key) else { return Ok(()) };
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
    async fn judge(
        &self,
        key: &ObjectKey,
        target: &Target,
        object: &Value,
    ) -> Result<(), ApiError> {
        let references = references(object);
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
            let kept = kept.map(|(reference, _)| reference.json().clone()).collect();
            return self.patch_metadata(target, object, "ownerReferences", kept).await;
        }
        let cascades = awaited && self.dependents(object).next().is_some();
        // A dependent that already waits may be waiting for us: a cycle, which someone has to break.
        let in_cycle = cascades
            && self.dependents(object).any(|(_, dependent)| waits_for_dependents(&dependent));
        if in_cycle && references.iter().any(blocks) {
            let unblock = |reference: OwnerReference| {
                let mut reference = reference.json().clone();
                OwnerReferenceMut::of(&mut reference).block_owner_deletion().set(false);
                reference
            };
            let unblocked = references.iter().map(unblock).collect();
            return self.patch_metadata(target, object, "ownerReferences", unblocked).await;
        }
        // The object's own finalizers decide, but not a kind's default, which may be to orphan.
        let decides =
            [ORPHAN_FINALIZER, FOREGROUND_FINALIZER].iter().any(|it| object.has_finalizer(it));
        let propagation = match cascades {
            true => Some(Propagation::Foreground),
            false => (!decides).then_some(Propagation::Background),
        };
        let options = DeleteOptions {
            preconditions: Preconditions {
                uid: None,
                resource_version: Some(object.resource_version().into()),
            },
            propagation,
            grace_period: None,
        };
        match self.client.delete(target, &options).await {
            // A protected namespace, which no retry would change.
            Err(error)
                if error.code() == 403 && target.resource.storage.prefix == namespace::PREFIX =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn find_owner(&self, key: &ObjectKey, dependent: &Target, reference: OwnerReference) -> Owner {
        let uid = reference.uid().value();
        let catalog = self.client.catalog();
        let Some(resource) = catalog
            .find_kind(&reference.api_version(), &reference.kind())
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
        let namespace = if resource.namespaced { &dependent.namespace } else { "" };
        let owner = ObjectKey::new(&resource.storage.prefix, namespace, &reference.name());
        match self.client.entry(&owner).filter(|entry| entry.item.uid() == uid) {
            None => Owner::Absent,
            Some(entry) if is_waiting(&entry.item) => Owner::WaitingForDependents,
            Some(_) => Owner::Present,
        }
    }

    async fn orphan_dependents(&self, owner: &Value) -> Result<(), ApiError> {
        let orphan = |(target, dependent): (Target, Value)| async move {
            let others = references(&dependent).iter().filter(|each| each.uid() != owner.uid());
            let others = others.map(|each| each.json().clone()).collect();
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
        let blocks_owner =
            |reference: OwnerReference| reference.uid() == owner.uid() && blocks(reference);
        let mut index = self.index.lock();
        let Some(family) = index.families.get_mut(owner.uid()) else { return false };
        while let Some(key) = family.may_block.first() {
            if self
                .client
                .get_metadata(key)
                .is_some_and(|(_, it)| references(&it).iter().any(blocks_owner))
            {
                return true;
            }
            family.may_block.pop_first();
        }
        false
    }

    /// The dependents of `owner`, each read when it is reached.
    fn dependents(&self, owner: &Value) -> impl Iterator<Item = (Target, Value)> + Send {
        let next_key = |last: Option<&ObjectKey>| {
            let index = self.index.lock();
            let rest = (last.map_or(Unbounded, Excluded), Unbounded);
            index.families.get(owner.uid())?.dependents.range::<ObjectKey, _>(rest).next().cloned()
        };
        std::iter::successors(next_key(None), move |last| next_key(Some(last)))
            .filter_map(|key| self.client.get_metadata(&key))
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
        self.client.merge(target, patch).await.map(drop)
    }
}

impl Index {
    /// Follows a write to an object that has owners, or had.
    fn note_dependent(
        &mut self,
        key: &ObjectKey,
        before: Option<&Stored>,
        after: Option<&Stored>,
        queue: &mut Queue<ObjectKey>,
    ) {
        let owners: BTreeSet<_> = after.iter().flat_map(|after| after.owner_uids()).collect();
        let former: BTreeSet<_> = before.iter().flat_map(|before| before.owner_uids()).collect();
        // Most writes leave the owners as they are, and those in place.
        let mut needs_judging = self.undecided.remove(key) || owners != former;
        for &uid in &owners {
            let family = self.families.entry(uid.into()).or_default();
            family.dependents.insert(key.clone());
            family.may_block.insert(key.clone());
            needs_judging |= family.bereft || self.deleting.contains_key(uid);
        }
        for uid in former {
            if let Some((owner, _)) = self.deleting.get(uid) {
                queue.add(owner.clone());
            }
            if !owners.contains(uid) {
                self.unlink(uid, key);
            }
        }
        if needs_judging && !owners.is_empty() {
            queue.add(key.clone());
        }
    }

    /// An owner that goes, or begins to wait, is news for its dependents. Its other writes are not.
    fn note_leaving(&mut self, uid: &str, after: Option<&Stored>, queue: &mut Queue<ObjectKey>) {
        let Some(family) = self.families.get_mut(uid) else { return };
        let was_awaited = std::mem::replace(&mut family.awaited, after.is_some_and(is_waiting));
        family.bereft = after.is_none();
        if family.bereft || (family.awaited && !was_awaited) {
            family.dependents.iter().for_each(|key| queue.add(key.clone()));
        }
    }

    fn unlink(&mut self, owner: &str, dependent: &ObjectKey) {
        if let Some(family) = self.families.get_mut(owner) {
            family.dependents.remove(dependent);
            family.may_block.remove(dependent);
            if family.dependents.is_empty() {
                self.families.remove(owner);
            }
        }
    }
}

fn references(object: &Value) -> List<'_, OwnerReference<'_>> {
    ObjectMeta::of(&object["metadata"]).owner_references()
}

fn blocks(reference: OwnerReference) -> bool {
    reference.block_owner_deletion().value() == Some(true)
}

/// `waits_for_dependents`, which parses only what is being deleted.
fn is_waiting(object: &Stored) -> bool {
    object.is_deleting() && waits_for_dependents(&parse(object.json()))
}

fn waits_for_dependents(object: &Value) -> bool {
    object.is_deleting() && object.has_finalizer(FOREGROUND_FINALIZER)
}
