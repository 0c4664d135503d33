//! The MachineAutoscaler reconciler of OpenShift's cluster-autoscaler-operator.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use apimachinery::{ApiError, Object, Subresource};
use parking_lot::Mutex;
use serde_json::Value;
use storage::Revision;

use super::events::{Note, Recorder};
use super::scale_target::{self, TargetKind};
use super::{Commit, Job, Queue};
use crate::autoscaling::admission::machine_autoscaler::{faults, limits};
use crate::catalog::Target;
use crate::registry::{Entry, Registry, name_in_key};

const PREFIX: &str = "autoscaling.openshift.io/machineautoscalers/";
const FINALIZER: &str = "machinetarget.autoscaling.openshift.io";
const MANAGER: &str = "cluster-autoscaler-operator";
const COMPONENT: &str = "machine_autoscaler_controller";
const TARGET: &[&str] = &["spec", "scaleTargetRef"];
const LAST_TARGET: &[&str] = &["status", "lastTargetRef"];
/// The log stays silent about further namespaces than this.
const MAX_IGNORED_NAMESPACES: usize = 1024;
/// How many targets can be worked on at once.
const LANES: usize = 32;

/// How the reconciler is set up.
#[derive(Clone, Debug)]
pub struct Operator {
    /// The namespace that it works in, or `*` for all.
    pub namespace: String,
    pub extra_targets: bool,
}

impl Default for Operator {
    fn default() -> Self {
        Self { namespace: "openshift-machine-api".into(), extra_targets: false }
    }
}

pub struct Autoscalers<'a> {
    registry: &'a Registry,
    operator: &'a Operator,
    recorder: Recorder<'a>,
    /// By a target's key, the keys of the autoscalers that name it, and since when they have.
    interested: Mutex<HashMap<String, HashMap<Arc<str>, Revision>>>,
    ignored_namespaces: Mutex<HashSet<String>>,
    /// Rivals for a target share a lane and take it in order, so that the first to want it gets it.
    lanes: [tokio::sync::Mutex<()>; LANES],
    hasher: RandomState,
}

