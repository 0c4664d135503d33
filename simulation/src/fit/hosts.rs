//! All hosts, with a log by which any change to them can be undone.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::host::{Host, Profile, Resident};
use crate::names::{Labels, Name};
use crate::objects::{Pod, Shape};
use crate::table::Id;

/// A real host has its Node's slot. Those that are added on trial come after all of them.
///
/// A trial changes this in place and is then undone, so it costs what it touches, however large
/// the cluster is.
#[derive(Default)]
pub(crate) struct Hosts {
    slots: Vec<Option<Host>>,
    index: Index,
    log: Vec<Undo>,
    /// The one copy of each, which stays in the cache through a walk of all hosts.
    profiles: FxHashMap<u64, Arc<Profile>>,
    /// Each namespace's labels, for the selectors of Pod affinity.
    pub namespaces: FxHashMap<Name, Labels>,
}

/// Pods that look alike to affinity and spread, and how many of them each host has.
pub(super) struct Peers {
    pub shape: Arc<Shape>,
    pub on: FxHashMap<usize, i64>,
}

#[derive(Default)]
struct Index {
    peers: FxHashMap<u64, Peers>,
    /// The peers that have Pod affinity or anti-affinity.
    selective: FxHashSet<u64>,
    priorities: BTreeMap<i32, i64>,
}

enum Undo {
    Added(usize),
    Removed(usize, usize, Resident),
    Pushed,
    Taken(usize, Box<Host>),
}

/// A point in the log.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

impl Index {
    fn count(&mut self, slot: usize, shape: &Arc<Shape>, change: i64) {
        let peers = self.peers.entry(shape.peer_id).or_insert_with(|| {
            if shape.has_pod_affinity() {
                self.selective.insert(shape.peer_id);
            }
            Peers { shape: shape.clone(), on: FxHashMap::default() }
        });
        let here = peers.on.entry(slot).or_default();
        *here += change;
        if *here == 0 {
            peers.on.remove(&slot);
            if peers.on.is_empty() {
                self.peers.remove(&shape.peer_id);
                self.selective.remove(&shape.peer_id);
            }
        }
        let equals = self.priorities.entry(shape.priority()).or_default();
        *equals += change;
        if *equals == 0 {
            self.priorities.remove(&shape.priority());
        }
    }

    fn count_all(&mut self, slot: usize, host: &Host, change: i64) {
        host.residents.iter().for_each(|resident| self.count(slot, &resident.shape, change));
    }
}

impl Hosts {
    /// One more than the highest slot.
    pub fn end(&self) -> usize {
        self.slots.len()
    }

    pub fn get(&self, slot: usize) -> Option<&Host> {
        self.slots.get(slot)?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &Host)> {
        self.slots.iter().enumerate().filter_map(|(slot, host)| Some((slot, host.as_ref()?)))
    }

    pub fn lowest_priority(&self) -> i32 {
        self.index.priorities.first_key_value().map_or(i32::MAX, |(lowest, _)| *lowest)
    }

    pub fn has_priority_below(&self, priority: i32) -> bool {
        self.lowest_priority() < priority
    }

    pub fn has_wide_anti_affinity(&self) -> bool {
        self.selective_peers().any(|peers| peers.shape.has_wide_anti_affinity())
    }

    pub fn has_pod_affinity(&self) -> bool {
        !self.index.selective.is_empty()
    }

    /// In no fixed order, so only to be summed.
    pub(super) fn peers(&self) -> impl Iterator<Item = &Peers> {
        self.index.peers.values()
    }

    pub(super) fn selective_peers(&self) -> impl Iterator<Item = &Peers> {
        self.index.selective.iter().filter_map(|id| self.index.peers.get(id))
    }

    /// Sets or removes a real Node, for good. A changed one keeps its Pods.
    pub fn set(&mut self, slot: usize, host: Option<Host>) {
        if self.slots.len() <= slot {
            self.slots.resize_with(slot + 1, || None);
        }
        match (self.slots[slot].take(), host) {
            (old, Some(mut new)) => {
                self.profiles.retain(|_, profile| Arc::strong_count(profile) > 1);
                new.profile = self.profiles.entry(new.profile.id).or_insert(new.profile).clone();
                old.into_iter().flat_map(|old| old.residents).for_each(|each| new.push(each));
                self.slots[slot] = Some(new);
            }
            (Some(old), None) => self.index.count_all(slot, &old, -1),
            (None, None) => {}
        }
        while self.slots.last().is_some_and(Option::is_none) {
            self.slots.pop();
        }
    }

    pub fn add(&mut self, slot: usize, resident: Resident) {
        if let Some(Some(host)) = self.slots.get_mut(slot) {
            self.index.count(slot, &resident.shape, 1);
            host.push(resident);
            self.log.push(Undo::Added(slot));
        }
    }

    pub fn remove(&mut self, slot: usize, pod: Id<Pod>) {
        if let Some(Some(host)) = self.slots.get_mut(slot)
            && let Some(position) = host.residents.iter().rposition(|each| each.pod == Some(pod))
        {
            let resident = host.remove(position);
            self.index.count(slot, &resident.shape, -1);
            self.log.push(Undo::Removed(slot, position, resident));
        }
    }

    /// Adds a copy of `template`, and returns its slot.
    pub fn push(&mut self, template: &Host) -> usize {
        let (slot, mut host) = (self.slots.len(), template.clone());
        host.distinguish(slot);
        self.index.count_all(slot, &host, 1);
        self.slots.push(Some(host));
        self.log.push(Undo::Pushed);
        slot
    }

    /// Takes a host away, with its Pods.
    pub fn take(&mut self, slot: usize) {
        if let Some(host) = self.slots.get_mut(slot).and_then(Option::take) {
            self.index.count_all(slot, &host, -1);
            self.log.push(Undo::Taken(slot, Box::new(host)));
        }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Makes every change so far final.
    pub fn commit(&mut self) {
        self.log.clear();
    }

    pub fn undo_to(&mut self, mark: Mark) {
        for undo in self.log.drain(mark.0..).rev() {
            match undo {
                Undo::Added(slot) => {
                    if let Some(host) = &mut self.slots[slot] {
                        let resident = host.remove(host.residents.len() - 1);
                        self.index.count(slot, &resident.shape, -1);
                    }
                }
                Undo::Removed(slot, position, resident) => {
                    if let Some(host) = &mut self.slots[slot] {
                        self.index.count(slot, &resident.shape, 1);
                        host.insert(position, resident);
                    }
                }
                Undo::Pushed => {
                    if let Some(Some(host)) = self.slots.pop() {
                        self.index.count_all(self.slots.len(), &host, -1);
                    }
                }
                Undo::Taken(slot, host) => {
                    self.index.count_all(slot, &host, 1);
                    self.slots[slot] = Some(*host);
                }
            }
        }
    }
}
