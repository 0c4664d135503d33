//! All that a controller can do: read committed objects, and write through the pipeline.

use std::collections::BTreeMap;
use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::options::DeleteOptions;
use apimachinery::time::Time;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::catalog::{Catalog, Resource, Target};
use crate::registry::{Commit, Entry, Registry, name_in_key};

/// A write takes up to a hundred times its object's size in memory, so few large ones run at once.
const MAX_PATCHED_BYTES: usize = 512 << 10;

/// Where one object is stored, whatever its kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectKey(Arc<str>);

impl ObjectKey {
    /// `prefix` is a resource's, and `namespace` is empty if that has none.
    pub fn new(prefix: &str, namespace: &str, name: &str) -> Self {
        let separator = if namespace.is_empty() { "" } else { "/" };
        Self([prefix, namespace, separator, name].concat().into())
    }

    pub fn of(commit: &Commit) -> Self {
        Self(commit.key.clone())
    }

    /// The key of the commit, if its object belongs to the resource with that prefix.
    pub fn under(prefix: &str, commit: &Commit) -> Option<Self> {
        commit.key.starts_with(prefix).then(|| Self::of(commit))
    }

    pub fn namespace(&self) -> &str {
        name_in_key(&self.0).0
    }

    pub fn name(&self) -> &str {
        name_in_key(&self.0).1
    }
}

/// One controller's way to the objects.
#[derive(Clone)]
pub struct Client {
    pub(super) registry: Arc<Registry>,
    pub(super) manager: &'static str,
    /// A permit for each byte of the objects that are being patched.
    patching: Arc<Semaphore>,
}

impl Client {
    pub(super) fn new(registry: Arc<Registry>, manager: &'static str) -> Self {
        Self { registry, manager, patching: Semaphore::new(MAX_PATCHED_BYTES).into() }
    }

    /// The same client, writing as another field manager.
    pub(super) fn writing_as(&self, manager: &'static str) -> Self {
        Self { manager, ..self.clone() }
    }

    pub fn now(&self) -> Time {
        self.registry.clock.now()
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.registry.catalog()
    }

    /// The object as the store holds it, which costs no parsing.
    pub fn entry(&self, key: &ObjectKey) -> Option<Arc<Entry>> {
        self.registry.store().get(&key.0)
    }

    /// Where to write the object, if its kind exists.
    pub fn target(&self, key: &ObjectKey) -> Option<Target> {
        self.registry.target_of(&key.0)
    }

    /// The object in its stored version, and where to write it.
    pub fn get(&self, key: &ObjectKey) -> Option<(Target, Value)> {
        let target = self.target(key)?;
        let object = self.registry.peek(&target)?;
        Some((target, object))
    }

    /// `get`, with nothing but the metadata that says who owns the object and what holds it.
    pub fn get_metadata(&self, key: &ObjectKey) -> Option<(Target, Value)> {
        #[derive(Deserialize)]
        struct Outline<'a> {
            #[serde(borrow)]
            metadata: BTreeMap<&'a str, &'a RawValue>,
        }
        let entry = self.entry(key)?;
        let Outline { mut metadata } = serde_json::from_slice(entry.item.json()).ok()?;
        metadata.retain(|field, _| !matches!(*field, "annotations" | "labels" | "managedFields"));
        Some((self.target(key)?, json!({"metadata": metadata})))
    }

    /// The objects of a resource in one namespace, or in all.
    pub fn keys(&self, resource: &Resource, namespace: &str) -> Vec<ObjectKey> {
        self.keys_under(&resource.prefix_in(namespace))
    }

    pub(super) fn keys_under(&self, prefix: &str) -> Vec<ObjectKey> {
        let snapshot = self.registry.store().snapshot();
        snapshot.scan(prefix, None).map(|entry| ObjectKey(entry.key.clone())).collect()
    }

    pub fn has_objects(&self, resource: &Resource) -> bool {
        self.has_objects_under(&resource.storage.prefix)
    }

    pub(super) fn has_objects_under(&self, prefix: &str) -> bool {
        self.registry.store().snapshot().scan(prefix, None).next().is_some()
    }

    pub async fn create(&self, target: &Target, object: Value) -> Result<Value, ApiError> {
        self.registry.create(self.manager, target, object).await
    }

    pub async fn replace(&self, target: &Target, object: Value) -> Result<Value, ApiError> {
        self.registry.replace(self.manager, target, object).await
    }

    pub async fn merge(&self, target: &Target, patch: Value) -> Result<Value, ApiError> {
        let size =
            self.registry.store().get(&target.key()).map_or(0, |entry| entry.item.json().len());
        let _room = self.patching.acquire_many(size.min(MAX_PATCHED_BYTES) as u32).await;
        self.registry.merge(self.manager, target, patch).await
    }

    pub async fn delete(&self, target: &Target, options: &DeleteOptions) -> Result<(), ApiError> {
        self.registry.delete(&self.registry.request(self.manager, target), options).await.map(drop)
    }

    /// Deletes, side by side, those of the objects that exist and aren't being deleted yet.
    pub async fn delete_all(
        &self,
        keys: impl IntoIterator<Item = &ObjectKey>,
        options: &DeleteOptions,
    ) -> Result<(), ApiError> {
        let is_untouched =
            |key: &&ObjectKey| self.entry(key).is_some_and(|it| !it.item.is_deleting());
        let targets: Vec<_> =
            keys.into_iter().filter(is_untouched).filter_map(|key| self.target(key)).collect();
        let Some(first) = targets.first() else { return Ok(()) };
        self.registry
            .delete_all(&self.registry.request(self.manager, first), targets, options)
            .await
    }
}
