//! The kinds that have a table, and who hears of a change to each.

use std::collections::hash_map::Entry;
use std::time::Duration;

use super::{Cluster, Coverage, Work};
use crate::kind::Kind;
use crate::objects::{
    Budget, ControllerRevision, CronJob, DaemonSet, Deployment, Job, Machine, MachineSet, Meta,
    Node, Pod, Reconciled, ReplicaSet, ReplicatedSpec, StatefulSet,
};
use crate::table::{HasMeta, Id, Table};

/// How soon a drain notices that a budget allows an eviction again.
const DRAIN_RETRY: Duration = Duration::from_secs(5);

pub(crate) trait Stored: HasMeta + Clone + PartialEq + Sized {
    const KIND: Kind;

    fn table(cluster: &Cluster) -> &Table<Self>;
    fn table_mut(cluster: &mut Cluster) -> &mut Table<Self>;
    fn work(id: Id<Self>) -> Work;

    /// Keeps the indexes true, and wakes whom it concerns. The table has already changed.
    fn changed(cluster: &mut Cluster, id: Id<Self>, old: Option<&Self>, new: Option<&Self>);

    /// Completes an object that comes from outside, or is new.
    fn admit(&mut self, _cluster: &mut Cluster, _old: Option<&Self>) {}
}

macro_rules! stored {
    ($($type:ident $kind:ident $table:ident $changed:ident $($admit:ident)?,)*) => {$(
        impl HasMeta for $type {
            fn meta(&self) -> &Meta {
                &self.meta
            }

            fn meta_mut(&mut self) -> &mut Meta {
                &mut self.meta
            }
        }

        impl Stored for $type {
            const KIND: Kind = Kind::$kind;

            fn table(cluster: &Cluster) -> &Table<Self> {
                &cluster.$table
            }

            fn table_mut(cluster: &mut Cluster) -> &mut Table<Self> {
                &mut cluster.$table
            }

            fn work(id: Id<Self>) -> Work {
                Work::$type(id)
            }

            fn changed(cluster: &mut Cluster, id: Id<Self>, old: Option<&Self>, new: Option<&Self>) {
                cluster.$changed(id, old, new);
            }

            $(fn admit(&mut self, cluster: &mut Cluster, old: Option<&Self>) {
                cluster.$admit(self, old);
            })?
        }
    )*};
}

stored! {
    Pod Pod pods pod_changed admit_pod,
    Node Node nodes node_changed,
    Machine Machine machines machine_changed,
    MachineSet MachineSet machine_sets machine_set_changed,
    Deployment Deployment deployments scaled_workload_changed,
    ReplicaSet ReplicaSet replica_sets scaled_workload_changed,
    StatefulSet StatefulSet stateful_sets scaled_workload_changed,
    DaemonSet DaemonSet daemon_sets daemon_set_changed,
    ControllerRevision ControllerRevision revisions workload_changed,
    Job Job jobs job_changed,
    CronJob CronJob cron_jobs workload_changed,
    Budget PodDisruptionBudget budgets budget_changed,
}

impl Cluster {
    /// Wakes the controller of `child`, or all that might adopt it if it has none.
    pub(super) fn wake_controller(&mut self, child: &Meta) {
        match child.controller_kind() {
            Some(Kind::ReplicaSet) => self.wake_controller_in::<ReplicaSet>(child),
            Some(Kind::Deployment) => self.wake_controller_in::<Deployment>(child),
            Some(Kind::StatefulSet) => self.wake_controller_in::<StatefulSet>(child),
            Some(Kind::DaemonSet) => self.wake_controller_in::<DaemonSet>(child),
            Some(Kind::Job) => self.wake_controller_in::<Job>(child),
            Some(Kind::CronJob) => self.wake_controller_in::<CronJob>(child),
            Some(Kind::MachineSet) => self.wake_controller_in::<MachineSet>(child),
            _ => {}
        }
    }

