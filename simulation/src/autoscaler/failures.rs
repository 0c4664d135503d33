//! Scale-ups that time out or fail, and the Machines that they leave behind.

use super::deadlines::Deadlines;
use super::groups::Group;
use super::report::Report;
use super::resize;
use crate::objects::{Settings, count};
use crate::time::format_duration;
use crate::world::{Event, World};

/// Closes a group's request if it is met, late or failed, and backs off from the last two.
pub(super) fn review_request(
    world: &mut World,
    settings: &Settings,
    report: &Report,
    group: &mut Group,
    deadlines: &mut Deadlines,
) {
    let now = world.now;
    let is_new = |machine: &&_| !group.memory.known_failures.contains(*machine);
    let failures = count(group.failed.iter().filter(is_new).count());
    group.memory.known_failures = group.failed.iter().copied().collect();
    let is_met = group.target <= group.counts.ready + group.counts.unready;
    if let Some(mut request) = group.memory.request.take().filter(|_| !is_met) {
        let set = group.set.clone();
        if deadlines.passed(request.made + group.max_provision_time(settings)) {
            let (id, waited) = (set.group_id(), format_duration(now.since(request.made)));
            let message =
                || format!("Nodes added to group {id} failed to register within {waited}");
            report.event(world, Event::Warning("ScaleUpTimedOut"), message);
            resize::back_off(
                group,
                now,
                "timeout",
                format!("Scale-up timed out for node group {id} after {waited}"),
            );
        } else {
            if failures > 0 {
                let cause = "Machine provisioning failed";
                report.event(world, Event::Warning("ScaleUpFailed"), || {
                    format!("Failed adding {failures} nodes to group {} due to Other.ProvisioningFailed; source errors: {cause}", set.group_id())
                });
                resize::back_off(group, now, "ProvisioningFailed", cause.to_owned());
            }
            request.increase -= failures;
            group.memory.request = Some(request).filter(|request| request.increase > 0);
        }
    }
    group.is_backed_off =
        group.memory.backoff.as_ref().is_some_and(|backoff| !deadlines.passed(backoff.until()));
}

/// Removes the Machines that never joined, as far as the minimum allows.
pub(super) fn remove_unregistered(
    world: &mut World,
    report: &Report,
    group: &mut Group,
    deadlines: &mut Deadlines,
) {
    let removable =
        usize::try_from(group.target - group.min).unwrap_or(0).min(group.long_unregistered.len());
    let machines = &group.long_unregistered[..removable];
    if machines.is_empty() {
        return;
    }
    let Ok(target) = resize::remove_machines(world, group.id, machines) else {
        return deadlines.look_again();
    };
    group.target = target;
    group.counts.long_unregistered -= count(removable);
    for machine in machines.iter().filter_map(|id| world.get(*id)).collect::<Vec<_>>() {
        let message = || {
            format!(
                "Removed unregistered node pending-machine-{}_{}",
                machine.meta.namespace, machine.meta.name
            )
        };
        report.event(world, Event::Normal("DeleteUnregistered"), message);
    }
}

/// Removes all of a group's failed Machines, or none if that would take it below its minimum.
pub(super) fn remove_failed(world: &mut World, group: &mut Group, deadlines: &mut Deadlines) {
    if !group.failed.is_empty() && group.target - count(group.failed.len()) >= group.min {
        match resize::remove_machines(world, group.id, &group.failed) {
            Ok(target) => group.target = target,
            Err(_) => deadlines.look_again(),
        }
    }
}

/// Lowers a target that no Machines have come for. It says whether it did.
pub(super) fn correct_target(
    world: &mut World,
    settings: &Settings,
    group: &mut Group,
    deadlines: &mut Deadlines,
) -> bool {
    let counts = group.counts;
    let (registered, coming) =
        (counts.registered(), counts.unregistered + counts.long_unregistered);
    let numbers = (registered, group.target);
    let known = group.memory.mismatch.take().filter(|(known, _)| *known == numbers);
    if registered + coming == 0 || registered + coming >= group.target || registered < group.min {
        return false;
    }
    let (_, since) = *group.memory.mismatch.insert(known.unwrap_or((numbers, world.now)));
    if !deadlines.passed(since + group.max_provision_time(settings)) {
        return false;
    }
    deadlines.look_again();
    let is_lowered = resize::set_replicas(world, group.id, registered).is_ok();
    if is_lowered {
        group.target = registered;
    }
    is_lowered
}
