//! Keeps the catalog in step with the feed of commits.

use std::sync::Arc;

use parking_lot::Mutex;
use storage::{Revision, Watcher};

use super::{Entry, Store, Stored, name_in_key};
use crate::catalog::{Catalog, Definition};

/// Reads the objects that define more resources.
pub trait Definer: Send + Sync {
    /// Where they are stored.
    fn prefix(&self) -> &'static str;

    /// What `entry` defines. It takes over what still holds from `previous`.
    fn define(&self, entry: &Entry, previous: Option<&Definition>) -> Result<Definition, String>;
}

/// Whoever asks for the catalog first applies the commits that it lacks, so it is never behind.
pub struct LiveCatalog(Mutex<State>);

struct State {
    definer: Box<dyn Definer>,
    catalog: Arc<Catalog>,
    feed: Option<Watcher<Stored>>,
    revision: Revision,
}

impl LiveCatalog {
    pub fn new(built_in: Catalog, definer: Box<dyn Definer>) -> Self {
        Self(Mutex::new(State { definer, catalog: Arc::new(built_in), feed: None, revision: 0 }))
    }

    pub fn current(&self, store: &Store) -> Arc<Catalog> {
        let revision = store.revision();
        let mut state = self.0.lock();
        while state.revision < revision {
            match state.feed.as_mut().map(Watcher::try_next) {
                Some(Ok(Some(event))) => state.apply(&event.key, event.after.as_deref()),
                Some(Ok(None) | Err(storage::Error::Closed)) => state.revision = revision,
                _ => state.reload(store),
            }
        }
        state.catalog.clone()
    }

    pub async fn follow(&self, store: &Store) {
        let prefix = self.0.lock().definer.prefix();
        loop {
            let feed = store.watch(prefix, store.revision());
            self.current(store);
            if let Err(storage::Error::Closed) = async { feed?.next().await }.await {
                return;
            }
        }
    }
}

impl State {
    fn apply(&mut self, key: &str, entry: Option<&Entry>) {
        let name = name_in_key(key).1;
        let previous = self.catalog.definition(name).cloned();
        let next = entry.and_then(|entry| {
            self.definer
                .define(entry, previous.as_deref())
                .inspect_err(|error| {
                    tracing::error!(name, error, "cannot serve a stored definition")
                })
                .ok()
        });
        if let Some(previous) = previous {
            previous.hand_over_to(next.as_ref());
        }
        // A new Arc even when nobody else holds the old one: caches tell catalogs apart by address.
        let mut catalog = Catalog::clone(&self.catalog);
        catalog.set(name, next);
        self.catalog = Arc::new(catalog);
    }

    fn reload(&mut self, store: &Store) {
        let (snapshot, prefix) = (store.snapshot(), self.definer.prefix());
        let known = self.catalog.clone();
        for (key, _) in known.stored().filter_map(|each| Some(&each.definition.as_ref()?.guard)) {
            if snapshot.get(key).is_none() {
                self.apply(key, None);
            }
        }
        for entry in snapshot.scan(prefix, None) {
            self.apply(&entry.key, Some(entry));
        }
        self.feed = store.watch(prefix, snapshot.revision()).ok();
        self.revision = snapshot.revision();
    }
}
