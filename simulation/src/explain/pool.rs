//! Why a MachineSet has the size that it has.

use std::collections::BTreeMap;

use super::node;
use super::words::{self, counted, when};
use crate::autoscaler::{Autoscaler, group_limits};
use crate::cluster::Cluster;
use crate::keys;
use crate::kind::Kind;
use crate::machines::machine::{hardware_of, joins_at};
use crate::objects::{Machine, MachineSet};
use crate::reasons::{KeepCause, Obstacle, WaitCause};
use crate::table::Id;
use crate::time::format_duration;

/// The most lines about its Machines, about waiting Pods, and about kept Nodes.
const MOST_LINES: usize = 8;

pub(super) fn why(
    cluster: &Cluster,
    autoscaler: Option<&Autoscaler>,
    id: Id<MachineSet>,
    set: &MachineSet,
) -> Vec<String> {
    let (replicas, ready) = (counted(set.replicas, "replica"), set.status.ready_replicas);
    let mut lines =
        vec![format!("MachineSet {} has {replicas}, {ready} ready.", set.meta.full_name())];
    let key = (Kind::MachineSet, set.meta.namespace.clone(), set.meta.name.clone());
    lines.extend(
        cluster
            .warnings
            .get(&key)
            .into_iter()
            .flatten()
            .map(|warning| format!("Warning: {warning}.")),
    );
    let machines = || {
        cluster.machines.owned_by(set.meta.owner_key(Kind::MachineSet)).map(|(_, machine)| machine)
    };
    lines.extend(
        machines()
            .filter(|machine| machine.meta.is_deleted())
            .take(MOST_LINES)
            .map(|machine| node::deletion(machine)),
    );
    let coming =
        machines().filter(|machine| !machine.meta.is_deleted() && machine.node_name().is_none());
    lines.extend(
        tally(coming.map(|machine| progress(cluster, machine)))
            .map(|(what, count)| format!("{}: {what}.", counted(count, "Machine"))),
    );

    let (autoscaler, min, max) = match (autoscaler, group_limits(cluster, set)) {
        (Some(autoscaler), Ok((min, max))) => (autoscaler, min, max),
        (autoscaler, limits) => {
            lines.extend(
                limits.err().map(|reason| format!("It isn't autoscaled, because {reason}.")),
            );
            lines.extend(autoscaler.is_none().then(|| words::no_autoscaler(cluster)));
            return lines;
        }
    };
    lines.push(format!("It is autoscaled between minReplicas {min} and maxReplicas {max}."));
    if set.replicas >= max {
        lines.push("It can't grow, because it is at maxReplicas.".to_owned());
    } else if set.replicas < min && !autoscaler.settings.enforce_minimum {
        lines.push(
            "It isn't raised to minReplicas, because enforceNodeGroupMinSize isn't Enabled."
                .to_owned(),
        );
    }
    if !autoscaler.is_healthy(id) {
        lines.push("It can't grow while so few of its Nodes are ready.".to_owned());
    }
    lines.extend(words::backoff(cluster, autoscaler, id, set));
    let waiting = cluster.queues.all.values().flat_map(|queue| queue.pods.keys());
    let causes: Vec<_> =
        waiting.map(|pod| as_seen_from(autoscaler, set, &cluster.wait_cause(*pod))).collect();
    if causes.is_empty() {
        lines.push("No Pod is pending, so it has no reason to grow.".to_owned());
    }
    lines.extend(
        tally(causes.into_iter())
            .map(|(cause, count)| format!("{} pending: {cause}.", counted(count, "Pod"))),
    );

    let nodes: Vec<_> =
        machines().filter_map(|machine| Some(cluster.node_of(machine)?.0)).collect();
    for (cause, count) in
        tally(nodes.iter().filter_map(|node| Some(&cluster.ledger.keeps.get(*node)?.0)))
    {
        let setting = cause.setting().map_or(String::new(), |setting| format!(" ({setting})"));
        let ends = nodes
            .iter()
            .filter_map(|node| Some(autoscaler.unneeded(*node)?.1))
            .filter(|end| *end >= cluster.now)
            .min();
        let timer = ends.filter(|_| *cause == KeepCause::UnneededTime);
        let timer = timer
            .map_or(String::new(), |end| format!(" The first timer ends {}.", when(cluster, end)));
        lines.push(format!("{} kept: {cause}{setting}.{timer}", counted(count, "Node")));
    }
    lines.extend(words::cooldown(cluster, autoscaler).filter(|_| set.replicas > min));
    if autoscaler.is_behind(cluster) {
        lines.push(words::next_pass(cluster, autoscaler));
    }
    lines
}

/// The commonest of `items`, with their counts.
fn tally<T: Ord>(items: impl Iterator<Item = T>) -> impl Iterator<Item = (T, usize)> {
    let mut counts = BTreeMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.into_iter().take(MOST_LINES)
}

fn progress(cluster: &Cluster, machine: &Machine) -> String {
    let hardware = hardware_of(cluster, machine);
    match &machine.status.error_message {
        Some(message) => format!("Failed, because {message}"),
        None if hardware.declared.is_none() => "not provisioned, for lack of a size".to_owned(),
        None if hardware.failure.is_some() => {
            format!("never to join, as the annotation {} says", keys::FAILURE)
        }
        None => {
            let (time, joins) = (
                format_duration(hardware.provision_time),
                when(cluster, joins_at(machine, &hardware)),
            );
            format!(
                "being provisioned, which takes {time} ({}) and ends {joins}",
                keys::PROVISION_TIME
            )
        }
    }
}

/// Why this pool doesn't grow for a Pod.
fn as_seen_from(autoscaler: &Autoscaler, set: &MachineSet, cause: &WaitCause) -> String {
    let (WaitCause::Blocked(pools) | WaitCause::FitsNoPool(pools)) = cause else {
        return format!(
            "{cause}{}",
            cause.setting().map_or(String::new(), |setting| format!(" ({setting})"))
        );
    };
    let own =
        pools.iter().filter(|(pool, _)| *pool == set.meta.name).map(
            |(_, obstacle)| match obstacle {
                Obstacle::ResourceLimit(resources) => {
                    let limits: Vec<_> = resources
                        .iter()
                        .filter_map(|name| words::limit(&autoscaler.settings, name, true))
                        .collect();
                    format!("{obstacle} ({})", limits.join(" and "))
                }
                Obstacle::Misfit(_) => format!("a new Node wouldn't do ({obstacle})"),
                _ => obstacle.to_string(),
            },
        );
    let own: Vec<_> = own.collect();
    if own.is_empty() { "a new Node of this pool wouldn't fit".to_owned() } else { own.join(", ") }
}
