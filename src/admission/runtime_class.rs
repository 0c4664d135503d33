//! RuntimeClass: gives a new Pod the overhead and the scheduling of its class.

use std::sync::Arc;

use apimachinery::go::quote;
use openapi::view::core_v1::{Pod, PodMut, PodSpec, Toleration};
use openapi::view::node_v1;
use openapi::view::prelude::*;
use serde_json::Value;

use super::{PODS, creates, forbidden, stored_one, unless_exported};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const CLASSES: &str = "node.k8s.io/runtimeclasses/";
const OTHER_OVERHEAD: &str =
    "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead";
/// Each toleration is compared with all others, so longer lists are only joined.
const MAX_MERGED: usize = 256;

pub struct RuntimeClass;

impl Plugin for RuntimeClass {
    fn handles(&self, attributes: &Attributes) -> bool {
        creates(attributes, PODS)
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        let Some(new) = unless_exported(new) else { return MaybeReady::ok(()) };
        let applied = class_of(attributes, Pod::of(new).spec())
            .and_then(|class| apply(node_v1::RuntimeClass::of(&class), PodMut::of(new)));
        applied.map_err(|why| forbidden(attributes, Some(new), why)).into()
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        // A restored Pod may have outlived its class.
        let pod = new.filter(|_| !attributes.request.is_restore()).map(Pod::of);
        let checked = pod.map_or(Ok(()), |pod| check_overhead(attributes, pod.spec()));
        checked.map_err(|why| forbidden(attributes, new, why)).into()
    }
}

/// Null for a Pod that names none.
fn class_of(attributes: &Attributes, spec: PodSpec<'_>) -> Result<Arc<Value>, String> {
    let Some(name) = spec.runtime_class_name().value() else { return Ok(Arc::default()) };
    let missing = || format!("pod rejected: RuntimeClass {} not found", quote(name));
    stored_one(attributes, CLASSES, name).ok_or_else(missing)
}

fn check_overhead(attributes: &Attributes, spec: PodSpec<'_>) -> Result<(), String> {
    let class = class_of(attributes, spec)?;
    let overhead = node_v1::RuntimeClass::of(&class).overhead();
    match (spec.overhead().same_as(overhead.or_zero().pod_fixed()), overhead.is_some()) {
        (true, _) => Ok(()),
        (false, true) => Err(OTHER_OVERHEAD.into()),
        (false, false) => Err(
            "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
                .into(),
        ),
    }
}

fn apply(class: node_v1::RuntimeClass<'_>, mut pod: PodMut<'_>) -> Result<(), String> {
    let mut spec = pod.spec();
    if let Some(overhead) = class.overhead().get().map(|overhead| overhead.pod_fixed()) {
        let given = spec.view().overhead();
        if !given.is_empty() && !given.same_as(overhead) {
            return Err(OTHER_OVERHEAD.into());
        }
        spec.overhead().set(overhead);
    }
    let Some(scheduling) = class.scheduling().get() else { return Ok(()) };
    for (key, value) in scheduling.node_selector().iter() {
        if let Some(given) = spec.view().node_selector().get(key).filter(|given| *given != value) {
            return Err(format!(
                "conflict: runtimeClass.scheduling.nodeSelector[{key}] = {value}; \
                 pod.spec.nodeSelector[{key}] = {given}"
            ));
        }
        spec.node_selector().insert(key, value);
    }
    let all = spec.view().tolerations().iter().chain(scheduling.tolerations());
    let merged = without_redundant(&all.collect::<Vec<_>>());
    spec.tolerations().set(merged);
    Ok(())
}

fn without_redundant(all: &[Toleration<'_>]) -> Vec<Value> {
    let is_redundant = |index: usize, each: Toleration<'_>| {
        let mut others = all.iter().enumerate();
        others
            .any(|(at, other)| if other.same_as(each) { at < index } else { covers(*other, each) })
    };
    let kept =
        (0..).zip(all).filter(|(at, each)| all.len() > MAX_MERGED || !is_redundant(*at, **each));
    kept.map(|(_, each)| each.json().clone()).collect()
}

/// Whether `wide` tolerates all that `narrow` does, and for as long.
fn covers(wide: Toleration<'_>, narrow: Toleration<'_>) -> bool {
    let seconds = |each: Toleration<'_>| each.toleration_seconds().value().unwrap_or(i64::MAX);
    let covers_value = match wide.operator().value() {
        "" | "Equal" => {
            narrow.operator() == "Equal"
                && narrow.value() == wide.value()
                && narrow.key() == wide.key()
        }
        "Exists" => wide.key().is_empty() || wide.key() == narrow.key(),
        _ => false,
    };
    covers_value
        && (wide.effect().is_empty() || wide.effect() == narrow.effect())
        && (wide.effect() != "NoExecute" || seconds(wide) >= seconds(narrow))
}
