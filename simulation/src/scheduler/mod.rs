//! The default scheduler.
//!
//! It takes Pods by priority and then by age, a queue of like Pods at a time. A queue that found
//! no place is looked at again only when a host changes, and then only against that host.

mod failure;
mod preemption;
mod score;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

pub(crate) use failure::{diagnose, release};
use serde_json::json;

use crate::api::Verb;
use crate::cluster::{Cluster, Queue, QueueKey};
use crate::fit::Fitter;
use crate::kind::Kind;
use crate::objects::{Pod, Selector};
use crate::table::Id;
use crate::world::{Event, World};

/// The most Pods that one step binds.
const BATCH: usize = 256;
/// The search stops at this many feasible Nodes, and the next one starts where it stopped.
const SAMPLE: usize = 100;

#[derive(Default)]
pub(crate) struct Scheduler {
    cursor: usize,
}

/// The order of the queues. A DaemonSet's Pod gets to a new Node before others of its priority.
type Turn = (i32, bool, Reverse<Id<Pod>>, QueueKey);

fn turn(key: QueueKey, queue: &Queue) -> Option<Turn> {
    let first = *queue.pods.keys().next()?;
    Some((queue.shape.priority(), queue.pinned.is_some(), Reverse(first), key))
}

impl Scheduler {
    pub fn step(&mut self, world: &mut World) {
        take_news(world);
        let queues = &mut world.cluster.queues;
        queues.stirred.retain(|key| {
            queues.all.get(key).is_some_and(|queue| queue.shape.other_scheduler.is_none())
        });
        let mut turns: BinaryHeap<_> =
            queues.stirred.iter().filter_map(|key| turn(*key, queues.all.get(key)?)).collect();
        let mut fitter: Option<(QueueKey, Fitter)> = None;
        let mut left = BATCH.max(turns.len() / 8);
        while left > 0
            && let Some((_, _, Reverse(id), key)) = turns.pop()
        {
            if is_too_late(world, key) {
                continue;
            }
            left -= 1;
            let Some(pod) = world.get(id) else { continue };
            let (_, fitter) = match &mut fitter {
                Some(known) if known.0 == key => known,
                other => other
                    .insert((key, Fitter::for_scoring(&world.hosts, &pod, siblings(world, &pod)))),
            };
            let feasible = self.feasible(world, key, &pod, fitter);
            if let Some(slot) = score::best(&world.hosts, fitter, &feasible) {
                if bind(world, id, &pod, slot) {
                    fitter.note(&world.hosts, slot, &pod.shape, 1);
                }
                turns.extend(world.queues.all.get(&key).and_then(|queue| turn(key, queue)));
            } else if let Some((slot, victims)) = preemption::search(world, key, &pod, fitter) {
                let node = world.hosts.get(slot).map(|host| host.name.clone()).unwrap_or_default();
                let message =
                    if world.is_live() { diagnose(world, &pod, fitter) } else { String::new() };
                if preemption::evict(world, &pod, &node, &victims) {
                    failure::mark(world, id, &message.into(), Some(node));
                } else {
                    failure::hold(world, id);
                }
                // The room that this made is the first news of the next step.
                return;
            } else {
                failure::park(world, key, &pod, fitter);
            }
        }
    }

    fn feasible(
        &mut self,
        cluster: &Cluster,
        key: QueueKey,
        pod: &Pod,
        fitter: &mut Fitter,
    ) -> Vec<usize> {
        let hosts = &cluster.hosts;
        let mut named =
            pod.pinned.iter().chain(&pod.nominated).filter_map(|name| cluster.node_named(name));
        let named =
            named.find(|(node, _)| fitter.fits(hosts, node.slot())).map(|(node, _)| node.slot());
        if named.is_some() || pod.pinned.is_some() {
            return Vec::from_iter(named);
        }
        let hopes = cluster.queues.all.get(&key).and_then(|queue| queue.hopes.as_ref());
        let count = hopes.map_or(hosts.end(), Vec::len);
        let slot_at = |index: usize| hopes.map_or(index, |hopes| hopes[index]);
        let start = if count > SAMPLE { self.cursor % count } else { 0 };
        let mut feasible = Vec::with_capacity(count.min(SAMPLE));
        for index in (start..count).chain(0..start) {
            if fitter.fits(hosts, slot_at(index)) {
                feasible.push(slot_at(index));
                if feasible.len() == SAMPLE {
                    self.cursor = index + 1;
                    break;
                }
            }
        }
        feasible
    }
}

