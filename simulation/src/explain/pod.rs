//! Why a Pod runs or waits.

use super::words::{self, when};
use crate::autoscaler::{Autoscaler, group_limits};
use crate::cluster::Cluster;
use crate::config::Part;
use crate::fit::Fitter;
use crate::keys;
use crate::machines::machine::{hardware_of, joins_at};
use crate::names::Name;
use crate::objects::{Phase, Pod};
use crate::reasons::{Obstacle, WaitCause};
use crate::resources::quantity;
use crate::scheduler::diagnose;
use crate::table::Id;
use crate::time::format_duration;

pub(super) fn why(
    cluster: &Cluster,
    autoscaler: Option<&Autoscaler>,
    id: Id<Pod>,
    pod: &Pod,
) -> Vec<String> {
    let name = format!("Pod {}", pod.meta.full_name());
    let state = match (&pod.node, pod.phase) {
        (_, Phase::Succeeded) => "has completed".to_owned(),
        (_, Phase::Failed) => "has failed".to_owned(),
        _ if pod.meta.is_deleted() => "is being deleted".to_owned(),
        (Some(node), Phase::Running) => {
            let end = pod
                .started
                .zip(pod.completes_after())
                .map(|(started, span)| when(cluster, started + span));
            format!(
                "is running on the Node {node}{}",
                end.map_or(String::new(), |end| format!(", and completes {end}"))
            )
        }
        (Some(node), _) if cluster.node_named(node).is_none() => {
            format!("is bound to the Node {node}, which doesn't exist")
        }
        (Some(node), _) => format!("is bound to the Node {node}, where no kubelet has started it"),
        (None, _) => {
            let mut lines = vec![format!(
                "{name} is pending. It was created {}{}.",
                when(cluster, pod.meta.created()),
                requests(pod)
            )];
            lines.push(scheduling(cluster, pod));
            if pod.unschedulable.is_some() && !pod.gated {
                match autoscaler {
                    Some(autoscaler) => lines.extend(scaling(cluster, autoscaler, id, pod)),
                    None => lines.push(words::no_autoscaler(cluster)),
                }
            }
            return lines;
        }
    };
    vec![format!("{name} {state}.")]
}

fn requests(pod: &Pod) -> String {
    let asked = pod.shape.requests.iter().filter(|(name, _)| *name != "pods");
    let asked: Vec<_> =
        asked.map(|(name, amount)| format!("{name} {}", quantity(name, amount))).collect();
    if asked.is_empty() { String::new() } else { format!(", and requests {}", asked.join(", ")) }
}

fn scheduling(cluster: &Cluster, pod: &Pod) -> String {
    if pod.gated {
        "It isn't scheduled while it has schedulingGates.".to_owned()
    } else if let Some(scheduler) = &pod.shape.other_scheduler {
        format!("Its schedulerName is {scheduler}, so the built-in scheduler leaves it alone.")
    } else if !cluster.config.runs(Part::Scheduler) {
        "The built-in scheduler is disabled.".to_owned()
    } else if pod.held {
        "A write of the scheduler's was refused, and it will try again.".to_owned()
    } else if pod.unschedulable.is_none() {
        "The scheduler has yet to look at it.".to_owned()
    } else if let Some(node) = &pod.nominated {
        format!("It has preempted Pods on the Node {node}, and waits for them to end.")
    } else {
        let mut fitter = Fitter::new(&cluster.hosts, &pod.shape, pod.pinned.as_ref());
        format!("It fits no Node: {}.", diagnose(cluster, pod, &mut fitter).trim_end_matches('.'))
    }
}

