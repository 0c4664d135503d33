//! What a Pod counts for in a quota, and which scopes it is in.

use std::collections::BTreeSet;

use openapi::view::core_v1::{Container, Pod, PodSpec};
use openapi::view::prelude::*;

use crate::kinds::common::cells::joined;
use crate::kinds::core::pod::parts::{affinity_terms, has_finished, pod_affinities};
use crate::kinds::core::pod::resources::{self, Amounts};
use crate::kinds::core::resources::{COMPUTE, is_huge_pages, is_native};

pub fn tracks(name: &str) -> bool {
    let requested = name.strip_prefix("requests.");
    COMPUTE.contains(&name.strip_prefix("limits.").or(requested).unwrap_or(name))
        || is_huge_pages(requested.unwrap_or(name))
        || requested.is_some_and(|name| !is_native(name))
}

/// Completes a `usage` that counts the Pod.
pub fn add_usage(pod: Pod, usage: &mut Amounts) {
    if has_finished(pod) {
        usage.remove("pods");
        return;
    }
    for (name, amount) in resources::requests(pod.spec()) {
        let names = [format!("requests.{name}"), name].into_iter();
        usage.extend(names.filter(|name| tracks(name)).map(|name| (name, amount)));
    }
    let limits = resources::limits(pod.spec())
        .into_iter()
        .map(|(name, each)| (format!("limits.{name}"), each));
    usage.extend(limits.filter(|(name, _)| tracks(name)));
}

/// Under a quota of CPU or memory, each container must say how much it needs, or the Pod must.
pub fn omissions(spec: PodSpec, tracked: &[&str]) -> Option<String> {
    let own = spec.resources().or_zero();
    let omission = |name: &&str| {
        let (side, resource) = name.split_once('.').unwrap_or(("requests", name));
        let omits = |container: &Container| {
            let asked = container.resources();
            !if side == "limits" { asked.limits() } else { asked.requests() }.contains_key(resource)
        };
        let containers = spec.containers().iter().chain(spec.init_containers()).filter(omits);
        let names: BTreeSet<_> = containers.map(|container| container.name().value()).collect();
        (matches!(resource, "cpu" | "memory") && !names.is_empty())
            .then(|| format!("{name} for: {}", joined(names)))
    };
    let all: Vec<_> = tracked.iter().filter_map(omission).collect();
    (!all.is_empty() && own.requests().is_empty() && own.limits().is_empty())
        .then(|| format!("must specify {}", all.join("; ")))
}

pub fn has_deadline(pod: Pod) -> bool {
    pod.spec().active_deadline_seconds().is_some()
}

/// The values that a Pod has for a scope. Most scopes have one or none.
pub fn members<'a>(pod: Pod<'a>, scope: &str) -> Option<Vec<&'a str>> {
    let spec = pod.spec();
    let is_member = match scope {
        "Terminating" => has_deadline(pod),
        "NotTerminating" => !has_deadline(pod),
        "BestEffort" => resources::qos_class(spec) == "BestEffort",
        "NotBestEffort" => resources::qos_class(spec) != "BestEffort",
        "PriorityClass" => !spec.priority_class_name().is_empty(),
        "CrossNamespacePodAffinity" => (pod_affinities(spec).into_iter().flat_map(affinity_terms))
            .any(|term| !term.namespaces().is_empty() || term.namespace_selector().is_some()),
        _ => return None,
    };
    Some(Vec::from_iter(is_member.then(|| spec.priority_class_name().value())))
}