/// Sets a queue aside again, if others have taken the room that stirred it and it has nothing to
/// be told.
fn is_too_late(cluster: &mut Cluster, key: QueueKey) -> bool {
    let Cluster { queues, hosts, .. } = cluster;
    let Some(queue) = queues.all.get_mut(&key) else { return true };
    let has_room =
        |slot: &usize| hosts.get(*slot).is_some_and(|host| host.has_room_for(&queue.requests));
    let is_quiet = queue.unmarked.is_empty()
        && !queue.stale
        && queue.nominated.is_none()
        && !hosts.has_priority_below(queue.preempts_below);
    let Some(hopes) = queue.hopes.as_mut().filter(|hopes| is_quiet && !hopes.iter().any(has_room))
    else {
        return false;
    };
    hopes.clear();
    queues.stirred.remove(&key);
    true
}

/// The selector by which a Pod without spread constraints is spread.
fn siblings<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Selector> {
    match pod.meta.controller_kind()? {
        Kind::ReplicaSet => {
            cluster.replica_sets.controller_of(&pod.meta).map(|(_, set)| &set.spec.selector)
        }
        Kind::StatefulSet => {
            cluster.stateful_sets.controller_of(&pod.meta).map(|(_, set)| &set.spec.selector)
        }
        _ => None,
    }
}

/// Stirs the queues for which something may have changed.
fn take_news(cluster: &mut Cluster) {
    let Cluster { queues, hosts, .. } = cluster;
    let news = mem::take(&mut queues.news);
    if news.opened.is_empty()
        && !(news.nodes_changed || news.domain_opened || queues.has_peer_rules)
    {
        return;
    }
    let opened: Vec<_> =
        news.opened.iter().filter_map(|slot| Some((*slot, hosts.get(*slot)?))).collect();
    let domain_opened = news.domain_opened || (news.nodes_changed && hosts.has_pod_affinity());
    let lowest = hosts.lowest_priority();
    for (key, queue) in &mut queues.all {
        queue.stale |= news.nodes_changed;
        let mut stirred = news.nodes_changed;
        if domain_opened
            || (queue.sees_domains && !news.opened.is_empty())
            || (queue.waits_for_peers && news.pods_placed)
        {
            (queue.hopes, stirred) = (None, true);
        } else if let Some(hopes) = &mut queue.hopes {
            let may_preempt = lowest < queue.preempts_below;
            let known = hopes.len();
            hopes.extend(
                opened
                    .iter()
                    .filter(|(_, host)| may_preempt || host.has_room_for(&queue.requests))
                    .map(|(slot, _)| slot),
            );
            if hopes.len() > known {
                hopes.sort_unstable();
                hopes.dedup();
                stirred = true;
            }
        }
        if stirred {
            queues.stirred.insert(*key);
        }
    }
}

fn bind(world: &mut World, id: Id<Pod>, pod: &Pod, slot: usize) -> bool {
    let Some(node) = world.hosts.get(slot).map(|host| host.name.clone()) else { return false };
    let sent = world.send(Verb::Create, Kind::Pod, &pod.meta, Some("binding"), || {
        json!({
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {"name": pod.meta.name, "namespace": pod.meta.namespace, "uid": pod.meta.uid},
            "target": {"apiVersion": "v1", "kind": "Node", "name": node},
        })
    });
    if let Err(refusal) = sent {
        world.event(pod, Event::Warning("FailedScheduling"), || {
            format!("Binding rejected: {refusal}")
        });
        failure::hold(world, id);
        return false;
    }
    world.edit(id, |pod| {
        (pod.node, pod.unschedulable, pod.nominated) = (Some(node.clone()), None, None)
    });
    world.event(pod, Event::Normal("Scheduled"), || {
        format!("Successfully assigned {} to {node}", pod.meta.full_name())
    });
    true
}
