//! MachineSets.

use std::sync::Arc;

use serde_json::json;

use crate::api::Refusal;
use crate::cluster::Work;
use crate::keys;
use crate::kind::Kind;
use crate::names::labels;
use crate::objects::{Hardware, Machine, MachineSet, MachineSetStatus, OwnerKey, count};
use crate::table::Id;
use crate::time::seconds;
use crate::world::{BURST, Outcome, Patch, World};

pub(crate) fn sync(world: &mut World, id: Id<MachineSet>) -> Outcome {
    let Some(set) =
        world.get(id).filter(|set| !set.meta.is_deleted() && set.selects_its_template())
    else {
        return Ok(());
    };
    publish_size(world, id, &set)?;
    for (orphan, machine) in world.machines.copy_owned_by(OwnerKey::orphans(&set.meta.namespace)) {
        if !set.spec.selector.is_empty() && is_member(&set, &machine) {
            world.set_controller(orphan, Some(set.meta.reference(Kind::MachineSet)))?;
        }
    }
    let mut members = members(world, &set);
    let wanted = usize::try_from(set.replicas).unwrap_or(0);
    let scaled = if members.len() < wanted {
        create(world, &set, (wanted - members.len()).min(BURST))
    } else {
        let surplus = members.len() - wanted;
        let first = if surplus > 0 { order_of_deletion(world, &set, &members) } else { Vec::new() };
        first.into_iter().take(surplus.min(BURST)).try_for_each(|id| world.delete(id))
    };
    if members.len() != wanted {
        members = self::members(world, &set);
    }

    let ready: Vec<_> = members.iter().filter_map(|id| world.linked(*id)?.1.ready_since).collect();
    let wait = seconds(set.spec.min_ready_seconds);
    let status = MachineSetStatus {
        observed_generation: set.meta.generation,
        replicas: count(members.len()),
        fully_labeled_replicas: count(members.len()),
        ready_replicas: count(ready.len()),
        available_replicas: count(
            ready
                .iter()
                .filter(|since| {
                    wait.is_zero() || world.reached(**since + wait, Work::MachineSet(id))
                })
                .count(),
        ),
        label_selector: set.spec.selector.to_query(),
    };
    if status != set.status {
        world.patch(
            id,
            Patch::Status,
            || json!({"status": status}),
            |set| set.status = status.clone(),
        )?;
    }
    scaled
}

fn is_member(set: &MachineSet, machine: &Machine) -> bool {
    !machine.meta.is_deleted() && set.spec.selector.matches(&machine.meta.labels)
}

fn members(world: &World, set: &MachineSet) -> Vec<Id<Machine>> {
    let owned = world.machines.owned_by(set.meta.owner_key(Kind::MachineSet));
    owned.filter(|(_, machine)| is_member(set, machine)).map(|(id, _)| id).collect()
}

/// Writes the size of the `providerSpec` where an autoscaler looks for it.
fn publish_size(world: &mut World, id: Id<MachineSet>, set: &MachineSet) -> Outcome {
    let hardware = &set.spec.hardware;
    let Some(size) = hardware.derived else { return Ok(()) };
    let mut annotations = labels([
        (keys::VCPU, &size.cpus.to_string()),
        (keys::MEMORY_MB, &size.memory_mib.to_string()),
        (keys::GPUS, &size.gpus.to_string()),
    ]);
    let is_ours = set.meta.annotations.contains_key(keys::SIZED_FROM);
    // Where the user wrote a part of the size, it stays theirs, and so does what is added to it.
    if !is_ours && annotations.keys().any(|key| set.meta.annotations.contains_key(key)) {
        annotations.retain(|key, _| !set.meta.annotations.contains_key(key));
    } else {
        annotations.insert(keys::SIZED_FROM.into(), "providerSpec".into());
    }
    if set
        .meta
        .annotation(keys::CAPACITY_LABELS)
        .is_none_or(|labels| labels.starts_with(keys::ARCH) && !labels.contains(','))
    {
        annotations.insert(
            keys::CAPACITY_LABELS.into(),
            format!("{}={}", keys::ARCH, hardware.architecture()).into(),
        );
    }
    world.annotate(id, &annotations)
}

/// Each Machine gets a copy of the set's size, timing and failure, so that a later change to those
/// is only for new Machines.
fn create(world: &mut World, set: &MachineSet, count: usize) -> Outcome {
    let spec = &set.spec;
    let mut meta = set.meta.child(Kind::MachineSet);
    meta.labels.clone_from(&spec.template.labels);
    meta.annotations = set.meta.annotations.clone();
    meta.annotations.retain(|key, _| Hardware::reads(key));
    meta.annotations.extend(spec.template.annotations.clone());
    meta.finalizers = vec![keys::MACHINE_FINALIZER.into()];
    let hardware = Arc::new(Hardware::read(&meta.annotations, spec.hardware.instance.clone()));
    let machine =
        Machine { meta, spec: spec.machine.clone(), hardware, status: Default::default() };
    for _ in 0..count {
        let limit = world.config.max_machines;
        let created = if world.machines.len() < limit {
            world.create(machine.clone(), || json!({"spec": spec.written_machine}))
        } else {
            world.has_met_a_limit = true;
            Err(Refusal::new(
                Refusal::FORBIDDEN,
                format!("the simulated cluster is limited to {limit} Machines"),
            ))
        };
        created.map_err(|refusal| world.report(set, "FailedCreate", "Error creating", refusal))?;
    }
    Ok(())
}

fn order_of_deletion(world: &World, set: &MachineSet, members: &[Id<Machine>]) -> Vec<Id<Machine>> {
    let mut machines: Vec<_> =
        members.iter().filter_map(|id| Some((*id, world.machines.get(*id)?))).collect();
    machines.sort_by_key(|(_, machine)| machine.meta.created());
    match &*set.spec.delete_policy {
        "Oldest" => {}
        "Newest" => machines.reverse(),
        _ => machines.sort_by_key(|(_, machine)| machine.node_name().is_some()),
    }
    let is_marked = |machine: &Machine| {
        keys::DELETE_MACHINE
            .iter()
            .any(|key| machine.meta.annotation(key).is_some_and(|mark| !mark.is_empty()))
    };
    // A marked Machine goes before a failed one, or the autoscaler's drained Node would stay.
    machines.sort_by_cached_key(|(_, machine)| (!is_marked(machine), !machine.has_failed()));
    machines.into_iter().map(|(id, _)| id).collect()
}
