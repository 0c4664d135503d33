//! How controllers change the cluster: through the API server if there is one, and then in the
//! model itself. A request's JSON is made only if it is sent.

mod events;
mod nodes;
mod pods;

use std::ops::{Deref, DerefMut};

pub(crate) use events::{Event, Recorder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::{Api, Refusal, Request, Verb};
use crate::cluster::{Cluster, Stored};
use crate::kind::Kind;
use crate::names::{Labels, Name, suffix};
use crate::objects::{Meta, OwnerReference, Reconciled};
use crate::table::Id;

/// The most objects that one controller creates in a step.
pub(crate) const BURST: usize = 500;

pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

pub(crate) struct World<'a> {
    pub cluster: &'a mut Cluster,
    pub api: Option<&'a mut dyn Api>,
    pub recorder: &'a mut Recorder,
    /// Makes the names of objects that no API server names.
    pub names: &'a mut fastrand::Rng,
    /// The program that would do the work at hand on a cluster.
    pub manager: &'static str,
    /// Whether the work at hand failed the last time, and has already said so.
    pub is_retry: bool,
}

impl Deref for World<'_> {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.cluster
    }
}

impl DerefMut for World<'_> {
    fn deref_mut(&mut self) -> &mut Cluster {
        self.cluster
    }
}

/// Which part of an object a patch is for, and how it is merged.
#[derive(Clone, Copy)]
pub(crate) enum Patch {
    Object,
    Status,
    /// A built-in kind's status, with conditions merged by their type.
    Conditions,
}