    fn wake_controller_in<T: Stored>(&mut self, child: &Meta) {
        if let Some((id, _)) = T::table(self).controller_of(child) {
            self.wake(T::work(id));
        }
    }

    pub(super) fn wake_where<T: Stored>(&mut self, concerned: impl Fn(&T) -> bool) {
        let found = T::table(self).iter().filter(|(_, object)| concerned(object));
        for work in found.map(|(id, _)| T::work(id)).collect::<Vec<_>>() {
            self.wake(work);
        }
    }

    pub(super) fn workload_changed<T: Stored>(
        &mut self,
        id: Id<T>,
        old: Option<&T>,
        new: Option<&T>,
    ) {
        self.wake(T::work(id));
        old.into_iter().chain(new).for_each(|object| self.wake_controller(object.meta()));
    }

    fn scaled_workload_changed<Status: Default>(
        &mut self,
        id: Id<Reconciled<ReplicatedSpec, Status>>,
        old: Option<&Reconciled<ReplicatedSpec, Status>>,
        new: Option<&Reconciled<ReplicatedSpec, Status>>,
    ) where
        Reconciled<ReplicatedSpec, Status>: Stored,
    {
        self.workload_changed(id, old, new);
        let Some(Reconciled { meta, .. }) = new.or(old) else { return };
        if old.map(|old| old.spec.replicas) != new.map(|new| new.spec.replicas) {
            self.wake_where::<Budget>(|budget| budget.meta.namespace == meta.namespace);
        }
        if <Reconciled<ReplicatedSpec, Status>>::KIND == Kind::ReplicaSet
            && meta.controller().is_none()
        {
            self.wake_where::<Deployment>(|each| {
                each.meta.namespace == meta.namespace && each.spec.selector.matches(&meta.labels)
            });
        }
    }

    fn job_changed(&mut self, id: Id<Job>, old: Option<&Job>, new: Option<&Job>) {
        self.workload_changed(id, old, new);
        // A Job's counts outlive its Pods, but not itself.
        if let (Some(job), None) = (old, new)
            && let Entry::Occupied(brood) = self.broods.entry(job.meta.owner_key(Kind::Job))
            && brood.get().total == 0
        {
            brood.remove();
        }
    }

    fn daemon_set_changed(
        &mut self,
        id: Id<DaemonSet>,
        old: Option<&DaemonSet>,
        new: Option<&DaemonSet>,
    ) {
        self.wake(Work::DaemonSet(id));
        if old.map(|old| &old.spec) == new.map(|new| &new.spec) {
            return;
        }
        self.daemon_version += 1;
        let Some(set) = new.or(old) else { return };
        let key = set.meta.owner_key(Kind::DaemonSet);
        if new.is_some() {
            self.daemons.entry(key).or_default().dirty.extend(self.node_ids.values());
        } else {
            self.daemons.remove(&key);
        }
    }

    fn budget_changed(&mut self, id: Id<Budget>, old: Option<&Budget>, new: Option<&Budget>) {
        self.wake(Work::Budget(id));
        match new {
            Some(new) if old.is_none_or(|old| old.spec.selector != new.spec.selector) => {
                let mut coverage = Coverage::default();
                let pods = self
                    .pods
                    .iter()
                    .filter(|(_, pod)| new.covers(&pod.meta.namespace, &pod.shape.labels));
                pods.for_each(|(_, pod)| coverage.count(pod, 1));
                self.coverage.insert(id, coverage);
            }
            Some(_) => {}
            None => drop(self.coverage.remove(&id)),
        }
        if new.is_none_or(|new| {
            new.status.disruptions_allowed > 0 || old.is_some_and(|old| old.spec != new.spec)
        }) {
            for machine in &self.blocked_drains {
                self.agenda.wake_at(Work::Machine(*machine), self.now + DRAIN_RETRY);
            }
        }
    }
}
