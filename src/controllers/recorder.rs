//! Records a controller's Events.

use apimachinery::{Object, time};
use openapi::view::core_v1::Event;
use openapi::view::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Client, ObjectKey};
use crate::cluster;
use crate::fingerprint::fingerprint;

/// Where Events are stored.
pub(super) const EVENTS: &str = "core/events/";
/// Leaves room for the suffix in a name of 253 bytes.
const MAX_NAME_PREFIX: usize = 236;

/// Records Events here, or in the host cluster if there is one.
pub struct Recorder {
    pub component: &'static str,
    pub cluster: Option<cluster::Client>,
}

/// What happened.
pub struct Note<'a> {
    /// Normal or Warning.
    pub r#type: &'a str,
    pub reason: &'a str,
    /// What was being done.
    pub action: &'a str,
    pub message: String,
    /// A second object that it has to do with.
    pub related: Option<Reference<'a>>,
}

/// An ObjectReference. The pipeline drops the fields that are empty.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    pub uid: &'a str,
    pub resource_version: &'a str,
}

impl<'a> Reference<'a> {
    pub fn to(object: &'a Value) -> Self {
        Self {
            api_version: object.api_version(),
            kind: object.kind(),
            namespace: object.namespace(),
            name: object.name(),
            uid: object.uid(),
            resource_version: object.resource_version(),
        }
    }
}

impl Recorder {
    /// Records an Event, or counts it again. One that can't be recorded holds nothing up.
    pub async fn record(&self, client: &Client, about: Reference<'_>, note: Note<'_>) {
        // The name says what the Event is, so that a repeat finds the first without any memory.
        let suffix = fingerprint([about.uid, note.reason, &note.message].join("\n").as_bytes());
        let prefix = &about.name[..about.name.floor_char_boundary(MAX_NAME_PREFIX)];
        let name = format!("{}.{suffix}", prefix.trim_end_matches(['.', '-']));
        let now = time::format(client.now());
        let event = json!({
            "apiVersion": "v1", "kind": "Event",
            "metadata": {"name": name, "namespace": about.namespace},
            "involvedObject": about, "related": note.related,
            "type": note.r#type, "reason": note.reason, "action": note.action, "message": note.message,
            "source": {"component": self.component}, "reportingComponent": self.component,
            "firstTimestamp": now, "lastTimestamp": now, "count": 1,
        });
        let repeat = |first: &Value| {
            let count = Event::of(first).count().value().max(1).saturating_add(1);
            json!({"count": count, "lastTimestamp": now})
        };
        let outcome = match &self.cluster {
            Some(cluster) => send(cluster, event, repeat).await.map_err(|error| error.to_string()),
            None => self.store(client, event, repeat).await.map_err(|error| error.to_string()),
        };
        if let Err(error) = outcome {
            tracing::info!(reason = note.reason, error, "an Event was not recorded");
        }
    }

    async fn store(
        &self,
        client: &Client,
        event: Value,
        repeat: impl Fn(&Value) -> Value,
    ) -> Result<(), apimachinery::ApiError> {
        let client = client.writing_as(self.component);
        let key = ObjectKey::new(EVENTS, event.namespace(), event.name());
        match (client.get(&key), client.target(&key)) {
            (Some((target, first)), _) => client.merge(&target, repeat(&first)).await.map(drop),
            (None, Some(target)) => client.create(&target, event).await.map(drop),
            (None, None) => Ok(()),
        }
    }
}

async fn send(
    cluster: &cluster::Client,
    event: Value,
    repeat: impl Fn(&Value) -> Value,
) -> Result<(), cluster::Error> {
    let collection = format!("/api/v1/namespaces/{}/events", event.namespace());
    let path = format!("{collection}/{}", event.name());
    match cluster.get(&path).await? {
        Some(first) => cluster.merge_patch(&path, &repeat(&first)).await.map(drop),
        None => cluster.create(&collection, &event).await.map(drop),
    }
}
