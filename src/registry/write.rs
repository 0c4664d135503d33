//! The write path: plan against the current object, compare-and-swap, and retry if that lost.

use std::sync::Arc;

use apimachinery::codec::json::Decoded;
use apimachinery::options::WriteOptions;
use apimachinery::{ApiError, Object, time};
use bytes::Bytes;
use serde_json::Value;
use storage::Write;

use super::candidate::{Builder, Change, Patch};
use super::namespaces::Gate;
use super::plan::{Plan, Planner};
use super::{Entry, Registry, Target, decode, present, stored};
use crate::auth::User;
use crate::kinds::{definition, review};

/// The answer to a write.
pub struct Written {
    pub object: Bytes,
    pub created: bool,
}

impl Registry {
    /// Creates, replaces or patches one object. `warnings` grows whether or not that succeeds.
    pub async fn write(
        &self,
        target: &Target,
        change: Change,
        options: &WriteOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Written, ApiError> {
        let change = change.decode(target, options, warnings)?;
        target.check_name()?;
        self.barrier().await?;
        let earlier_warnings = warnings.len();
        let written = loop {
            warnings.truncate(earlier_warnings);
            if let Some(written) = self.attempt(target, &change, options, warnings).await? {
                break written;
            }
        };
        if target.resource.storage.prefix == definition::PREFIX
            && target.part.is_none()
            && !options.dry_run
        {
            // The controller would do this too, but the client's next request could come sooner.
            let name = change.new_object().map_or(&*target.name, Object::name);
            if let Err(error) = Box::pin(self.accept_names(name)).await {
                tracing::debug!(name, %error, "leaving a definition's names to the controller");
            }
        }
        Ok(written)
    }

    /// `None` means that another write came first.
    async fn attempt(
        &self,
        first: &Target,
        change: &Change,
        options: &WriteOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Written>, ApiError> {
        let resource =
            self.catalog().successor(&first.resource).ok_or_else(|| ApiError::generic(404))?;
        let redecode = resource.storage.schema_revision != first.resource.storage.schema_revision;
        let target = &Target { resource, ..first.clone() };
        let current = self.current(target, change);
        let gate = if current.is_none() { self.gate(target).await? } else { Gate::default() };

        let now = time::now();
        let builder = Builder::new(target, options, &now, warnings);
        let mut planner = Planner { registry: self, builder, redecode };
        let plan = match &current {
            Some(entry) => planner.update(change, entry)?,
            None => planner.create(change, &gate)?,
        };

        let had_blanks = planner.builder.had_blanks;
        let origin = target.resource.definition.iter().map(|origin| origin.guard.clone());
        let guards = origin.chain(gate.guard).collect();
        let (write, answer) = match plan {
            Plan::Retry => return Ok(None),
            Plan::Answer(answer) => (None, answer),
            Plan::Put { key, expected, value } => {
                (Some(Write { key, expected, value: Some(value), guards }), Bytes::new())
            }
            Plan::Remove { entry, answer } => (Some(replacing(&entry, None)), answer),
        };
        let committed = match write {
            Some(write) => match self.store.commit(write).await {
                Err(storage::Error::Conflict) => return Ok(None),
                outcome => outcome.map_err(super::storage_failure)?.after.clone(),
            },
            None => None,
        };
        if had_blanks && let Some(entry) = &committed {
            entry.item.blanks.leave();
        }
        let object = committed.map_or(answer, |entry| stored::json(&target.resource, &entry.item));
        Ok(Some(Written {
            object: present(target, object)?,
            created: current.is_none() || change.new_object().is_some(),
        }))
    }

    /// The object that `change` would alter. A create alters none but a placeholder.
    fn current(&self, target: &Target, change: &Change) -> Option<Arc<Entry>> {
        let Some(new) = change.new_object() else { return self.store.get(&target.key()) };
        let entry = self.store.get(&target.resource.key(&target.namespace, new.name()))?;
        entry.item.is_placeholder(&target.resource).then_some(entry)
    }

    /// A write by the server itself, which has no use for warnings.
    async fn write_as(
        &self,
        manager: &str,
        target: &Target,
        change: Change,
    ) -> Result<Value, ApiError> {
        let written =
            self.write(target, change, &WriteOptions::by(manager), &mut Vec::new()).await?;
        Ok(stored::parse(&written.object))
    }

    pub async fn create(
        &self,
        manager: &str,
        target: &Target,
        value: Value,
    ) -> Result<Value, ApiError> {
        self.write_as(manager, target, Change::Create(Decoded { value, duplicates: Vec::new() }))
            .await
    }

    pub async fn replace(
        &self,
        manager: &str,
        target: &Target,
        value: Value,
    ) -> Result<Value, ApiError> {
        self.write_as(manager, target, Change::Replace(Decoded { value, duplicates: Vec::new() }))
            .await
    }

    pub async fn merge(
        &self,
        manager: &str,
        target: &Target,
        patch: Value,
    ) -> Result<Value, ApiError> {
        self.write_as(manager, target, Change::Patch(Patch::Merge(patch), Vec::new())).await
    }

    /// Answers a review, which is decoded like a create and then not stored.
    pub fn review(
        &self,
        target: &Target,
        body: Decoded,
        user: &User,
        options: &WriteOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Bytes, ApiError> {
        let resource = &target.resource;
        let asked = decode::body(resource, body, options.validation, warnings)?;
        let asked = Builder::new(target, options, &time::now(), warnings)
            .track(&resource.empty_object(), asked);
        Ok(stored::encode(resource, &mut review::answer(asked, user)?))
    }
}

/// A write that holds only while `entry` is current. No value deletes it.
pub(super) fn replacing(entry: &Entry, value: Option<Bytes>) -> Write {
    Write { key: entry.key.to_string(), expected: Some(entry.revision), value, guards: Vec::new() }
}
