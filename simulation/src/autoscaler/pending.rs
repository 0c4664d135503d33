//! Finds the Pods that need a Node that is neither there nor on its way.

use std::cmp::Reverse;
use std::sync::Arc;

use super::deadlines::Deadlines;
use super::groups::{Readiness, Survey};
use crate::cluster::{Cluster, QueueKey};
use crate::config::Part;
use crate::fit::{Fitter, Hosts, Resident};
use crate::names::Name;
use crate::objects::{Node, Pod, Settings, Shape};
use crate::reasons::WaitCause;
use crate::table::Id;
use crate::time::Time;

/// Waiting Pods of one shape, oldest first, each with the time of its creation.
pub(super) struct Backlog {
    pub shape: Arc<Shape>,
    pub pinned: Option<Name>,
    pub pods: Vec<(Id<Pod>, Time)>,
    /// Whether the scheduler has just found that they fit no real Node.
    is_stuck: bool,
    /// The queue that they are from, unless they have yet to be evicted.
    pub queue: Option<QueueKey>,
}

/// The Pods that need a Node.
pub(super) struct Needs {
    pub backlogs: Vec<Backlog>,
    /// Whether others do too, for which the last answer holds, and whether any of those asks for GPUs.
    pub has_answered: bool,
    pub has_answered_gpus: bool,
}

pub(super) fn blame(cluster: &mut Cluster, pods: &[(Id<Pod>, Time)], cause: WaitCause) {
    if let Some((first, _)) = pods.first() {
        // The copy that they already have is compared by its address alone.
        let known = cluster
            .ledger
            .waits
            .get(*first)
            .map(|(known, _)| known)
            .filter(|known| ***known == cause);
        let cause = known.cloned().unwrap_or_else(|| Arc::new(cause));
        pods.iter().for_each(|(id, _)| cluster.blame_wait(*id, &cause));
    }
}

/// Changes `hosts` into the autoscaler's view: without expendable Pods, with the Nodes to come,
/// and with the waiting Pods that fit. It returns the others that are old enough to count.
/// `is_as_before` says whether the outlook is the last pass's.
pub(super) fn place(
    cluster: &mut Cluster,
    hosts: &mut Hosts,
    settings: &Settings,
    survey: &Survey,
    draining: Option<Id<Node>>,
    is_as_before: bool,
    deadlines: &mut Deadlines,
) -> Needs {
    let is_as_scheduled = !remove_expendable(hosts, settings.priority_threshold)
        && cluster.config.runs(Part::Scheduler);
    let mut needs = gather(cluster, hosts, settings, draining, is_as_before);
    let backlogs = &mut needs.backlogs;
    let real = hosts.end();
    let causes = add_upcoming(cluster, hosts, survey, !backlogs.is_empty());
    let on_real_node = Arc::new(WaitCause::Scheduler);
    let mut cursor = 0;
    for backlog in backlogs.iter_mut() {
        let slots = if is_as_scheduled && backlog.is_stuck { real } else { 0 }..hosts.end();
        if !slots.is_empty() {
            let mut fitter = Fitter::new(hosts, &backlog.shape, backlog.pinned.as_ref());
            let mut placed = 0;
            while let Some((id, _)) = backlog.pods.get(placed)
                && let Some(slot) = fitter.next_fit(hosts, slots.clone(), &mut cursor, |_| true)
            {
                fitter.place(hosts, slot, *id);
                cluster.blame_wait(
                    *id,
                    slot.checked_sub(real).map_or(&on_real_node, |index| &causes[index]),
                );
                placed += 1;
            }
            backlog.pods.drain(..placed);
        }
        if backlog.shape.daemon {
            blame(cluster, &backlog.pods, WaitCause::DaemonSet);
            backlog.pods.clear();
        }
        let delay = settings.new_pod_delay.max(backlog.shape.scale_up_delay);
        let young: Vec<_> = backlog
            .pods
            .extract_if(.., |(_, created)| !deadlines.passed(*created + delay))
            .collect();
        if !delay.is_zero() {
            blame(cluster, &young, WaitCause::ScaleUpDelay);
        }
    }
    backlogs.retain(|backlog| !backlog.pods.is_empty());
    needs
}

