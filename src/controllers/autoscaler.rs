//! The MachineAutoscaler reconciler of OpenShift's cluster-autoscaler-operator.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::events::{Note, Recorder};
use super::scale_target::{self, TargetKind};
use super::{Commit, Job, Queue};
use crate::admission::machine_autoscaler::{faults, limits};
use crate::meta::{ApiError, Object, Subresource};
use crate::registry::{Entry, Registry, Target, name_in_key};

const PREFIX: &str = "autoscaling.openshift.io/machineautoscalers/";
const FINALIZER: &str = "machinetarget.autoscaling.openshift.io";
const MANAGER: &str = "cluster-autoscaler-operator";
const COMPONENT: &str = "machine_autoscaler_controller";
const TARGET: &[&str] = &["spec", "scaleTargetRef"];
const LAST_TARGET: &[&str] = &["status", "lastTargetRef"];
/// The log stays silent about further namespaces than this.
const MAX_IGNORED_NAMESPACES: usize = 1024;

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
    /// The keys of the autoscalers that name a target, by the target's key.
    interested: Mutex<HashMap<String, BTreeSet<Arc<str>>>>,
    ignored_namespaces: Mutex<HashSet<String>>,
    /// One at a time and in order, so that the first to want a target gets it.
    turn: tokio::sync::Mutex<()>,
}

/// Why an autoscaler is not in effect: the reason and the message of its Event.
struct Failure(&'static str, String);

impl<'a> Autoscalers<'a> {
    pub fn new(registry: &'a Registry, operator: &'a Operator, recorder: Recorder<'a>) -> Self {
        let (interested, ignored_namespaces, turn) = Default::default();
        Self { registry, operator, recorder, interested, ignored_namespaces, turn }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        let mut interested = self.interested.lock();
        if !commit.key.starts_with(PREFIX) {
            let autoscalers = interested.get(&*commit.key).into_iter().flatten();
            return autoscalers.for_each(|key| queue.add(Job::Autoscaler(key.clone())));
        }
        let namespace = name_in_key(&commit.key).0;
        if self.operator.namespace != "*" && self.operator.namespace != namespace {
            return self.explain_once(namespace);
        }
        if let Some(key) = commit.before.as_ref().and_then(|entry| self.target_key(entry))
            && let Some(autoscalers) = interested.get_mut(&key)
        {
            autoscalers.remove(&commit.key);
            if autoscalers.is_empty() {
                interested.remove(&key);
            }
        }
        if let Some(entry) = &commit.after {
            if let Some(key) = self.target_key(entry) {
                interested.entry(key).or_default().insert(commit.key.clone());
            }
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
        Some(self.locate(&autoscaler, TARGET)?.1)
    }

    /// The kind and the store key of the target named at `path`, if that kind is supported.
    fn locate(&self, autoscaler: &Value, path: &[&str]) -> Option<(&'static TargetKind, String)> {
        let reference = autoscaler.at(path);
        let kind = TargetKind::of(reference, self.operator.extra_targets)?;
        Some((
            kind,
            format!("{}{}/{}", kind.prefix, autoscaler.namespace(), reference.text(&["name"])),
        ))
    }

    pub async fn reconcile(&self, key: &str) -> Result<(), ApiError> {
        let _turn = self.turn.lock().await;
        let Some(this) = self.registry.target_of(key) else { return Ok(()) };
        let Some(autoscaler) = self.registry.peek(&this) else { return Ok(()) };
        if autoscaler.is_deleting() {
            return self.finalize(&this, autoscaler).await;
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
        let (kind, key) = self.locate(autoscaler, TARGET).ok_or_else(unsupported)?;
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
        if autoscaler.at(LAST_TARGET) != autoscaler.at(TARGET) {
            self.release(&autoscaler, LAST_TARGET).await?;
            let status =
                json!({"apiVersion": kind.api_version, "kind": kind.kind, "name": target.name});
            autoscaler.set(LAST_TARGET, status);
            autoscaler = self
                .registry
                .replace(MANAGER, &this.clone().part(Subresource::Status), autoscaler)
                .await?;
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
        let Some(target) =
            self.locate(autoscaler, path).and_then(|(_, key)| self.registry.target_of(&key))
        else {
            return Ok(());
        };
        let is_ours = |pool: &Value| scale_target::owner(pool) == Some(&identity(autoscaler));
        let Some(mut pool) = self.registry.peek(&target).filter(is_ours) else { return Ok(()) };
        scale_target::release(&mut pool);
        match self.registry.replace(MANAGER, &target, pool).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }
}

fn identity(object: &Value) -> String {
    format!("{}/{}", object.namespace(), object.name())
}
