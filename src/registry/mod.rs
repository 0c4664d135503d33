//! Objects in the store: the one write pipeline, reads, lists and watches. It knows stored
//! resources, views and actions, and nothing of HTTP or of any kind.

mod admission;
pub mod authority;
mod candidate;
mod decode;
mod delete;
mod internal;
mod kind;
mod labels;
mod list;
mod live_catalog;
mod paging;
mod plan;
mod selection;
mod served;
mod stored;
mod submission;
mod translations;
mod watch;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use apimachinery::go::quote;
use apimachinery::options::parse_version;
use apimachinery::{ApiError, Cause};
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::Value;
use storage::Revision;
use tokio::sync::OwnedMutexGuard;

pub use self::admission::{Attributes, Operation, Plugin};
use self::authority::Authority;
pub use self::candidate::{BodyParser, Change, Patch};
pub use self::decode::identify;
pub use self::delete::{Deletion, FOREGROUND_FINALIZER, ORPHAN_FINALIZER, check_preconditions};
pub use self::kind::{Action, Hook, Kind};
pub use self::list::Page;
pub use self::live_catalog::Definer;
use self::live_catalog::LiveCatalog;
pub use self::served::Served;
pub use self::stored::{Entry, Stored, encode, name_in_key, parse};
pub use self::submission::Submission;
pub use self::watch::{Watch, WatchEvent};
use crate::catalog::{Catalog, Target};
use crate::runtime::{Clock, Ids};

pub type Store = storage::Store<Stored>;
pub type Commit = storage::Event<Stored>;

/// Enough writes at once to fill a group commit.
pub const CONCURRENT_WRITES: usize = 64;
/// How long a read waits for a resourceVersion that lies in the future.
const PATIENCE: Duration = Duration::from_secs(3);

/// All that a registry is given besides its store.
pub struct Settings {
    pub kinds: Vec<Kind>,
    pub definer: Box<dyn Definer>,
    /// Serve only these groups.
    pub groups: Option<Vec<String>>,
    /// In the order in which they run.
    pub admission: Vec<Box<dyn Plugin>>,
    pub clock: Clock,
    pub ids: Ids,
}

/// All objects, and the rules for changing them.
pub struct Registry {
    /// For work that moves to another thread.
    this: Weak<Self>,
    store: Store,
    catalog: LiveCatalog,
    /// The kinds that have an action or a hook.
    kinds: Vec<Kind>,
    admission: Vec<Box<dyn Plugin>>,
    authority: OnceLock<Arc<dyn Authority>>,
    turns: Mutex<HashMap<&'static str, Arc<tokio::sync::Mutex<()>>>>,
    pub clock: Clock,
    pub ids: Ids,
}

impl Registry {
    pub fn new(store: Store, settings: Settings) -> Arc<Self> {
        let Settings { mut kinds, definer, groups, admission, clock, ids } = settings;
        let built_in = kinds.iter().map(|kind| kind.resource.clone()).collect();
        kinds.retain(|kind| kind.hook.is_some() || !kind.actions.is_empty());
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            store,
            catalog: LiveCatalog::new(Catalog::new(built_in, groups.map(Into::into)), definer),
            kinds,
            admission,
            authority: OnceLock::new(),
            turns: Mutex::default(),
            clock,
            ids,
        })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The catalog as of the newest commit.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.current(&self.store)
    }

    /// Keeps the catalog current between requests, so that watches end when their resource does.
    pub async fn follow_definitions(&self) {
        self.catalog.follow(&self.store).await;
    }

    /// Waits until every write that any replica has acknowledged can be read here.
    pub async fn barrier(&self) -> Result<(), ApiError> {
        self.store.barrier().await.map_err(storage_failure)
    }

    /// Waits until nobody else in this replica is busy with `subject`, for a decision that spans
    /// several objects.
    pub async fn take_turn(&self, subject: &'static str) -> OwnedMutexGuard<()> {
        let turn = self.turns.lock().entry(subject).or_default().clone();
        turn.lock_owned().await
    }

    /// One object, no older than `resource_version`.
    pub async fn get(&self, target: &Target, resource_version: &str) -> Result<Bytes, ApiError> {
        let entry = self.entry(target, resource_version).await?;
        present(target, stored::json(&target.resource, &entry.item))
    }

    /// The object behind `get`, ready to be [`Served`].
    pub async fn entry(
        &self,
        target: &Target,
        resource_version: &str,
    ) -> Result<Arc<Entry>, ApiError> {
        target.check_name()?;
        self.reach(read_version(resource_version).map_err(ApiError::unclassified)?).await?;
        let mut entry = self.store.get(&target.key()).ok_or_else(|| target.not_found())?;
        stored::resolve(&target.resource, std::slice::from_mut(&mut entry)).await?;
        Ok(entry)
    }

    /// One object as this replica has it now. If only a webhook could convert it, it is left in
    /// the version that it was stored in.
    pub fn peek(&self, target: &Target) -> Option<Value> {
        Some(stored::value(&target.resource, &self.store.get(&target.key())?.item))
    }

    /// The object under a store key, in its stored version.
    pub fn target_of(&self, key: &str) -> Option<Target> {
        let (namespace, name) = name_in_key(key);
        Some(Target::new(self.catalog().owner_of_key(key)?, namespace, name))
    }

    fn kind_of(&self, target: &Target) -> Option<&Kind> {
        self.kinds.iter().find(|kind| Arc::ptr_eq(&kind.resource, &target.resource))
    }

    async fn reach(&self, revision: Revision) -> Result<(), ApiError> {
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
    match target.view() {
        Some(view) => Ok(encode(target.body_resource(), &mut view.read(&parse(&object))?)),
        None => Ok(object),
    }
}

/// What a client is told of a failure of the store.
pub fn storage_failure(error: storage::Error) -> ApiError {
    match error {
        storage::Error::Unavailable(_) | storage::Error::Closed => {
            ApiError::unavailable(error.to_string())
        }
        _ => ApiError::internal(error),
    }
}
