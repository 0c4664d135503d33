//! Finds the Nodes whose Pods would all fit elsewhere, and remembers since when.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use super::blockers::{self, Budgets, Movable, Utilization};
use super::deadlines::{Deadlines, SCAN_INTERVAL};
use super::groups::{Readiness, Survey};
use crate::cluster::Cluster;
use crate::fit::{Fitter, Hosts};
use crate::keys;
use crate::objects::{Node, Pod, Settings};
use crate::reasons::{Blocker, KeepCause};
use crate::table::{Id, Notes};
use crate::time::Time;

/// How long a Node that couldn't be emptied is left alone.
const RECHECK_AFTER: Duration = Duration::from_secs(300);
/// The most Nodes that are deleted at once.
pub(super) const PARALLELISM: usize = 10;

pub(super) struct Unneeded {
    pub node: Id<Node>,
    /// Its index in the survey.
    pub group: usize,
    pub is_ready: bool,
    pub since: Time,
    pub is_empty: bool,
    /// Whether its Pods, with those of the Nodes before it, overdraw a budget.
    pub is_risky: bool,
}

struct Refusal {
    cause: KeepCause,
    until: Time,
    /// The epoch in which it was found, unless time alone will change it.
    epoch: Option<u64>,
}

#[derive(Default)]
pub(super) struct Finder {
    pub unneeded: Vec<Unneeded>,
    refusals: BTreeMap<Id<Node>, Refusal>,
    /// The Node that each Pod was last planned to move to.
    hints: Notes<Pod, Id<Node>>,
    /// Rises with each pass that starts from something other than the one before did.
    epoch: u64,
}

struct Candidate {
    node: Id<Node>,
    group: usize,
    is_ready: bool,
    since: Option<Time>,
}

impl Finder {
    /// A refusal of this epoch would be the same at each recheck, so those passes are skipped. This
    /// moves its timer as they would have.
    pub fn begin_pass(&mut self, now: Time, is_unchanged: bool) {
        for refusal in
            self.refusals.values_mut().filter(|refusal| refusal.epoch == Some(self.epoch))
        {
            refusal.until = next_recheck(refusal.until, now);
        }
        self.refusals.retain(|_, refusal| refusal.until > now);
        self.epoch += u64::from(!is_unchanged);
    }

    /// When the first Node is looked at again whose answer may have changed.
    pub fn next_recheck(&self) -> Option<Time> {
        self.refusals
            .values()
            .filter(|refusal| refusal.epoch != Some(self.epoch))
            .map(|refusal| refusal.until)
            .min()
    }

    pub fn recheck_of(&self, node: Id<Node>, now: Time) -> Option<Time> {
        self.refusals
            .get(&node)
            .map(|refusal| next_recheck(refusal.until, now + Duration::from_millis(1)))
    }

    /// Empties one candidate after another, on trial. What one moves stays moved for the next.
    pub fn update(
        &mut self,
        cluster: &mut Cluster,
        hosts: &mut Hosts,
        settings: &Settings,
        survey: &Survey,
        deadlines: &mut Deadlines,
    ) {
        let before: BTreeMap<_, _> =
            mem::take(&mut self.unneeded).into_iter().map(|each| (each.node, each.since)).collect();
        let mut candidates = self.candidates(cluster, hosts, settings, survey, &before);
        let has_pods = |node: Id<Node>| {
            hosts.get(node.slot()).is_some_and(|host| {
                host.residents().iter().any(|each| !each.shape.belongs_to_node())
            })
        };
        candidates
            .sort_by_cached_key(|each| (has_pods(each.node), each.since.is_none(), each.node));
        let passes = (settings.unneeded_time.as_secs() / SCAN_INTERVAL.as_secs()).max(1) as usize;
        let limit = (before.len() + 2 * PARALLELISM).min(PARALLELISM.saturating_mul(passes + 1));
        let (mut budgets, mut cursor) = (Budgets::default(), 0);
        for Candidate { node, group, is_ready, since } in candidates {
            if self.unneeded.len() >= limit {
                cluster.blame_keep(node, &KeepCause::Queued);
                continue;
            }
            let Some(host) = hosts.get(node.slot()) else { continue };
            let moved =
                blockers::pods_to_move(cluster, settings, &budgets, host).and_then(|pods| {
                    self.move_pods(cluster, hosts, node, pods, &mut cursor, deadlines)
                });
            match moved {
                Ok(pods) => {
                    let is_risky =
                        pods.iter().filter(|(_, pod)| budgets.spend(cluster, &pod.shape)).count()
                            > 0;
                    let since = since.unwrap_or(cluster.now);
                    self.unneeded.push(Unneeded {
                        node,
                        group,
                        is_ready,
                        since,
                        is_empty: pods.is_empty(),
                        is_risky,
                    });
                }
                Err(cause) => {
                    cluster.blame_keep(node, &cause);
                    let epoch = (!matches!(cause, KeepCause::Pod(_, Blocker::SystemPod)))
                        .then_some(self.epoch);
                    self.refusals
                        .insert(node, Refusal { cause, until: cluster.now + RECHECK_AFTER, epoch });
                }
            }
        }
        if self.unneeded.len() != before.len()
            || self.unneeded.iter().any(|each| !before.contains_key(&each.node))
        {
            deadlines.look_again();
        }
    }

