//! What exists from the start: a few namespaces, and the definitions of the five custom kinds.

use std::sync::LazyLock;

use apimachinery::{ApiError, Object, time};
use futures_util::future::{try_join, try_join_all};
use serde_json::{Value, json};
use storage::Write;

use super::{Registry, names, stored};
use crate::fingerprint::fingerprint;
use crate::kinds::definition::{self, BUNDLED};
use crate::kinds::namespace;

/// A bundled definition, ready to be stored. A test shows that each would pass the write path,
/// which is too slow to take on every start.
struct Bundled {
    metadata: Value,
    spec: String,
    status: Value,
    hash: String,
}

static DEFINITIONS: LazyLock<Vec<Bundled>> = LazyLock::new(|| {
    let strategy = definition::resource();
    let prepare = |text: &&str| {
        let mut object = stored::parse(text.as_bytes());
        strategy.strategy().prepare_create(&mut object);
        names::establish(&mut object);
        object.sort_all_objects();
        let hash = fingerprint(text.as_bytes());
        Bundled {
            metadata: object["metadata"].take(),
            spec: object["spec"].to_string(),
            status: object["status"].take(),
            hash,
        }
    };
    openapi::definitions::custom_resource_definitions().iter().map(prepare).collect()
});

impl Registry {
    /// Adds what is missing. Replicas may do so at the same time.
    pub async fn seed(&self) -> Result<(), ApiError> {
        self.barrier().await?;
        let namespaces =
            namespace::INITIAL.into_iter().filter(|_| self.remote_namespaces.is_none());
        let definitions = DEFINITIONS.iter().map(|bundled| self.store_bundled(bundled));
        try_join(
            try_join_all(namespaces.map(|name| self.ensure_namespace(name))),
            try_join_all(definitions),
        )
        .await?;
        Ok(())
    }

    /// Creates a namespace unless it exists, or is the cluster's to create.
    pub async fn ensure_namespace(&self, name: &str) -> Result<(), ApiError> {
        let key = [namespace::PREFIX, name].concat();
        let missing = self.remote_namespaces.is_none() && self.store.get(&key).is_none();
        let Some(collection) = self.target_of(namespace::PREFIX).filter(|_| missing) else {
            return Ok(());
        };
        match self.create("kube-apiserver", &collection, json!({"metadata": {"name": name}})).await
        {
            Err(error) if !error.is_already_exists() => Err(error),
            _ => Ok(()),
        }
    }

    /// Brings back the bundled definition of that name, if there is one.
    pub async fn restore_bundled(&self, name: &str) -> Result<(), ApiError> {
        match DEFINITIONS.iter().find(|bundled| bundled.metadata["name"] == name) {
            Some(bundled) => self.store_bundled(bundled).await,
            None => Ok(()),
        }
    }

    /// Stores a definition that is missing, or that an earlier release bundled in another form.
    async fn store_bundled(&self, bundled: &Bundled) -> Result<(), ApiError> {
        let key = [definition::PREFIX, bundled.metadata.text(&["name"])].concat();
        let current = self.store.get(&key);
        let mut metadata = match &current {
            None => {
                let mut metadata = bundled.metadata.clone();
                metadata.set(&["uid"], uuid::Uuid::new_v4().to_string());
                metadata.set(&["creationTimestamp"], time::now());
                metadata
            }
            Some(entry) => {
                let mut old = stored::parse(&entry.item.on_disk());
                if old.is_deleting()
                    || old.annotation(BUNDLED).is_none_or(|hash| hash == bundled.hash)
                {
                    return Ok(());
                }
                old.bump_generation();
                old["metadata"].take()
            }
        };
        metadata.set(&["annotations", BUNDLED], bundled.hash.as_str());
        metadata.sort_all_objects();
        let Bundled { spec, status, .. } = bundled;
        let json = format!(
            r#"{{"kind":"CustomResourceDefinition","apiVersion":"apiextensions.k8s.io/v1","metadata":{metadata},"spec":{spec},"status":{status}}}"#
        );
        let write = Write {
            key,
            expected: current.map(|entry| entry.revision),
            value: Some(json.into()),
            guards: Vec::new(),
        };
        match self.store.commit(write).await {
            Ok(_) | Err(storage::Error::Conflict) => Ok(()),
            Err(error) => Err(super::storage_failure(error)),
        }
    }
}
