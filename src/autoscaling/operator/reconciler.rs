//! The MachineAutoscaler reconciler.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use apimachinery::{ApiError, Object, Subresource};
use parking_lot::Mutex;
use serde_json::{Value, json};
use storage::Revision;

use super::Operator;
use super::scale_target::{self, TargetKind};
use crate::autoscaling::admission::machine_autoscaler::fault;
use crate::autoscaling::gpu;
use crate::autoscaling::types::{self, MachineAutoscaler, TargetReference};
use crate::catalog::Target;
use crate::cluster;
use crate::controllers::{Client, Commit, Controller, Note, ObjectKey, Queue, Recorder, Reference};
use crate::registry::Entry;

const PREFIX: &str = "autoscaling.openshift.io/machineautoscalers/";
const FINALIZER: &str = "machinetarget.autoscaling.openshift.io";
/// The log stays silent about further namespaces than this.
const MAX_IGNORED_NAMESPACES: usize = 1024;
/// How many targets can be worked on at once.
const LANES: usize = 32;

pub struct Reconciler {
    operator: Operator,
    recorder: Recorder,
    /// By target, the autoscalers that name it, and since when they have.
    interested: Mutex<HashMap<ObjectKey, HashMap<ObjectKey, Revision>>>,
    ignored_namespaces: Mutex<HashSet<String>>,
    /// Rivals for a target share a lane and take it in order, so that the first to want it gets it.
    lanes: [tokio::sync::Mutex<()>; LANES],
    hasher: RandomState,
}

impl Reconciler {
    /// Its Events go to `cluster`, if there is one.
    pub fn new(operator: Operator, cluster: Option<cluster::Client>) -> Self {
        let recorder = Recorder { component: "machine_autoscaler_controller", cluster };
        let (interested, ignored_namespaces, lanes, hasher) = Default::default();
        Self { operator, recorder, interested, ignored_namespaces, lanes, hasher }
    }

    fn explain_once(&self, namespace: &str) {
        let mut ignored = self.ignored_namespaces.lock();
        if ignored.len() < MAX_IGNORED_NAMESPACES && !ignored.contains(namespace) {
            ignored.insert(namespace.into());
            tracing::warn!(
                "MachineAutoscalers in the namespace {namespace} are left alone: as on OpenShift, the operator works only in {}; \
                 see --operator-namespace",
                self.operator.namespace
            );
        }
    }

    fn target_key(&self, key: &ObjectKey, entry: &Entry) -> Option<ObjectKey> {
        let MachineAutoscaler { spec, .. } = serde_json::from_slice(entry.item.json()).ok()?;
        Some(locate(key.namespace(), &spec.scale_target_ref, self.operator.extra_targets)?.1)
    }
}

impl Controller for Reconciler {
    type Key = ObjectKey;
    const MANAGER: &'static str = "cluster-autoscaler-operator";

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        let mut interested = self.interested.lock();
        let Some(key) = ObjectKey::under(PREFIX, commit) else {
            let mut rivals: Vec<_> =
                interested.get(&ObjectKey::of(commit)).into_iter().flatten().collect();
            rivals.sort_unstable_by_key(|(_, since)| **since);
            return rivals.into_iter().for_each(|(key, _)| queue.add(key.clone()));
        };
        if self.operator.namespace != "*" && self.operator.namespace != key.namespace() {
            return self.explain_once(key.namespace());
        }
        let [old, new] = [&commit.before, &commit.after]
            .map(|side| side.as_ref().and_then(|entry| self.target_key(&key, entry)));
        if old != new {
            if let Some(old) = old
                && let Some(rivals) = interested.get_mut(&old)
            {
                rivals.remove(&key);
                if rivals.is_empty() {
                    interested.remove(&old);
                }
            }
            if let Some(new) = new {
                interested.entry(new).or_default().insert(key.clone(), commit.revision);
            }
        }
        if commit.after.is_some() {
            queue.add(key);
        }
    }

    async fn reconcile(&self, client: &Client, key: &ObjectKey) -> Result<(), ApiError> {
        let wanted = client.entry(key).and_then(|entry| self.target_key(key, &entry));
        let lane = self.hasher.hash_one(wanted.as_ref().unwrap_or(key)) as usize % LANES;
        let _turn = self.lanes[lane].lock().await;
        let Some((this, object)) = client.get(key) else { return Ok(()) };
        let mut pass = Pass { reconciler: self, client, this, read: types::read(&object), object };
        if pass.object.is_deleting() { pass.finalize().await } else { pass.run().await }
    }
}

/// One look at one autoscaler.
struct Pass<'a> {
    reconciler: &'a Reconciler,
    client: &'a Client,
    this: Target,
    /// As the pass found it.
    read: MachineAutoscaler,
    /// As the pass last wrote it.
    object: Value,
}

