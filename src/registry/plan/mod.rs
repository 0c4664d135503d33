//! One attempt at a write, from the current object to the commit that it calls for. No I/O.

mod create;
mod update;

use std::sync::Arc;

use apimachinery::codec::json::{MAX_DEPTH, depth};
use apimachinery::field::FieldError;
use apimachinery::{ApiError, GroupName, Object};
use bytes::Bytes;
use serde_json::Value;

use super::candidate::Builder;
use super::{Entry, Registry, decode, stored};
use crate::admission;
use crate::catalog::split_api_version;

/// etcd's default limit, so that what fits here fits a cluster.
const MAX_OBJECT_BYTES: usize = 1536 << 10;
const VERSION: &[&str] = &["metadata", "resourceVersion"];
const SERVER_OWNED: [&str; 5] =
    ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"];

/// What an attempt comes to.
pub enum Plan {
    /// Nothing is written: a dry run, or no change.
    Answer(Bytes),
    Put {
        key: String,
        expected: Option<storage::Revision>,
        value: Bytes,
    },
    /// The write took the last finalizer from an object that was waiting for that.
    Remove {
        entry: Arc<Entry>,
        answer: Bytes,
    },
    /// A generated name is taken.
    Retry,
}

pub struct Planner<'a> {
    pub registry: &'a Registry,
    pub builder: Builder<'a>,
    /// The schema is not the one that the body was decoded with.
    pub redecode: bool,
}

impl Planner<'_> {
    /// A copy of a decoded body without some of its metadata, with its field managers brought up to date.
    fn tracked(&mut self, live: &Value, body: &Value, without: &[&str]) -> Result<Value, ApiError> {
        let mut object = body.clone();
        for field in without {
            object.unset(&["metadata", field]);
        }
        if self.redecode {
            decode::conform(self.builder.target.form(), &mut object, Vec::new())
                .map_err(ApiError::bad_request)?;
        }
        Ok(self.builder.track(live, object))
    }

    fn check_uid(&self, new: &Value, old: &Value) -> Result<(), ApiError> {
        if new.uid().is_empty() || new.uid() == old.uid() {
            return Ok(());
        }
        let why = format!(
            "Precondition failed: UID in precondition: {}, UID in object meta: {}",
            new.uid(),
            old.uid()
        );
        Err(ApiError::conflict(self.builder.target.resource.group_resource(), new.name(), why))
    }

    /// Refuses an invalid object, and puts a valid one to admission.
    fn accept(
        &mut self,
        new: &Value,
        old: Option<&Value>,
        errors: &[FieldError],
    ) -> Result<(), ApiError> {
        let target = self.builder.target;
        let resource = &*target.resource;
        let claimed = GroupName { group: split_api_version(new.api_version()).0, name: new.kind() };
        ApiError::check(
            if resource.is_custom() { claimed } else { resource.group_kind() },
            new.name(),
            errors,
        )?;
        if target.part.is_none() {
            self.builder.warnings.extend(resource.strategy().warnings(new, old));
            if self.registry.admission {
                admission::admit(resource, new, old, self.builder.warnings)?;
            }
        }
        Ok(())
    }

    fn finish(
        &self,
        key: String,
        mut object: Value,
        current: Option<&Arc<Entry>>,
    ) -> Result<Plan, ApiError> {
        let resource = &*self.builder.target.resource;
        let version = object.unset(VERSION);
        resource.strategy().convert_for_storage(&mut object);
        if depth(&object) > MAX_DEPTH {
            return Err(ApiError::too_large(format!(
                "an object may nest at most {MAX_DEPTH} levels deep, managedFields included"
            )));
        }
        let value = stored::encode(resource, &mut object);
        let is_unchanged = |entry: &&Arc<Entry>| {
            entry.item.is_on_disk_as(&value)
                && !entry.item.blanks.is_left()
                && !self.builder.had_blanks
        };
        if let Some(entry) = current.filter(is_unchanged) {
            return Ok(Plan::Answer(stored::json(resource, &entry.item)));
        }
        // An object that is on its way out may still shed what holds it.
        if value.len() > MAX_OBJECT_BYTES
            && current.is_none_or(|entry| value.len() > entry.item.json().len())
        {
            return Err(ApiError::too_large(format!(
                "an object may have at most {MAX_OBJECT_BYTES} bytes, this one has {}",
                value.len()
            )));
        }
        if !self.builder.options.dry_run {
            return Ok(Plan::Put { key, expected: current.map(|entry| entry.revision), value });
        }
        if let Some(version) = version {
            object.set(VERSION, version);
        }
        resource.strategy().convert_for_serving(&mut object);
        Ok(Plan::Answer(stored::encode(resource, &mut object)))
    }
}
