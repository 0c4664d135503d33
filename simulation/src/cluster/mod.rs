//! The state of the cluster: its objects, what is known about them at a glance, and who must hear
//! of a change. Every change, observed or the model's own, goes through `insert`, `replace` and
//! `remove`.

mod agenda;
mod counts;
mod ledger;
mod nodes;
mod observe;
mod pods;
mod queues;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

pub(crate) use agenda::{Agenda, Work};
pub(crate) use counts::{Brood, Coverage, Daemons, Outcomes};
pub(crate) use ledger::{Ledger, pod_info};
pub(crate) use nodes::Vitals;
pub(crate) use queues::{Queue, QueueKey, Queues};
use rustc_hash::FxHashMap;
pub(crate) use stored::Stored;

use crate::config::Config;
use crate::fit::Hosts;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{
    Budget, ControllerRevision, CronJob, DaemonSet, Deployment, Job, Machine, MachineSet, Node,
    ObjectReference, OwnerKey, Pod, Priorities, PriorityClass, ReplicaSet, Settings, Shape,
    StatefulSet,
};
use crate::table::{Id, Notes, Table};
use crate::time::Time;

type PodsByNode = FxHashMap<Name, BTreeSet<Id<Pod>>>;

#[derive(Default)]
pub(crate) struct Cluster {
    pub config: Config,
    pub now: Time,
    /// Whether Machines become Nodes at once, as those that a run starts with do.
    pub starting: bool,
    pub has_met_a_limit: bool,
    /// Rises with every change.
    pub version: u64,
    pub agenda: Agenda,
    pub ledger: Ledger,

    pub pods: Table<Pod>,
    pub nodes: Table<Node>,
    pub machines: Table<Machine>,
    pub machine_sets: Table<MachineSet>,
    pub deployments: Table<Deployment>,
    pub replica_sets: Table<ReplicaSet>,
    pub stateful_sets: Table<StatefulSet>,
    pub daemon_sets: Table<DaemonSet>,
    pub revisions: Table<ControllerRevision>,
    pub jobs: Table<Job>,
    pub cron_jobs: Table<CronJob>,
    pub budgets: Table<Budget>,
    pub priority_classes: BTreeMap<Name, PriorityClass>,
    /// The spec of the ClusterAutoscaler `default`.
    pub settings: Option<Arc<Settings>>,
    pub priorities: Option<Result<Priorities, String>>,
    /// The target, minimum and maximum of each MachineAutoscaler.
    pub machine_autoscalers: BTreeMap<Name, (Name, i32, i32)>,
    /// What is wrong with each object that has something wrong with it.
    pub warnings: BTreeMap<(Kind, Name, Name), Vec<String>>,
    /// The warnings that are yet to become Events.
    pub unannounced: Vec<(ObjectReference, String)>,

    pub hosts: Hosts,
    pub queues: Queues,
    /// The Pods that name each Node, whether or not it exists.
    pub bound: PodsByNode,
    /// The DaemonSets' Pods that are on each Node, or meant for it.
    pub daemon_pods: PodsByNode,
    pub broods: FxHashMap<OwnerKey, Brood>,
    pub daemons: FxHashMap<OwnerKey, Daemons>,
    pub coverage: BTreeMap<Id<Budget>, Coverage>,
    /// The Machines whose drain a budget holds up.
    pub blocked_drains: BTreeSet<Id<Machine>>,
    /// Rises with every change to a DaemonSet's spec.
    pub daemon_version: u64,
    pub vitals: Notes<Node, Vitals>,
    /// The Node that each Machine has, or had.
    links: Notes<Machine, Id<Node>>,
    node_ids: FxHashMap<Name, Id<Node>>,
    machine_of: FxHashMap<Name, Id<Machine>>,
    /// Each shape as it was written, and as it is after admission.
    shapes: FxHashMap<u64, Weak<Shape>>,
}

impl Cluster {
    pub fn new(config: Config, now: Time) -> Self {
        Self { ledger: Ledger::new(config.history), config, now, ..Self::default() }
    }

    pub fn get<T: Stored>(&self, id: Id<T>) -> Option<Arc<T>> {
        T::table(self).get(id).cloned()
    }

    /// Adds an object whose name is free.
    pub fn insert<T: Stored>(&mut self, mut object: T) -> Id<T> {
        if !object.meta().has_creation_time() {
            object.meta_mut().set_created(self.now);
        }
        object.admit(self, None);
        let object = Arc::new(object);
        let id = T::table_mut(self).insert(object.clone());
        self.changed(id, None, Some(&*object));
        id
    }

    fn replace<T: Stored>(&mut self, id: Id<T>, object: T) {
        let object = Arc::new(object);
        if let Some(old) = T::table_mut(self).replace(id, object.clone()) {
            self.changed(id, Some(&*old), Some(&*object));
        }
    }

    pub fn edit<T: Stored>(&mut self, id: Id<T>, edit: impl FnOnce(&mut T)) {
        if let Some(old) = self.get(id) {
            let mut object = T::clone(&old);
            edit(&mut object);
            self.replace(id, object);
        }
    }

    pub fn remove<T: Stored>(&mut self, id: Id<T>) {
        if let Some(old) = T::table_mut(self).remove(id) {
            self.changed(id, Some(&*old), None);
            self.agenda.cancel(T::work(id));
        }
    }

    fn changed<T: Stored>(&mut self, id: Id<T>, old: Option<&T>, new: Option<&T>) {
        self.version += 1;
        T::changed(self, id, old, new);
    }

    pub fn wake(&mut self, work: Work) {
        if self.config.runs(work.part()) {
            self.agenda.wake(work);
        }
    }

    /// Whether `time` has come. If not, `work` is done again when it has.
    pub fn reached(&mut self, time: Time, work: Work) -> bool {
        if time > self.now {
            self.agenda.wake_at(work, time);
        }
        time <= self.now
    }

    pub fn node_named(&self, name: &str) -> Option<(Id<Node>, &Arc<Node>)> {
        self.nodes.at(self.node_ids.get(name)?.slot())
    }

    pub fn machine_of(&self, node: &str) -> Option<(Id<Machine>, &Arc<Machine>)> {
        self.machines.at(self.machine_of.get(node)?.slot())
    }

    pub fn node_of(&self, machine: &Machine) -> Option<(Id<Node>, &Arc<Node>)> {
        self.node_named(machine.node_name()?)
    }

    pub fn pods_on(&self, node: &str) -> impl Iterator<Item = (Id<Pod>, &Arc<Pod>)> {
        self.bound.get(node).into_iter().flatten().filter_map(|id| self.pods.at(id.slot()))
    }

    pub fn budgets_of<'a>(
        &'a self,
        shape: &'a Shape,
    ) -> impl Iterator<Item = (Id<Budget>, &'a Arc<Budget>)> {
        self.budgets.iter().filter(|(_, budget)| budget.covers(&shape.namespace, &shape.labels))
    }

    /// The least and most replicas that the autoscaler may give a MachineSet.
    pub fn limits_of(&self, set: &MachineSet) -> Option<(i32, i32)> {
        let mut autoscalers = self.machine_autoscalers.values();
        let found = autoscalers.find(|(target, ..)| {
            *target == set.meta.name && set.meta.namespace == self.config.namespace
        });
        found.map(|(_, min, max)| (*min, *max)).or(set.spec.limits)
    }
}