impl Pass<'_> {
    async fn run(&mut self) -> Result<(), ApiError> {
        let wanted = self.read.spec.scale_target_ref.clone();
        // The old target goes free even if the new one can't be had.
        if let Some(last) =
            self.read.status.last_target_ref.as_ref().filter(|last| **last != wanted)
        {
            self.release(last).await?;
            self.note_target().await?;
        }
        if let Some(fault) = fault(&self.read) {
            let message = format!("MachineAutoscaler validation error: {}", fault.message);
            return self.record(warning("FailedValidation", "Validate", message, None)).await;
        }
        let (kind, target, pool) = match self.find(&wanted) {
            Ok(found) => found,
            Err(why) => {
                let TargetReference { api_version, kind, name } = &wanted;
                let related = Reference { api_version, kind, name, ..Reference::default() };
                let message = format!("Error getting target: {why}");
                return self
                    .record(warning("FailedGetTarget", "GetTarget", message, Some(related)))
                    .await;
            }
        };
        if scale_target::owner(&pool).is_some_and(|owner| owner != identity(&self.object)) {
            let message = "Error setting target owner: already owned by another MachineAutoscaler";
            let related = Some(Reference::to(&pool));
            return self
                .record(warning("FailedSetOwner", "SetOwner", message.into(), related))
                .await;
        }
        self.put_into_effect(kind, &target, &pool).await
    }

    fn find(
        &self,
        reference: &TargetReference,
    ) -> Result<(&'static TargetKind, Target, Value), String> {
        const UNSUPPORTED: &str = "unsupported MachineAutoscaler target";
        let extras = self.reconciler.operator.extra_targets;
        let (kind, key) = locate(&self.this.namespace, reference, extras).ok_or(UNSUPPORTED)?;
        let target = self.client.target(&key).ok_or(UNSUPPORTED)?;
        let (_, pool) = self.client.get(&key).ok_or_else(|| target.not_found().to_string())?;
        Ok((kind, target, pool))
    }

    async fn put_into_effect(
        &mut self,
        kind: &TargetKind,
        target: &Target,
        pool: &Value,
    ) -> Result<(), ApiError> {
        let version = self.object.resource_version().to_owned();
        // The finalizer and the status come first: should we stop here, they lead back to the target.
        self.set_finalizer(true).await?;
        if self.read.status.last_target_ref.is_none() {
            self.note_target().await?;
        }
        let (mut adopted, related) = (pool.clone(), Some(Reference::to(pool)));
        kind.adopt(&mut adopted, &identity(&self.object), &self.read.spec);
        if adopted != *pool {
            match self.client.replace(target, adopted).await {
                Err(error) if matches!(error.code(), 403 | 413 | 422) => {
                    let message = format!("Error updating target: {error}");
                    return self
                        .record(warning("FailedUpdateTarget", "UpdateTarget", message, related))
                        .await;
                }
                outcome => outcome?,
            };
            if let Some(message) = gpu::pool_warning(pool) {
                let (reason, action) =
                    ("InvalidOrMissingGPUAcceleratorLabel", "ValidateGPUAcceleratorLabel");
                let note = warning(reason, action, message, None);
                self.reconciler.recorder.record(self.client, Reference::to(pool), note).await;
            }
        } else if self.object.resource_version() == version {
            return Ok(());
        }
        let message = format!("Updated MachineAutoscaler target: {}", identity(pool));
        let (r#type, reason, action) = ("Normal", "SuccessfulUpdate", "UpdateTarget");
        self.record(Note { r#type, reason, action, message, related }).await
    }

    async fn finalize(&mut self) -> Result<(), ApiError> {
        let MachineAutoscaler { spec, status } = &self.read;
        self.release(&spec.scale_target_ref).await?;
        if let Some(last) = &status.last_target_ref {
            self.release(last).await?;
        }
        self.set_finalizer(false).await
    }

    /// Releases a target, if it exists and is this autoscaler's.
    async fn release(&self, reference: &TargetReference) -> Result<(), ApiError> {
        // Of any kind: it may have been adopted before a restart without the extra targets.
        let Some((_, key)) = locate(&self.this.namespace, reference, true) else { return Ok(()) };
        let is_ours =
            |(_, pool): &(_, Value)| scale_target::owner(pool) == Some(&identity(&self.object));
        let Some((target, mut pool)) = self.client.get(&key).filter(is_ours) else { return Ok(()) };
        scale_target::release(&mut pool);
        match self.client.replace(&target, pool).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Records the spec's target in the status.
    async fn note_target(&mut self) -> Result<(), ApiError> {
        self.object.set(&["status", "lastTargetRef"], json!(self.read.spec.scale_target_ref));
        let status = self.this.clone().subresource(Subresource::Status);
        self.object = self.client.replace(&status, self.object.take()).await?;
        Ok(())
    }

    async fn set_finalizer(&mut self, present: bool) -> Result<(), ApiError> {
        if self.object.has_finalizer(FINALIZER) != present {
            self.object.set_finalizer(FINALIZER, present);
            self.object = self.client.replace(&self.this, self.object.take()).await?;
        }
        Ok(())
    }

    /// Ends the pass with an Event. Only a new commit can change what it says, so there is no retry.
    async fn record(&self, note: Note<'_>) -> Result<(), ApiError> {
        self.reconciler.recorder.record(self.client, Reference::to(&self.object), note).await;
        Ok(())
    }
}

fn warning<'a>(
    reason: &'a str,
    action: &'a str,
    message: String,
    related: Option<Reference<'a>>,
) -> Note<'a> {
    Note { r#type: "Warning", reason, action, message, related }
}

/// The kind and the key of a target, if that kind is supported.
fn locate(
    namespace: &str,
    reference: &TargetReference,
    extras: bool,
) -> Option<(&'static TargetKind, ObjectKey)> {
    let kind = TargetKind::of(reference, extras)?;
    Some((kind, ObjectKey::new(kind.prefix, namespace, &reference.name)))
}

fn identity(object: &Value) -> String {
    format!("{}/{}", object.namespace(), object.name())
}
