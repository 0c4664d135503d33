//! Objects in the store: the one write path, reads, lists and watches. It knows no HTTP.

mod blanks;
mod candidate;
mod decode;
mod delete;
mod list;
mod live_catalog;
mod names;
mod namespaces;
mod paging;
mod plan;
mod seed;
mod stored;
mod watch;
mod write;

use std::sync::Arc;
use std::time::Duration;

use apimachinery::go::quote;
use apimachinery::options::parse_version;
use apimachinery::selector::FieldSelector;
use apimachinery::{ApiError, Cause, Subresource};
use bytes::Bytes;
use serde_json::Value;
use storage::Revision;

pub use self::candidate::{Change, Patch};
pub use self::decode::identify;
pub use self::delete::{Deletion, FOREGROUND_FINALIZER, ORPHAN_FINALIZER};
pub use self::list::Page;
use self::live_catalog::LiveCatalog;
pub use self::stored::{Entry, Stored, encode, name_in_key};
pub use self::watch::{Watch, WatchEvent};
use crate::catalog::{Catalog, Resource};
use crate::cluster;
use crate::kinds::scale;

pub type Store = storage::Store<Stored>;

/// Enough writes at once to fill a group commit.
pub const CONCURRENT_WRITES: usize = 64;
/// How long a read waits for a resourceVersion that lies in the future.
const PATIENCE: Duration = Duration::from_secs(3);

/// How a registry differs from the plain one.
#[derive(Default)]
pub struct Settings {
    /// Apply the operator's and the providers' rules.
    pub admission: bool,
    /// Serve only these groups.
    pub groups: Option<Vec<String>>,
    /// Namespaces are this cluster's.
    pub cluster: Option<cluster::Client>,
}

/// What a request is about. `name` is empty for a collection, `namespace` for all or none.
#[derive(Clone)]
pub struct Target {
    pub resource: Arc<Resource>,
    pub namespace: String,
    pub name: String,
    pub part: Option<Subresource>,
}

impl Target {
    pub fn new(resource: &Arc<Resource>, namespace: &str, name: &str) -> Self {
        let namespace = if resource.namespaced { namespace } else { "" };
        Self {
            resource: resource.clone(),
            namespace: namespace.into(),
            name: name.into(),
            part: None,
        }
    }

    pub fn part(self, part: Subresource) -> Self {
        Self { part: Some(part), ..self }
    }

    pub fn key(&self) -> String {
        self.resource.key(&self.namespace, &self.name)
    }

    /// The kind of the bodies that it takes and gives.
    pub fn form(&self) -> &Arc<Resource> {
        if self.part == Some(Subresource::Scale) { &scale::RESOURCE } else { &self.resource }
    }

    /// Refuses a selector on a field that this kind can't be selected by.
    pub fn check_fields(&self, selector: &FieldSelector) -> Result<(), ApiError> {
        let strategy = self.resource.strategy();
        let checked = selector.fields().try_for_each(|label| strategy.check_field_label(label));
        checked.map_err(ApiError::bad_request)
    }

    fn not_found(&self) -> ApiError {
        ApiError::not_found(self.resource.group_resource(), &self.name)
    }

    /// Refuses a name that could be taken for a path.
    fn check_name(&self) -> Result<(), ApiError> {
        let faults = apimachinery::validation::path_segment(&self.name);
        if faults.is_empty() {
            return Ok(());
        }
        Err(ApiError::bad_request(format!(
            "Name parameter invalid: {}: {}",
            quote(&self.name),
            faults.join(";")
        )))
    }
}

/// All objects, and the rules for changing them.
pub struct Registry {
    store: Store,
    catalog: LiveCatalog,
    admission: bool,
    remote_namespaces: Option<cluster::Namespaces>,
    /// Two definitions must not be given the same name at once.
    naming: tokio::sync::Mutex<()>,
}

impl Registry {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self {
            catalog: LiveCatalog::new(Catalog::new(settings.groups.map(Into::into))),
            store,
            admission: settings.admission,
            remote_namespaces: settings.cluster.map(cluster::Namespaces::new),
            naming: tokio::sync::Mutex::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The catalog as of the newest commit.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.current(&self.store)
    }

    /// Keeps the catalog current between requests, so that watches end when their CRD does.
    pub async fn follow_definitions(&self) {
        self.catalog.follow(&self.store).await;
    }

    /// Waits until every write that any replica has acknowledged can be read here.
    pub async fn barrier(&self) -> Result<(), ApiError> {
        self.store.barrier().await.map_err(storage_failure)
    }

    /// One object, no older than `resource_version`.
    pub async fn get(&self, target: &Target, resource_version: &str) -> Result<Bytes, ApiError> {
        target.check_name()?;
        self.reach(read_version(resource_version).map_err(ApiError::unclassified)?).await?;
        let entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
        present(target, stored::json(&target.resource, &entry.item))
    }

    /// One object as this replica has it now.
    pub fn peek(&self, target: &Target) -> Option<Value> {
        Some(stored::value(&target.resource, &self.store.get(&target.key())?.item))
    }

    /// The object under a store key, in its stored version.
    pub fn target_of(&self, key: &str) -> Option<Target> {
        let (namespace, name) = name_in_key(key);
        Some(Target::new(self.catalog().owner_of_key(key)?, namespace, name))
    }

    async fn reach(&self, revision: Revision) -> Result<(), ApiError> {
        self.barrier().await?;
        if revision <= self.store.revision()
            || tokio::time::timeout(PATIENCE, self.store.wait_for(revision)).await.is_ok()
        {
            return Ok(());
        }
        let message = format!(
            "Timeout: Too large resource version: {revision}, current: {}",
            self.store.revision()
        );
        let cause = Cause {
            reason: "ResourceVersionTooLarge",
            message: "Too large resource version".into(),
            field: String::new(),
        };
        Err(ApiError::new(504, message).with_causes([cause]).with_retry_after(1))
    }
}

fn read_version(text: &str) -> Result<Revision, String> {
    parse_version(text)
        .map_err(|why| format!("resourceVersion: Invalid value: {}: {why}", quote(text)))
}

/// An object as the target's subresource shows it.
fn present(target: &Target, object: Bytes) -> Result<Bytes, ApiError> {
    match target.resource.scale().filter(|_| target.part == Some(Subresource::Scale)) {
        Some(paths) => Ok(encode(&scale::RESOURCE, &mut paths.view(&stored::parse(&object))?)),
        None => Ok(object),
    }
}

/// What a client is told of a failure of the store.
pub fn storage_failure(error: storage::Error) -> ApiError {
    match error {
        storage::Error::Unavailable(_) | storage::Error::Closed => {
            ApiError::new(503, error.to_string())
        }
        _ => ApiError::internal(error),
    }
}
