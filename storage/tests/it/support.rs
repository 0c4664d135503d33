//! An item, some shorthands, and a place of each kind to open a store in.

use std::collections::BTreeMap;
use std::sync::Arc;

pub use autoscaling_apiserver_storage::{Error, Limits, Location, Revision, Write};
use autoscaling_apiserver_storage::{Event, Item, Snapshot};
use tempfile::TempDir;

pub type Store = autoscaling_apiserver_storage::Store<Text>;
/// Each key with its revision and value.
pub type Contents = BTreeMap<String, (Revision, String)>;

#[derive(Debug)]
pub struct Text {
    pub value: String,
    pub decoded_at: Revision,
}

impl Item for Text {
    fn decode(_key: &str, bytes: &[u8], revision: Revision) -> Result<Self, String> {
        let value = str::from_utf8(bytes).map_err(|error| error.to_string())?.to_owned();
        Ok(Self { value, decoded_at: revision })
    }

    fn size(&self) -> usize {
        self.value.len()
    }
}

pub enum Place {
    Memory,
    Sled(TempDir),
    #[cfg(feature = "etcd")]
    Etcd(Box<crate::etcd::Server>),
}

impl Place {
    pub async fn memory() -> Self {
        Self::Memory
    }

    pub async fn sled() -> Self {
        Self::Sled(TempDir::new().unwrap())
    }

    #[cfg(feature = "etcd")]
    pub async fn etcd() -> Self {
        Self::Etcd(Box::new(crate::etcd::Server::start().await))
    }

    pub async fn open(&self) -> Store {
        self.open_with(Limits::default()).await
    }

    pub async fn open_with(&self, limits: Limits) -> Store {
        let location = match self {
            Self::Memory => Location::Memory,
            Self::Sled(directory) => Location::Sled(directory.path().into()),
            #[cfg(feature = "etcd")]
            Self::Etcd(server) => Location::Etcd(server.options()),
        };
        Store::open(location, limits).await.unwrap()
    }

    /// Closes `store` and opens it again. Memory would forget, so it only forgets its history.
    pub async fn reopen(&self, store: Store) -> Store {
        if let Self::Memory = self {
            store.compact();
            return store;
        }
        store.close().await;
        self.open().await
    }
}

pub fn write(key: &str, expected: Option<Revision>, value: Option<&str>) -> Write {
    let value = value.map(|value| value.to_owned().into());
    Write { key: key.into(), expected, value, guards: Vec::new() }
}

/// Creates or replaces `key`.
pub async fn put(store: &Store, key: &str, value: &str) -> Revision {
    let expected = store.get(key).map(|entry| entry.revision);
    store.commit(write(key, expected, Some(value))).await.unwrap().revision
}

pub async fn delete(store: &Store, key: &str) -> Revision {
    let expected = store.get(key).unwrap().revision;
    store.commit(write(key, Some(expected), None)).await.unwrap().revision
}

pub fn contents(snapshot: &Snapshot<Text>, prefix: &str) -> Contents {
    let entries = snapshot.scan(prefix, None);
    entries
        .inspect(|entry| assert_eq!(entry.item.decoded_at, entry.revision))
        .map(|entry| (entry.key.to_string(), (entry.revision, entry.item.value.clone())))
        .collect()
}

/// Applies `event`, which must follow directly on what `contents` has for its key.
pub fn replay(contents: &mut Contents, event: &Event<Text>) {
    let before = match &event.after {
        Some(after) => {
            contents.insert(event.key.to_string(), (event.revision, after.item.value.clone()))
        }
        None => contents.remove(&*event.key),
    };
    let replaced = event.before.as_ref().map(|entry| (entry.revision, entry.item.value.clone()));
    assert_eq!(before, replaced, "before revision {}", event.revision);
}

/// Runs each future as a task of its own, all at once.
pub async fn race<F>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    futures.into_iter().collect::<tokio::task::JoinSet<_>>().join_all().await
}

pub fn commit(
    store: &Store,
    write: Write,
) -> impl Future<Output = Result<Arc<Event<Text>>, Error>> + use<> {
    let store = store.clone();
    async move { store.commit(write).await }
}
