//! A Node as the scheduler sees it.

use std::sync::Arc;

use crate::keys;
use crate::names::{Labels, Name, fingerprint};
use crate::objects::{Node, Pod, Shape, Taint};
use crate::resources::Resources;
use crate::table::Id;

/// What Nodes of one pool have in common, so that a Pod's rules are checked once for all of them.
#[derive(Debug, PartialEq)]
pub(crate) struct Profile {
    pub id: u64,
    /// Without the host name.
    pub labels: Labels,
    pub taints: Vec<Taint>,
    pub cordoned: bool,
    pub has_accelerator: bool,
    /// The fingerprints of each label's key and value.
    domains: Vec<(u64, u64)>,
}

impl Profile {
    pub fn new(mut labels: Labels, taints: Vec<Taint>, cordoned: bool) -> Arc<Self> {
        labels.remove(keys::HOSTNAME);
        let domains: Vec<_> =
            labels.iter().map(|(key, value)| (fingerprint(key), fingerprint(value))).collect();
        Arc::new(Self {
            id: fingerprint(&(&domains, &taints, cordoned)),
            has_accelerator: labels.contains_key(keys::ACCELERATOR),
            labels,
            taints,
            cordoned,
            domains,
        })
    }
}

/// A label that divides Nodes into domains.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TopologyKey {
    Hostname,
    Label(u64),
}

impl TopologyKey {
    pub fn new(key: &str) -> Self {
        if key == keys::HOSTNAME { Self::Hostname } else { Self::Label(fingerprint(&key)) }
    }
}

/// A Pod on a host. One that the autoscaler only expects there has no id.
#[derive(Clone)]
pub(crate) struct Resident {
    pub pod: Option<Id<Pod>>,
    pub shape: Arc<Shape>,
}

#[derive(Clone)]
pub(crate) struct Host {
    pub allocatable: Resources,
    pub requested: Resources,
    /// The part of `requested` that is DaemonSets'.
    pub daemons: Resources,
    /// The sum of the residents' `scored`.
    pub scored: [i64; 2],
    pub profile: Arc<Profile>,
    pub name: Name,
    hostname: Option<(Name, u64)>,
    pub(super) residents: Vec<Resident>,
}

impl Host {
    /// A Node that doesn't exist yet.
    pub fn new(profile: Arc<Profile>, allocatable: Resources) -> Self {
        let name = Name::from("(new)");
        Self {
            allocatable,
            requested: Resources::default(),
            daemons: Resources::default(),
            scored: [0; 2],
            profile,
            hostname: Some((name.clone(), 0)),
            name,
            residents: Vec::new(),
        }
    }

    pub fn of(node: &Node) -> Self {
        let profile = Profile::new(
            node.meta.labels.clone(),
            node.spec.taints.clone(),
            node.spec.unschedulable,
        );
        let hostname =
            node.meta.labels.get(keys::HOSTNAME).map(|name| (name.clone(), fingerprint(name)));
        Self {
            name: node.meta.name.clone(),
            hostname,
            ..Self::new(profile, node.allocatable().clone())
        }
    }

    /// Makes a new host a domain of its own.
    pub(super) fn distinguish(&mut self, slot: usize) {
        if let Some((_, domain)) = &mut self.hostname {
            *domain = slot as u64;
        }
    }

    pub fn residents(&self) -> &[Resident] {
        &self.residents
    }

    pub fn label(&self, key: &str) -> Option<&Name> {
        if key == keys::HOSTNAME {
            self.hostname.as_ref().map(|(name, _)| name)
        } else {
            self.profile.labels.get(key)
        }
    }

    pub(super) fn domain(&self, key: TopologyKey) -> Option<u64> {
        match key {
            TopologyKey::Hostname => self.hostname.as_ref().map(|(_, domain)| *domain),
            TopologyKey::Label(key) => {
                self.profile.domains.iter().find(|(each, _)| *each == key).map(|(_, value)| *value)
            }
        }
    }

    #[inline]
    pub fn has_room_for(&self, requests: &Resources) -> bool {
        requests.fits(&self.requested, &self.allocatable)
    }

    pub fn push(&mut self, resident: Resident) {
        self.insert(self.residents.len(), resident);
    }

    pub(super) fn insert(&mut self, position: usize, resident: Resident) {
        let shape = &resident.shape;
        self.requested += &shape.requests;
        if shape.daemon {
            self.daemons += &shape.requests;
        }
        self.scored = [0, 1].map(|index| self.scored[index].wrapping_add(shape.scored[index]));
        self.residents.insert(position, resident);
    }

    pub(super) fn remove(&mut self, position: usize) -> Resident {
        let resident = self.residents.remove(position);
        let shape = &resident.shape;
        self.requested -= &shape.requests;
        if shape.daemon {
            self.daemons -= &shape.requests;
        }
        self.scored = [0, 1].map(|index| self.scored[index].wrapping_sub(shape.scored[index]));
        resident
    }
}
