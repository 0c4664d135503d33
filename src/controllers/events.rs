//! Events: recording ours, and expiring everyone's.

use std::time::Duration;

use apimachinery::options::{DeleteOptions, Preconditions};
use apimachinery::{ApiError, Object, time};
use serde_json::{Value, json};
use storage::Revision;

use super::{Commit, Job, Queue};
use crate::cluster;
use crate::fingerprint::fingerprint;
use crate::registry::Registry;

pub const PREFIX: &str = "core/events/";
/// Leaves room for the suffix in a name of 253 bytes.
const MAX_NAME_PREFIX: usize = 236;

/// As upstream, an Event's time starts again with each write.
pub fn observe(commit: &Commit, ttl: Duration, queue: &mut Queue) {
    if !commit.key.starts_with(PREFIX) || ttl.is_zero() {
        return;
    }
    if let Some(before) = &commit.before {
        queue.cancel_timer(&Job::Expire(commit.key.clone(), before.revision));
    }
    if let Some(after) = &commit.after {
        queue.add_after(Job::Expire(commit.key.clone(), after.revision), ttl);
    }
}

pub async fn expire(registry: &Registry, key: &str, revision: Revision) -> Result<(), ApiError> {
    let unchanged = registry.store().get(key).is_some_and(|entry| entry.revision == revision);
    let Some(target) = registry.target_of(key).filter(|_| unchanged) else { return Ok(()) };
    let preconditions = Preconditions { uid: None, resource_version: Some(revision.to_string()) };
    let options = DeleteOptions { preconditions, ..DeleteOptions::default() };
    registry.delete(&registry.request("", &target), &options).await.map(drop)
}

/// Records Events here, or in the cluster if there is one.
#[derive(Clone, Copy)]
pub struct Recorder<'a> {
    pub registry: &'a Registry,
    pub cluster: Option<&'a cluster::Client>,
}

/// What happened.
pub struct Note<'a> {
    pub component: &'a str,
    /// Normal or Warning.
    pub r#type: &'a str,
    pub reason: &'a str,
    pub message: &'a str,
}

impl Recorder<'_> {
    /// Records an Event, or counts it again. One that can't be recorded holds nothing up.
    pub async fn record(&self, about: &Value, note: Note<'_>) {
        // The name says what the Event is, so that a repeat finds the first without any memory.
        let suffix = fingerprint([about.uid(), note.reason, note.message].join("\n").as_bytes());
        let prefix = about.name()[..about.name().floor_char_boundary(MAX_NAME_PREFIX)]
            .trim_end_matches(['.', '-']);
        let now = time::format(self.registry.clock.now());
        let event = json!({
            "apiVersion": "v1", "kind": "Event",
            "metadata": {"name": format!("{prefix}.{suffix}"), "namespace": about.namespace()},
            "involvedObject": {
                "apiVersion": about.api_version(), "kind": about.kind(), "namespace": about.namespace(),
                "name": about.name(), "uid": about.uid(), "resourceVersion": about.resource_version(),
            },
            "type": note.r#type, "reason": note.reason, "message": note.message,
            "source": {"component": note.component}, "reportingComponent": note.component,
            "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        });
        let outcome = match self.cluster {
            Some(client) => send(client, event).await.map(drop).map_err(|error| error.to_string()),
            None => self.store(note.component, event).await.map_err(|error| error.to_string()),
        };
        if let Err(error) = outcome {
            tracing::info!(reason = note.reason, error, "an Event was not recorded");
        }
    }

    async fn store(&self, manager: &str, event: Value) -> Result<(), ApiError> {
        let key = format!("{PREFIX}{}/{}", event.namespace(), event.name());
        let Some(target) = self.registry.target_of(&key) else { return Ok(()) };
        match self.registry.peek(&target) {
            Some(first) => {
                self.registry.merge(manager, &target, repeat(&first, &event)).await.map(drop)
            }
            None => self.registry.create(manager, &target, event).await.map(drop),
        }
    }
}

async fn send(client: &cluster::Client, event: Value) -> Result<Value, cluster::Error> {
    let collection = format!("/api/v1/namespaces/{}/events", event.namespace());
    let path = format!("{collection}/{}", event.name());
    match client.get(&path).await? {
        Some(first) => client.merge_patch(&path, &repeat(&first, &event)).await,
        None => client.create(&collection, &event).await,
    }
}

fn repeat(first: &Value, again: &Value) -> Value {
    json!({"count": first["count"].as_i64().unwrap_or(1).saturating_add(1), "lastTimestamp": again["lastTimestamp"]})
}
