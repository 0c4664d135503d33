//! The keys through which writers, on any replica, exclude each other from an address or a port.
//!
//! A writer first puts its name in the holding's record, then sees that no stored Service has the
//! holding, and commits only while the record is unchanged. Of two writers, the earlier has thus
//! either been seen by the later or fails. The record of an address is its IPAddress, which stays.
//! That of a port is served by no resource, and goes once the write is over.

use std::sync::Arc;

use apimachinery::go::parse_ip;
use apimachinery::{ApiError, Object};
use futures_util::future::try_join_all;
use openapi::view::networking_v1::IPAddress;
use openapi::view::prelude::*;
use serde_json::{Value, json};
use storage::{Revision, Write};

use super::holdings::{Holding, Holdings};
use crate::kinds::core::addresses;
use crate::registry::{Entry, Registry, name_in_key, parse};

const ADDRESSES: &str = "networking.k8s.io/ipaddresses/";
const PORTS: &str = "core/nodeportclaims/";
const MANAGED_BY: &str = "ipaddress.kubernetes.io/managed-by";
const ALLOCATOR: &str = "ipallocator.k8s.io";

#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub registry: &'a Registry,
    pub holdings: &'a Holdings,
}

impl Records<'_> {
    /// Whether a Service has it, or a user has made an IPAddress for it.
    pub fn is_taken(self, holding: Holding) -> bool {
        self.holder(holding).is_some() || self.get(holding).is_some_and(|record| !is_ours(&record))
    }

    /// Whether nobody has it or is about to.
    pub fn is_untouched(self, holding: Holding) -> bool {
        self.get(holding).is_none() && self.holder(holding).is_none()
    }

    /// Claims `holding` for the Service under the key `service`, and returns the record's revision.
    pub async fn claim(
        self,
        holding: Holding,
        service: &str,
    ) -> Result<Option<Revision>, ApiError> {
        match self.get(holding) {
            _ if self.is_taken(holding) => Ok(None),
            Some(record) if names(&record, service) => Ok(Some(record.revision)),
            current => self.replace(holding, current.as_deref(), Some(service)).await,
        }
    }

    /// Takes back a claim whose write has failed, unless somebody else's has replaced it.
    pub async fn withdraw(self, holding: Holding, claim: Revision) -> Result<(), ApiError> {
        match self.get(holding) {
            Some(record) if record.revision == claim => self.settle(holding).await,
            _ => Ok(()),
        }
    }

    /// Makes a record say what the stored Services say.
    pub async fn settle(self, holding: Holding) -> Result<(), ApiError> {
        loop {
            let current = self.get(holding);
            let holder = self.holder(holding).filter(|_| matches!(holding, Holding::Address(_)));
            match (&current, &holder) {
                (None, None) => return Ok(()),
                (Some(record), _) if !is_ours(record) => return Ok(()),
                (Some(record), Some(service)) if names(record, service) => return Ok(()),
                _ => self.replace(holding, current.as_deref(), holder.as_deref()).await?,
            };
        }
    }

    /// Mends what a crash has left.
    pub async fn settle_all(self) -> Result<(), ApiError> {
        let snapshot = self.registry.store().snapshot();
        let recorded =
            |prefix| snapshot.scan(prefix, None).map(|record| name_in_key(&record.key).1);
        let mut all = self.holdings.all(self.registry.store());
        all.extend(recorded(ADDRESSES).filter_map(parse_ip).map(Holding::Address));
        all.extend(recorded(PORTS).filter_map(|port| port.parse().ok()).map(Holding::Port));
        try_join_all(all.into_iter().map(|holding| self.settle(holding))).await.map(drop)
    }

    pub fn holder(self, holding: Holding) -> Option<Arc<str>> {
        self.holdings.holder(self.registry.store(), holding)
    }

    fn get(self, holding: Holding) -> Option<Arc<Entry>> {
        self.registry.store().get(&key(holding))
    }

    /// `None` means that another write came first.
    async fn replace(
        self,
        holding: Holding,
        current: Option<&Entry>,
        service: Option<&str>,
    ) -> Result<Option<Revision>, ApiError> {
        let value =
            service.map(|service| self.registry.mint(record(holding, service))).transpose()?;
        let expected = current.map(|record| record.revision);
        let write = Write { key: key(holding), expected, value, guards: Vec::new() };
        Ok(self.registry.swap(write).await?.map(|commit| commit.revision))
    }
}

pub fn key(holding: Holding) -> String {
    match holding {
        Holding::Address(address) => format!("{ADDRESSES}{address}"),
        Holding::Port(port) => format!("{PORTS}{port}"),
    }
}

/// The record that `holding` belongs to the Service under the key `service`.
pub fn record(holding: Holding, service: &str) -> Value {
    let (namespace, name) = name_in_key(service);
    let parent = json!({"resource": "services", "namespace": namespace, "name": name});
    let mut record = json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "IPAddress",
        "metadata": {"name": name_in_key(&key(holding)).1, "labels": {MANAGED_BY: ALLOCATOR}},
        "spec": {"parentRef": parent},
    });
    if let Holding::Address(address) = holding {
        let label = ["metadata", "labels", "ipaddress.kubernetes.io/ip-family"];
        record.set(&label, addresses::family(address));
    }
    record
}

fn is_ours(record: &Entry) -> bool {
    record.item.label(MANAGED_BY) == Some(ALLOCATOR)
}

fn names(record: &Entry, service: &str) -> bool {
    let record = parse(record.item.json());
    let parent = IPAddress::of(&record).spec().parent_ref().or_zero();
    (parent.namespace().value(), parent.name().value()) == name_in_key(service)
}
