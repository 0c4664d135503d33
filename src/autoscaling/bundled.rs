//! The definitions of the custom kinds that ship with the server.

use std::sync::{Arc, LazyLock};

use apimachinery::{ApiError, Object, time};
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use storage::Write;

use crate::controllers::{Client, Commit, Controller, ObjectKey, Queue};
use crate::fingerprint::fingerprint;
use crate::kinds::definition::{self, BUNDLED, names};
use crate::registry::{Registry, parse, storage_failure};

/// A bundled definition, ready to be stored. A test shows that each would pass the write path,
/// which is too slow to take on every start.
pub struct Bundled {
    metadata: Value,
    spec: String,
    /// As much of the object as its status depends on.
    outline: Value,
    hash: String,
}

/// The autoscalers and the node pools.
pub static AUTOSCALING: LazyLock<Vec<Bundled>> =
    LazyLock::new(|| prepare(openapi::definitions::custom_resource_definitions()));
/// What only a live cluster has.
pub static CLUSTER: LazyLock<Vec<Bundled>> =
    LazyLock::new(|| prepare(openapi::definitions::cluster_definitions()));

impl Bundled {
    pub fn group_kind(&self) -> (String, String) {
        let group = self.metadata.text(&["name"]).split_once('.').unwrap_or_default().1;
        (group.into(), self.outline.text(&["spec", "names", "kind"]).into())
    }
}

fn prepare(texts: &[&str]) -> Vec<Bundled> {
    let prepare = |text: &&str| {
        let mut object = parse(text.as_bytes());
        definition::initialize(&mut object);
        object.sort_all_objects();
        let hash = fingerprint(text.as_bytes());
        Bundled {
            metadata: object["metadata"].take(),
            spec: object["spec"].to_string(),
            outline: json!({"spec": {"names": object["spec"]["names"]}, "status": object["status"]}),
            hash,
        }
    };
    texts.iter().map(prepare).collect()
}

/// Stores those that are missing or out of date.
pub async fn install(registry: &Registry, all: &[&Bundled]) -> Result<(), ApiError> {
    try_join_all(all.iter().map(|bundled| store(registry, bundled))).await.map(drop)
}

/// Brings a bundled definition back once it, or a user's own in its place, is deleted.
pub struct Restorer(pub Arc<Registry>, pub Vec<&'static Bundled>);

impl Controller for Restorer {
    type Key = ObjectKey;

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        if let Some(key) =
            ObjectKey::under(definition::PREFIX, commit).filter(|_| commit.after.is_none())
        {
            queue.add(key);
        }
    }

    async fn reconcile(&self, _: &Client, key: &ObjectKey) -> Result<(), ApiError> {
        match self.1.iter().find(|bundled| bundled.metadata["name"] == key.name()) {
            Some(bundled) => store(&self.0, bundled).await,
            None => Ok(()),
        }
    }
}

/// Stores a definition that is missing, or that an earlier release bundled in another form.
async fn store(registry: &Registry, bundled: &Bundled) -> Result<(), ApiError> {
    let key = [definition::PREFIX, bundled.metadata.text(&["name"])].concat();
    let now = registry.clock.now();
    let current = registry.store().get(&key);
    let mut metadata = match &current {
        None => {
            let mut metadata = bundled.metadata.clone();
            metadata.set(&["uid"], registry.ids.draw(&[&key]).uid());
            metadata.set(&["creationTimestamp"], time::format(now));
            metadata
        }
        Some(entry) => {
            let mut old = parse(&entry.item.on_disk());
            if old.is_deleting() || old.annotation(BUNDLED).is_none_or(|hash| hash == bundled.hash)
            {
                return Ok(());
            }
            old.bump_generation();
            old["metadata"].take()
        }
    };
    metadata.set(&["annotations", BUNDLED], bundled.hash.as_str());
    metadata.sort_all_objects();
    let mut outline = bundled.outline.clone();
    names::establish(&mut outline, now);
    outline.sort_all_objects();
    let (spec, status) = (&bundled.spec, &outline["status"]);
    let json = format!(
        r#"{{"kind":"CustomResourceDefinition","apiVersion":"apiextensions.k8s.io/v1","metadata":{metadata},"spec":{spec},"status":{status}}}"#
    );
    let write = Write {
        key,
        expected: current.map(|entry| entry.revision),
        value: Some(json.into()),
        guards: Vec::new(),
    };
    match registry.store().commit(write).await {
        Ok(_) | Err(storage::Error::Conflict) => Ok(()),
        Err(error) => Err(storage_failure(error)),
    }
}
