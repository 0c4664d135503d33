//! Finds places for Pods of one shape.

use std::ops::Range;
use std::sync::Arc;

use super::host::{Host, Resident};
use super::hosts::Hosts;
use super::node_rules::NodeRules;
use super::topology::Topology;
use crate::names::Name;
use crate::objects::{Pod, Selector, Shape};
use crate::reasons::Misfit;
use crate::table::Id;

/// It stays true for as long as it is told of every change to the hosts.
pub(crate) struct Fitter {
    shape: Arc<Shape>,
    rules: NodeRules,
    topology: Topology,
}

impl Fitter {
    pub fn new(hosts: &Hosts, shape: &Arc<Shape>, pinned: Option<&Name>) -> Self {
        Self::build(hosts, shape, pinned, false, None)
    }

    /// One that also counts what scores depend on. `siblings` is the selector of the controller.
    pub fn for_scoring(hosts: &Hosts, pod: &Pod, siblings: Option<&Selector>) -> Self {
        Self::build(hosts, &pod.shape, pod.pinned.as_ref(), true, siblings)
    }

    fn build(
        hosts: &Hosts,
        shape: &Arc<Shape>,
        pinned: Option<&Name>,
        scores: bool,
        siblings: Option<&Selector>,
    ) -> Self {
        let mut rules = NodeRules::new(shape, pinned);
        let topology = Topology::new(hosts, shape, &mut rules, scores, siblings);
        Self { shape: shape.clone(), rules, topology }
    }

    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    #[inline]
    pub fn fits(&mut self, hosts: &Hosts, slot: usize) -> bool {
        hosts.get(slot).is_some_and(|host| {
            host.has_room_for(&self.shape.requests)
                && self.rules.verdict(host).allows()
                && self.has_ports(host)
                && self.topology.misfit(hosts, host).is_none()
        })
    }

    /// Whether the Node itself would do, whatever Pods it has.
    pub fn accepts(&mut self, host: &Host) -> bool {
        self.shape.requests.fits(&Default::default(), &host.allocatable)
            && self.rules.verdict(host).allows()
    }

    fn has_ports(&self, host: &Host) -> bool {
        let taken = || host.residents().iter().flat_map(|resident| &resident.shape.ports);
        self.shape.ports.iter().all(|port| !taken().any(|other| port.conflicts(other)))
    }

    /// The reasons of the first filter that fails, as the scheduler orders them.
    pub fn misfits(&mut self, hosts: &Hosts, host: &Host) -> Vec<Misfit> {
        let mut misfits = self.own_misfits(host);
        if misfits.is_empty() {
            misfits.extend(self.topology.misfit(hosts, host));
        }
        misfits
    }

    /// `misfits`, whatever the other hosts have.
    pub fn own_misfits(&mut self, host: &Host) -> Vec<Misfit> {
        if let Some(misfit) = self.rules.misfit(host) {
            return vec![misfit];
        }
        if !self.has_ports(host) {
            return vec![Misfit::Ports];
        }
        let left = |name| host.allocatable.get(name).wrapping_sub(host.requested.get(name));
        let short = self.shape.requests.iter().filter(|(name, amount)| *amount > left(name));
        short
            .map(|(name, _)| {
                if name == "pods" { Misfit::TooManyPods } else { Misfit::Insufficient(name.into()) }
            })
            .collect()
    }

    /// The first uncordoned host among `slots` that fits and is `usable`, going round from
    /// `cursor`, which is left just after it. This is how the autoscaler places Pods.
    pub fn next_fit(
        &mut self,
        hosts: &Hosts,
        slots: Range<usize>,
        cursor: &mut usize,
        usable: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let start = if slots.contains(cursor) { *cursor } else { slots.start };
        let open = |slot| hosts.get(slot).is_some_and(|host| !host.profile.cordoned);
        let mut round = (start..slots.end).chain(slots.start..start);
        let found = round.find(|slot| self.fits(hosts, *slot) && open(*slot) && usable(*slot))?;
        *cursor = found + 1;
        Some(found)
    }

    /// Puts a Pod of its shape on a host.
    pub fn place(&mut self, hosts: &mut Hosts, slot: usize, pod: Id<Pod>) {
        let shape = self.shape.clone();
        self.note(hosts, slot, &shape, 1);
        hosts.add(slot, Resident { pod: Some(pod), shape });
    }

    /// Adds a host like `template`, and returns its slot.
    pub fn add_host(&mut self, hosts: &mut Hosts, template: &Host) -> usize {
        let slot = hosts.push(template);
        if let Some(host) = hosts.get(slot) {
            self.topology.add_domains(host, &mut self.rules);
        }
        template.residents().iter().for_each(|resident| self.note(hosts, slot, &resident.shape, 1));
        slot
    }

    /// Learns that a host has `change` more Pods of `shape`.
    pub fn note(&mut self, hosts: &Hosts, slot: usize, shape: &Shape, change: i64) {
        if let Some(host) = hosts.get(slot) {
            let effect = self.topology.effect(hosts, shape);
            self.topology.apply(&effect, host, change, &mut self.rules);
        }
    }

    pub fn preference(&self, host: &Host) -> i64 {
        self.topology.preference(host)
    }

    pub fn crowding(&self, hosts: &[&Host]) -> Vec<Option<f64>> {
        self.topology.crowding(hosts)
    }
}
