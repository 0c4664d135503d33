//! The autoscaler's writes to MachineSets and Machines.

use serde_json::json;

use super::backoff::Backoff;
use super::groups::{Group, Request};
use super::report::Report;
use crate::api::Refusal;
use crate::keys;
use crate::names::labels;
use crate::objects::{Machine, MachineSet};
use crate::table::Id;
use crate::time::Time;
use crate::world::{Event, Outcome, Patch, World};

pub(super) fn set_replicas(world: &mut World, id: Id<MachineSet>, replicas: i32) -> Outcome {
    world.patch(
        id,
        Patch::Object,
        || json!({"spec": {"replicas": replicas}}),
        |set| {
            set.replicas = replicas;
            set.meta.generation += 1;
        },
    )
}

pub(super) fn back_off(group: &mut Group, now: Time, code: &'static str, message: String) {
    group.memory.backoff = Some(Backoff::after(group.memory.backoff.as_ref(), now, code, message));
    group.is_backed_off = true;
}

/// Raises a group's target, and opens a request. If that is refused, the group backs off.
pub(super) fn grow(
    world: &mut World,
    report: &Report,
    group: &mut Group,
    increase: i32,
) -> Outcome {
    let (set, old, new, max) =
        (group.set.clone(), group.target, group.target + increase, group.max);
    let sizes = || format!("to {new} instead of {old} (max: {max})");
    let event = Event::Normal("ScaledUpGroup");
    report.event(world, event, || {
        format!("Scale-up: setting group {} size {}", set.group_id(), sizes())
    });
    if let Err(refusal) = set_replicas(world, group.id, new) {
        let message = || format!("Scale-up failed for group {}: {refusal}", set.group_id());
        report.event(world, Event::Warning("FailedToScaleUpGroup"), message);
        back_off(
            group,
            world.now,
            "cloudProviderError",
            format!("failed to increase node group size: {refusal}"),
        );
        return Err(refusal);
    }
    report
        .event(world, event, || format!("Scale-up: group {} size set {}", set.group_id(), sizes()));
    let increase =
        increase.saturating_add(group.memory.request.map_or(0, |request| request.increase));
    (group.target, group.memory.request) = (new, Some(Request { increase, made: world.now }));
    Ok(())
}

/// Marks Machines, and lowers the replicas so that their MachineSet deletes them. It returns the
/// replicas that are left.
pub(super) fn remove_machines(
    world: &mut World,
    id: Id<MachineSet>,
    machines: &[Id<Machine>],
) -> Outcome<i32> {
    let Some(set) = world.get(id) else { return Ok(0) };
    let living = machines
        .iter()
        .filter(|id| world.machines.get(**id).is_some_and(|machine| !machine.meta.is_deleted()));
    let living: Vec<_> = living.copied().collect();
    let replicas = set.replicas - i32::try_from(living.len()).unwrap_or(i32::MAX);
    if living.is_empty() {
        return Ok(replicas);
    }
    if replicas < world.limits_of(&set).map_or(0, |(min, _)| min.max(0)) {
        return Err(Refusal::new(Refusal::CONFLICT, "min size reached, nodes will not be deleted"));
    }
    let time = world.now.to_string();
    let mark = labels(keys::DELETE_MACHINE.map(|key| (key, time.as_str())));
    living.iter().try_for_each(|machine| world.annotate(*machine, &mark))?;
    set_replicas(world, id, replicas).map(|()| replicas)
}
