//! A Machine's way to becoming a Node.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{deletion, node, status};
use crate::cluster::{Cluster, Work};
use crate::keys;
use crate::kind::Kind;
use crate::kubelet::healthy_conditions;
use crate::names::{Labels, Name, labels};
use crate::objects::{Address, Condition, Failure, Hardware, Machine, Node, ObjectReference};
use crate::table::Id;
use crate::time::Time;
use crate::world::{Event, Outcome, Patch, World};

const PLACEMENT_LABELS: [&str; 3] = [
    "machine.openshift.io/instance-type",
    "machine.openshift.io/region",
    "machine.openshift.io/zone",
];

pub(crate) fn sync(world: &mut World, id: Id<Machine>) -> Outcome {
    let Some(machine) = world.get(id) else { return Ok(()) };
    if machine.meta.is_deleted() {
        return deletion::sync(world, id, &machine);
    }
    if !machine.meta.finalizers.iter().any(|name| &**name == keys::MACHINE_FINALIZER) {
        let finalizers = [&machine.meta.finalizers[..], &[keys::MACHINE_FINALIZER.into()]].concat();
        return deletion::set_finalizers(world, id, finalizers);
    }
    if machine.has_failed() {
        return Ok(());
    }
    if machine.node_name().is_none() {
        return provision(world, id, &machine);
    }
    let now = world.now;
    status::update(world, id, |status| deletion::note_hooks(&machine, status, now))?;
    match world.node_of(&machine).map(|(id, node)| (id, node.clone())) {
        Some((node_id, node)) => pass_on(world, &machine, node_id, &node),
        None => Ok(()),
    }
}

/// A Machine that somebody else made for a MachineSet has that set's size.
pub(crate) fn hardware_of(cluster: &Cluster, machine: &Machine) -> Arc<Hardware> {
    let set = cluster
        .machine_sets
        .controller_of(&machine.meta)
        .filter(|_| machine.hardware.declared.is_none());
    set.map_or(&machine.hardware, |(_, set)| &set.spec.hardware).clone()
}

/// When its Node joins.
pub(crate) fn joins_at(machine: &Machine, hardware: &Hardware) -> Time {
    machine.meta.created() + hardware.provision_time
}

fn provision(world: &mut World, id: Id<Machine>, machine: &Machine) -> Outcome {
    let (hardware, now) = (hardware_of(world, machine), world.now);
    // Pools that are there from the start don't fail.
    let failure = hardware.failure.filter(|_| !world.starting);
    if failure == Some(Failure::InsufficientCapacity) {
        return fail(world, id, machine);
    }
    let (work, joins) = (Work::Machine(id), joins_at(machine, &hardware));
    let boots = machine.meta.created() + hardware.provision_time / 4;
    let node = node::node_of(&machine.meta.name, &machine.spec, &hardware);
    if node.is_none() && machine.status.phase.is_none() {
        world.event(machine, Event::Warning("FailedValidate"), || hardware.unknown_size());
    }
    let Some(mut node) =
        node.filter(|_| failure.is_none() && (world.starting || world.reached(boots, work)))
    else {
        return status::update(world, id, |status| {
            status.phase.get_or_insert_with(|| "Provisioning".into());
            let missing = Condition::new("InstanceExists", false)
                .because("InstanceNotCreated", "Instance has not been created");
            status.conditions.set(missing, now);
            deletion::note_hooks(machine, status, now);
        });
    };
    if machine.spec.provider_id.is_empty() {
        node.spec.provider_id = format!("simulated:///{}", machine.meta.full_name()).into();
        let state = labels([(keys::INSTANCE_STATE, "running")]);
        let (provider_id, placement) =
            (&node.spec.provider_id, node::placement(&hardware, PLACEMENT_LABELS));
        let body = || json!({"metadata": {"annotations": state, "labels": placement}, "spec": {"providerID": provider_id}});
        world.patch(id, Patch::Object, body, |machine| {
            Arc::make_mut(&mut machine.spec).provider_id = provider_id.clone();
            machine.meta.annotations.extend(state.clone());
            machine.meta.labels.extend(placement.clone());
        })?;
    }
    let addresses = vec![Address { kind: "Hostname".into(), address: machine.meta.name.clone() }];
    let node_ref = if world.starting || world.reached(joins, work) {
        Some(join(world, machine, node, &addresses)?)
    } else {
        None
    };
    status::update(world, id, |status| {
        status.phase = Some(if node_ref.is_some() { "Running" } else { "Provisioned" }.into());
        (status.node_ref, status.addresses) = (node_ref, addresses);
        status.conditions.set(Condition::new("InstanceExists", true), now);
        deletion::note_hooks(machine, status, now);
    })
}

fn fail(world: &mut World, id: Id<Machine>, machine: &Machine) -> Outcome {
    let message = "the cloud has no capacity for this instance type";
    world.annotate(id, &labels([(keys::INSTANCE_STATE, "Unknown")]))?;
    status::update(world, id, |status| {
        status.phase = Some("Failed".into());
        (status.error_reason, status.error_message) =
            (Some("InsufficientResources".into()), Some(message.into()));
    })?;
    world.event(machine, Event::Warning("FailedCreate"), || message.to_owned());
    Ok(())
}

/// Creates the Node, unless that was done just before a restart.
fn join(
    world: &mut World,
    machine: &Machine,
    mut node: Node,
    addresses: &[Address],
) -> Outcome<ObjectReference> {
    let is_ours = |(_, found): &(_, &Arc<Node>)| found.spec.provider_id == node.spec.provider_id;
    let id = match world.node_named(&node.meta.name).filter(is_ours) {
        Some((id, _)) => id,
        None => {
            // The autoscaler trusts a Node as a template once it has been ready for a minute.
            let since =
                if world.starting { world.now - Duration::from_secs(3600) } else { world.now };
            healthy_conditions()
                .into_iter()
                .for_each(|condition| node.status.conditions.set(condition, since));
            node.meta.annotations.insert(keys::MACHINE.into(), machine.meta.full_name().into());
            let created = world.create(node.clone(), || node::to_json(&node, &addresses));
            created.map_err(|refusal| {
                world.report(machine, "FailedCreate", "Error registering the Node", refusal)
            })?
        }
    };
    let meta = world.get(id).map(|node| node.meta.clone()).unwrap_or_default();
    Ok(ObjectReference { api_version: Name::default(), ..ObjectReference::to(Kind::Node, &meta) })
}

/// Gives the Node what the Machine's spec has gained. Nothing is taken from it.
fn pass_on(world: &mut World, machine: &Machine, id: Id<Node>, node: &Node) -> Outcome {
    let wanted = &machine.spec.metadata;
    let missing: Labels = wanted
        .labels
        .clone()
        .into_iter()
        .filter(|(key, value)| node.meta.labels.get(key) != Some(value))
        .collect();
    if !missing.is_empty() {
        let body = || json!({"metadata": {"labels": missing}});
        world.patch(id, Patch::Object, body, |node| node.meta.labels.extend(missing.clone()))?;
    }
    world.annotate(id, &wanted.annotations)?;
    let missing = machine
        .spec
        .taints
        .iter()
        .filter(|taint| !node.spec.taints.iter().any(|has| has.is_same_kind(taint)));
    world.set_taints(
        id,
        node.spec.taints.iter().chain(missing).cloned().collect(),
        node.spec.unschedulable,
    )
}
