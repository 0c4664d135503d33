//! The writes that the server makes itself, which have no use for warnings.

use apimachinery::ApiError;
use apimachinery::codec::json::Decoded;
use serde_json::Value;

use super::{Change, Patch, Registry, parse};
use crate::catalog::{Request, Target};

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
        let change = Change::Create(Decoded { value, duplicates: Vec::new() });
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
