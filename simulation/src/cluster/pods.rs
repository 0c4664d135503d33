//! What follows from a change to a Pod.

use std::sync::{Arc, Weak};

use super::{Cluster, PodsByNode, Work};
use crate::fit::Resident;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{Job, Meta, Phase, Pod, ReplicaSet, Shape, StatefulSet};
use crate::table::Id;

impl Cluster {
    pub(super) fn admit_pod(&mut self, pod: &mut Pod, old: Option<&Pod>) {
        pod.shape = self.admitted(&pod.shape);
        if let Some(old) = old {
            pod.held = old.held;
        }
    }

    /// The one copy of a shape, with the priority that admission would have given it.
    pub fn admitted(&mut self, written: &Arc<Shape>) -> Arc<Shape> {
        if let Some(known) = self.shapes.get(&written.id).and_then(Weak::upgrade) {
            return known;
        }
        let shape = if written.priority.is_some() {
            written.clone()
        } else {
            let (priority, never_preempts) =
                self.priority_of(&written.priority_class).unwrap_or_default();
            written.edited(|shape| {
                shape.priority = Some(priority);
                shape.never_preempts |= never_preempts;
            })
        };
        if self.shapes.len() > 2 * self.pods.len() + 1000 {
            self.shapes.retain(|_, shape| shape.strong_count() > 0);
        }
        self.shapes.insert(written.id, Arc::downgrade(&shape));
        shape
    }

    /// The priority of a class, and whether its Pods never preempt.
    pub fn priority_of(&self, class: &str) -> Option<(i32, bool)> {
        let found = match class {
            "system-node-critical" => return Some((2_000_001_000, false)),
            "system-cluster-critical" => return Some((2_000_000_000, false)),
            "" => self
                .priority_classes
                .values()
                .filter(|each| each.global_default)
                .min_by_key(|each| each.value),
            _ => self.priority_classes.get(class),
        };
        found.map(|class| (class.value, &*class.preemption_policy == "Never"))
    }

    pub(super) fn pod_changed(&mut self, id: Id<Pod>, old: Option<&Pod>, new: Option<&Pod>) {
        self.queues.update(id, old, new);
        self.record_pod(id, old, new);
        self.track_node(id, old, new);
        self.track_room(id, old, new);
        let counted = |pod: &Pod| {
            (pod.phase, pod.ready, pod.meta.is_deleted(), pod.shape.id, pod.node.is_some())
        };
        let same = old.zip(new).is_some_and(|(old, new)| {
            counted(old) == counted(new) && old.meta.owner_references == new.meta.owner_references
        });
        if !same {
            self.track_controller(old, new);
            self.track_budgets(old, new);
        }
        match (old, new) {
            (_, Some(pod)) if pod.node.is_some() || pod.has_ended() => self.wake(Work::Pod(id)),
            (Some(pod), None) if pod.task && !pod.is_finished() => self.start_over(pod),
            _ => {}
        }
    }

    fn track_node(&mut self, id: Id<Pod>, old: Option<&Pod>, new: Option<&Pod>) {
        let (before, after) =
            (old.and_then(|pod| pod.node.as_ref()), new.and_then(|pod| pod.node.as_ref()));
        refile(&mut self.bound, id, before, after);
        refile(
            &mut self.daemon_pods,
            id,
            old.and_then(Pod::daemon_node),
            new.and_then(Pod::daemon_node),
        );
        if let Some(node) =
            old.and_then(Pod::occupies).filter(|_| new.and_then(Pod::occupies).is_none())
            && let Some((machine, _)) =
                self.machine_of(node).filter(|(_, machine)| machine.meta.is_deleted())
        {
            self.wake(Work::Machine(machine));
        }
    }

