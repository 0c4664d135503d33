//! The life of a CustomResourceDefinition: its names, its objects' removal, and a bundled one's return.

use apimachinery::options::DeleteOptions;
use apimachinery::{ApiError, Object, Subresource};
use serde_json::Value;

use super::namespaces::members;
use super::{Commit, Job, Queue};
use crate::kinds::definition::{CLEANUP_FINALIZER, PREFIX, names};
use crate::registry::Registry;

const TERMINATING: &str = "Terminating";
const IN_PROGRESS: &str = "InstanceDeletionInProgress";

pub fn observe(registry: &Registry, commit: &Commit, queue: &mut Queue) {
    if let Some(name) = commit.key.strip_prefix(PREFIX) {
        queue.add(Job::Definition(name.into()));
        // It may have given up a name that a neighbour is waiting for.
        let (catalog, group) = (registry.catalog(), name.split_once('.').unwrap_or_default().1);
        let waiting = catalog.definitions_in(group).filter(|each| each.awaits_names);
        waiting.for_each(|each| queue.add(Job::Definition(each.name.as_str().into())));
    } else if commit.after.is_none()
        && let Some(resource) = registry.catalog().owner_of_key(&commit.key)
        && resource.definition.as_ref().is_some_and(|origin| origin.terminating)
    {
        queue.add(Job::Definition(resource.group_resource().to_string().into()));
    }
}

/// Takes one step. The commits of that step bring the job back for the next.
pub async fn reconcile(registry: &Registry, name: &str) -> Result<(), ApiError> {
    let Some(definition) = registry.catalog().definition(name).cloned() else {
        return crate::autoscaling::bundled::restore(registry, name).await;
    };
    if !definition.is_terminating() {
        return names::accept(registry, name).await;
    }
    let Some(target) = registry.target_of(&[PREFIX, name].concat()) else { return Ok(()) };
    let held = |object: &Value| object.is_deleting() && object.has_finalizer(CLEANUP_FINALIZER);
    let Some(mut object) = registry.peek(&target).filter(held) else { return Ok(()) };
    let status = target.subresource(Subresource::Status);

    let remaining = members(registry, &definition.stored, "");
    if object.condition(TERMINATING).is_none_or(|condition| condition["reason"] != IN_PROGRESS) {
        let message = "CustomResource deletion is in progress";
        object.set_condition(TERMINATING, true, IN_PROGRESS, message, registry.clock.now());
    } else if !remaining.is_empty() {
        let untouched = remaining.into_iter().filter(|(_, deleting)| !deleting);
        let targets = untouched.map(|(target, _)| target).collect();
        return registry
            .delete_all(&registry.request("", &status), targets, &DeleteOptions::default())
            .await;
    } else {
        let (reason, message) = match object.condition("Established") {
            Some(condition) if condition["status"] == "True" => {
                ("InstanceDeletionCompleted", "removed all instances")
            }
            _ => ("NeverEstablished", "resource was never established"),
        };
        object.set_condition(TERMINATING, false, reason, message, registry.clock.now());
        object.set_finalizer(CLEANUP_FINALIZER, false);
    }
    registry.replace("kube-apiserver", &status, object).await.map(drop)
}