    fn candidates(
        &self,
        cluster: &mut Cluster,
        hosts: &Hosts,
        settings: &Settings,
        survey: &Survey,
        before: &BTreeMap<Id<Node>, Time>,
    ) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for (index, group) in survey.groups.iter().enumerate() {
            for (id, state) in group.nodes.iter().copied() {
                let Some(node) = cluster.nodes.get(id) else { continue };
                let is_going = || {
                    node.has_taint(keys::TO_BE_DELETED)
                        || (node.spec.unschedulable
                            && cluster
                                .machine_of(&node.meta.name)
                                .is_some_and(|(_, machine)| machine.meta.is_deleted()))
                };
                let is_plain = cluster.vitals.get(id).is_some_and(|vitals| vitals.is_plain);
                let cause = match hosts.get(id.slot()) {
                    None => &KeepCause::NotStarted,
                    _ if !is_plain && is_going() => &KeepCause::Deleting,
                    Some(host)
                        if !Utilization::of(host, settings, &group.set.spec.options).is_low() =>
                    {
                        &KeepCause::Utilized
                    }
                    _ if group.target <= group.min => &KeepCause::MinReplicas,
                    _ if !settings.scale_down => &KeepCause::ScaleDownDisabled,
                    _ if node.meta.annotation(keys::SCALE_DOWN_DISABLED) == Some("true") => {
                        &KeepCause::Annotated
                    }
                    _ if let Some(refusal) = self.refusals.get(&id) => &refusal.cause,
                    _ => {
                        let (is_ready, since) =
                            (state == Readiness::Ready, before.get(&id).copied());
                        candidates.push(Candidate { node: id, group: index, is_ready, since });
                        continue;
                    }
                };
                cluster.blame_keep(id, cause);
            }
        }
        candidates
    }

    /// Takes a Node away and puts its Pods on real ones, or changes nothing.
    fn move_pods<'a>(
        &mut self,
        cluster: &Cluster,
        hosts: &mut Hosts,
        node: Id<Node>,
        mut pods: Movable<'a>,
        cursor: &mut usize,
        deadlines: &mut Deadlines,
    ) -> Result<Movable<'a>, KeepCause> {
        let (mark, mut next) = (hosts.mark(), *cursor);
        hosts.take(node.slot());
        pods.sort_by_key(|(id, pod)| {
            (
                Reverse((
                    pod.shape.requests.gpus,
                    pod.shape.requests.cpu,
                    pod.shape.requests.memory,
                )),
                *id,
            )
        });
        let staying = |slot: usize| {
            cluster.nodes.at(slot).filter(|(_, node)| !node.has_taint(keys::TO_BE_DELETED))
        };
        let mut moves = Vec::with_capacity(pods.len());
        for alike in
            pods.chunk_by(|(_, a), (_, b)| a.shape.id == b.shape.id && a.pinned == b.pinned)
        {
            let mut fitter = Fitter::new(hosts, &alike[0].1.shape, alike[0].1.pinned.as_ref());
            for (id, pod) in alike {
                let hint = self
                    .hints
                    .get(*id)
                    .filter(|hint| staying(hint.slot()).is_some_and(|(node, _)| node == **hint));
                let slot = hint.map(|hint| hint.slot()).filter(|slot| fitter.fits(hosts, *slot));
                let slot = slot.or_else(|| {
                    fitter
                        .next_fit(hosts, 0..hosts.end(), &mut next, |slot| staying(slot).is_some())
                });
                let Some((destination, _)) = slot.and_then(staying) else {
                    hosts.undo_to(mark);
                    return Err(KeepCause::NoPlace(pod.meta.full_name().into()));
                };
                fitter.place(hosts, destination.slot(), *id);
                moves.push((*id, destination));
            }
        }
        *cursor = next;
        for (pod, destination) in moves {
            if self.hints.set(pod, destination) != Some(destination) {
                deadlines.look_again();
            }
        }
        Ok(pods)
    }
}

/// The first of `until` and the rechecks after it that isn't before `now`.
fn next_recheck(until: Time, now: Time) -> Time {
    let missed = now.since(until).as_millis().div_ceil(RECHECK_AFTER.as_millis());
    until + RECHECK_AFTER * u32::try_from(missed).unwrap_or(u32::MAX)
}
