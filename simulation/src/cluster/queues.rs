//! The Pods that wait for a Node, in groups that one answer holds for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{Name, fingerprint};
use crate::objects::{Pod, Shape};
use crate::resources::Resources;
use crate::table::Id;
use crate::time::Time;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct QueueKey(u64);

impl QueueKey {
    /// The queue that a Pod is in, if it is ready to be scheduled.
    pub fn of(pod: &Pod) -> Option<Self> {
        (pod.is_waiting() && !pod.gated && !pod.held).then(|| match (&pod.pinned, &pod.nominated) {
            (None, None) => Self(pod.shape.id),
            nodes => Self(fingerprint(&(pod.shape.id, nodes))),
        })
    }
}

pub(crate) struct Queue {
    pub shape: Arc<Shape>,
    pub pinned: Option<Name>,
    pub nominated: Option<Name>,
    /// Each with the time of its creation. It is never empty.
    pub pods: BTreeMap<Id<Pod>, Time>,
    /// Those that don't yet say that they are unschedulable.
    pub unmarked: BTreeSet<Id<Pod>>,
    /// The only hosts that might take one, once the others are known not to.
    pub hopes: Option<Vec<usize>>,
    /// Whether Nodes have changed since its Pods were told why they wait.
    pub stale: bool,
    /// Whether the autoscaler's last answer to its Pods still holds.
    pub is_answered: bool,
    // What follows is the shape's, copied so that a walk through all queues stays in one place.
    pub requests: Resources,
    /// The priority below which it may preempt.
    pub preempts_below: i32,
    pub waits_for_peers: bool,
    /// Whether Pods on other Nodes decide where it fits.
    pub sees_domains: bool,
}

impl Queue {
    fn new(pod: &Pod) -> Self {
        let shape = &pod.shape;
        let avoids_pods = !shape.affinity.pod_anti_affinity.required.is_empty();
        Self {
            shape: shape.clone(),
            pinned: pod.pinned.clone(),
            nominated: pod.nominated.clone(),
            pods: BTreeMap::new(),
            unmarked: BTreeSet::new(),
            hopes: None,
            stale: false,
            is_answered: false,
            requests: shape.requests.clone(),
            preempts_below: if shape.never_preempts { i32::MIN } else { shape.priority() },
            waits_for_peers: shape.waits_for_peers(),
            sees_domains: shape.waits_for_peers() || avoids_pods,
        }
    }

    /// Whether the scheduler has just found that its Pods fit no real Node.
    pub fn is_stuck(&self) -> bool {
        self.hopes.as_ref().is_some_and(Vec::is_empty) && !self.waits_for_peers
    }
}

#[derive(Default)]
pub(crate) struct Queues {
    /// In no meaningful order.
    pub all: FxHashMap<QueueKey, Queue>,
    /// The queues that the scheduler should look at.
    pub stirred: FxHashSet<QueueKey>,
    pub news: News,
    /// Whether any may wait for peers. If none does, a Pod's arrival on a Node concerns none.
    pub has_peer_rules: bool,
}

/// What has happened to the hosts since the scheduler last looked.
#[derive(Default, PartialEq)]
pub(crate) struct News {
    /// The hosts that are new, changed or gone, or have lost a Pod.
    pub opened: BTreeSet<usize>,
    pub nodes_changed: bool,
    pub pods_placed: bool,
    /// Whether a Pod with anti-affinity has left, which may open its whole domain.
    pub domain_opened: bool,
}

impl Queues {
    pub fn have_work(&self) -> bool {
        !self.all.is_empty() && (!self.stirred.is_empty() || self.news != News::default())
    }

    pub(super) fn update(&mut self, id: Id<Pod>, old: Option<&Pod>, new: Option<&Pod>) {
        let (before, after) = (old.and_then(QueueKey::of), new.and_then(QueueKey::of));
        if let Some(key) = before.filter(|_| before != after)
            && let Some(queue) = self.all.get_mut(&key)
        {
            queue.pods.remove(&id);
            queue.unmarked.remove(&id);
            queue.is_answered = false;
            if queue.pods.is_empty() {
                self.all.remove(&key);
                self.stirred.remove(&key);
            }
        }
        let (Some(key), Some(pod)) = (after, new) else { return };
        if self.all.is_empty() {
            (self.news, self.has_peer_rules) = Default::default();
        }
        let queue = self.all.entry(key).or_insert_with(|| Queue::new(pod));
        queue.is_answered = false;
        self.has_peer_rules |= queue.waits_for_peers;
        queue.pods.insert(id, pod.meta.created());
        if pod.unschedulable.is_some() {
            queue.unmarked.remove(&id);
        } else {
            queue.unmarked.insert(id);
        }
        if before != after || pod.unschedulable.is_none() {
            self.stirred.insert(key);
        }
    }
}
