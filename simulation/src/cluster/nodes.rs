//! What follows from a change to a Node, a Machine or a MachineSet.

use super::{Cluster, Work};
use crate::fit::{Host, Resident};
use crate::history::Happening;
use crate::keys;
use crate::kind::Kind;
use crate::objects::{DaemonSet, Machine, MachineSet, NO_EXECUTE, Node};
use crate::table::Id;
use crate::time::Time;

/// What each pass asks of every Node, kept together so that it needn't visit the objects.
#[derive(Clone, Copy)]
pub(crate) struct Vitals {
    pub ready_since: Option<Time>,
    /// Whether its conditions are good, and it has the GPUs that its label promises.
    pub is_sound: bool,
    /// Whether it has neither a taint nor a cordon.
    pub is_plain: bool,
}

impl Vitals {
    fn of(node: &Node) -> Self {
        let conditions = &node.status.conditions;
        Self {
            ready_since: node.ready_since(),
            is_sound: conditions.holds("Ready")
                && !conditions.holds("DiskPressure")
                && !conditions.holds("NetworkUnavailable")
                && (node.allocatable().gpus > 0 || node.accelerator().is_none()),
            is_plain: node.spec.taints.is_empty() && !node.spec.unschedulable,
        }
    }
}

impl Cluster {
    /// A Machine's Node, found without a look at either.
    pub fn linked(&self, machine: Id<Machine>) -> Option<(Id<Node>, &Vitals)> {
        let node = *self.links.get(machine)?;
        Some((node, self.vitals.get(node)?))
    }

    pub(super) fn node_changed(&mut self, id: Id<Node>, old: Option<&Node>, new: Option<&Node>) {
        let Some(node) = new.or(old) else { return };
        let name = &node.meta.name;
        self.wake(Work::Node(id));
        match new {
            Some(node) => self.vitals.set(id, Vitals::of(node)),
            None => self.vitals.take(id),
        };
        if let Some((machine_id, machine)) =
            self.machine_of(name).map(|(id, machine)| (id, machine.clone()))
        {
            self.wake_controller(&machine.meta);
            if machine.meta.is_deleted() {
                self.wake(Work::Machine(machine_id));
            }
        }
        let alike = old.zip(new).is_some_and(|(old, new)| {
            old.meta.labels == new.meta.labels
                && old.spec == new.spec
                && old.allocatable() == new.allocatable()
        });
        if alike {
            return;
        }
        self.hosts.set(id.slot(), new.map(Host::of));
        self.queues.news.opened.insert(id.slot());
        self.queues.news.nodes_changed = true;
        match (old, new) {
            (None, _) => self.node_added(id, node),
            (_, None) => self.node_removed(id, node),
            _ => {}
        }
        if old.is_none()
            || new.is_none()
            || node.spec.taints.iter().any(|taint| &*taint.effect == NO_EXECUTE)
        {
            for pod in self.bound.get(name).cloned().unwrap_or_default() {
                self.wake(Work::Pod(pod));
            }
        }
        for daemons in self.daemons.values_mut() {
            daemons.dirty.insert(id);
        }
        self.wake_where::<DaemonSet>(|_| true);
    }

    fn node_added(&mut self, id: Id<Node>, node: &Node) {
        self.node_ids.insert(node.meta.name.clone(), id);
        if let Some(machine) = self.machine_of.get(&node.meta.name) {
            self.links.set(*machine, id);
        }
        let pods = self.pods_on(&node.meta.name).filter(|(_, pod)| pod.occupies().is_some());
        for resident in pods
            .map(|(id, pod)| Resident { pod: Some(id), shape: pod.shape.clone() })
            .collect::<Vec<_>>()
        {
            self.hosts.add(id.slot(), resident);
        }
        self.hosts.commit();
        let machine = node.meta.annotation(keys::MACHINE).and_then(|name| name.split_once('/'));
        let machine = machine
            .and_then(|(namespace, name)| self.machines.find(&namespace.into(), &name.into()));
        let pool = machine.and_then(|(_, machine)| machine.pool()).cloned().unwrap_or_default();
        self.ledger.node_pools.set(id, pool.clone());
        self.record(|| Happening::NodeAdded { pool, allocatable: node.allocatable().clone() });
    }

    fn node_removed(&mut self, id: Id<Node>, node: &Node) {
        self.node_ids.remove(&node.meta.name);
        self.close_keep(id, node);
        let pool = self.ledger.node_pools.take(id).unwrap_or_default();
        self.record(|| Happening::NodeRemoved { pool, allocatable: node.allocatable().clone() });
        for pod in self.daemon_pods.get(&node.meta.name).cloned().unwrap_or_default() {
            self.wake(Work::Pod(pod));
        }
    }

    pub(super) fn machine_changed(
        &mut self,
        id: Id<Machine>,
        old: Option<&Machine>,
        new: Option<&Machine>,
    ) {
        let Some(machine) = new.or(old) else { return };
        self.workload_changed(id, old, new);
        if let Some(node) = old.and_then(Machine::node_name) {
            self.machine_of.remove(node);
        }
        if let Some(node) = new.and_then(Machine::node_name) {
            self.machine_of.insert(node.clone(), id);
        }
        match new.and_then(|machine| self.node_of(machine)) {
            Some((node, _)) => self.links.set(id, node),
            None => self.links.take(id),
        };
        if machine.meta.controller().is_none() {
            self.wake_where::<MachineSet>(|set| set.meta.namespace == machine.meta.namespace);
        }
        let pool = || machine.pool().cloned().unwrap_or_default();
        if old.is_none() {
            self.record(|| Happening::MachineAdded { pool: pool() });
        } else if new.is_none() {
            self.blocked_drains.remove(&id);
            self.record(|| Happening::MachineRemoved { pool: pool() });
        }
    }

    pub(super) fn machine_set_changed(
        &mut self,
        id: Id<MachineSet>,
        old: Option<&MachineSet>,
        new: Option<&MachineSet>,
    ) {
        self.wake(Work::MachineSet(id));
        let Some(set) = new else { return };
        if old.is_none_or(|old| old.replicas != set.replicas) {
            self.record(|| Happening::Scaled {
                pool: set.meta.name.clone(),
                replicas: set.replicas,
            });
        }
        // Machines of unknown size wait for their set to have one.
        if old.is_none_or(|old| old.spec.hardware.declared != set.spec.hardware.declared) {
            for (machine, _) in self.machines.copy_owned_by(set.meta.owner_key(Kind::MachineSet)) {
                self.wake(Work::Machine(machine));
            }
        }
    }
}