/// Why an autoscaler is not in effect: the reason and the message of its Event.
struct Failure(&'static str, String);

impl<'a> Autoscalers<'a> {
    pub fn new(registry: &'a Registry, operator: &'a Operator, recorder: Recorder<'a>) -> Self {
        let (interested, ignored_namespaces, lanes, hasher) = Default::default();
        Self { registry, operator, recorder, interested, ignored_namespaces, lanes, hasher }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        let mut interested = self.interested.lock();
        if !commit.key.starts_with(PREFIX) {
            let mut rivals: Vec<_> = interested.get(&*commit.key).into_iter().flatten().collect();
            rivals.sort_unstable_by_key(|(_, since)| **since);
            return rivals.into_iter().for_each(|(key, _)| queue.add(Job::Autoscaler(key.clone())));
        }
        let namespace = name_in_key(&commit.key).0;
        if self.operator.namespace != "*" && self.operator.namespace != namespace {
            return self.explain_once(namespace);
        }
        let [old, new] = [&commit.before, &commit.after]
            .map(|side| side.as_ref().and_then(|entry| self.target_key(entry)));
        if old != new {
            if let Some(old) = old
                && let Some(rivals) = interested.get_mut(&old)
            {
                rivals.remove(&commit.key);
                if rivals.is_empty() {
                    interested.remove(&old);
                }
            }
            if let Some(new) = new {
                interested.entry(new).or_default().insert(commit.key.clone(), commit.revision);
            }
        }
        if commit.after.is_some() {
            queue.add(Job::Autoscaler(commit.key.clone()));
        }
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

    fn target_key(&self, entry: &Entry) -> Option<String> {
        let autoscaler: Value = serde_json::from_slice(entry.item.json()).ok()?;
        Some(locate(&autoscaler, TARGET, self.operator.extra_targets)?.1)
    }

    pub async fn reconcile(&self, key: &str) -> Result<(), ApiError> {
        let wanted = self.registry.store().get(key).and_then(|entry| self.target_key(&entry));
        let lane = self.hasher.hash_one(wanted.as_deref().unwrap_or(key)) as usize % LANES;
        let _turn = self.lanes[lane].lock().await;
        let Some(this) = self.registry.target_of(key) else { return Ok(()) };
        let Some(mut autoscaler) = self.registry.peek(&this) else { return Ok(()) };
        if autoscaler.is_deleting() {
            return self.finalize(&this, autoscaler).await;
        }
        // The old target goes free even if the new one can't be had.
        let last = autoscaler.at(LAST_TARGET);
        if !last.is_null() && last != autoscaler.at(TARGET) {
            self.release(&autoscaler, LAST_TARGET).await?;
            autoscaler = self.note_target(&this, autoscaler).await?;
        }
        let outcome = match self.claim(&autoscaler) {
            Ok((kind, target, pool)) => {
                self.put_into_effect(&this, autoscaler.clone(), kind, &target, pool).await?
            }
            Err(failure) => Err(failure),
        };
        let (r#type, reason, message) = match outcome {
            Ok(None) => return Ok(()),
            Ok(Some(target)) => (
                "Normal",
                "SuccessfulUpdate",
                format!("Updated MachineAutoscaler target: {target}"),
            ),
            Err(Failure(reason, message)) => ("Warning", reason, message),
        };
        self.recorder
            .record(&autoscaler, Note { component: COMPONENT, r#type, reason, message: &message })
            .await;
        Ok(())
    }

    /// Finds the target, and checks that this autoscaler may have it.
    fn claim(&self, autoscaler: &Value) -> Result<(&'static TargetKind, Target, Value), Failure> {
        if let Some((_, why)) = faults(autoscaler).first() {
            return Err(Failure(
                "FailedValidation",
                format!("MachineAutoscaler validation error: {why}"),
            ));
        }
        let no_target =
            |why: &str| Failure("FailedGetTarget", format!("Error getting target: {why}"));
        let unsupported = || no_target("unsupported MachineAutoscaler target");
        let (kind, key) =
            locate(autoscaler, TARGET, self.operator.extra_targets).ok_or_else(unsupported)?;
        let target = self.registry.target_of(&key).ok_or_else(unsupported)?;
        let missing = || {
            no_target(
                &ApiError::not_found(target.resource.group_resource(), &target.name).to_string(),
            )
        };
        let pool = self.registry.peek(&target).ok_or_else(missing)?;
        if scale_target::owner(&pool).is_some_and(|owner| owner != identity(autoscaler)) {
            let message = "Error setting target owner: already owned by another MachineAutoscaler";
            return Err(Failure("FailedSetOwner", message.into()));
        }
        Ok((kind, target, pool))
    }

    /// Returns the target's name if anything had to change.
    async fn put_into_effect(
        &self,
        this: &Target,
        mut autoscaler: Value,
        kind: &TargetKind,
        target: &Target,
        pool: Value,
    ) -> Result<Result<Option<String>, Failure>, ApiError> {
        let version = autoscaler.resource_version().to_owned();
        // The finalizer and the status come first: should we stop here, they lead back to the target.
        if !autoscaler.has_finalizer(FINALIZER) {
            autoscaler.set_finalizer(FINALIZER, true);
            autoscaler = self.registry.replace(MANAGER, this, autoscaler).await?;
        }
        if autoscaler.at(LAST_TARGET).is_null() {
            autoscaler = self.note_target(this, autoscaler).await?;
        }
        let mut adopted = pool.clone();
        kind.adopt(&mut adopted, &identity(&autoscaler), limits(&autoscaler));
        if adopted != pool {
            match self.registry.replace(MANAGER, target, adopted).await {
                Err(error) if matches!(error.code(), 403 | 413 | 422) => {
                    return Ok(Err(Failure(
                        "FailedUpdateTarget",
                        format!("Error updating target: {error}"),
                    )));
                }
                outcome => outcome?,
            };
        } else if autoscaler.resource_version() == version {
            return Ok(Ok(None));
        }
        Ok(Ok(Some(identity(&pool))))
    }

    /// Records the spec's target in the status.
    async fn note_target(&self, this: &Target, mut autoscaler: Value) -> Result<Value, ApiError> {
        autoscaler.set(LAST_TARGET, autoscaler.at(TARGET).clone());
        self.registry
            .replace(MANAGER, &this.clone().subresource(Subresource::Status), autoscaler)
            .await
    }

    async fn finalize(&self, this: &Target, mut autoscaler: Value) -> Result<(), ApiError> {
        self.release(&autoscaler, TARGET).await?;
        self.release(&autoscaler, LAST_TARGET).await?;
        if autoscaler.has_finalizer(FINALIZER) {
            autoscaler.set_finalizer(FINALIZER, false);
            self.registry.replace(MANAGER, this, autoscaler).await?;
        }
        Ok(())
    }

    /// Releases the target named at `path`, if it exists and is this autoscaler's.
    async fn release(&self, autoscaler: &Value, path: &[&str]) -> Result<(), ApiError> {
        // Of any kind: it may have been adopted before a restart without the extra targets.
        let Some((_, key)) = locate(autoscaler, path, true) else { return Ok(()) };
        let Some(target) = self.registry.target_of(&key) else { return Ok(()) };
        let is_ours = |pool: &Value| scale_target::owner(pool) == Some(&identity(autoscaler));
        let Some(mut pool) = self.registry.peek(&target).filter(is_ours) else { return Ok(()) };
        scale_target::release(&mut pool);
        match self.registry.replace(MANAGER, &target, pool).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }
}

/// The kind and the store key of the target named at `path`, if that kind is supported.
fn locate(
    autoscaler: &Value,
    path: &[&str],
    extras: bool,
) -> Option<(&'static TargetKind, String)> {
    let reference = autoscaler.at(path);
    let kind = TargetKind::of(reference, extras)?;
    let name = reference.text(&["name"]);
    Some((kind, format!("{}{}/{name}", kind.prefix, autoscaler.namespace())))
}

fn identity(object: &Value) -> String {
    format!("{}/{}", object.namespace(), object.name())
}
