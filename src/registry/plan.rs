//! One attempt at a write, from the current object to the commit that it calls for. No I/O.

use std::sync::Arc;

use bytes::Bytes;
use openapi::field::FieldError;
use openapi::meta;
use serde_json::Value;

use super::candidate::{Builder, Change, Patch};
use super::namespaces::Gate;
use super::{Entry, Registry, decode, stored};
use crate::admission;
use crate::catalog::split_api_version;
use crate::codec::json::{MAX_DEPTH, depth};
use crate::meta::options::parse_version;
use crate::meta::{ApiError, GroupName, Object, Subresource};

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
            errors = meta::validate(&object["metadata"], resource.namespaced, meta::path_segment);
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
            Change::Restore(body) | Change::Import(body) if !body.value.uid().is_empty() => {
                body.value.clone()
            }
            Change::Restore(body) | Change::Import(body) => {
                self.tracked(&empty, &body.value, &SERVER_OWNED)?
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
        object.unset(VERSION);
        Ok(object)
    }

    /// Puts back what a create has just reset.
    fn restore(&self, object: &mut Value, original: &Value) {
        let strategy = self.builder.target.resource.strategy();
        // Generators write a status of empty fields into manifests. Only an export has a real one.
        let exported = !original.uid().is_empty();
        let has_status = original["status"].as_object().is_some_and(|status| !status.is_empty());
        if has_status && (exported || self.builder.target.resource.is_custom()) {
            object.copy_from(original, &["status"]);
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
        let mut errors = meta::validate(&new["metadata"], resource.namespaced, meta::path_segment);
        errors.extend(meta::validate_update(&new["metadata"], &old["metadata"]));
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

    /// A copy of a decoded body without some of its metadata, with its field managers brought up to date.
    fn tracked(&mut self, live: &Value, body: &Value, without: &[&str]) -> Result<Value, ApiError> {
        let mut object = body.clone();
        for field in without {
            object.unset(&["metadata", field]);
        }
        if self.redecode {
            decode::conform(super::candidate::form(self.builder.target), &mut object, Vec::new())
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
        if let Some(entry) = current.filter(|entry| entry.item.is_on_disk_as(&value)) {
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
