//! Takes the finalizer from a deleted claim, volume or attributes class once nothing uses it.

use apimachinery::{ApiError, Object};
use openapi::view::core_v1::Pod;
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::{Client, Commit, Controller, ObjectKey, Queue};

const PODS: &str = "core/pods/";
const CLAIMS: &str = "core/persistentvolumeclaims/";
const VOLUMES: &str = "core/persistentvolumes/";
const CLASSES: &str = "storage.k8s.io/volumeattributesclasses/";

pub struct StorageProtection;

/// The objects that are looked at together.
#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    ClaimsIn(String),
    VolumesAndClasses,
}

impl Controller for StorageProtection {
    type Key = Scope;

    fn observe(&self, client: &Client, commit: &Commit, queue: &mut Queue<Scope>) {
        let is_under = |prefix| commit.key.starts_with(prefix);
        let is_going = || commit.after.as_ref().is_none_or(|entry| entry.item.is_deleting());
        let claims = || Scope::ClaimsIn(ObjectKey::of(commit).namespace().to_owned());
        if is_under(PODS) && commit.after.is_none() {
            if client.has_objects_under(CLAIMS) {
                queue.add(claims());
            }
        } else if (is_under(CLAIMS) || is_under(VOLUMES) || is_under(CLASSES)) && is_going() {
            if is_under(CLAIMS) {
                queue.add(claims());
            }
            queue.add(Scope::VolumesAndClasses);
        }
    }

    async fn reconcile(&self, client: &Client, scope: &Scope) -> Result<(), ApiError> {
        let read = |keys: Vec<ObjectKey>| keys.into_iter().filter_map(|key| client.get(&key));
        match scope {
            Scope::ClaimsIn(namespace) => {
                let deleted = deleted(client, &format!("{CLAIMS}{namespace}/"));
                if deleted.is_empty() {
                    return Ok(());
                }
                let pods = read(client.keys_under(&format!("{PODS}{namespace}/")));
                let used: Vec<_> = pods.flat_map(|(_, pod)| claims_of(&pod)).collect();
                let is_used = |claim: &Value| used.iter().any(|name| name == claim.name());
                release(client, deleted, "kubernetes.io/pvc-protection", is_used).await
            }
            Scope::VolumesAndClasses => {
                let has_claim = |volume: &Value| {
                    let claim = |field| volume.text(&["spec", "claimRef", field]);
                    volume.text(&["status", "phase"]) == "Bound"
                        && client
                            .entry(&ObjectKey::new(CLAIMS, claim("namespace"), claim("name")))
                            .is_some()
                };
                release(client, deleted(client, VOLUMES), "kubernetes.io/pv-protection", has_claim)
                    .await?;
                let is_named = |class: &Value| {
                    let mut users = [CLAIMS, VOLUMES].into_iter();
                    users.any(|prefix| {
                        read(client.keys_under(prefix)).any(|(_, user)| {
                            user.text(&["spec", "volumeAttributesClassName"]) == class.name()
                        })
                    })
                };
                release(client, deleted(client, CLASSES), "kubernetes.io/vac-protection", is_named)
                    .await
            }
        }
    }
}

fn deleted(client: &Client, prefix: &str) -> Vec<ObjectKey> {
    let mut keys = client.keys_under(prefix);
    keys.retain(|key| client.entry(key).is_some_and(|entry| entry.item.is_deleting()));
    keys
}

/// A Pod uses its claims from when it has a Node until it is gone, even after it has completed.
fn claims_of(pod: &Value) -> Vec<String> {
    let spec = Pod::of(pod).spec();
    let volumes = spec.volumes().iter().filter(|_| !spec.node_name().is_empty());
    let claims = volumes.filter_map(|volume| volume.persistent_volume_claim().get());
    claims.map(|claim| claim.claim_name().value().to_owned()).collect()
}

async fn release(
    client: &Client,
    keys: Vec<ObjectKey>,
    finalizer: &str,
    is_used: impl Fn(&Value) -> bool,
) -> Result<(), ApiError> {
    for key in keys {
        let Some((target, mut object)) = client.get(&key) else { continue };
        if object.has_finalizer(finalizer) && !is_used(&object) {
            object.set_finalizer(finalizer, false);
            let metadata = &object["metadata"];
            let patch = json!({"metadata": {
                "resourceVersion": metadata["resourceVersion"],
                "finalizers": metadata["finalizers"],
            }});
            client.merge(&target, patch).await?;
        }
    }
    Ok(())
}
