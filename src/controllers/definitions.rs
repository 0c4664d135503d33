//! The life of a CustomResourceDefinition: its names, its objects' removal, and a bundled one's return.

use super::namespaces::members;
use super::{Commit, Job, Queue};
use crate::kinds::definition::{CLEANUP_FINALIZER, PREFIX};
use crate::meta::options::DeleteOptions;
use crate::meta::{ApiError, Object};
use crate::registry::Registry;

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

pub async fn reconcile(registry: &Registry, name: &str) -> Result<(), ApiError> {
    let Some(definition) = registry.catalog().definition(name).cloned() else {
        return registry.restore_bundled(name).await;
    };
    if !definition.is_terminating() {
        return registry.accept_names(name).await;
    }
    let untouched =
        members(registry, &definition.stored, "").into_iter().filter(|(_, deleting)| !deleting);
    registry
        .delete_all(untouched.map(|(target, _)| target).collect(), &DeleteOptions::default())
        .await?;
    if members(registry, &definition.stored, "").is_empty()
        && let Some(target) = registry.definition_target(name)
        && let Some(mut object) =
            registry.peek(&target).filter(|object| object.has_finalizer(CLEANUP_FINALIZER))
    {
        object.set_finalizer(CLEANUP_FINALIZER, false);
        registry.replace("kube-apiserver", &target, object).await?;
    }
    Ok(())
}
