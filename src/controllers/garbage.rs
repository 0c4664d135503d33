//! Garbage collection by ownerReferences.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Commit, Job, MANAGER, Queue};
use crate::kinds::definition;
use crate::meta::options::{DeleteOptions, Preconditions, Propagation};
use crate::meta::{ApiError, Object};
use crate::registry::{FOREGROUND_FINALIZER, ORPHAN_FINALIZER, Registry, Target};

const OWNERS: &[&str] = &["metadata", "ownerReferences"];

pub struct Collector<'a> {
    registry: &'a Registry,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// By the owner's uid.
    families: HashMap<Box<str>, Family>,
    /// The keys of the objects that are being deleted, by uid: they may wait for their dependents.
    deleting: HashMap<String, Arc<str>>,
    /// The objects with an owner of a kind that isn't served, which a new CRD may change.
    undecided: HashSet<Arc<str>>,
}

#[derive(Default)]
struct Family {
    dependents: BTreeSet<Arc<str>>,
    /// The owner was seen to go. That holds even after its kind has gone too.
    bereft: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    Absent,
    WaitingForDependents,
}

impl<'a> Collector<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, index: Mutex::default() }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        let mut index = self.index.lock();
        let [before, after] =
            [&commit.before, &commit.after].map(|side| side.as_ref().map(|entry| &entry.item));
        let owners: HashSet<_> = after.iter().flat_map(|after| after.owner_uids()).collect();
        index.undecided.remove(&commit.key);
        for &uid in &owners {
            index.families.entry(uid.into()).or_default().dependents.insert(commit.key.clone());
        }
        for uid in before.iter().flat_map(|before| before.owner_uids()) {
            if let Some(owner) = index.deleting.get(uid) {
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
                index.deleting.insert(uid, commit.key.clone());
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
        if owners.iter().all(|&owner| owner == Owner::Present) {
            return Ok(());
        }
        if owners.contains(&Owner::Present) {
            let kept = references.iter().zip(owners).filter(|(_, owner)| *owner == Owner::Present);
            return self
                .patch_metadata(
                    target,
                    object,
                    "ownerReferences",
                    kept.map(|(each, _)| each.clone()).collect(),
                )
                .await;
        }
        let cascades = owners.contains(&Owner::WaitingForDependents)
            && self.dependents(object).next().is_some();
        // A dependent that already waits may be waiting for us: a cycle, which someone has to break.
        let in_cycle = cascades
            && self.dependents(object).any(|(_, dependent)| waits_for_dependents(&dependent));
        if in_cycle && references.iter().any(blocks) {
            let unblock = |mut reference: Value| {
                reference.set(&["blockOwnerDeletion"], false);
                reference
            };
            return self
                .patch_metadata(
                    target,
                    object,
                    "ownerReferences",
                    references.iter().cloned().map(unblock).collect(),
                )
                .await;
        }
        let options = DeleteOptions {
            preconditions: Preconditions {
                uid: None,
                resource_version: Some(object.resource_version().into()),
            },
            propagation: cascades.then_some(Propagation::Foreground),
            dry_run: false,
        };
        match self.registry.delete(target, &options).await {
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
            .filter(|each| !each.is_review())
        else {
            let mut index = self.index.lock();
            index.undecided.insert(key.clone());
            return if index.families.get(uid).is_some_and(|family| family.bereft) {
                Owner::Absent
            } else {
                Owner::Present
            };
        };
        // There is no namespace to look in, so upstream never decides either.
        if resource.namespaced && !dependent.resource.namespaced {
            return Owner::Present;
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
        for (target, dependent) in self.dependents(owner) {
            let others =
                dependent.owner_references().iter().filter(|each| each["uid"] != owner.uid());
            match self
                .patch_metadata(&target, &dependent, "ownerReferences", others.cloned().collect())
                .await
            {
                Err(error) if !error.is_not_found() => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    fn is_blocked(&self, owner: &Value) -> bool {
        let blocks_owner = |reference: &Value| reference["uid"] == owner.uid() && blocks(reference);
        self.dependents(owner).any(|(_, dependent)| dependent.list(OWNERS).iter().any(blocks_owner))
    }

    /// The dependents of `owner`, each read when it is reached.
    fn dependents(&self, owner: &Value) -> impl Iterator<Item = (Target, Value)> + Send {
        let next_key = |last: Option<&Arc<str>>| {
            let index = self.index.lock();
            let after = last.map_or(std::ops::Bound::Unbounded, std::ops::Bound::Excluded);
            index
                .families
                .get(owner.uid())?
                .dependents
                .range::<Arc<str>, _>((after, std::ops::Bound::Unbounded))
                .next()
                .cloned()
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
