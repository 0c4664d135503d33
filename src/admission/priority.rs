//! Priority: gives a new Pod the priority of its class, and keeps to one default class.

use std::sync::Arc;

use apimachinery::{ApiError, Object};
use openapi::view::core_v1::{Pod, PodMut};
use openapi::view::prelude::*;
use openapi::view::scheduling_v1::PriorityClass;
use serde_json::Value;

use super::{PODS, forbidden, is_about, stored, stored_one, unless_exported};
use crate::kinds::scheduling::priority_class;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

const CLASSES: &str = "scheduling.k8s.io/priorityclasses/";

pub struct Priority;

impl Plugin for Priority {
    fn handles(&self, attributes: &Attributes) -> bool {
        attributes.operation != Operation::Delete
            && (is_about(attributes, PODS) || is_about(attributes, CLASSES))
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        match (new.filter(|_| is_about(attributes, PODS)), attributes.old) {
            (Some(new), Some(old)) => {
                let (mut pod, before) = (PodMut::of(new), Pod::of(old).spec());
                pod.spec().priority().set_default(before.priority());
                pod.spec().preemption_policy().set_default(before.preemption_policy());
                MaybeReady::ok(())
            }
            (new, _) => unless_exported(new).map_or(Ok(()), |new| resolve(attributes, new)).into(),
        }
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        if let Some(class) = new.filter(|_| is_about(attributes, CLASSES))
            && PriorityClass::of(class).global_default().value()
            && let Some(other) = default_class(attributes)
            && (attributes.old.is_none() || other.name() != class.name())
        {
            let why = format!(
                "PriorityClass {} is already marked as default. Only one default can exist",
                other.name()
            );
            return Err(forbidden(attributes, new, why)).into();
        }
        MaybeReady::ok(())
    }
}

/// A race can leave several defaults, and then the lowest counts.
fn default_class(attributes: &Attributes) -> Option<Arc<Value>> {
    let classes = stored(attributes, CLASSES).into_iter();
    let defaults = classes.filter(|class| PriorityClass::of(class).global_default().value());
    defaults.min_by_key(|class| PriorityClass::of(class).value().value())
}

fn resolve(attributes: &Attributes, new: &mut Value) -> Result<(), ApiError> {
    let spec = Pod::of(new).spec();
    let refuse = |why: String| forbidden(attributes, Some(new), why);
    let class = match spec.priority_class_name().value() {
        "" => default_class(attributes).unwrap_or_default(),
        // The system's classes aren't stored where files are only judged.
        name => stored_one(attributes, CLASSES, name)
            .or_else(|| {
                priority_class::initial().into_iter().find(|it| it.name() == name).map(Arc::new)
            })
            .ok_or_else(|| refuse(format!("no PriorityClass with name {name} was found")))?,
    };
    let priority = PriorityClass::of(&class).value().value();
    let policy = PriorityClass::of(&class).preemption_policy().value();
    let policy = policy.unwrap_or("PreemptLowerPriority");
    let contradiction = |field: &str, given: String, computed: String| {
        Err(refuse(format!(
            "the {field} ({given}) must not be provided in pod spec; priority admission controller \
             computed {computed} from the given PriorityClass name"
        )))
    };
    if let Some(given) = spec.priority().value().filter(|given| *given != priority) {
        return contradiction("integer value of priority", given.to_string(), priority.to_string());
    }
    if let Some(given) = spec.preemption_policy().value().filter(|given| *given != policy) {
        return contradiction("string value of PreemptionPolicy", given.into(), policy.into());
    }
    let mut pod = PodMut::of(new);
    pod.spec().priority_class_name().set(class.name());
    pod.spec().priority().set(priority);
    pod.spec().preemption_policy().set(policy);
    Ok(())
}
