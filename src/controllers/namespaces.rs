//! Empties a terminating namespace, and then lets it go.

use std::collections::{BTreeSet, HashMap};

use apimachinery::options::{DeleteOptions, Propagation};
use apimachinery::{ApiError, Object, Subresource};
use openapi::view::core_v1::{Namespace, NamespaceMut};
use openapi::view::prelude::*;
use parking_lot::Mutex;

use super::leftovers::Leftovers;
use super::{Client, Commit, Controller, ObjectKey, Queue};
use crate::kinds::namespace::{CONTENT_FINALIZER, PREFIX};

#[derive(Default)]
pub struct NamespaceDeletion {
    /// By the namespace's name.
    terminating: Mutex<HashMap<String, Progress>>,
}

/// What one run leaves to the next, so that only the first has to look at the whole namespace.
#[derive(Default)]
struct Progress {
    /// Absent until a sweep has succeeded, and while one runs.
    leftovers: Option<Leftovers>,
    /// The keys written since the last sweep began.
    changed: BTreeSet<ObjectKey>,
}

impl Controller for NamespaceDeletion {
    type Key = ObjectKey;

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        let (mut terminating, key) = (self.terminating.lock(), ObjectKey::of(commit));
        if !commit.key.starts_with(PREFIX) {
            if let Some(progress) = terminating.get_mut(key.namespace()) {
                queue.add(ObjectKey::new(PREFIX, "", key.namespace()));
                progress.changed.insert(key);
            }
        } else if commit.after.as_ref().is_some_and(|entry| entry.item.is_deleting()) {
            terminating.entry(key.name().into()).or_default();
            queue.add(key);
        } else {
            terminating.remove(key.name());
        }
    }

    async fn reconcile(&self, client: &Client, key: &ObjectKey) -> Result<(), ApiError> {
        let Some((target, mut namespace)) = client.get(key) else { return Ok(()) };
        let is_held = Namespace::of(&namespace).spec().finalizers().contains(CONTENT_FINALIZER);
        if !namespace.is_deleting() || !is_held {
            return Ok(());
        }
        let leftovers = self.sweep(client, key.name(), namespace.uid()).await?;
        leftovers.describe(&mut namespace, client.now());
        let is_empty = leftovers.is_empty();
        if let Some(progress) = self.terminating.lock().get_mut(key.name()) {
            progress.leftovers = Some(leftovers);
        }
        let status = target.clone().subresource(Subresource::Status);
        let mut namespace = client.replace(&status, namespace).await?;
        if is_empty {
            NamespaceMut::of(&mut namespace)
                .spec()
                .finalizers()
                .retain(|each| each != CONTENT_FINALIZER);
            client.replace(&target.subresource(Subresource::Finalize), namespace).await?;
        }
        Ok(())
    }
}

impl NamespaceDeletion {
    /// Deletes what is new since the last sweep, and says what stays.
    async fn sweep(&self, client: &Client, name: &str, uid: &str) -> Result<Leftovers, ApiError> {
        let progress = self.terminating.lock().get_mut(name).map(std::mem::take);
        let Progress { leftovers, changed } = progress.unwrap_or_default();
        let (mut leftovers, keys) = match leftovers.filter(|each| each.belong_to(uid)) {
            Some(leftovers) => (leftovers, changed),
            None => (Leftovers::new(uid), content(client, name)),
        };
        let propagation = Some(Propagation::Background);
        client
            .delete_all(&keys, &DeleteOptions { propagation, ..DeleteOptions::default() })
            .await?;
        for key in keys {
            leftovers.update(client, key);
        }
        Ok(leftovers)
    }
}

/// The keys of all that is in a namespace.
fn content(client: &Client, namespace: &str) -> BTreeSet<ObjectKey> {
    let catalog = client.catalog();
    let resources = catalog.stored().filter(|resource| resource.namespaced);
    resources.flat_map(|resource| client.keys(resource, namespace)).collect()
}
