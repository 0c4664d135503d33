//! Events: recording ours, and expiring everyone's.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Commit, Job, Queue};
use crate::cluster;
use crate::codec::fingerprint;
use crate::meta::options::DeleteOptions;
use crate::meta::{ApiError, Object, time};
use crate::registry::Registry;

const PREFIX: &str = "core/events/";
/// Leaves room for the suffix in a name of 253 bytes.
const MAX_NAME_PREFIX: usize = 236;

/// As upstream, an Event's time starts again with each write.
pub fn observe(commit: &Commit, ttl: Duration, queue: &mut Queue) {
    if commit.key.starts_with(PREFIX) && !ttl.is_zero() {
        let job = Job::Expire(commit.key.clone());
        if commit.after.is_some() { queue.add_after(job, ttl) } else { queue.cancel_timer(&job) }
    }
}

pub async fn expire(registry: &Registry, key: &str) -> Result<(), ApiError> {
    registry.delete_all(Vec::from_iter(registry.target_of(key)), &DeleteOptions::default()).await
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
        let now = time::now();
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
            Some(first) => self.registry.merge(manager, &target, repeat(&first)).await.map(drop),
            None => self.registry.create(manager, &target, event).await.map(drop),
        }
    }
}

async fn send(client: &cluster::Client, event: Value) -> Result<Value, cluster::Error> {
    let collection = format!("/api/v1/namespaces/{}/events", event.namespace());
    let path = format!("{collection}/{}", event.name());
    match client.get(&path).await? {
        Some(first) => client.merge_patch(&path, &repeat(&first)).await,
        None => client.create(&collection, &event).await,
    }
}

fn repeat(event: &Value) -> Value {
    json!({"count": event["count"].as_i64().unwrap_or(1) + 1, "lastTimestamp": time::now()})
}
