//! Writes that make a new object.

use apimachinery::options::parse_version;
use apimachinery::{ApiError, Object, validation};
use serde_json::Value;

use super::{Plan, Planner, SERVER_OWNED, VERSION};
use crate::catalog::Source;
use crate::registry::{Change, Operation, Patch};
use crate::runtime::Draw;

impl Planner<'_> {
    /// Plans a write that makes a new object.
    pub async fn create(&mut self, change: &mut Change) -> Result<Plan, ApiError> {
        let resource = &*self.request.target.resource;
        let mut object = self.candidate_for_create(change)?;
        let admission = self.attributes(Operation::Create, None);
        admission.mutate(Some(&mut object)).await?;
        let wiped = if change.new_object().is_some() { &SERVER_OWNED } else { &SERVER_OWNED[..3] };
        for field in wiped {
            object.unset(&["metadata", field]);
        }
        let prefix = object.text(&["metadata", "generateName"]);
        let subject = [&resource.storage.prefix, object.namespace(), object.name(), prefix];
        let mut ids = self.registry.ids.draw(&subject);
        object.set(&["metadata", "uid"], ids.uid());
        object.set(&["metadata", "creationTimestamp"], self.builder.now.as_str());
        let generated = object.name().is_empty() && generate_name(&mut object, &mut ids);
        admission.run_hook(&mut object)?;
        let original = change.new_object().filter(|_| self.request.is_restore());
        // A strategy may build on the uid, as a Job's selector does.
        if let Some(uid) = original.map(Value::uid).filter(|uid| !uid.is_empty()) {
            object.set(&["metadata", "uid"], uid);
        }
        resource.strategy.prepare_for_create(self.request, &mut object);
        if let Some(original) = original {
            self.restore(&mut object, original);
        }

        let trusted = self.request.source == Source::Import && resource.is_custom();
        let mut errors = if trusted { Vec::new() } else { resource.strategy.validate(&object) };
        if errors.is_empty() && (trusted || !resource.is_custom()) {
            errors = validation::metadata(
                &object["metadata"],
                resource.namespaced,
                validation::path_segment,
            );
        }
        self.accept(&object, None, &errors)?;
        admission.validate(Some(&object)).await?;

        let key = resource.key(object.namespace(), object.name());
        if !self.request.options.dry_run
            && parse_version(object.resource_version()).is_ok_and(|version| version != 0)
        {
            return Err(ApiError::unclassified(
                "resourceVersion should not be set on objects to be created",
            ));
        }
        match self.registry.store.get(&key) {
            Some(_) if generated => Ok(Plan::Retry),
            Some(taken) => Err(ApiError::already_exists(
                resource.group_resource(),
                object.name(),
                taken.item.is_deleting(),
            )),
            None => self.finish(key, object, None).await,
        }
    }

    fn candidate_for_create(&mut self, change: &mut Change) -> Result<Value, ApiError> {
        let target = &self.request.target;
        let empty = target.resource.empty_object();
        let may_create =
            target.subresource.is_none() && target.resource.strategy.allows_create_on_update();
        let mut object = match change {
            // An object that has been in a cluster has its own history of managers, or none.
            Change::Create(body, _) if self.request.is_restore() => {
                let mut object = match body.value.uid() {
                    "" => self.tracked(&empty, body.value.clone(), &SERVER_OWNED)?,
                    _ => body.value.clone(),
                };
                object.unset(VERSION);
                return Ok(object);
            }
            Change::Create(body, parser) => {
                let object = if parser.is_some() { body.value.take() } else { body.value.clone() };
                return self.tracked(&empty, object, &SERVER_OWNED);
            }
            Change::Replace(body) if may_create => {
                self.check_uid(&body.value, &empty)?;
                self.tracked(&empty, body.value.clone(), &[])?
            }
            Change::Patch(patch @ Patch::Apply(_), faults) if target.subresource.is_none() => {
                let object = self.builder.patch(&empty, patch, faults)?;
                if !object.uid().is_empty() {
                    let why = format!(
                        "uid mismatch: the provided object specified uid {}, and no existing object was found",
                        object.uid()
                    );
                    return Err(ApiError::conflict(
                        target.resource.group_resource(),
                        &target.name,
                        why,
                    ));
                }
                object
            }
            Change::Replace(_) | Change::Patch(..) => return Err(target.not_found()),
        };
        // The version of an object that is gone is no obstacle, but it must be a number.
        parse_version(object.resource_version()).map_err(ApiError::unclassified)?;
        if !self.request.options.dry_run {
            object.unset(VERSION);
        }
        Ok(object)
    }

    /// Puts back what a create has just reset.
    fn restore(&self, object: &mut Value, original: &Value) {
        let strategy = &self.request.target.resource.strategy;
        // Generators write a status of empty fields into manifests. Only an export has a real one.
        let exported = !original.uid().is_empty();
        let has_status = original["status"].as_object().is_some_and(|status| !status.is_empty());
        let is_custom = self.request.target.resource.is_custom();
        if (exported && is_custom) || (has_status && (exported || is_custom)) {
            object.copy_from(original, &["status"]);
        }
        // An object that is terminating may have lost a finalizer that a create adds to its spec.
        if exported && original.is_deleting() {
            object.copy_from(original, &["spec"]);
        }
        let waiting = !original.finalizers().is_empty()
            || original.deletion_grace_period() > 0
            || strategy.holds_deletion(original);
        let deletion =
            ["deletionTimestamp", "deletionGracePeriodSeconds"].into_iter().filter(|_| waiting);
        for field in ["creationTimestamp", "generation"].into_iter().chain(deletion) {
            if !original["metadata"][field].is_null() {
                object.copy_from(original, &["metadata", field]);
            }
        }
    }
}

/// Names the object after its `generateName`, if it has one.
fn generate_name(object: &mut Value, ids: &mut Draw) -> bool {
    const MAX_PREFIX: usize = 58;
    let prefix = object.text(&["metadata", "generateName"]);
    if prefix.is_empty() {
        return false;
    }
    let name = prefix[..prefix.floor_char_boundary(MAX_PREFIX)].to_owned() + &ids.suffix();
    object.set(&["metadata", "name"], name);
    true
}
