//! The rules for a MachineSet.

use std::collections::HashMap;

use apimachinery::field::FieldPath;
use apimachinery::go::quote;
use simulation::{Kind, Name, Resources};

use super::autoscalers::Claims;
use super::inventory::Inventory;
use super::model::Model;
use super::rule::{Rule, Warnings};
use crate::autoscaling::types::{self, MachineSet, Scaled};
use crate::autoscaling::{gpu, operator};
use crate::kinds::core::node::TAINT_EFFECTS;
use crate::load::Accepted;

const KIND: &str = "MachineSet";
const MACHINE: FieldPath<'static> = FieldPath::Root("spec.template.spec");

/// A MachineSet that the files settle.
pub struct Pool {
    /// Its least and most replicas, if it is autoscaled and the files settle those too.
    pub limits: Option<(i64, i64)>,
    /// What one of its Nodes has.
    pub capacity: Option<Resources>,
    /// The type of its GPUs, by its Nodes' label.
    pub accelerator: Option<Name>,
}

pub fn check(inventory: &Inventory<'_>, claims: &Claims, warnings: &mut Warnings) -> Vec<Pool> {
    inventory.accepted(KIND).for_each(|set| check_template(set, warnings));

    let mut model = Model::new(inventory);
    model.add_all(Kind::MachineSet);
    let modelled = model.simulation.pools();
    let modelled: HashMap<_, _> =
        modelled.iter().map(|it| ((&*it.namespace, &*it.name), it)).collect();

    let mut pools = Vec::new();
    for ((namespace, name), object) in inventory.settled(KIND) {
        let claimed = claims.limits.get(&(namespace.into(), name.into())).copied();
        let limits = claimed.unwrap_or_else(|| operator::annotated_limits(&object.document.value));
        let modelled = modelled.get(&(namespace, name));
        let size = modelled.map(|pool| &pool.capacity);
        let accelerator = modelled.and_then(|pool| pool.labels.get(gpu::ACCELERATOR).cloned());
        if let Some(limits) = limits {
            check_replicas(object, limits, size.and_then(|size| size.as_ref().err()), warnings);
        }
        pools.push(Pool { limits, accelerator, capacity: size.and_then(|size| size.clone().ok()) });
    }
    pools
}

fn check_template(set: &Accepted, warnings: &mut Warnings) {
    let (document, machine) = (&set.document, set.view::<MachineSet>().spec.template.spec);
    let taints = MACHINE.field("taints");
    for (index, taint) in machine.taints.iter().flatten().enumerate() {
        if !TAINT_EFFECTS.contains(&taint.effect.as_str()) {
            let message = format!(
                "{} is none of {}, so the API server would refuse the taint and no Node would get it",
                quote(&taint.effect),
                TAINT_EFFECTS.join(", ")
            );
            warnings.add(
                Rule::BadTaintEffect,
                document,
                taints.index(index).field("effect"),
                message,
            );
        }
    }
    if machine.provider_spec.and_then(|it| it.value).is_none() && !document.caveats.is_patched() {
        let message = "it has no value, so no Machine could be provisioned; a cluster on a cloud refuses such a MachineSet";
        warnings.add(Rule::NoProviderSpec, document, MACHINE.field("providerSpec"), message.into());
    }
}

fn check_replicas(
    set: &Accepted,
    (min, max): (i64, i64),
    no_size: Option<&String>,
    warnings: &mut Warnings,
) {
    let document = &set.document;
    // As written: where they are left out, an apply keeps the autoscaler's.
    let replicas = types::read::<Scaled>(&document.value).spec.replicas;
    let outside = match replicas {
        Some(replicas) if replicas < min => Some(format!(
            "{replicas} is below the pool's minimum of {min}; each apply would take it there, and the autoscaler raises it only for pending Pods or under enforceNodeGroupMinSize"
        )),
        Some(replicas) if replicas > max => Some(format!(
            "{replicas} is above the pool's maximum of {max}; each apply would take it there, and the autoscaler removes only Nodes that are unneeded"
        )),
        _ => None,
    };
    if let Some(message) = outside {
        warnings.add(Rule::ReplicasOutsideLimits, document, "spec.replicas", message);
    }
    if let Some(why) = no_size.filter(|_| min == 0 || replicas == Some(0)) {
        let message = format!(
            "unless the cloud's controller fills in a size, the autoscaler could never grow this pool from zero, since {why}"
        );
        warnings.add(Rule::UnknownSize, document, MACHINE.field("providerSpec"), message);
    }
}