fn scaling(cluster: &Cluster, autoscaler: &Autoscaler, id: Id<Pod>, pod: &Pod) -> Vec<String> {
    let (cause, settings) = (cluster.wait_cause(id), &autoscaler.settings);
    let mut lines = match &*cause {
        WaitCause::NextPass if pod.shape.requests.gpus > 0 => {
            vec![
                "The autoscaler waits 30s for more Pods that ask for GPUs before it adds a Node."
                    .to_owned(),
            ]
        }
        WaitCause::NextPass => Vec::new(),
        WaitCause::Provisioning(pool) => vec![provisioning(cluster, pool)],
        WaitCause::Expendable => vec![format!(
            "No Node is added for it: its priority, {}, is below the ClusterAutoscaler's podPriorityThreshold of {}.",
            pod.shape.priority(),
            settings.priority_threshold
        )],
        WaitCause::ScaleUpDelay => {
            let (delay, setting) =
                (settings.new_pod_delay, "the ClusterAutoscaler's scaleUp.newPodScaleUpDelay")
                    .max((pod.shape.scale_up_delay, keys::SCALE_UP_DELAY));
            let ends = when(cluster, pod.meta.created() + delay);
            vec![format!(
                "No Node is added for it yet: {setting} is {}, and ends {ends}.",
                format_duration(delay)
            )]
        }
        WaitCause::MaxNodesTotal => vec![format!(
            "No Node is added for it: the cluster is at the ClusterAutoscaler's resourceLimits.maxNodesTotal of {}.",
            settings.max_nodes_total.unwrap_or_default()
        )],
        WaitCause::Blocked(pools) => pools
            .iter()
            .filter_map(|(pool, obstacle)| blocked(cluster, autoscaler, pool, obstacle))
            .collect(),
        other @ WaitCause::FitsNoPool(_) => {
            vec![format!("No Node is added for it, because {other}.")]
        }
        other => vec![format!("It waits because {other}.")],
    };
    if matches!(*cause, WaitCause::Blocked(_) | WaitCause::FitsNoPool(_)) {
        for (_, set) in cluster.machine_sets.iter() {
            if let Err(reason) = group_limits(cluster, set) {
                lines.push(format!(
                    "The MachineSet {} isn't autoscaled, because {reason}.",
                    set.meta.name
                ));
            }
        }
    }
    if autoscaler.is_behind(cluster) || lines.is_empty() {
        lines.push(words::next_pass(cluster, autoscaler));
    }
    lines
}

fn provisioning(cluster: &Cluster, pool: &Name) -> String {
    let coming = cluster
        .machines
        .iter()
        .filter(|(_, machine)| machine.pool() == Some(pool) && machine.node_name().is_none());
    let joins = coming.filter_map(|(_, machine)| {
        let hardware = hardware_of(cluster, machine);
        (hardware.failure.is_none() && hardware.declared.is_some())
            .then(|| joins_at(machine, &hardware))
    });
    match joins.min() {
        Some(time) => format!(
            "A Node of the pool {pool} is being provisioned for it. The next one joins {}, as the annotation {} decides.",
            when(cluster, time),
            keys::PROVISION_TIME
        ),
        None => format!(
            "The autoscaler counts on a new Node of the pool {pool}, but none of its Machines will join. Ask why machineset/{pool}."
        ),
    }
}

fn blocked(
    cluster: &Cluster,
    autoscaler: &Autoscaler,
    pool: &Name,
    obstacle: &Obstacle,
) -> Option<String> {
    let (id, set) = cluster.machine_sets.iter().find(|(_, set)| set.meta.name == *pool)?;
    let detail = match obstacle {
        Obstacle::Backoff => return words::backoff(cluster, autoscaler, id, set),
        Obstacle::MaxReplicas => {
            format!("its MachineAutoscaler's maxReplicas is {}", cluster.limits_of(set)?.1)
        }
        Obstacle::ResourceLimit(resources) => {
            let limits = resources
                .iter()
                .filter_map(|resource| words::limit(&autoscaler.settings, resource, true));
            format!("in the ClusterAutoscaler, {}", limits.collect::<Vec<_>>().join(" and "))
        }
        _ if set.spec.hardware.declared.is_none() => set.spec.hardware.unknown_size(),
        _ => "too few of its Nodes are ready".to_owned(),
    };
    Some(format!(
        "It would fit a new Node of the pool {pool}, which can't grow ({obstacle}): {detail}."
    ))
}
