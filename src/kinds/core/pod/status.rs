//! What a kubelet may report of a Pod.

use std::collections::{HashMap, HashSet, VecDeque};

use apimachinery::field::{ErrorKind, FieldError};
use apimachinery::go::parse_ip;
use apimachinery::validation::{dns1123_subdomain, qualified_name};
use openapi::view::core_v1::{ContainerStatus, Pod, PodIP, PodMut, PodStatus};
use openapi::view::prelude::*;

use super::gates;
use super::parts::{is_sidecar, is_windows};
use super::update::validate_annotation_changes;
use super::validation::security::id_errors;
use crate::catalog::Request;
use crate::kinds::common::metadata;
use crate::kinds::common::rules::forbid;
use crate::kinds::core::addresses::{ip_warning, legacy_ip};
use crate::kinds::core::checks;

pub fn prepare(mut pod: PodMut<'_>, old: Pod<'_>) {
    pod.spec().set(old.spec());
    pod.metadata().owner_references().set(old.metadata().owner_references());
    pod.metadata().deletion_timestamp().set(old.metadata().deletion_timestamp());

    // Older kubelets don't know these fields, and would clear them.
    let (mut status, before) = (pod.status(), old.status());
    status.qos_class().set_default(before.qos_class());
    status.observed_generation().set_default(before.observed_generation());
    let mut generations = HashMap::<_, VecDeque<_>>::new();
    for each in before.conditions() {
        let of_type = generations.entry(each.r#type().value()).or_default();
        of_type.push_back(each.observed_generation().value());
    }
    for mut each in status.conditions().iter_mut() {
        let earlier = generations.get_mut(&*each.view().r#type()).and_then(VecDeque::pop_front);
        each.observed_generation().set_default(earlier);
    }
    gates::drop_from_status(status);
}

pub fn validate(request: &Request, new: Pod<'_>, old: Pod<'_>) -> Vec<FieldError> {
    let (status, before) = (new.status(), old.status());
    let generation_error =
        |it: Int<'_>| (it < 0).then(|| it.invalid("must be a non-negative integer"));
    let mut errors = metadata::update_errors(new.json(), old.json());
    validate_annotation_changes(new, old, &mut errors);
    for condition in status.conditions() {
        errors.extend(generation_error(condition.observed_generation()));
        errors.extend(condition.r#type().at(condition.trail().field("Type")).check(qualified_name));
    }
    errors.extend(checks::optional(status.nominated_node_name(), dns1123_subdomain));
    errors.extend(generation_error(status.observed_generation()));
    errors.extend(status.qos_class().immutable(before.qos_class()));
    validate_restarts(status, old, &mut errors);
    validate_claims(new, &mut errors);

    validate_addresses(status.pod_ips(), &mut errors);
    let host_ips = List::<PodIP>::wrap(status.host_ips().cursor());
    if let Some(first) = host_ips.get(0).filter(|first| first.ip() != status.host_ip()) {
        errors.push(first.ip().invalid("must be equal to `hostIP`"));
    }
    validate_addresses(host_ips, &mut errors);

    for user in statuses(status).into_iter().flatten().map(|each| each.user().or_zero().linux()) {
        if is_windows(new.spec()) {
            errors.extend(forbid(user, "cannot be set for a windows pod"));
        } else if let Some(user) = user.get() {
            let ids = [user.uid(), user.gid()].into_iter().chain(user.supplemental_groups());
            errors.extend(id_errors(ids));
        }
    }
    if errors.is_empty() {
        let addresses = status.pod_ips().iter().chain(host_ips).map(PodIP::ip);
        request.warnings.extend(addresses.filter_map(ip_warning));
    }
    errors
}

fn statuses(status: PodStatus<'_>) -> [List<'_, ContainerStatus<'_>>; 3] {
    [
        status.container_statuses(),
        status.init_container_statuses(),
        status.ephemeral_container_statuses(),
    ]
}

/// A container that has ended stays so, unless something would restart it.
fn validate_restarts(status: PodStatus<'_>, old: Pod<'_>, errors: &mut Vec<FieldError>) {
    let sidecars = old.spec().init_containers().iter().filter(|each| is_sidecar(*each));
    let sidecars: HashSet<_> = sidecars.map(|each| each.name().value()).collect();
    let policy = old.spec().restart_policy().value();
    let lists = statuses(status).into_iter().zip(statuses(old.status()));
    for ((now, before), policy) in lists.zip([policy, policy, "Never"]) {
        let alive = now.iter().filter(|each| each.state().terminated().is_none());
        let alive: HashSet<_> = alive.map(|each| each.name().value()).collect();
        for container in before.iter().filter(|each| alive.contains(&*each.name())) {
            let Some(end) = container.state().terminated().get() else { continue };
            let restarts = policy == "Always"
                || (policy == "OnFailure" && end.exit_code() != 0)
                || sidecars.contains(&*container.name());
            if !restarts {
                let why = "may not be transitioned to non-terminated state";
                errors.push(container.state().forbidden(why));
            }
        }
    }
}

fn validate_claims(pod: Pod<'_>, errors: &mut Vec<FieldError>) {
    let known: HashSet<_> =
        pod.spec().resource_claims().iter().map(|it| it.name().value()).collect();
    let mut seen = HashSet::new();
    for claim in pod.status().resource_claim_statuses() {
        let name = claim.name();
        if !known.contains(&*name) {
            errors.push(name.invalid("must match the name of an entry in `spec.resourceClaims`"));
        }
        errors.extend(checks::unique(name, &mut seen));
        if let Some(object) = claim.resource_claim_name().get() {
            errors.extend(object.at(name.trail()).check(dns1123_subdomain));
        }
    }
}

fn validate_addresses<'a>(addresses: List<'a, PodIP<'a>>, errors: &mut Vec<FieldError>) {
    errors.extend(addresses.iter().flat_map(|each| legacy_ip(each.ip().at(each.trail()))));
    if addresses.len() < 2 {
        return;
    }
    let family = |(index, each): (usize, PodIP<'a>)| {
        parse_ip(&each.ip()).map(|ip| ip.is_ipv4()).ok_or((index, each.ip().value()))
    };
    let families: Result<HashSet<_>, _> = addresses.iter().enumerate().map(family).collect();
    if let Err((index, text)) = &families {
        let why = format!("failed to check for dual stack with error:invalid IP[{index}]: {text}");
        errors.push(FieldError::new(ErrorKind::Internal, addresses.trail(), why));
    }
    if !families.is_ok_and(|families| families.len() == addresses.len()) {
        errors.push(addresses.invalid("may specify no more than one IP for each IP family"));
    }
}
