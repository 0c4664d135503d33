//! Ways into a Pod that many rules need.

use apimachinery::time::Time;
use openapi::view::core_v1::{
    Container, ContainerMut, Pod, PodAffinity, PodAffinityTerm, PodMut, PodSpec, PodSpecMut,
};
use openapi::view::prelude::*;
use serde_json::json;

pub const MIRROR_ANNOTATION: &str = "kubernetes.io/config.mirror";

/// The init, regular and ephemeral containers, in that order.
pub fn all_containers(spec: PodSpec<'_>) -> impl Iterator<Item = Container<'_>> + Clone {
    let ephemeral = spec.ephemeral_containers().iter().map(Struct::cast);
    spec.init_containers().iter().chain(spec.containers()).chain(ephemeral)
}

pub fn for_each_container(spec: &mut PodSpecMut<'_>, mut change: impl FnMut(ContainerMut<'_>)) {
    spec.init_containers().iter_mut().for_each(&mut change);
    spec.containers().iter_mut().for_each(&mut change);
    for mut container in spec.ephemeral_containers().iter_mut() {
        change(ContainerMut::of(container.json_mut()));
    }
}

/// Whether an init container keeps running beside the others.
pub fn is_sidecar(container: Container<'_>) -> bool {
    container.restart_policy().value() == Some("Always")
}

pub fn is_windows(spec: PodSpec<'_>) -> bool {
    spec.os().or_zero().name() == "windows"
}

/// The affinity and the anti-affinity to other Pods, which have the same fields.
pub fn pod_affinities(spec: PodSpec<'_>) -> [PodAffinity<'_>; 2] {
    let affinity = spec.affinity().or_zero();
    [affinity.pod_affinity().or_zero(), affinity.pod_anti_affinity().or_zero().cast()]
}

pub fn affinity_terms(affinity: PodAffinity<'_>) -> impl Iterator<Item = PodAffinityTerm<'_>> {
    let preferred = affinity.preferred_during_scheduling_ignored_during_execution().iter();
    let required = affinity.required_during_scheduling_ignored_during_execution().iter();
    required.chain(preferred.map(|weighted| weighted.pod_affinity_term()))
}

pub fn is_mirror(pod: Pod<'_>) -> bool {
    pod.metadata().annotations().contains_key(MIRROR_ANNOTATION)
}

pub fn has_finished(pod: Pod<'_>) -> bool {
    matches!(pod.status().phase().value(), "Succeeded" | "Failed")
}

pub fn has_condition(pod: Pod<'_>, r#type: &str) -> bool {
    let condition = pod.status().conditions().iter().find(|each| each.r#type() == r#type);
    condition.is_some_and(|condition| condition.status() == "True")
}

/// A condition that the server itself sets.
pub struct Condition {
    pub r#type: &'static str,
    pub status: &'static str,
    pub reason: &'static str,
    pub message: &'static str,
}

impl Condition {
    /// Its transition time moves only when its status does.
    pub fn set(self, pod: &mut PodMut<'_>, now: Time) {
        let Self { r#type, status, reason, message } = self;
        let mut pod_status = pod.status();
        if !pod_status.view().conditions().iter().any(|each| each.r#type() == r#type) {
            pod_status.conditions().push(json!({"type": r#type}));
        }
        let mut conditions = pod_status.conditions().iter_mut();
        if let Some(mut condition) = conditions.find(|each| each.view().r#type() == r#type) {
            let old = condition.view();
            let since = old.last_transition_time().value().filter(|_| old.status() == status);
            condition.set(
                json!({"type": r#type, "status": status, "reason": reason, "message": message}),
            );
            condition.last_transition_time().set(since.unwrap_or(now));
        }
    }
}
