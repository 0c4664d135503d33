//! Writes to an object that exists.

use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::options::parse_version;
use apimachinery::{ApiError, Object, Subresource, validation};
use openapi::managed;
use serde_json::Value;

use super::{Plan, Planner, SERVER_OWNED, VERSION};
use crate::registry::{Change, Entry, stored};

impl Planner<'_> {
    /// Plans a write to an object that exists.
    pub fn update(&mut self, change: &Change, entry: &Arc<Entry>) -> Result<Plan, ApiError> {
        let target = self.builder.target;
        let (resource, part) =
            (&*target.resource, target.part.filter(|&part| part != Subresource::Scale));
        let old = stored::value(resource, &entry.item);
        let mut new = match resource.scale().filter(|_| target.part == Some(Subresource::Scale)) {
            Some(paths) => paths.write_through(
                &old,
                &self.candidate_for_update(change, &paths.view_for_update(&old))?,
            )?,
            None => self.candidate_for_update(change, &old)?,
        };
        self.check_version(&new, entry)?;

        carry_over_metadata(&mut new, &old);
        resource.strategy().prepare_update(part, &mut new, &old);
        // Only now is it known whether the write changes anything that the kind lets it change.
        if !self.builder.had_blanks {
            managed::ignore_timestamp_changes(&old, &mut new);
        }
        let mut errors =
            validation::metadata(&new["metadata"], resource.namespaced, validation::path_segment);
        errors.extend(validation::metadata_update(&new["metadata"], &old["metadata"]));
        errors.extend(resource.strategy().validate_update(part, &new, &old, self.builder.warnings));
        self.accept(&new, Some(&old), &errors)?;

        let released = old.is_deleting()
            && new.finalizers().is_empty()
            && !resource.strategy().holds_deletion(&new);
        if released && !self.builder.options.dry_run {
            return Ok(Plan::Remove {
                entry: entry.clone(),
                answer: stored::encode(resource, &mut new),
            });
        }
        self.finish(entry.key.to_string(), new, Some(entry))
    }

    fn candidate_for_update(&mut self, change: &Change, live: &Value) -> Result<Value, ApiError> {
        match change {
            Change::Patch(patch, faults) => self.builder.patch(live, patch, faults),
            Change::Replace(body) => {
                self.check_uid(&body.value, live)?;
                self.tracked(live, &body.value, &[])
            }
            // A create gets here when it takes the place of a placeholder.
            Change::Create(body) | Change::Restore(body) | Change::Import(body) => {
                let mut object = self.tracked(
                    &self.builder.target.resource.empty_object(),
                    &body.value,
                    &SERVER_OWNED,
                )?;
                object.copy_from(live, VERSION);
                Ok(object)
            }
        }
    }

    fn check_version(&self, new: &Value, entry: &Entry) -> Result<(), ApiError> {
        let resource = &self.builder.target.resource;
        match parse_version(new.resource_version()).map_err(ApiError::unclassified)? {
            0 if resource.strategy().traits().unconditional_update => Ok(()),
            0 => {
                let error = FieldError::invalid(
                    "metadata.resourceVersion",
                    0,
                    "must be specified for an update",
                );
                Err(ApiError::invalid(resource.group_resource(), new.name(), &[error]))
            }
            version if version == entry.revision => Ok(()),
            _ => Err(ApiError::modified(resource.group_resource(), new.name())),
        }
    }
}

/// Gives the new object what the client needn't, or can't, say.
fn carry_over_metadata(new: &mut Value, old: &Value) {
    new.unset(&["metadata", "selfLink"]);
    for field in ["generation", "creationTimestamp", "resourceVersion"] {
        new.copy_from(old, &["metadata", field]);
    }
    if old.is_deleting() {
        new.copy_from(old, &["metadata", "deletionTimestamp"]);
    }
    for field in ["uid", "deletionGracePeriodSeconds"] {
        if new["metadata"][field].is_null() {
            new.copy_from(old, &["metadata", field]);
        }
    }
}
