//! Why a Node is still there.

use super::words::{self, when};
use crate::autoscaler::{Autoscaler, Utilization, group_limits};
use crate::cluster::Cluster;
use crate::keys;
use crate::objects::{Machine, MachineSet, Node};
use crate::reasons::KeepCause;
use crate::resources::GPU;
use crate::table::Id;
use crate::time::format_duration;

pub(super) fn why(
    cluster: &Cluster,
    autoscaler: Option<&Autoscaler>,
    id: Id<Node>,
    node: &Node,
) -> Vec<String> {
    let name = &node.meta.name;
    let machine = cluster.machine_of(name).map(|(_, machine)| machine);
    if let Some(machine) = machine.filter(|machine| machine.meta.is_deleted()) {
        return vec![format!("Node {name} is being removed."), deletion(machine)];
    }
    let Some((_, set)) =
        machine.and_then(|machine| cluster.machine_sets.controller_of(&machine.meta))
    else {
        return vec![format!(
            "Node {name} belongs to no MachineSet, so the autoscaler never removes it."
        )];
    };
    let pods = words::counted(
        cluster.hosts.get(id.slot()).map_or(0, |host| host.residents().len()),
        "Pod",
    );
    let mut lines =
        vec![format!("Node {name} belongs to the MachineSet {}, and has {pods}.", set.meta.name)];
    match (autoscaler, group_limits(cluster, set)) {
        (None, _) => lines.push(words::no_autoscaler(cluster)),
        (_, Err(reason)) => {
            lines.push(format!("That MachineSet isn't autoscaled, because {reason}."))
        }
        (Some(autoscaler), Ok((min, _))) => {
            lines.extend(kept(cluster, autoscaler, id, set, min));
            if autoscaler.is_behind(cluster) {
                lines.push(words::next_pass(cluster, autoscaler));
            }
        }
    }
    lines
}

/// What a deleted Machine waits for.
pub(super) fn deletion(machine: &Machine) -> String {
    let conditions = ["Drainable", "Drained", "Terminable"]
        .into_iter()
        .filter_map(|kind| machine.status.conditions.get(kind));
    let obstacle = conditions
        .filter(|condition| !condition.holds())
        .find_map(|condition| condition.message.as_deref());
    let obstacle = obstacle.unwrap_or("its Pods or finalizers are still there");
    format!(
        "The Machine {} is deleted, and waits: {}.",
        machine.meta.name,
        obstacle.trim_end_matches('.')
    )
}

fn kept(
    cluster: &Cluster,
    autoscaler: &Autoscaler,
    id: Id<Node>,
    set: &MachineSet,
    min: i32,
) -> Vec<String> {
    let Some((cause, _)) = cluster.ledger.keeps.get(id) else { return Vec::new() };
    let (settings, options) = (&autoscaler.settings, &set.spec.options);
    let option = |name: &str| format!("the annotation {}{name}", keys::GROUP_OPTION_PREFIX);
    let mut lines = Vec::new();
    if let Some(host) = cluster.hosts.get(id.slot()) {
        let used = Utilization::of(host, settings, options);
        let setting = match options.utilization_threshold {
            _ if used.resource == GPU => option("scaledowngpuutilizationthreshold"),
            Some(_) => option("scaledownutilizationthreshold"),
            None => "scaleDown.utilizationThreshold".to_owned(),
        };
        let (share, threshold) = (used.share * 100.0, used.threshold);
        let percent = threshold * 100.0;
        lines.push(format!("Its Pods request {share:.0}% of its {}, and it may go only below {percent:.0}%: {setting} is {threshold}.", used.resource));
    }
    if let Some((since, ends)) = autoscaler.unneeded(id) {
        let wait = ends.since(since);
        let setting = match options.unneeded_time {
            Some(own) if own == wait => option("scaledownunneededtime"),
            None if settings.unneeded_time == wait => "scaleDown.unneededTime".to_owned(),
            _ => "the wait for a Node that isn't ready".to_owned(),
        };
        let (wait, verb) =
            (format_duration(wait), if ends < cluster.now { "ended" } else { "ends" });
        lines.push(format!(
            "It has been unneeded since {since}: {setting} is {wait}, and {verb} {}.",
            when(cluster, ends)
        ));
        lines.extend(words::cooldown(cluster, autoscaler));
    }
    let decider = match cause {
        KeepCause::UnneededTime
        | KeepCause::DelayAfterAdd
        | KeepCause::DelayAfterDelete
        | KeepCause::DelayAfterFailure => return lines,
        KeepCause::Utilized => None,
        KeepCause::MinReplicas => Some(format!("its MachineAutoscaler's minReplicas is {min}")),
        KeepCause::ResourceMinimum(resource) => words::limit(settings, resource, false),
        other => other.setting().map(|setting| format!("{setting} decides that")),
    };
    lines.push(format!(
        "It is kept because {cause}{}.",
        decider.map_or(String::new(), |decider| format!(": {decider}"))
    ));
    if let (KeepCause::Pod(..) | KeepCause::NoPlace(_), Some(time)) =
        (cause, autoscaler.recheck(id, cluster.now))
    {
        lines.push(format!("The autoscaler looks at it again {}.", when(cluster, time)));
    }
    lines
}
