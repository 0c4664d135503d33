//! All that decides where a Pod can run, and whether it can be moved.

use std::sync::Arc;
use std::time::Duration;

use super::constraints::{Affinity, Spread, Taint, Toleration};
use crate::keys;
use crate::names::{Labels, Name, fingerprint};
use crate::resources::Resources;

/// Pods of one shape share it, and are fitted as a group.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Shape {
    /// The fingerprint of the rest.
    pub id: u64,
    /// The fingerprint of what other Pods' affinity and spread can see of it.
    pub peer_id: u64,
    pub namespace: Name,
    pub labels: Labels,
    pub requests: Resources,
    /// CPU and memory for scoring, in which a container without a request counts as a small one.
    pub scored: [i64; 2],
    pub node_selector: Labels,
    pub affinity: Affinity,
    pub tolerations: Vec<Toleration>,
    pub spread: Vec<Spread>,
    pub ports: Vec<HostPort>,
    /// `None` until admission, or the model in its place, has looked up the class.
    pub priority: Option<i32>,
    pub priority_class: Name,
    pub never_preempts: bool,
    /// The `schedulerName`, unless it is the default one.
    pub other_scheduler: Option<Name>,
    pub daemon: bool,
    pub mirror: bool,
    pub safe_to_evict: Option<bool>,
    /// The first volume whose data would be lost with the Node.
    pub local_volume: Option<Name>,
    pub scale_up_delay: Duration,
    pub grace_seconds: i64,
    pub containers: Vec<Container>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Container {
    pub name: Name,
    pub image: Name,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Role {
    Init,
    Sidecar,
    Main,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct HostPort {
    pub port: i32,
    pub protocol: Name,
    /// `None` for every address.
    pub address: Option<Name>,
}

impl HostPort {
    pub fn conflicts(&self, other: &Self) -> bool {
        self.port == other.port
            && self.protocol == other.protocol
            && (self.address.is_none() || other.address.is_none() || self.address == other.address)
    }
}

impl Shape {
    pub fn sealed(mut self) -> Arc<Self> {
        let Affinity { pod_affinity, pod_anti_affinity, .. } = &self.affinity;
        self.peer_id =
            fingerprint(&(&self.namespace, &self.labels, pod_affinity, pod_anti_affinity));
        self.id = 0;
        self.id = fingerprint(&self);
        Arc::new(self)
    }

    pub fn edited(&self, edit: impl FnOnce(&mut Self)) -> Arc<Self> {
        let mut shape = self.clone();
        edit(&mut shape);
        shape.sealed()
    }

    pub fn priority(&self) -> i32 {
        self.priority.unwrap_or(0)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(taint))
    }

    /// Whether it goes away with its Node, and needs no other.
    pub fn belongs_to_node(&self) -> bool {
        self.daemon || self.mirror
    }

    pub fn has_pod_affinity(&self) -> bool {
        !self.affinity.pod_affinity.is_empty() || !self.affinity.pod_anti_affinity.is_empty()
    }

    /// Whether it keeps other Pods away from more than its own Node.
    pub fn has_wide_anti_affinity(&self) -> bool {
        let mut terms = self.affinity.pod_anti_affinity.required.iter();
        terms.any(|term| &*term.topology_key != keys::HOSTNAME)
    }

    /// Whether another Pod's arrival can make room for it.
    pub fn waits_for_peers(&self) -> bool {
        !self.affinity.pod_affinity.required.is_empty() || self.spread.iter().any(Spread::is_hard)
    }
}
