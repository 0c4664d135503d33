//! The writes that the server makes itself, which have no use for warnings.

use std::sync::Arc;

use apimachinery::codec::json::Decoded;
use apimachinery::{ApiError, Object, time};
use bytes::Bytes;
use futures_util::future::try_join_all;
use serde_json::Value;
use storage::Write;

use super::stored::{VERSION, encode};
use super::{Change, Patch, Registry, decode, parse};
use crate::catalog::{Request, Resource, Target};

impl Registry {
    /// A request by the server, at this moment.
    pub fn request(&self, manager: &str, target: &Target) -> Request {
        Request::internal(manager, target.clone(), self.clock.now())
    }

    pub async fn create(
        &self,
        manager: &str,
        target: &Target,
        value: Value,
    ) -> Result<Value, ApiError> {
        let change = Change::Create(Decoded { value, duplicates: Vec::new() }, None);
        self.write_as(manager, target, change).await
    }

    pub async fn replace(
        &self,
        manager: &str,
        target: &Target,
        value: Value,
    ) -> Result<Value, ApiError> {
        let change = Change::Replace(Decoded { value, duplicates: Vec::new() });
        self.write_as(manager, target, change).await
    }

    pub async fn merge(
        &self,
        manager: &str,
        target: &Target,
        patch: Value,
    ) -> Result<Value, ApiError> {
        self.write_as(manager, target, Change::Patch(Patch::Merge(patch), Vec::new())).await
    }

    async fn write_as(
        &self,
        manager: &str,
        target: &Target,
        change: Change,
    ) -> Result<Value, ApiError> {
        Ok(parse(&self.write(self.request(manager, target), change).await?.object))
    }
}

/// Objects that are stored as the server makes them, past the write path: no admission, validation
/// or field manager, and no wait for a namespace. Many of them thus share one sync.
impl Registry {
    /// Stores those of these built-in objects that are missing. Replicas may do so at the same time.
    pub async fn seed(&self, objects: Vec<Value>) -> Result<(), ApiError> {
        try_join_all(objects.into_iter().map(|object| self.plant(object, false))).await.map(drop)
    }

    /// `seed`, which also brings the others up to date. They keep their metadata and their status.
    pub async fn reseed(&self, objects: Vec<Value>) -> Result<(), ApiError> {
        try_join_all(objects.into_iter().map(|object| self.plant(object, true))).await.map(drop)
    }

    /// The bytes to store for a new built-in object that is otherwise complete.
    pub fn mint(&self, mut object: Value) -> Result<Bytes, ApiError> {
        let resource = self.resource_for(&object)?;
        let key = resource.key(object.namespace(), object.name());
        object.set(&["metadata", "uid"], self.ids.draw(&[&key]).uid());
        object.set(&["metadata", "creationTimestamp"], time::format(self.clock.now()));
        Ok(encode(&resource, &mut object))
    }

    fn resource_for(&self, object: &Value) -> Result<Arc<Resource>, ApiError> {
        let found = self.catalog().find_kind(object.api_version(), object.kind()).cloned();
        found.ok_or_else(|| ApiError::internal(format!("{} is not served", object.kind())))
    }

    async fn plant(&self, mut object: Value, refreshes: bool) -> Result<(), ApiError> {
        let resource = &*self.resource_for(&object)?;
        let key = resource.key(object.namespace(), object.name());
        let current = self.store.get(&key);
        if current.is_some() && !refreshes {
            return Ok(());
        }
        decode::conform(resource, &mut object, Vec::new()).map_err(ApiError::internal)?;
        let value = match &current {
            None => self.mint(object)?,
            Some(entry) => {
                let old = parse(entry.item.json());
                object.copy_from(&old, &["metadata"]);
                object.copy_from(&old, &["status"]);
                if object == old {
                    return Ok(());
                }
                object.unset(VERSION);
                encode(resource, &mut object)
            }
        };
        let expected = current.map(|entry| entry.revision);
        self.swap(Write { key, expected, value: Some(value), guards: Vec::new() }).await.map(drop)
    }
}
