//! The life of a CustomResourceDefinition: its names, and the removal of its objects.

use std::collections::HashMap;

use apimachinery::options::DeleteOptions;
use apimachinery::{ApiError, Object, Subresource};
use parking_lot::Mutex;
use serde_json::Value;

use super::{Client, Commit, Controller, ObjectKey, Queue};
use crate::kinds::definition::{CLEANUP_FINALIZER, PREFIX, names};

const TERMINATING: &str = "Terminating";
const IN_PROGRESS: &str = "InstanceDeletionInProgress";

#[derive(Default)]
pub struct Definitions {
    /// The uids of the terminating definitions whose objects have all been told to go. No new one
    /// can come, so they need not be listed again.
    swept: Mutex<HashMap<ObjectKey, String>>,
}

impl Controller for Definitions {
    type Key = ObjectKey;
    const MANAGER: &'static str = "kube-apiserver";

    fn observe(&self, client: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        if let Some(key) = ObjectKey::under(PREFIX, commit) {
            if commit.after.is_none() {
                self.swept.lock().remove(&key);
            }
            queue.add(key.clone());
            // It may have given up a name that a neighbour is waiting for.
            let (catalog, group) =
                (client.catalog(), key.name().split_once('.').unwrap_or_default().1);
            let waiting = catalog.definitions_in(group).filter(|each| each.awaits_names);
            waiting.for_each(|each| queue.add(ObjectKey::new(PREFIX, "", &each.name)));
        } else if commit.after.is_none()
            && let Some(resource) = client.catalog().owner_of_key(&commit.key)
            && resource.definition.as_ref().is_some_and(|origin| origin.terminating)
            && !client.has_objects(resource)
        {
            queue.add(ObjectKey::new(PREFIX, "", &resource.group_resource().to_string()));
        }
    }

    /// Takes one step. The commits of that step bring the key back for the next.
    async fn reconcile(&self, client: &Client, key: &ObjectKey) -> Result<(), ApiError> {
        let Some(definition) = client.catalog().definition(key.name()).cloned() else {
            return Ok(());
        };
        if !definition.is_terminating() {
            return names::accept(&client.registry, key.name()).await;
        }
        let is_held = |(_, object): &(_, Value)| {
            object.is_deleting() && object.has_finalizer(CLEANUP_FINALIZER)
        };
        let Some((target, mut object)) = client.get(key).filter(is_held) else { return Ok(()) };

        if object.condition(TERMINATING).is_none_or(|condition| condition["reason"] != IN_PROGRESS)
        {
            let message = "CustomResource deletion is in progress";
            object.set_condition(TERMINATING, true, IN_PROGRESS, message, client.now());
        } else if client.has_objects(&definition.stored) {
            if self.swept.lock().get(key).is_none_or(|uid| uid != object.uid()) {
                let remaining = client.keys(&definition.stored, "");
                client.delete_all(&remaining, &DeleteOptions::default()).await?;
                self.swept.lock().insert(key.clone(), object.uid().into());
            }
            return Ok(());
        } else {
            let (reason, message) = match object.condition("Established") {
                Some(condition) if condition["status"] == "True" => {
                    ("InstanceDeletionCompleted", "removed all instances")
                }
                _ => ("NeverEstablished", "resource was never established"),
            };
            object.set_condition(TERMINATING, false, reason, message, client.now());
            object.set_finalizer(CLEANUP_FINALIZER, false);
        }
        client.replace(&target.subresource(Subresource::Status), object).await.map(drop)
    }
}
