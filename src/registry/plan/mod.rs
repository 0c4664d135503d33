//! One attempt at a write, from the current object to the commit that it calls for.

mod create;
mod update;

use std::sync::Arc;

use apimachinery::codec::json::{MAX_DEPTH, depth};
use apimachinery::field::FieldError;
use apimachinery::{ApiError, GroupName, Object};
use bytes::Bytes;
use serde_json::Value;
use storage::Revision;

use super::admission::Guards;
use super::candidate::Builder;
use super::stored::VERSION;
use super::{Action, Attributes, Entry, Operation, Registry, decode, stored};
use crate::catalog::{Request, Source, Version, split_api_version};

/// etcd's default limit, so that what fits here fits a cluster.
const MAX_OBJECT_BYTES: usize = 1536 << 10;

/// What a POST may not set. An apply or a PUT that creates may set the last two.
const SERVER_OWNED: [&str; 5] =
    ["uid", "creationTimestamp", "selfLink", "deletionTimestamp", "deletionGracePeriodSeconds"];

/// What an attempt comes to.
pub enum Plan {
    /// Nothing is written: a dry run, or no change.
    Answer(Bytes),
    Put {
        key: String,
        expected: Option<Revision>,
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
    registry: &'a Registry,
    request: &'a Request,
    pub builder: Builder<'a>,
    /// The schema is not the one that the body was decoded with.
    redecode: bool,
    guards: Guards,
}

impl<'a> Planner<'a> {
    /// `first` is the request as it was when its body was decoded.
    pub fn new(registry: &'a Registry, request: &'a Request, first: &Request) -> Self {
        let [now, then] = [request, first].map(|each| each.target.resource.storage.schema_revision);
        let (builder, guards) = (Builder::new(request), Guards::default());
        Self { registry, request, builder, redecode: now != then, guards }
    }

    /// What must be unchanged for the plan to hold, besides the object itself.
    pub fn into_guards(self) -> Vec<(String, Revision)> {
        let mut guards = self.guards.into_inner();
        guards.extend(
            self.request.target.resource.definition.iter().map(|origin| origin.guard.clone()),
        );
        guards
    }

    pub fn attributes<'b>(
        &'b self,
        operation: Operation,
        old: Option<&'b Value>,
    ) -> Attributes<'b> {
        let Self { registry, request, guards, .. } = self;
        Attributes {
            registry,
            request,
            operation,
            old,
            guards,
            delete_options: None,
            is_in_collection: false,
            is_reinvocation: false,
        }
    }

    /// Answers a create that stores nothing.
    pub async fn act(&mut self, action: &dyn Action, body: &Value) -> Result<Bytes, ApiError> {
        let resource = self.request.target.body_resource();
        let mut body = self.tracked(&resource.empty_object(), body.clone(), &[])?;
        let admission = self.attributes(Operation::Create, None);
        admission.mutate(Some(&mut body)).await?;
        admission.validate(Some(&body)).await?;
        Ok(stored::encode(resource, &mut action.run(self.registry, self.request, body).await?))
    }

    /// A decoded body without some of its metadata, with its field managers brought up to date.
    fn tracked(
        &mut self,
        live: &Value,
        mut object: Value,
        without: &[&str],
    ) -> Result<Value, ApiError> {
        for field in without {
            object.unset(&["metadata", field]);
        }
        if self.redecode {
            decode::conform(self.request.target.body_resource(), &mut object, Vec::new())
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
        Err(ApiError::conflict(self.request.target.resource.group_resource(), new.name(), why))
    }

    /// Refuses an invalid object, and gives advice on a valid one.
    fn accept(
        &self,
        new: &Value,
        old: Option<&Value>,
        errors: &[FieldError],
    ) -> Result<(), ApiError> {
        let target = &self.request.target;
        let resource = &*target.resource;
        let claimed = GroupName { group: split_api_version(new.api_version()).0, name: new.kind() };
        ApiError::check(
            if resource.is_custom() { claimed } else { resource.group_kind() },
            new.name(),
            errors,
        )?;
        if target.subresource.is_none() {
            self.request.warnings.extend(resource.strategy.warnings(new, old));
        }
        Ok(())
    }

    /// Plans to store an object that has been accepted.
    pub async fn finish(
        &self,
        key: String,
        mut object: Value,
        current: Option<&Arc<Entry>>,
    ) -> Result<Plan, ApiError> {
        let resource = &*self.request.target.resource;
        let coerced = self.builder.coerce_embedded(&mut object)? || self.builder.coerced_metadata;
        let version = object.unset(VERSION);
        // Files are judged and backups restored without calling anyone.
        let stays_as_it_is = resource.conversion.is_remote()
            && match self.request.source {
                Source::Api | Source::Load => false,
                Source::Import => {
                    resource.definition.as_ref().is_some_and(|origin| origin.was_stored)
                }
                Source::Check => true,
            };
        if !stays_as_it_is {
            stored::convert(resource, &mut object, Version::Stored).await?;
        }
        if depth(&object) > MAX_DEPTH {
            return Err(ApiError::too_large(format!(
                "an object may nest at most {MAX_DEPTH} levels deep, managedFields included"
            )));
        }
        let mut value = stored::encode(resource, &mut object);
        if coerced {
            value = [&value, stored::COERCED].concat().into();
        }
        if let Some(entry) = current.filter(|entry| entry.item.is_on_disk_as(&value)) {
            return Ok(Plan::Answer(stored::read_json(resource, entry.clone()).await?));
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
        if !self.request.options.dry_run {
            return Ok(Plan::Put { key, expected: current.map(|entry| entry.revision), value });
        }
        if let Some(version) = version {
            object.set(VERSION, version);
        }
        stored::convert(resource, &mut object, Version::Served).await?;
        Ok(Plan::Answer(stored::encode(resource, &mut object)))
    }
}
