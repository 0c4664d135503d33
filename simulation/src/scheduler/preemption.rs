//! Makes room for a Pod by deleting Pods of lower priority.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cluster::{Cluster, QueueKey};
use crate::fit::{Fitter, Resident};
use crate::history::Evictor;
use crate::objects::Pod;
use crate::reasons::Misfit;
use crate::table::Id;
use crate::time::Time;
use crate::world::{Event, World};

/// The search stops at this many Nodes on which preemption would do.
const CANDIDATES: usize = 100;

type Victim = (Id<Pod>, Arc<Pod>);

struct Candidate {
    slot: usize,
    victims: Vec<Victim>,
    violations: usize,
}

impl Candidate {
    /// Lower is better.
    fn harm(&self) -> (usize, Option<i32>, i64, usize, Reverse<Option<Time>>) {
        let priorities = || self.victims.iter().map(|(_, pod)| pod.shape.priority());
        let highest = priorities().max();
        let sum = priorities().map(|priority| i64::from(priority) - i64::from(i32::MIN)).sum();
        let most_important =
            self.victims.iter().filter(|(_, pod)| Some(pod.shape.priority()) == highest);
        let earliest = most_important.map(|(_, pod)| pod.started.unwrap_or(Time::MAX)).min();
        (self.violations, highest, sum, self.victims.len(), Reverse(earliest))
    }
}

/// The slot on which preemption does least harm, and its victims.
pub(super) fn search(
    cluster: &mut Cluster,
    key: QueueKey,
    pod: &Pod,
    fitter: &mut Fitter,
) -> Option<(usize, Vec<Victim>)> {
    let shape = &pod.shape;
    if shape.never_preempts
        || !cluster.hosts.has_priority_below(shape.priority())
        || awaits_victims(cluster, pod)
    {
        return None;
    }
    let hopes = cluster.queues.all.get(&key).and_then(|queue| queue.hopes.clone());
    let slots = hopes.unwrap_or_else(|| (0..cluster.hosts.end()).collect());
    let candidates =
        slots.into_iter().filter_map(|slot| try_on(cluster, slot, fitter)).take(CANDIDATES);
    candidates.min_by_key(Candidate::harm).map(|best| (best.slot, best.victims))
}

/// Whether Pods that it has already preempted are still ending.
pub(super) fn awaits_victims(cluster: &Cluster, pod: &Pod) -> bool {
    let mut neighbours = pod.nominated.iter().flat_map(|node| cluster.pods_on(node));
    neighbours.any(|(_, other)| {
        other.meta.is_deleted()
            && other.occupies().is_some()
            && other.shape.priority() < pod.shape.priority()
    })
}

/// The Pods of lower priority on a host, the most important first.
fn lower_pods(cluster: &Cluster, slot: usize, priority: i32) -> Vec<Victim> {
    let residents = cluster.hosts.get(slot).into_iter().flat_map(|host| host.residents());
    let lower = residents
        .filter(|resident| resident.shape.priority() < priority)
        .filter_map(|resident| resident.pod);
    let mut pods: Vec<_> = lower.filter_map(|id| Some((id, cluster.get(id)?))).collect();
    pods.sort_by_key(|(id, pod)| {
        (Reverse(pod.shape.priority()), pod.started.unwrap_or(Time::MAX), *id)
    });
    pods
}

fn lift(cluster: &mut Cluster, slot: usize, fitter: &mut Fitter, (id, pod): &Victim) {
    cluster.hosts.remove(slot, *id);
    fitter.note(&cluster.hosts, slot, &pod.shape, -1);
}

/// Runs `trial` with `pods` off the host. It returns those that it leaves off, and its result.
fn without<T>(
    cluster: &mut Cluster,
    slot: usize,
    fitter: &mut Fitter,
    pods: &[Victim],
    trial: impl FnOnce(&mut Cluster, &mut Fitter) -> (Vec<Victim>, T),
) -> (Vec<Victim>, T) {
    let mark = cluster.hosts.mark();
    pods.iter().for_each(|pod| lift(cluster, slot, fitter, pod));
    let (still_off, result) = trial(cluster, fitter);
    cluster.hosts.undo_to(mark);
    still_off.iter().for_each(|(_, pod)| fitter.note(&cluster.hosts, slot, &pod.shape, 1));
    (still_off, result)
}

/// What would still be wrong with a host that lost all its Pods of lower priority, if it has any.
pub(super) fn misfits_without_victims(
    cluster: &mut Cluster,
    slot: usize,
    fitter: &mut Fitter,
) -> Option<Vec<Misfit>> {
    let lower = lower_pods(cluster, slot, fitter.shape().priority());
    if lower.is_empty() {
        return None;
    }
    let trial = |cluster: &mut Cluster, fitter: &mut Fitter| {
        (lower.clone(), cluster.hosts.get(slot).map(|host| fitter.misfits(&cluster.hosts, host)))
    };
    without(cluster, slot, fitter, &lower, trial).1
}

fn try_on(cluster: &mut Cluster, slot: usize, fitter: &mut Fitter) -> Option<Candidate> {
    if !fitter.accepts(cluster.hosts.get(slot)?) {
        return None;
    }
    let lower = lower_pods(cluster, slot, fitter.shape().priority());
    let (victims, violations) = without(cluster, slot, fitter, &lower, |cluster, fitter| {
        if !fitter.fits(&cluster.hosts, slot) {
            return (lower.clone(), None);
        }
        let (mut victims, mut violations) = (Vec::new(), 0);
        for (protected, victim) in protected_first(cluster, &lower) {
            let (id, pod) = victim;
            cluster.hosts.add(slot, Resident { pod: Some(*id), shape: pod.shape.clone() });
            fitter.note(&cluster.hosts, slot, &pod.shape, 1);
            if !fitter.fits(&cluster.hosts, slot) {
                lift(cluster, slot, fitter, victim);
                victims.push(victim.clone());
                violations += usize::from(protected);
            }
        }
        (victims, Some(violations))
    });
    Some(Candidate { slot, violations: violations.filter(|_| !victims.is_empty())?, victims })
}

/// Each Pod, with whether its deletion would break a budget.
fn protected_first<'a>(cluster: &Cluster, pods: &'a [Victim]) -> Vec<(bool, &'a Victim)> {
    let mut allowed = BTreeMap::new();
    let mut overdraws = |pod: &Pod| {
        cluster.budgets_of(&pod.shape).fold(false, |overdrawn, (id, budget)| {
            let left = allowed.entry(id).or_insert(i64::from(budget.status.disruptions_allowed));
            *left -= 1;
            overdrawn || *left < 0
        })
    };
    let mut judged: Vec<_> = pods.iter().map(|victim| (overdraws(&victim.1), victim)).collect();
    judged.sort_by_key(|(protected, _)| !protected);
    judged
}

/// Deletes the victims, and says whether all are going.
pub(super) fn evict(world: &mut World, pod: &Pod, node: &str, victims: &[Victim]) -> bool {
    victims.iter().all(|(id, victim)| {
        let is_going = world.expel_pod(*id, Evictor::Preemption).is_ok();
        if is_going {
            let message = || format!("Preempted by pod {} on node {node}", pod.meta.uid);
            world.event(&**victim, Event::Normal("Preempted"), message);
        }
        is_going
    })
}
