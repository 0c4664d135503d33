//! Stands in for the kubelets and the node lifecycle controller: bound Pods run and end, and a
//! Node's taints follow its state.

use std::time::Duration;

use serde_json::{Value, json};

use crate::cluster::Work;
use crate::history::Evictor;
use crate::keys;
use crate::objects::{Condition, NO_EXECUTE, NO_SCHEDULE, Node, Phase, Pod, Role, Taint};
use crate::table::Id;
use crate::time::{Time, seconds};
use crate::world::{Event, Outcome, Patch, World};

/// How long a Pod may name a Node that doesn't exist.
const NODE_QUARANTINE: Duration = Duration::from_secs(40);
/// What admission lets a Pod tolerate of a Node that isn't ready, if it doesn't say.
const DEFAULT_TOLERATION: Duration = Duration::from_secs(300);

pub(crate) fn sync_pod(world: &mut World, id: Id<Pod>) -> Outcome {
    let Some(pod) = world.get(id) else { return Ok(()) };
    if pod.has_ended() {
        // The server marks a Pod before it removes it, and may have crashed in between.
        return if pod.meta.finalizers.is_empty() { world.delete_pod(id) } else { Ok(()) };
    }
    let work = Work::Pod(id);
    let Some(name) = &pod.node else {
        let is_lost = pod.shape.daemon
            && pod.pinned.as_ref().is_some_and(|name| world.node_named(name).is_none());
        return if is_lost { world.delete_pod(id) } else { Ok(()) };
    };
    if pod.meta.is_deleted() {
        return world.delete_pod(id);
    }
    let Some((node_id, node)) = world.node_named(name).map(|(id, node)| (id, node.clone())) else {
        let is_lost = pod.phase != Phase::Pending
            || world.reached(pod.meta.created() + NODE_QUARANTINE, work);
        return if is_lost { world.expel_pod(id, Evictor::NodeLoss) } else { Ok(()) };
    };
    if pod.is_finished() {
        return Ok(());
    }
    if tolerated_until(&pod, &node).is_some_and(|until| world.reached(until, work)) {
        let message = || format!("Marking for deletion Pod {}", pod.meta.full_name());
        world.event(&*pod, Event::Normal("TaintManagerEviction"), message);
        return world.expel_pod(id, Evictor::NodeLoss);
    }
    let now = world.now;
    if pod.phase == Phase::Pending {
        // Only a Pod that named its own Node, or another scheduler's, can be one too many.
        let short = world.hosts.get(node_id.slot()).and_then(|host| {
            let mut requests = pod.shape.requests.iter().map(|(name, _)| name);
            requests.find(|name| host.requested.get(name) > host.allocatable.get(name))
        });
        return match short {
            Some(resource) => reject(world, id, &pod, resource),
            None => set_phase(world, id, &pod, Phase::Running, now),
        };
    }
    let started = pod.started.unwrap_or(pod.meta.created());
    match pod.completes_after() {
        Some(run_time) if world.reached(started + run_time, work) && pod.task => {
            world.edit(id, |pod| pod.phase = Phase::Succeeded);
            world.remove(id);
            Ok(())
        }
        Some(run_time) if started + run_time <= now => {
            set_phase(world, id, &pod, Phase::Succeeded, started)
        }
        _ => Ok(()),
    }
}

/// When a `NoExecute` taint of the Node ends the Pod.
fn tolerated_until(pod: &Pod, node: &Node) -> Option<Time> {
    let taints = node.spec.taints.iter().filter(|taint| &*taint.effect == NO_EXECUTE);
    let ends = taints.filter_map(|taint| {
        let span = match pod.shape.tolerations.iter().find(|toleration| toleration.tolerates(taint))
        {
            Some(toleration) => seconds(toleration.toleration_seconds?),
            None if matches!(&*taint.key, keys::NOT_READY | keys::UNREACHABLE) => {
                DEFAULT_TOLERATION
            }
            None => return Some(Time::default()),
        };
        Some(
            taint.time_added.unwrap_or_default().max(pod.started.unwrap_or(pod.meta.created()))
                + span,
        )
    });
    ends.min()
}

fn reject(world: &mut World, id: Id<Pod>, pod: &Pod, resource: &str) -> Outcome {
    let message = format!("Node didn't have enough resource: {resource}");
    let status = json!({"phase": "Failed", "reason": format!("OutOf{resource}"), "message": format!("Pod was rejected: {message}")});
    world.patch(
        id,
        Patch::Conditions,
        || json!({"status": status}),
        |pod| pod.phase = Phase::Failed,
    )?;
    world.event(pod, Event::Warning("OutOfResource"), || message);
    Ok(())
}