    fn track_room(&mut self, id: Id<Pod>, old: Option<&Pod>, new: Option<&Pod>) {
        let place = |pod: Option<&Pod>| {
            let pod = pod?;
            Some((self.node_named(pod.occupies()?)?.0.slot(), pod.shape.id))
        };
        let (before, after) = (place(old), place(new));
        if before == after {
            return;
        }
        if let Some(((slot, _), pod)) = before.zip(old) {
            self.hosts.remove(slot, id);
            self.queues.news.opened.insert(slot);
            self.queues.news.domain_opened |=
                !pod.shape.affinity.pod_anti_affinity.required.is_empty();
        }
        if let Some(((slot, _), pod)) = after.zip(new) {
            self.hosts.add(slot, Resident { pod: Some(id), shape: pod.shape.clone() });
            self.queues.news.pods_placed = true;
        }
        self.hosts.commit();
    }

    fn track_controller(&mut self, old: Option<&Pod>, new: Option<&Pod>) {
        if let Some(orphan) = new.filter(|pod| pod.meta.controller().is_none() && pod.is_active()) {
            let (namespace, labels) = (&orphan.meta.namespace, &orphan.shape.labels);
            self.wake_where::<ReplicaSet>(|set| {
                set.meta.namespace == *namespace && set.spec.selector.matches(labels)
            });
            self.wake_where::<StatefulSet>(|set| {
                set.meta.namespace == *namespace && set.spec.selector.matches(labels)
            });
        }
        for (pod, change) in [(new, 1), (old, -1)] {
            let Some(pod) = pod else { continue };
            let Some(kind) = pod.meta.controller_kind() else { continue };
            let key = pod.meta.controller_key();
            let brood = self.broods.entry(key).or_default();
            brood.count(pod, change);
            if change < 0 {
                brood.relabelled |= new.is_some_and(|new| new.shape.peer_id != pod.shape.peer_id);
            }
            let is_running_job = |(_, job): (_, &Arc<Job>)| job.status.finished().is_none();
            let is_counted =
                kind == Kind::Job && self.jobs.controller_of(&pod.meta).is_some_and(is_running_job);
            if change < 0 && is_counted && pod.is_active() {
                match new {
                    Some(new) if new.phase == Phase::Succeeded => {
                        brood.outcomes.succeeded.push(new.completion_index())
                    }
                    Some(new) if new.phase == Phase::Failed => brood.outcomes.failed += 1,
                    Some(new) if new.is_active() => {}
                    _ => brood.outcomes.disrupted += 1,
                }
            }
            if brood.total == 0 && !is_counted {
                self.broods.remove(&key);
            }
            if kind == Kind::DaemonSet
                && let Some(node) = pod.daemon_node().and_then(|name| self.node_ids.get(name))
                && let Some(daemons) = self.daemons.get_mut(&key)
            {
                daemons.dirty.insert(*node);
            }
            self.wake_controller(&pod.meta);
        }
    }

    fn track_budgets(&mut self, old: Option<&Pod>, new: Option<&Pod>) {
        for (pod, change) in [(new, 1), (old, -1)] {
            let Some(pod) = pod else { continue };
            for id in self.budgets_of(&pod.shape).map(|(id, _)| id).collect::<Vec<_>>() {
                self.coverage.entry(id).or_default().count(pod, change);
                self.wake(Work::Budget(id));
            }
        }
    }

    fn start_over(&mut self, task: &Pod) {
        let mut meta = Meta::named(task.meta.namespace.clone(), task.meta.name.clone());
        meta.owner_references.clone_from(&task.meta.owner_references);
        let (shape, run_time) = (task.shape.clone(), task.run_time);
        self.ledger.restarting = true;
        self.insert(Pod { meta, shape, run_time, task: true, ..Pod::default() });
        self.ledger.restarting = false;
    }
}

fn refile(index: &mut PodsByNode, id: Id<Pod>, old: Option<&Name>, new: Option<&Name>) {
    if old == new {
        return;
    }
    if let Some(node) = old
        && let Some(pods) = index.get_mut(node)
    {
        pods.remove(&id);
        if pods.is_empty() {
            index.remove(node);
        }
    }
    if let Some(node) = new {
        index.entry(node.clone()).or_default().insert(id);
    }
}
