//! What the controllers have to do, now and later.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::config::Part;
use crate::objects::{
    Budget, ControllerRevision, CronJob, DaemonSet, Deployment, Job, Machine, MachineSet, Node,
    Pod, ReplicaSet, StatefulSet,
};
use crate::table::Id;
use crate::time::Time;

/// An object to look at. Work is done in this order, so that a status is written once for a whole
/// batch of its children's changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Work {
    Node(Id<Node>),
    Pod(Id<Pod>),
    /// A Pod whose binding was refused, and that may be tried again.
    Release(Id<Pod>),
    ReplicaSet(Id<ReplicaSet>),
    Deployment(Id<Deployment>),
    StatefulSet(Id<StatefulSet>),
    Job(Id<Job>),
    CronJob(Id<CronJob>),
    Budget(Id<Budget>),
    Machine(Id<Machine>),
    MachineSet(Id<MachineSet>),
    DaemonSet(Id<DaemonSet>),
    /// It is only a record, so there is never anything to do.
    ControllerRevision(Id<ControllerRevision>),
}

impl Work {
    pub fn part(self) -> Part {
        match self {
            Self::Node(_) | Self::Pod(_) => Part::Kubelet,
            Self::Release(_) => Part::Scheduler,
            Self::Machine(_) | Self::MachineSet(_) => Part::Machines,
            _ => Part::Workloads,
        }
    }
}

/// Each piece of work has at most one timer, which doing it clears.
#[derive(Default)]
pub(crate) struct Agenda {
    ready: BTreeSet<Work>,
    timers: BTreeSet<(Time, Work)>,
    due: FxHashMap<Work, Time>,
    failures: FxHashMap<Work, u32>,
}

impl Agenda {
    pub fn wake(&mut self, work: Work) {
        self.ready.insert(work);
    }

    /// Has it done at `time`, unless it is due sooner.
    pub fn wake_at(&mut self, work: Work, time: Time) {
        if time < Time::MAX && self.due(work).is_none_or(|due| time < due) {
            self.clear_timer(work);
            self.due.insert(work, time);
            self.timers.insert((time, work));
        }
    }

    pub fn due(&self, work: Work) -> Option<Time> {
        self.due.get(&work).copied()
    }

    fn clear_timer(&mut self, work: Work) {
        if let Some(time) = self.due.remove(&work) {
            self.timers.remove(&(time, work));
        }
    }

    pub fn cancel(&mut self, work: Work) {
        self.clear_timer(work);
        self.ready.remove(&work);
        self.failures.remove(&work);
    }

    pub fn next(&mut self, now: Time) -> Option<Work> {
        while let Some((_, work)) = self.timers.first().copied().filter(|(time, _)| *time <= now) {
            self.clear_timer(work);
            self.ready.insert(work);
        }
        let work = self.ready.pop_first()?;
        self.clear_timer(work);
        Some(work)
    }

    pub fn next_due(&self, now: Time) -> Option<Time> {
        if self.ready.is_empty() {
            self.timers.first().map(|(time, _)| now.max(*time))
        } else {
            Some(now)
        }
    }

    pub fn is_retry(&self, work: Work) -> bool {
        self.failures.contains_key(&work)
    }

    pub fn succeeded(&mut self, work: Work) {
        self.failures.remove(&work);
    }

    /// Tries again after a second, and twice as late each time, up to about 17 minutes.
    pub fn failed(&mut self, work: Work, now: Time) {
        let failures = self.failures.entry(work).or_default();
        let delay = Duration::from_secs(1 << *failures);
        *failures = 10.min(*failures + 1);
        self.wake_at(work, now + delay);
    }
}