fn set_phase(world: &mut World, id: Id<Pod>, pod: &Pod, phase: Phase, started: Time) -> Outcome {
    let (now, runs) = (world.now, phase == Phase::Running);
    let body = || json!({"status": pod_status(pod, runs, started, now)});
    world.patch(id, Patch::Conditions, body, |pod| {
        (pod.phase, pod.ready, pod.started) = (phase, runs, Some(started))
    })
}

fn pod_status(pod: &Pod, runs: bool, started: Time, now: Time) -> Value {
    let condition = |kind: &str, holds: bool, since: Time| Condition {
        reason: (!runs && kind != "PodReadyToStartContainers").then(|| "PodCompleted".into()),
        last_transition_time: Some(since),
        ..Condition::new(kind, holds)
    };
    let containers = |is_init: bool| -> Vec<Value> {
        let listed = pod
            .shape
            .containers
            .iter()
            .filter(|container| (container.role != Role::Main) == is_init);
        listed
            .map(|container| {
                let (is_running, is_done) = (runs && container.role != Role::Init, container.role == Role::Init);
                let state = if is_running {
                    json!({"running": {"startedAt": started}})
                } else {
                    let ended = if is_done { started } else { now };
                    json!({"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": started, "finishedAt": ended}})
                };
                json!({
                    "name": container.name,
                    "image": container.image,
                    "imageID": "",
                    "ready": is_running || is_done,
                    "started": is_running,
                    "restartCount": 0,
                    "state": state,
                })
            })
            .collect()
    };
    json!({
        "phase": if runs { "Running" } else { "Succeeded" },
        "startTime": started,
        "conditions": [
            condition("PodReadyToStartContainers", runs, now),
            condition("Initialized", true, started),
            condition("Ready", runs, now),
            condition("ContainersReady", runs, now),
        ],
        "initContainerStatuses": containers(true),
        "containerStatuses": containers(false),
    })
}

/// The conditions of a healthy Node.
pub(crate) fn healthy_conditions() -> [Condition; 4] {
    [
        Condition::new("MemoryPressure", false)
            .because("KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
        Condition::new("DiskPressure", false)
            .because("KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
        Condition::new("PIDPressure", false)
            .because("KubeletHasSufficientPID", "kubelet has sufficient PID available"),
        Condition::new("Ready", true).because("KubeletReady", "kubelet is posting ready status"),
    ]
}

/// A Node that doesn't say whether it is ready becomes so. Otherwise its conditions are the user's.
pub(crate) fn sync_node(world: &mut World, id: Id<Node>) -> Outcome {
    let Some(node) = world.get(id) else { return Ok(()) };
    let now = world.now;
    let mut conditions = node.status.conditions.clone();
    let Some(ready) = node.status.conditions.get("Ready") else {
        healthy_conditions().into_iter().for_each(|condition| conditions.set(condition, now));
        let body = || json!({"status": {"conditions": conditions}});
        return world.patch(id, Patch::Conditions, body, |node| {
            node.status.conditions = conditions.clone()
        });
    };
    let (is_down, is_lost) = (&*ready.status == "False", &*ready.status == "Unknown");
    let rules = [
        (keys::NOT_READY, NO_SCHEDULE, is_down),
        (keys::NOT_READY, NO_EXECUTE, is_down),
        (keys::UNREACHABLE, NO_SCHEDULE, is_lost),
        (keys::UNREACHABLE, NO_EXECUTE, is_lost),
        (keys::UNSCHEDULABLE, NO_SCHEDULE, node.spec.unschedulable),
        ("node.kubernetes.io/memory-pressure", NO_SCHEDULE, conditions.holds("MemoryPressure")),
        ("node.kubernetes.io/disk-pressure", NO_SCHEDULE, conditions.holds("DiskPressure")),
        ("node.kubernetes.io/pid-pressure", NO_SCHEDULE, conditions.holds("PIDPressure")),
        (
            "node.kubernetes.io/network-unavailable",
            NO_SCHEDULE,
            conditions.holds("NetworkUnavailable"),
        ),
    ];
    let mut taints = node.spec.taints.clone();
    for (key, effect, wanted) in rules {
        let is_this = |taint: &Taint| &*taint.key == key && &*taint.effect == effect;
        if !wanted {
            taints.retain(|taint| !is_this(taint));
        } else if !taints.iter().any(is_this) {
            taints.push(Taint { time_added: Some(now), ..Taint::new(key, "", effect) });
        }
    }
    // A toleration's seconds count from when the taint came.
    for taint in taints.iter_mut().filter(|taint| &*taint.effect == NO_EXECUTE) {
        taint.time_added.get_or_insert(now);
    }
    world.set_taints(id, taints, node.spec.unschedulable)
}
