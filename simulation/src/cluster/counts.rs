//! Counts of Pods that are kept up with each change, so that no controller walks all its Pods.

use std::collections::{BTreeMap, BTreeSet};

use crate::names::Name;
use crate::objects::{Meta, Node, OwnerKey, Phase, Pod};
use crate::table::Id;
use crate::time::Time;

/// The Pods of one controller.
#[derive(Clone, Default)]
pub(crate) struct Brood {
    pub total: i32,
    pub active: i32,
    pub ready: i32,
    pub succeeded: i32,
    pub terminating: i32,
    /// The active Pods of each revision of a StatefulSet or DaemonSet.
    pub revisions: BTreeMap<Name, i32>,
    /// What a Job hasn't yet put into its status.
    pub outcomes: Outcomes,
    /// When a Job may replace a failed Pod.
    pub backoff_until: Time,
    /// Whether a Pod's labels have changed, so that it may no longer belong.
    pub relabelled: bool,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Outcomes {
    /// The completion index of each Pod that succeeded, if it has one.
    pub succeeded: Vec<Option<i32>>,
    pub failed: i32,
    /// The Pods that were deleted while they were active.
    pub disrupted: i32,
}

impl Brood {
    pub(super) fn count(&mut self, pod: &Pod, change: i32) {
        let when = |holds: bool| if holds { change } else { 0 };
        self.total += change;
        self.active += when(pod.is_active());
        self.ready += when(pod.is_ready());
        self.succeeded += when(pod.phase == Phase::Succeeded);
        self.terminating += when(pod.meta.is_deleted() && !pod.is_finished());
        if let Some(revision) = pod.revision().filter(|_| pod.is_active()) {
            *self.revisions.entry(revision.clone()).or_default() += change;
            self.revisions.retain(|_, count| *count != 0);
        }
    }

    pub fn of_revision(&self, revision: &str) -> i32 {
        self.revisions.get(revision).copied().unwrap_or(0)
    }
}

/// The Nodes of one DaemonSet.
#[derive(Default)]
pub(crate) struct Daemons {
    /// Those that should run its Pod.
    pub wanted: BTreeSet<Id<Node>>,
    /// Those that shouldn't, and still do.
    pub misscheduled: BTreeSet<Id<Node>>,
    /// Those to look at again.
    pub dirty: BTreeSet<Id<Node>>,
}

/// The Pods under one disruption budget.
#[derive(Default)]
pub(crate) struct Coverage {
    pub total: i32,
    pub healthy: i32,
    /// For each controller, how many Pods it has here, and one's metadata to find it by.
    pub controllers: BTreeMap<OwnerKey, (i32, Meta)>,
}

impl Coverage {
    pub(super) fn count(&mut self, pod: &Pod, change: i32) {
        self.total += change;
        self.healthy += if pod.is_ready() { change } else { 0 };
        if pod.meta.controller().is_some() {
            let key = pod.meta.controller_key();
            let (count, _) = self.controllers.entry(key).or_insert_with(|| (0, pod.meta.clone()));
            *count += change;
            if *count == 0 {
                self.controllers.remove(&key);
            }
        }
    }
}
