//! The `resize` subresource: new CPU and memory for containers that keep running.

use apimachinery::field::FieldError;
use openapi::view::core_v1::{Container, ContainerMut, Pod, PodMut, PodSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use super::parts::{is_mirror, is_sidecar, is_windows};
use super::resources::qos_class;
use super::update::{refusal, validate_whole};

type Containers<'a> = List<'a, Container<'a>>;

fn lists(spec: PodSpec<'_>) -> [Containers<'_>; 2] {
    [spec.containers(), spec.init_containers()]
}

/// Keeps only the changes of resources, unless validation must see that containers were changed.
pub fn prepare(pod: &mut PodMut<'_>, old: Pod<'_>) {
    let (now, before) = (lists(pod.view().spec()), lists(old.spec()));
    if now.map(List::len) != before.map(List::len) {
        return;
    }
    let [containers, init_containers] = [0, 1].map(|list| resized(now[list], before[list]));
    let mut spec = pod.spec();
    spec.set(old.spec());
    spec.containers().set(containers);
    spec.init_containers().set(init_containers);
}

fn resized(now: Containers<'_>, before: Containers<'_>) -> Value {
    if now.iter().zip(before).any(|(now, before)| now.name() != before.name()) {
        return now.json().clone();
    }
    let resize = |(now, before): (Container<'_>, Container<'_>)| {
        let mut merged = before.json().clone();
        let mut container = ContainerMut::of(&mut merged);
        container.resources().set(now.resources());
        container.resize_policy().set(now.resize_policy());
        merged
    };
    now.iter().zip(before).map(resize).collect()
}

pub fn validate(new: Pod<'_>, old: Pod<'_>) -> Vec<FieldError> {
    let (spec, before) = (new.spec(), old.spec());
    let own = [spec, before].map(|spec| spec.resources().or_zero());
    if own.iter().any(|own| !own.limits().is_empty() || !own.requests().is_empty()) {
        return refusal("pods with pod-level resources cannot be resized");
    } else if is_mirror(old) {
        return refusal("static pods cannot be resized");
    } else if is_windows(before) {
        return refusal("windows pods cannot be resized");
    }

    let mut errors = validate_whole(new, old);
    let class = new.status().qos_class();
    if class != qos_class(spec) {
        let why = "Pod QOS Class may not change as a result of resizing";
        errors.push(class.at(spec.trail()).invalid(why));
    }
    let running =
        old.status().container_statuses().iter().find(|it| it.state().running().is_some());
    if running.is_some_and(|status| status.resources().is_none()) {
        errors.push(spec.forbidden("Pod running on node without support for resize"));
    }
    let misplaced = order_errors(spec, before);
    if !misplaced.is_empty() {
        return [errors, misplaced].concat();
    }

    let regular = spec.containers().iter().zip(before.containers());
    let init = spec.init_containers().iter().zip(before.init_containers());
    for (now, before) in init.clone().filter(|(_, it)| is_sidecar(*it)).chain(regular.clone()) {
        let (now, before) = (now.resources(), before.resources());
        let sides = [
            ("requests", now.requests(), before.requests()),
            ("limits", now.limits(), before.limits()),
        ];
        for (side, now, before) in sides {
            if before.keys().any(|name| !now.contains_key(name)) {
                errors.push(now.forbidden(format!("resource {side} cannot be removed")));
            }
        }
    }
    for _ in regular.filter(|(now, before)| !is_only_resized(*now, *before)) {
        errors.push(spec.forbidden("only cpu and memory resources are mutable"));
    }
    for (now, before) in init {
        errors.extend(match is_sidecar(now) {
            true => (!is_only_resized(now, before)).then(|| {
                spec.forbidden("only cpu and memory resources for sidecar containers are mutable")
            }),
            false => (!now.same_as(before))
                .then(|| spec.forbidden("resources for non-sidecar init containers are immutable")),
        });
    }
    errors
}

fn order_errors(new: PodSpec<'_>, old: PodSpec<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let lists = lists(new).into_iter().zip(lists(old)).zip(["containers", "initContainers"]);
    for ((now, before), what) in lists {
        if now.len() != before.len() {
            errors.push(now.forbidden(format!("{what} may not be added or removed on resize")));
            continue;
        }
        for (now, _) in now.iter().zip(before).filter(|(now, before)| now.name() != before.name()) {
            let why = format!("{what} may not be renamed or reordered on resize");
            errors.push(now.name().forbidden(why));
        }
    }
    errors
}

/// Whether two containers differ in nothing but CPU and memory.
fn is_only_resized(now: Container<'_>, before: Container<'_>) -> bool {
    let [now, before] = [now, before].map(|container| {
        let mut rest = container.json().clone();
        let mut container = ContainerMut::of(&mut rest);
        container.resources().limits().retain(|name, _| !matches!(name, "cpu" | "memory"));
        container.resources().requests().retain(|name, _| !matches!(name, "cpu" | "memory"));
        rest
    });
    Container::of(&now).same_as(Container::of(&before))
}
