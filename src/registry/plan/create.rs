//! Writes that make a new object.

use apimachinery::options::parse_version;
use apimachinery::{ApiError, Object, validation};
use serde_json::Value;

use super::{Plan, Planner, SERVER_OWNED, VERSION};
use crate::registry::namespaces::Gate;
use crate::registry::{Change, Patch};

impl Planner<'_> {
    /// Plans a write that makes a new object.
    pub fn create(&mut self, change: &Change, gate: &Gate) -> Result<Plan, ApiError> {
        let resource = &*self.builder.target.resource;
        let mut object = self.candidate_for_create(change)?;
        gate.check(resource, &object, matches!(change, Change::Restore(_) | Change::Import(_)))?;
        for field in SERVER_OWNED {
            object.unset(&["metadata", field]);
        }
        object.set(&["metadata", "uid"], uuid::Uuid::new_v4().to_string());
        object.set(&["metadata", "creationTimestamp"], self.builder.now);
        let generated = object.name().is_empty() && generate_name(&mut object);
        resource.strategy().prepare_create(&mut object);
        if let Change::Restore(body) | Change::Import(body) = change {
            self.restore(&mut object, &body.value);
        }

        let trusted = matches!(change, Change::Import(_)) && resource.is_custom();
        let mut errors =
            if trusted { Vec::new() } else { resource.strategy().validate_create(&object) };
        if errors.is_empty() && (trusted || !resource.is_custom()) {
            errors = validation::metadata(
                &object["metadata"],
                resource.namespaced,
                validation::path_segment,
            );
        }
        self.accept(&object, None, &errors)?;

        let key = resource.key(object.namespace(), object.name());
        if !self.builder.options.dry_run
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
            None => self.finish(key, object, None),
        }
    }

    fn candidate_for_create(&mut self, change: &Change) -> Result<Value, ApiError> {
        let target = self.builder.target;
        let empty = target.resource.empty_object();
        let may_create =
            target.part.is_none() && target.resource.strategy().traits().create_on_update;
        let mut object = match change {
            Change::Create(body) => return self.tracked(&empty, &body.value, &SERVER_OWNED),
            // An object that has been in a cluster has its own history of managers, or none.
            Change::Restore(body) | Change::Import(body) => {
                let mut object = match body.value.uid() {
                    "" => self.tracked(&empty, &body.value, &SERVER_OWNED)?,
                    _ => body.value.clone(),
                };
                object.unset(VERSION);
                return Ok(object);
            }
            Change::Replace(body) if may_create => {
                self.check_uid(&body.value, &empty)?;
                self.tracked(&empty, &body.value, &[])?
            }
            Change::Patch(patch @ Patch::Apply(_), faults) if target.part.is_none() => {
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
        if !self.builder.options.dry_run {
            object.unset(VERSION);
        }
        Ok(object)
    }

    /// Puts back what a create has just reset.
    fn restore(&self, object: &mut Value, original: &Value) {
        let strategy = self.builder.target.resource.strategy();
        // Generators write a status of empty fields into manifests. Only an export has a real one.
        let exported = !original.uid().is_empty();
        let has_status = original["status"].as_object().is_some_and(|status| !status.is_empty());
        let is_custom = self.builder.target.resource.is_custom();
        if (exported && is_custom) || (has_status && (exported || is_custom)) {
            object.copy_from(original, &["status"]);
        }
        // A namespace that is terminating may have lost the finalizer that a create adds.
        if exported && original.is_deleting() {
            object.copy_from(original, &["spec"]);
        }
        let waiting = !original.finalizers().is_empty() || strategy.holds_deletion(original);
        let deletion =
            ["deletionTimestamp", "deletionGracePeriodSeconds"].into_iter().filter(|_| waiting);
        for field in ["uid", "creationTimestamp", "generation"].into_iter().chain(deletion) {
            if !original["metadata"][field].is_null() {
                object.copy_from(original, &["metadata", field]);
            }
        }
    }
}

/// Names the object after its `generateName`, if it has one.
fn generate_name(object: &mut Value) -> bool {
    // No vowels, so no words.
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    const MAX_PREFIX: usize = 58;
    let prefix = object.text(&["metadata", "generateName"]);
    if prefix.is_empty() {
        return false;
    }
    let mut name = prefix[..prefix.floor_char_boundary(MAX_PREFIX)].to_owned();
    name.extend((0..5).map(|_| char::from(ALPHABET[fastrand::usize(..ALPHABET.len())])));
    object.set(&["metadata", "name"], name);
    true
}
