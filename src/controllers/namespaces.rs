//! Empties a terminating namespace, and then lets it go.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use apimachinery::options::{DeleteOptions, Propagation};
use apimachinery::{ApiError, Object, Subresource};
use parking_lot::Mutex;

use super::leftovers::Leftovers;
use super::{Commit, Job, MANAGER, Queue};
use crate::catalog::{Resource, Target};
use crate::kinds::namespace::{CONTENT_FINALIZER, FINALIZERS, PREFIX};
use crate::registry::{Registry, name_in_key};

pub struct Namespaces<'a> {
    registry: &'a Registry,
    terminating: Mutex<HashMap<Arc<str>, Progress>>,
}

/// What one run leaves to the next, so that only the first has to look at the whole namespace.
#[derive(Default)]
struct Progress {
    /// Absent until a sweep has succeeded, and while one runs.
    leftovers: Option<Leftovers>,
    /// The keys written since the last sweep began.
    changed: HashSet<Arc<str>>,
}

impl<'a> Namespaces<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, terminating: Mutex::default() }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        let mut terminating = self.terminating.lock();
        let Some(name) = commit.key.strip_prefix(PREFIX) else {
            let name = name_in_key(&commit.key).0;
            if let Some(progress) = terminating.get_mut(name) {
                progress.changed.insert(commit.key.clone());
                queue.add(Job::EmptyNamespace(name.into()));
            }
            return;
        };
        if commit.after.as_ref().is_some_and(|entry| entry.item.is_deleting()) {
            terminating.entry(name.into()).or_default();
            queue.add(Job::EmptyNamespace(name.into()));
        } else {
            terminating.remove(name);
        }
    }

    pub async fn empty(&self, name: &str) -> Result<(), ApiError> {
        let Some(target) = self.registry.target_of(&[PREFIX, name].concat()) else { return Ok(()) };
        let Some(mut namespace) = self.registry.peek(&target) else { return Ok(()) };
        if !namespace.is_deleting() || !namespace.strings(FINALIZERS).contains(&CONTENT_FINALIZER) {
            return Ok(());
        }
        let leftovers = self.sweep(&target, namespace.uid()).await?;
        leftovers.describe(&mut namespace, self.registry.clock.now());
        let is_empty = leftovers.is_empty();
        if let Some(progress) = self.terminating.lock().get_mut(name) {
            progress.leftovers = Some(leftovers);
        }
        let status = target.clone().subresource(Subresource::Status);
        let mut namespace = self.registry.replace(MANAGER, &status, namespace).await?;
        if is_empty {
            let mut others = namespace.list(FINALIZERS).to_vec();
            others.retain(|each| each != CONTENT_FINALIZER);
            namespace.set_list(FINALIZERS, others);
            self.registry
                .replace(MANAGER, &target.subresource(Subresource::Finalize), namespace)
                .await?;
        }
        Ok(())
    }

    /// Deletes what is new since the last sweep, and says what stays.
    async fn sweep(&self, namespace: &Target, uid: &str) -> Result<Leftovers, ApiError> {
        let name = &*namespace.name;
        let progress = self.terminating.lock().get_mut(name).map(std::mem::take);
        let Progress { leftovers, changed } = progress.unwrap_or_default();
        let (mut leftovers, keys) = match leftovers.filter(|each| each.belong_to(uid)) {
            Some(leftovers) => (leftovers, changed),
            None => (Leftovers::new(uid), self.content(name)),
        };
        let is_untouched =
            |key: &str| self.registry.store().get(key).is_some_and(|it| !it.item.is_deleting());
        let untouched = keys.iter().filter(|key| is_untouched(key));
        let untouched = untouched.filter_map(|key| self.registry.target_of(key)).collect();
        let propagation = Some(Propagation::Background);
        let options = DeleteOptions { propagation, ..DeleteOptions::default() };
        self.registry
            .delete_all(&self.registry.request(MANAGER, namespace), untouched, &options)
            .await?;
        for key in keys {
            leftovers.update(self.registry, key);
        }
        Ok(leftovers)
    }

    /// The keys of all that is in a namespace.
    fn content(&self, name: &str) -> HashSet<Arc<str>> {
        let catalog = self.registry.catalog();
        let resources = catalog.stored().filter(|resource| resource.namespaced);
        let members = resources.flat_map(|resource| members(self.registry, resource, name));
        members.map(|(target, _)| target.key().into()).collect()
    }
}

/// The objects of a resource in one namespace or in all, and whether each is being deleted.
pub fn members(
    registry: &Registry,
    resource: &Arc<Resource>,
    namespace: &str,
) -> Vec<(Target, bool)> {
    let (snapshot, prefix) = (registry.store().snapshot(), resource.prefix_in(namespace));
    let member = |entry: &Arc<crate::registry::Entry>| {
        let (namespace, name) = name_in_key(&entry.key);
        (Target::new(resource, namespace, name), entry.item.is_deleting())
    };
    snapshot.scan(&prefix, None).map(member).collect()
}
