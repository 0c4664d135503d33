//! Objects of one kind, found by id, name or controller.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::names::Name;
use crate::objects::{Meta, OwnerKey};

/// Names one object for as long as it exists, and nothing afterwards. Ids are ordered by age, and
/// settle every tie: names can't, as a live cluster's are made by its API server.
pub(crate) struct Id<T> {
    serial: u32,
    slot: u32,
    kind: PhantomData<fn() -> T>,
}

impl<T> Id<T> {
    pub fn serial(self) -> u32 {
        self.serial
    }

    /// A small number that no other object of the table has at the same time.
    pub fn slot(self) -> usize {
        self.slot as usize
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.serial == other.serial
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.serial.cmp(&other.serial)
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.serial.hash(state);
    }
}

pub(crate) trait HasMeta {
    fn meta(&self) -> &Meta;
    fn meta_mut(&mut self) -> &mut Meta;
}

/// Objects are shared, so that a controller can hold one while it changes the cluster.
pub(crate) struct Table<T> {
    slots: Vec<Option<(Id<T>, Arc<T>)>>,
    free: BinaryHeap<Reverse<u32>>,
    next_serial: u32,
    by_name: FxHashMap<(Name, Name), Id<T>>,
    by_controller: FxHashMap<OwnerKey, BTreeSet<Id<T>>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            free: BinaryHeap::new(),
            next_serial: 0,
            by_name: FxHashMap::default(),
            by_controller: FxHashMap::default(),
        }
    }
}

impl<T: HasMeta> Table<T> {
    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn get(&self, id: Id<T>) -> Option<&Arc<T>> {
        self.at(id.slot()).filter(|(found, _)| *found == id).map(|(_, object)| object)
    }

    pub fn at(&self, slot: usize) -> Option<(Id<T>, &Arc<T>)> {
        self.slots.get(slot)?.as_ref().map(|(id, object)| (*id, object))
    }

    pub fn find(&self, namespace: &Name, name: &Name) -> Option<(Id<T>, &Arc<T>)> {
        self.at(self.by_name.get(&(namespace.clone(), name.clone()))?.slot())
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &Arc<T>)> {
        self.slots.iter().flatten().map(|(id, object)| (*id, object))
    }

    /// What an object controls, oldest first.
    pub fn owned_by(&self, owner: OwnerKey) -> impl DoubleEndedIterator<Item = (Id<T>, &Arc<T>)> {
        self.by_controller.get(&owner).into_iter().flatten().filter_map(|id| self.at(id.slot()))
    }

    /// `owned_by`, for a caller that goes on to change the table.
    pub fn copy_owned_by(&self, owner: OwnerKey) -> Vec<(Id<T>, Arc<T>)> {
        self.owned_by(owner).map(|(id, object)| (id, object.clone())).collect()
    }

    /// The object of this table that controls `child`.
    pub fn controller_of(&self, child: &Meta) -> Option<(Id<T>, &Arc<T>)> {
        let owner = child.controller()?;
        self.find(&child.namespace, &owner.name).filter(|(_, found)| found.meta().uid == owner.uid)
    }

    /// Adds an object whose name is free.
    pub fn insert(&mut self, object: Arc<T>) -> Id<T> {
        let slot = self.free.pop().map_or_else(
            || {
                self.slots.push(None);
                self.slots.len() as u32 - 1
            },
            |Reverse(slot)| slot,
        );
        let id = Id { serial: self.next_serial, slot, kind: PhantomData };
        self.next_serial = self.next_serial.wrapping_add(1);
        let meta = object.meta();
        self.by_name.insert((meta.namespace.clone(), meta.name.clone()), id);
        self.by_controller.entry(meta.controller_key()).or_default().insert(id);
        self.slots[id.slot()] = Some((id, object));
        id
    }

    /// Puts a new state of an object in place of the old, which it returns.
    pub fn replace(&mut self, id: Id<T>, object: Arc<T>) -> Option<Arc<T>> {
        let old = self.get(id)?.clone();
        if old.meta().owner_references != object.meta().owner_references {
            self.disown(id, old.meta());
            self.by_controller.entry(object.meta().controller_key()).or_default().insert(id);
        }
        self.slots[id.slot()] = Some((id, object));
        Some(old)
    }

    pub fn remove(&mut self, id: Id<T>) -> Option<Arc<T>> {
        let old = self.get(id)?.clone();
        self.slots[id.slot()] = None;
        self.free.push(Reverse(id.slot));
        self.by_name.remove(&(old.meta().namespace.clone(), old.meta().name.clone()));
        self.disown(id, old.meta());
        Some(old)
    }

    fn disown(&mut self, id: Id<T>, meta: &Meta) {
        let owner = meta.controller_key();
        if let Some(siblings) = self.by_controller.get_mut(&owner) {
            siblings.remove(&id);
            if siblings.is_empty() {
                self.by_controller.remove(&owner);
            }
        }
    }
}

/// A value for some of a table's objects. It lapses with its object.
pub(crate) struct Notes<T, V>(Vec<Option<(Id<T>, V)>>);

impl<T, V> Default for Notes<T, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T, V> Notes<T, V> {
    pub fn get(&self, id: Id<T>) -> Option<&V> {
        self.0.get(id.slot())?.as_ref().filter(|(found, _)| *found == id).map(|(_, value)| value)
    }

    /// Sets the value, and returns the one before.
    pub fn set(&mut self, id: Id<T>, value: V) -> Option<V> {
        let old = self.take(id);
        if self.0.len() <= id.slot() {
            self.0.resize_with(id.slot() + 1, || None);
        }
        self.0[id.slot()] = Some((id, value));
        old
    }

    pub fn take(&mut self, id: Id<T>) -> Option<V> {
        self.0.get_mut(id.slot())?.take_if(|(found, _)| *found == id).map(|(_, value)| value)
    }
}
