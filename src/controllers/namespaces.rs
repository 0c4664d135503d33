//! Empties a terminating namespace, and then lets it go.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

use super::{Commit, Job, MANAGER, Queue};
use crate::catalog::Resource;
use crate::kinds::namespace::{CONTENT_FINALIZER, FINALIZERS, PREFIX};
use crate::meta::options::{DeleteOptions, Propagation};
use crate::meta::{ApiError, Object, Subresource};
use crate::registry::{Registry, Target, name_in_key};

pub struct Namespaces<'a> {
    registry: &'a Registry,
    terminating: Mutex<HashSet<Arc<str>>>,
}

impl<'a> Namespaces<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, terminating: Mutex::default() }
    }

    pub fn observe(&self, commit: &Commit, queue: &mut Queue) {
        let mut terminating = self.terminating.lock();
        let name = commit.key.strip_prefix(PREFIX);
        if let Some(name) = name {
            match commit.after.as_ref().is_some_and(|entry| entry.item.is_deleting()) {
                true => terminating.insert(name.into()),
                false => terminating.remove(name),
            };
        }
        if let Some(name) = terminating.get(name.unwrap_or(name_in_key(&commit.key).0)) {
            queue.add(Job::EmptyNamespace(name.clone()));
        }
    }

    pub async fn empty(&self, name: &str) -> Result<(), ApiError> {
        let Some(target) = self.registry.target_of(&[PREFIX, name].concat()) else { return Ok(()) };
        let Some(mut namespace) = self.registry.peek(&target) else { return Ok(()) };
        if !namespace.is_deleting() || !namespace.strings(FINALIZERS).contains(&CONTENT_FINALIZER) {
            return Ok(());
        }
        let catalog = self.registry.catalog();
        let resources: Vec<_> = catalog.stored().filter(|resource| resource.namespaced).collect();
        let content = || {
            resources
                .iter()
                .flat_map(|resource| members(self.registry, resource, name))
                .collect::<Vec<_>>()
        };
        let untouched = content()
            .into_iter()
            .filter(|(_, deleting)| !deleting)
            .map(|(target, _)| target)
            .collect();
        let options = DeleteOptions {
            propagation: Some(Propagation::Background),
            ..DeleteOptions::default()
        };
        self.registry.delete_all(untouched, &options).await?;

        let remaining: Vec<_> = content().into_iter().map(|(target, _)| target).collect();
        if !remaining.is_empty() || namespace["status"].get("conditions").is_some() {
            self.describe_remaining(&mut namespace, &remaining);
            namespace = self
                .registry
                .replace(MANAGER, &target.clone().part(Subresource::Status), namespace)
                .await?;
        }
        if remaining.is_empty() {
            let others: Vec<_> = namespace
                .list(FINALIZERS)
                .iter()
                .filter(|each| *each != CONTENT_FINALIZER)
                .cloned()
                .collect();
            namespace.set_list(FINALIZERS, others);
            self.registry.replace(MANAGER, &target.part(Subresource::Finalize), namespace).await?;
        }
        Ok(())
    }

    /// Sets the conditions that tell a user why the namespace is still there.
    fn describe_remaining(&self, namespace: &mut Value, remaining: &[Target]) {
        let (mut kinds, mut finalizers) =
            (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
        for target in remaining {
            *kinds
                .entry(format!("{}.{} has", target.resource.plural, target.resource.group))
                .or_default() += 1;
            for finalizer in self.registry.peek(target).unwrap_or_default().finalizers() {
                *finalizers.entry(format!("{finalizer} in")).or_default() += 1;
            }
        }
        for (r#type, reason, message) in [
            (
                "NamespaceDeletionDiscoveryFailure",
                "ResourcesDiscovered",
                "All resources successfully discovered",
            ),
            (
                "NamespaceDeletionGroupVersionParsingFailure",
                "ParsedGroupVersions",
                "All legacy kube types successfully parsed",
            ),
            (
                "NamespaceDeletionContentFailure",
                "ContentDeleted",
                "All content successfully deleted, may be waiting on finalization",
            ),
        ] {
            namespace.set_condition(r#type, false, reason, message);
        }
        let mut report =
            |r#type, counts: BTreeMap<String, usize>, some: [&str; 2], none: [&str; 2]| {
                let counts: Vec<_> = counts
                    .iter()
                    .map(|(what, count)| format!("{what} {count} resource instances"))
                    .collect();
                match counts.is_empty() {
                    true => namespace.set_condition(r#type, false, none[0], none[1]),
                    false => namespace.set_condition(
                        r#type,
                        true,
                        some[0],
                        &format!("{}: {}", some[1], counts.join(", ")),
                    ),
                }
            };
        report(
            "NamespaceContentRemaining",
            kinds,
            ["SomeResourcesRemain", "Some resources are remaining"],
            ["ContentRemoved", "All content successfully removed"],
        );
        report(
            "NamespaceFinalizersRemaining",
            finalizers,
            ["SomeFinalizersRemain", "Some content in the namespace has finalizers remaining"],
            ["ContentHasNoFinalizers", "All content-preserving finalizers finished"],
        );
    }
}

/// The objects of a resource in one namespace or in all, and whether each is being deleted.
pub fn members(
    registry: &Registry,
    resource: &Arc<Resource>,
    namespace: &str,
) -> Vec<(Target, bool)> {
    let (snapshot, prefix) = (registry.store().snapshot(), resource.prefix_in(namespace));
    let member = |entry: &Arc<crate::registry::Entry>| {
        let (namespace, name) = name_in_key(&entry.key);
        (Target::new(resource, namespace, name), entry.item.is_deleting())
    };
    snapshot.scan(&prefix, None).map(member).collect()
}
