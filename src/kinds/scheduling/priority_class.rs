//! PriorityClass.

use apimachinery::field::FieldError;
use apimachinery::options::DeleteOptions;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{ApiError, Object};
use openapi::view::prelude::*;
use openapi::view::scheduling_v1::{PriorityClass, PriorityClassMut};
use serde_json::{Value, json};

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::checks::required_one_of;
use crate::kinds::core::pod::validation::PREEMPTION_POLICIES;
use crate::registry::Kind;

const MAX_USER_PRIORITY: i64 = 1_000_000_000;

/// The name, the priority and the description of those that exist at the start.
const SYSTEM: [(&str, i64, &str); 2] = [
    (
        "system-node-critical",
        2_000_001_000,
        "Used for system critical pods that must not be moved from their current node.",
    ),
    (
        "system-cluster-critical",
        2_000_000_000,
        "Used for system critical pods that must run in the cluster, but can be moved to another \
         node if necessary.",
    ),
];

pub fn kind() -> Kind {
    Resource::built_in("scheduling.k8s.io/v1", "priorityclasses", Classes).into()
}

pub fn initial() -> [Value; 2] {
    SYSTEM.map(|(name, value, description)| {
        json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
            "metadata": {"name": name, "generation": 1},
            "value": value, "description": description, "preemptionPolicy": "PreemptLowerPriority",
        })
    })
}

struct Classes;

impl Strategy for Classes {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        PriorityClassMut::of(object).preemption_policy().set_default("PreemptLowerPriority");
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        PriorityClassMut::of(object).metadata().generation().set(1);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let class = PriorityClass::of(object);
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        if object.name().starts_with("system-") {
            errors.extend(system_fault(class).map(|why| {
                class.metadata().name().forbidden(format!(
                    "priority class names with 'system-' prefix are reserved for system use only. \
                     error: {why}"
                ))
            }));
        } else if class.value() > MAX_USER_PRIORITY {
            errors.push(class.value().forbidden(format!(
                "maximum allowed value of a user defined priority is {MAX_USER_PRIORITY}"
            )));
        }
        errors.extend(required_one_of(class.preemption_policy().or_zero(), &PREEMPTION_POLICIES));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let (class, before) = (PriorityClass::of(new), PriorityClass::of(old));
        let mut errors = metadata::update_errors(new, old);
        if !class.value().same_as(before.value()) {
            errors.push(class.value().forbidden("may not be changed in an update."));
        }
        errors.extend(class.preemption_policy().immutable(before.preemption_policy()));
        errors
    }

    fn check_delete(&self, request: &Request, _: &DeleteOptions) -> Result<(), ApiError> {
        let target = &request.target;
        if SYSTEM.iter().any(|(name, ..)| *name == target.name) {
            let why = "this is a system priority class and cannot be deleted";
            return Err(ApiError::forbidden(target.resource.group_resource(), &target.name, why));
        }
        Ok(())
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::typed("integer", "Value", "The priority that its Pods get."),
            Column::typed("boolean", "Global-Default", "Whether Pods that name no class get it."),
            Column::age(),
            Column::text("PreemptionPolicy", "Whether its Pods may displace lesser ones."),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let class = PriorityClass::of(object);
        vec![
            object.name().into(),
            class.value().value().into(),
            class.global_default().value().into(),
            age_cell(object, now),
            class.preemption_policy().or_zero().value().into(),
        ]
    }
}

fn system_fault(class: PriorityClass<'_>) -> Option<String> {
    let name = class.metadata().name();
    match SYSTEM.iter().find(|(known, ..)| name == *known) {
        None => Some(format!("{name} is not a known system priority class")),
        Some((_, value, _)) if class.value() != *value => {
            Some(format!("value of {name} PriorityClass must be {value}"))
        }
        Some(_) => (class.global_default().value())
            .then(|| format!("globalDefault of {name} PriorityClass must be false")),
    }
}
