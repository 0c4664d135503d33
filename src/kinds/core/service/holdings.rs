//! Which Service has which address and which node port. The stored Services are the only truth, so
//! nothing here can leak or outlive a restart, a reset or a failed write.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use apimachinery::go::parse_ip;
use openapi::view::core_v1::Service;
use openapi::view::prelude::*;
use parking_lot::Mutex;
use serde_json::Value;
use storage::Watcher;

use super::shape::Shape;
use crate::registry::{Entry, Store, Stored, parse};

const PREFIX: &str = "core/services/";

/// Something that only one Service may have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holding {
    Address(IpAddr),
    Port(i64),
}

pub fn held_by(service: &Value) -> BTreeSet<Holding> {
    let spec = Service::of(service).spec();
    let health_check = Some(spec.health_check_node_port().value()).filter(|&port| port != 0);
    let ports = spec.node_ports().chain(health_check).filter(|_| spec.may_have_node_ports());
    let addresses = spec.cluster_ips().values().filter_map(parse_ip).map(Holding::Address);
    addresses.chain(ports.map(Holding::Port)).collect()
}

/// An index of the Services. Whoever asks first applies the commits that it lacks.
#[derive(Default)]
pub struct Holdings(Mutex<Index>);

#[derive(Default)]
struct Index {
    /// With the key of the Service. Amid a fixture's reset a holding may have two.
    held: BTreeSet<(Holding, Arc<str>)>,
    feed: Option<Watcher<Stored>>,
}

impl Holdings {
    /// The key of the Service that has `holding`.
    pub fn holder(&self, store: &Store, holding: Holding) -> Option<Arc<str>> {
        let index = self.current(store);
        let (found, key) = index.held.range((holding, Arc::default())..).next()?;
        (*found == holding).then(|| key.clone())
    }

    pub fn all(&self, store: &Store) -> BTreeSet<Holding> {
        self.current(store).held.iter().map(|(holding, _)| *holding).collect()
    }

    fn current(&self, store: &Store) -> parking_lot::MutexGuard<'_, Index> {
        let mut index = self.0.lock();
        loop {
            match index.feed.as_mut().map(Watcher::try_next) {
                Some(Ok(Some(commit))) => {
                    for pair in commit.before.iter().flat_map(|entry| pairs(entry)) {
                        index.held.remove(&pair);
                    }
                    index.held.extend(commit.after.iter().flat_map(|entry| pairs(entry)));
                }
                Some(Ok(None) | Err(storage::Error::Closed)) => return index,
                _ => {
                    let snapshot = store.snapshot();
                    index.held =
                        snapshot.scan(PREFIX, None).flat_map(|entry| pairs(entry)).collect();
                    index.feed = store.watch(PREFIX, snapshot.revision()).ok();
                    if store.revision() == snapshot.revision() {
                        return index;
                    }
                }
            }
        }
    }
}

fn pairs(entry: &Entry) -> impl Iterator<Item = (Holding, Arc<str>)> {
    held_by(&parse(entry.item.json())).into_iter().map(|holding| (holding, entry.key.clone()))
}