impl World<'_> {
    pub fn is_live(&self) -> bool {
        self.api.is_some()
    }

    /// Sends a request about the object `meta`. Without an API server the answer is `None`.
    pub fn send(
        &mut self,
        verb: Verb,
        kind: Kind,
        meta: &Meta,
        subresource: Option<&'static str>,
        body: impl FnOnce() -> Value,
    ) -> Outcome<Option<Vec<u8>>> {
        let Some(api) = &mut self.api else { return Ok(None) };
        let is_new = verb == Verb::Create && subresource.is_none();
        let name = if is_new { Name::default() } else { meta.name.clone() };
        let (namespace, manager) = (meta.namespace.clone(), self.manager);
        api.write(Request { verb, kind, namespace, name, subresource, body: body(), manager })
            .map(Some)
    }

    /// Creates `object`. If it has no name, it gets one that starts with its controller's.
    /// `body` has all but what `object`'s metadata says.
    pub fn create<T: Stored + DeserializeOwned>(
        &mut self,
        mut object: T,
        body: impl FnOnce() -> Value,
    ) -> Outcome<Id<T>> {
        let meta = object.meta();
        let prefix = || format!("{}-", meta.controller().map_or("", |owner| &owner.name));
        let stored = self.send(Verb::Create, T::KIND, meta, None, || {
            let generated = meta.name.is_empty().then(prefix);
            with_metadata(body(), T::KIND, meta, generated)
        })?;
        if let Some(json) = stored {
            object = serde_json::from_slice(&json)
                .map_err(|error| Refusal::new(500, error.to_string()))?;
            self.cluster.forget(T::KIND, &object.meta().namespace, &object.meta().name);
        } else if meta.name.is_empty() {
            object.meta_mut().name = self.free_name::<T>(&meta.namespace, &prefix());
        } else if T::table(self).find(&meta.namespace, &meta.name).is_some() {
            let message = format!("{} {:?} already exists", T::KIND.plural(), meta.name);
            return Err(Refusal::new(Refusal::CONFLICT, message));
        }
        Ok(self.insert(object))
    }

    pub fn free_name<T: Stored>(&mut self, namespace: &Name, prefix: &str) -> Name {
        loop {
            let name = format!("{prefix}{}", suffix(self.names.u64(..), 5)).into();
            if T::table(self).find(namespace, &name).is_none() {
                return name;
            }
        }
    }

    /// Sends the patch `body`, and makes the same change by `edit`.
    pub fn patch<T: Stored>(
        &mut self,
        id: Id<T>,
        patch: Patch,
        body: impl FnOnce() -> Value,
        edit: impl FnOnce(&mut T),
    ) -> Outcome {
        let Some(object) = self.get(id) else { return Ok(()) };
        let (verb, subresource) = match patch {
            Patch::Object => (Verb::MergePatch, None),
            Patch::Status => (Verb::MergePatch, Some("status")),
            Patch::Conditions => (Verb::StrategicPatch, Some("status")),
        };
        self.send(verb, T::KIND, object.meta(), subresource, body)?;
        self.edit(id, edit);
        Ok(())
    }

    /// Writes a status, unless the object has it.
    pub fn set_status<Spec: Default, Status>(
        &mut self,
        id: Id<Reconciled<Spec, Status>>,
        status: Status,
    ) -> Outcome
    where
        Status: Default + PartialEq + Serialize + Clone,
        Reconciled<Spec, Status>: Stored,
    {
        if self.get(id).is_none_or(|object| object.status == status) {
            return Ok(());
        }
        self.patch(
            id,
            Patch::Status,
            || json!({"status": status}),
            |object| object.status = status.clone(),
        )
    }

    /// Adds or changes annotations, unless the object has them.
    pub fn annotate<T: Stored>(&mut self, id: Id<T>, annotations: &Labels) -> Outcome {
        let has = |meta: &Meta| {
            annotations.iter().all(|(key, value)| meta.annotations.get(key) == Some(value))
        };
        if self.get(id).is_none_or(|object| has(object.meta())) {
            return Ok(());
        }
        let body = || json!({"metadata": {"annotations": annotations}});
        self.patch(id, Patch::Object, body, |object| {
            object.meta_mut().annotations.extend(annotations.clone())
        })
    }

    /// Adopts an object, or with `None` lets it go.
    pub fn set_controller<T: Stored>(
        &mut self,
        id: Id<T>,
        controller: Option<OwnerReference>,
    ) -> Outcome {
        let Some(object) = self.get(id) else { return Ok(()) };
        let others = object.meta().owner_references.iter().filter(|owner| !owner.controller);
        let owners: Vec<_> = others.cloned().chain(controller).collect();
        let body = || json!({"metadata": {"ownerReferences": owners}});
        self.patch(id, Patch::Object, body, |object| {
            object.meta_mut().owner_references = owners.clone()
        })
    }

    /// Deletes an object, and leaves what it owns to the garbage collector.
    pub fn delete<T: Stored>(&mut self, id: Id<T>) -> Outcome {
        self.delete_with(id, None)
    }

    fn delete_with<T: Stored>(&mut self, id: Id<T>, grace_seconds: Option<i64>) -> Outcome {
        let Some(object) = self.get(id) else { return Ok(()) };
        let body = || delete_options(object.meta(), grace_seconds);
        match self.send(Verb::Delete, T::KIND, object.meta(), None, body) {
            Err(refusal) if refusal.code == Refusal::NOT_FOUND => self.remove(id),
            Err(refusal) => return Err(refusal),
            Ok(_) => self.mark_deleted(id, grace_seconds.unwrap_or(0)),
        }
        Ok(())
    }

    /// Does what the API server does with a deletion.
    fn mark_deleted<T: Stored>(&mut self, id: Id<T>, grace_seconds: i64) {
        // Without a cluster, nobody would remove a finalizer other than a Machine's.
        let holds = self.is_live() || T::KIND == Kind::Machine;
        let is_held =
            holds && self.get(id).is_some_and(|object| !object.meta().finalizers.is_empty());
        if grace_seconds == 0 && !is_held {
            return self.remove(id);
        }
        let now = self.now;
        self.edit(id, |object| {
            let meta = object.meta_mut();
            meta.deletion_timestamp.get_or_insert(now);
            meta.deletion_grace_period_seconds = Some(grace_seconds);
        });
    }
}

fn delete_options(meta: &Meta, grace_seconds: Option<i64>) -> Value {
    let mut options =
        json!({"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"});
    if let Some(seconds) = grace_seconds {
        options["gracePeriodSeconds"] = seconds.into();
    }
    if !meta.uid.is_empty() {
        options["preconditions"] = json!({"uid": meta.uid});
    }
    options
}

fn with_metadata(mut body: Value, kind: Kind, meta: &Meta, generate_name: Option<String>) -> Value {
    body["apiVersion"] = kind.api_version().into();
    body["kind"] = kind.name().into();
    let metadata = &mut body["metadata"];
    match generate_name {
        Some(prefix) if metadata["generateName"].is_null() => {
            metadata["generateName"] = prefix.into()
        }
        Some(_) => {}
        None => metadata["name"] = json!(meta.name),
    }
    let fields = [
        ("namespace", meta.namespace.is_empty(), json!(meta.namespace)),
        ("labels", meta.labels.is_empty(), json!(meta.labels)),
        ("annotations", meta.annotations.is_empty(), json!(meta.annotations)),
        ("finalizers", meta.finalizers.is_empty(), json!(meta.finalizers)),
        ("ownerReferences", meta.owner_references.is_empty(), json!(meta.owner_references)),
    ];
    for (field, _, value) in fields.into_iter().filter(|(_, is_empty, _)| !is_empty) {
        metadata[field] = value;
    }
    body
}
