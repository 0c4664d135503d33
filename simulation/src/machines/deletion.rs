//! A deleted Machine's way out: hooks, the drain, and the end of its Node.

use serde_json::json;

use super::status;
use crate::api::Refusal;
use crate::history::Evictor;
use crate::keys;
use crate::names::Name;
use crate::objects::{Condition, Hook, Machine, MachineStatus, Node};
use crate::table::Id;
use crate::time::Time;
use crate::world::{Event, Outcome, Patch, World};

pub(super) fn sync(world: &mut World, id: Id<Machine>, machine: &Machine) -> Outcome {
    let mut finalizers = machine.meta.finalizers.clone();
    finalizers.retain(|name| &**name != keys::MACHINE_FINALIZER);
    if finalizers.len() == machine.meta.finalizers.len() {
        return Ok(());
    }
    let now = world.now;
    status::update(world, id, |status| {
        status.phase = Some("Deleting".into());
        note_hooks(machine, status, now);
    })?;
    // The Node may have joined just before a restart, and never have been linked.
    let unlinked = || {
        world.node_named(&machine.meta.name).filter(|(_, node)| {
            !node.spec.provider_id.is_empty() && node.spec.provider_id == machine.spec.provider_id
        })
    };
    let node = world.node_of(machine).or_else(unlinked).map(|(id, node)| (id, node.clone()));
    if !machine.status.conditions.holds("Drained") {
        let (event, message) = match node
            .as_ref()
            .filter(|_| machine.meta.annotation(keys::SKIP_DRAIN).is_none())
        {
            Some(_) if !machine.spec.lifecycle_hooks.pre_drain.is_empty() => return Ok(()),
            Some((node_id, node)) if !drain(world, id, machine, *node_id, node)? => return Ok(()),
            Some(_) => ("DrainSucceeded", "Node drain succeeded"),
            None => ("DrainSkipped", "Node drain skipped"),
        };
        status::update(world, id, |status| {
            status.conditions.set(Condition::new("Drained", true), now)
        })?;
        world.event(machine, Event::Normal(event), || message.to_owned());
    }
    if !machine.spec.lifecycle_hooks.pre_terminate.is_empty() {
        return Ok(());
    }
    if let Some((node_id, _)) = node.filter(|(_, node)| !node.meta.is_deleted()) {
        world.delete(node_id)?;
    }
    set_finalizers(world, id, finalizers)
}

/// Cordons the Node and evicts its Pods. It says whether they are gone.
fn drain(
    world: &mut World,
    id: Id<Machine>,
    machine: &Machine,
    node_id: Id<Node>,
    node: &Node,
) -> Outcome<bool> {
    world.set_taints(node_id, node.spec.taints.clone(), true)?;
    let pods = world
        .pods_on(&node.meta.name)
        .filter(|(_, pod)| pod.occupies().is_some() && !pod.shape.belongs_to_node());
    let pods: Vec<_> = pods.map(|(id, pod)| (id, pod.meta.full_name())).collect();
    let mut blocked = None;
    for (pod, name) in &pods {
        match world.evict_pod(*pod, i64::MAX, Evictor::NodeLoss) {
            Ok(()) => {}
            Err(refusal) => drop(blocked.get_or_insert((name, refusal))),
        }
    }
    let Some((pod, refusal)) = blocked else {
        world.blocked_drains.remove(&id);
        return Ok(pods
            .iter()
            .all(|(id, _)| world.pods.get(*id).is_none_or(|pod| pod.occupies().is_none())));
    };
    let message = format!("error when evicting pod {pod}: {refusal}");
    if world.blocked_drains.insert(id) {
        world.event(machine, Event::Normal("DrainRequeued"), || {
            format!("Node drain requeued: {message}")
        });
    }
    let (condition, now) =
        (Condition::new("Drained", false).because("DrainError", &message), world.now);
    status::update(world, id, |status| status.conditions.set(condition, now))?;
    // A budget's next change wakes it. Nothing tells when anything else would let the Pod go.
    if refusal.code == Refusal::TOO_MANY_REQUESTS && refusal.message.contains("disruption budget") {
        Ok(false)
    } else {
        Err(refusal)
    }
}

pub(super) fn note_hooks(machine: &Machine, status: &mut MachineStatus, now: Time) {
    let hooks = &machine.spec.lifecycle_hooks;
    for (kind, operation, hooks) in [
        ("Drainable", "Drain", &hooks.pre_drain),
        ("Terminable", "Terminate", &hooks.pre_terminate),
    ] {
        let mut condition = Condition::new(kind, hooks.is_empty());
        if !hooks.is_empty() {
            let listed: Vec<_> = hooks
                .iter()
                .map(|Hook { name, owner }| format!("{{Name:{name} Owner:{owner}}}"))
                .collect();
            let message =
                format!("{operation} operation currently blocked by: [{}]", listed.join(" "));
            condition = condition.because("HookPresent", &message);
        }
        status.conditions.set(condition, now);
    }
}

pub(super) fn set_finalizers(world: &mut World, id: Id<Machine>, finalizers: Vec<Name>) -> Outcome {
    let body = || json!({"metadata": {"finalizers": finalizers}});
    world.patch(id, Patch::Object, body, |machine| {
        machine.meta.finalizers.clone_from(&finalizers)
    })?;
    if world.get(id).is_some_and(|machine| machine.meta.is_deleted() && finalizers.is_empty()) {
        world.remove(id);
    }
    Ok(())
}
