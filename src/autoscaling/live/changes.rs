//! What has been stored since the model last looked.

use std::collections::BTreeMap;
use std::sync::Arc;

use simulation::{Kind, Object, Simulation};

use crate::registry::{Commit, Entry, Store, name_in_key};

/// The latest state of each object, in an order that doesn't depend on how writes interleaved.
#[derive(Default)]
pub(super) struct Changes {
    latest: BTreeMap<(Kind, Arc<str>), Option<Arc<Entry>>>,
    /// Some of them correct what the model believes of its own writes.
    pub has_corrections: bool,
}

impl Changes {
    pub fn note(&mut self, commit: &Commit) {
        if let Some(kind) = followed_kind(&commit.key) {
            self.latest.insert((kind, commit.key.clone()), commit.after.clone());
        }
    }

    /// Has the model told again what `key` holds.
    pub fn correct(&mut self, store: &Store, key: &str) {
        if let Some(kind) = followed_kind(key) {
            self.latest.insert((kind, key.into()), store.get(key));
            self.has_corrections = true;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.latest.is_empty()
    }

    pub fn show(self, simulation: &mut Simulation) {
        self.latest
            .into_iter()
            .for_each(|((kind, key), entry)| show(simulation, kind, &key, entry));
    }

    /// For a model that starts: it takes the order in which it meets objects for their age.
    pub fn show_oldest_first(self, simulation: &mut Simulation) {
        let mut all = Vec::from_iter(self.latest);
        all.sort_by_cached_key(|((kind, _), entry)| {
            (*kind, entry.as_ref().and_then(|entry| entry.item.created()))
        });
        all.into_iter().for_each(|((kind, key), entry)| show(simulation, kind, &key, entry));
    }
}

/// The kind of the objects under a key or a prefix, if the model follows it.
pub(super) fn followed_kind(key: &str) -> Option<Kind> {
    let mut parts = key.split('/');
    let (group, plural) = (parts.next()?, parts.next()?);
    let group = if group == "core" { "" } else { group };
    let found = Kind::ALL.iter().find(|kind| kind.plural() == plural && kind.group() == group);
    found.copied().filter(|kind| kind.is_followed())
}

fn show(simulation: &mut Simulation, kind: Kind, key: &str, entry: Option<Arc<Entry>>) {
    let (namespace, name) = name_in_key(key);
    match entry.map(|entry| Object::parse(kind, entry.item.json())) {
        Some(Ok(object)) => simulation.observe(object),
        Some(Err(error)) => {
            tracing::warn!(namespace, name, %error, "an object is left out of the simulation");
            simulation.forget(kind, namespace, name);
        }
        None => simulation.forget(kind, namespace, name),
    }
}