/// Says whether there were any.
fn remove_expendable(hosts: &mut Hosts, threshold: i32) -> bool {
    if !hosts.has_priority_below(threshold) {
        return false;
    }
    let residents = hosts
        .iter()
        .flat_map(|(slot, host)| host.residents().iter().map(move |resident| (slot, resident)));
    let expendable = residents.filter(|(_, resident)| resident.shape.priority() < threshold);
    for (slot, pod) in
        expendable.filter_map(|(slot, resident)| Some((slot, resident.pod?))).collect::<Vec<_>>()
    {
        hosts.remove(slot, pod);
    }
    true
}

/// The Pods that the scheduler has refused, and those that a drain has yet to evict.
fn gather(
    cluster: &mut Cluster,
    hosts: &mut Hosts,
    settings: &Settings,
    draining: Option<Id<Node>>,
    is_as_before: bool,
) -> Needs {
    let (mut backlogs, mut has_answered, mut has_answered_gpus) = (Vec::new(), false, false);
    for queue in cluster.queues.all.values_mut() {
        queue.is_answered &= is_as_before && queue.is_stuck();
    }
    for (key, queue) in &cluster.queues.all {
        if queue.is_answered {
            has_answered = true;
            has_answered_gpus |= queue.requests.gpus > 0;
            continue;
        }
        let refused = queue.pods.iter().filter(|(id, _)| !queue.unmarked.contains(id));
        let backlog = Backlog {
            shape: queue.shape.clone(),
            pinned: queue.pinned.clone(),
            pods: refused.map(|(id, created)| (*id, *created)).collect(),
            is_stuck: queue.is_stuck(),
            queue: Some(*key),
        };
        let nominated = queue.nominated.as_ref().and_then(|name| cluster.node_named(name));
        backlogs.push((nominated.map(|(node, _)| node.slot()), backlog));
    }
    if let Some(node) = draining.and_then(|id| cluster.nodes.get(id)) {
        for (id, pod) in cluster
            .pods_on(&node.meta.name)
            .filter(|(_, pod)| pod.is_active() && !pod.shape.belongs_to_node())
        {
            let pods = vec![(id, pod.meta.created())];
            backlogs.push((
                None,
                Backlog {
                    shape: pod.shape.clone(),
                    pinned: pod.pinned.clone(),
                    pods,
                    is_stuck: false,
                    queue: None,
                },
            ));
        }
    }
    // Upstream takes Pods of one priority in no fixed order. The largest first wastes least.
    backlogs.sort_by_key(|(_, Backlog { shape, pods, .. })| {
        (
            Reverse((
                shape.priority(),
                shape.requests.gpus,
                shape.requests.cpu,
                shape.requests.memory,
            )),
            pods.first().map(|(id, _)| *id),
        )
    });
    let needy = backlogs.into_iter().filter_map(|(nominated, backlog)| {
        if backlog.shape.priority() < settings.priority_threshold {
            blame(cluster, &backlog.pods, WaitCause::Expendable);
        } else if let Some(slot) = nominated {
            backlog.pods.iter().for_each(|(id, _)| {
                hosts.add(slot, Resident { pod: Some(*id), shape: backlog.shape.clone() })
            });
            blame(cluster, &backlog.pods, WaitCause::Scheduler);
        } else if !backlog.pods.is_empty() {
            return Some(backlog);
        }
        None
    });
    Needs { backlogs: needy.collect(), has_answered, has_answered_gpus }
}

/// Puts each group's upcoming Nodes in the place of those that haven't started, and returns what
/// a Pod on each waits for. They are added only if some Pod waits.
fn add_upcoming(
    cluster: &Cluster,
    hosts: &mut Hosts,
    survey: &Survey,
    are_needed: bool,
) -> Vec<Arc<WaitCause>> {
    let mut causes = Vec::new();
    for group in survey.groups.iter().filter(|group| group.upcoming() > 0) {
        group
            .nodes
            .iter()
            .filter(|(_, state)| *state == Readiness::NotStarted)
            .for_each(|(id, _)| hosts.take(id.slot()));
        if let Some(template) = group.template.as_ref().filter(|_| are_needed) {
            let cause = Arc::new(WaitCause::Provisioning(group.name().clone()));
            for _ in (0..group.upcoming()).take(cluster.config.max_machines) {
                hosts.push(&template.host);
                causes.push(cause.clone());
            }
        }
    }
    causes
}
