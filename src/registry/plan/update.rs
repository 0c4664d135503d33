//! Writes to an object that exists.

use std::borrow::Cow;
use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::options::parse_version;
use apimachinery::{ApiError, Object, validation};
use openapi::managed;
use serde_json::Value;

use super::{Plan, Planner, SERVER_OWNED, VERSION};
use crate::registry::translations::Translations;
use crate::registry::{Change, Entry, Operation, stored};

impl Planner<'_> {
    /// Plans a write to an object that exists.
    pub async fn update(&mut self, change: &Change, entry: &Arc<Entry>) -> Result<Plan, ApiError> {
        let target = &self.request.target;
        let (resource, view) = (&*target.resource, target.view());
        let old = stored::read(resource, entry.clone()).await?;
        let parent = (view.and(resource.custom()))
            .map_or(Cow::Borrowed(&old), |kind| managed::parent_of_scale(&old, kind));
        let live = view.map_or(Cow::Borrowed(&old), |it| Cow::Owned(it.read_for_update(&parent)));
        let mut new = self.translated_candidate(change, &live).await?;
        let admission = self.attributes(Operation::Update, Some(&live));
        admission.mutate(Some(&mut new)).await?;
        // To the strategy, a write through a view is one of the object itself.
        let mut request = Cow::Borrowed(self.request);
        if let Some(view) = view {
            new = view.write(&parent, &new)?;
            request.to_mut().target.subresource = None;
        }
        self.check_version(&new, entry)?;

        admission.run_hook(&mut new)?;
        carry_over_metadata(&mut new, &old);
        resource.strategy.prepare_for_update(&request, &mut new, &old);
        // Only now is it known whether the write changes anything that the kind lets it change.
        if !self.builder.coerced_metadata {
            managed::ignore_timestamp_changes(&old, &mut new);
        }
        let mut errors =
            validation::metadata(&new["metadata"], resource.namespaced, validation::path_segment);
        errors.extend(validation::metadata_update(&new["metadata"], &old["metadata"]));
        errors.extend(resource.strategy.validate_update(&request, &new, &old));
        self.accept(&new, Some(&old), &errors)?;
        let shown = view.map(|view| view.read_for_update(&new));
        admission.validate(Some(shown.as_ref().unwrap_or(&new))).await?;

        let released = old.is_deleting()
            && old.deletion_grace_period() == 0
            && new.finalizers().is_empty()
            && !resource.strategy.holds_deletion(&new);
        if released && !self.request.options.dry_run {
            return Ok(Plan::Remove {
                entry: entry.clone(),
                answer: stored::encode(resource, &mut new),
            });
        }
        self.finish(entry.key.to_string(), new, Some(entry)).await
    }

    /// The candidate, with a webhook's help if its managers have written in other versions.
    async fn translated_candidate(
        &mut self,
        change: &Change,
        live: &Value,
    ) -> Result<Value, ApiError> {
        let request = self.request;
        let (resource, warnings) = (request.target.body_resource(), request.warnings.count());
        self.builder.translations =
            resource.custom().filter(|_| resource.conversion.is_remote()).map(Translations::new);
        loop {
            let candidate = self.candidate_for_update(change, live);
            let Some(translations) = &mut self.builder.translations else { return candidate };
            if !translations.fetch().await {
                return candidate;
            }
            request.warnings.truncate(warnings);
        }
    }

    fn candidate_for_update(&mut self, change: &Change, live: &Value) -> Result<Value, ApiError> {
        match change {
            Change::Patch(patch, faults) => self.builder.patch(live, patch, faults),
            Change::Replace(body) => {
                self.check_uid(&body.value, live)?;
                self.tracked(live, body.value.clone(), &[])
            }
            // A create gets here when it takes the place of a placeholder.
            Change::Create(body, _) => {
                let mut object = self.tracked(
                    &self.request.target.resource.empty_object(),
                    body.value.clone(),
                    &SERVER_OWNED,
                )?;
                object.copy_from(live, VERSION);
                Ok(object)
            }
        }
    }

    fn check_version(&self, new: &Value, entry: &Entry) -> Result<(), ApiError> {
        let resource = &self.request.target.resource;
        match parse_version(new.resource_version()).map_err(ApiError::unclassified)? {
            0 if resource.strategy.allows_unconditional_update() => Ok(()),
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
