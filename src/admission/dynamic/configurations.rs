//! Stored objects that configure admission, each compiled once.

use std::sync::Arc;

use apimachinery::ApiError;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::registry::{Entry, Store, name_in_key};

/// An object's name, and what was made of it.
pub type Named<T> = (Arc<str>, Arc<T>);

/// The objects of one kind.
pub struct Configurations<T> {
    prefix: &'static str,
    compiled: Mutex<Vec<(Arc<Entry>, Named<T>)>>,
}

impl<T> Configurations<T> {
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, compiled: Mutex::default() }
    }

    /// All that are committed, in the order of their names. Each request reads the store itself,
    /// so a change takes effect with its commit, on every replica.
    pub fn current<S: DeserializeOwned>(
        &self,
        store: &Store,
        compile: impl Fn(S) -> T,
    ) -> Result<Vec<Named<T>>, ApiError> {
        let snapshot = store.snapshot();
        let mut compiled = self.compiled.lock();
        let reuse_or_compile = |entry: &Arc<Entry>| {
            let at = compiled.binary_search_by(|(known, _)| known.key.cmp(&entry.key));
            if let Some(known) = at.ok().map(|at| &compiled[at])
                && Arc::ptr_eq(&known.0, entry)
            {
                return Ok(known.clone());
            }
            let spec = serde_json::from_slice(entry.item.json())
                .map_err(|why| ApiError::internal(format!("cannot read {}: {why}", entry.key)))?;
            Ok((entry.clone(), (name_in_key(&entry.key).1.into(), Arc::new(compile(spec)))))
        };
        let entries = snapshot.scan(self.prefix, None);
        *compiled = entries.map(reuse_or_compile).collect::<Result<_, ApiError>>()?;
        Ok(compiled.iter().map(|(_, named)| named.clone()).collect())
    }
}
