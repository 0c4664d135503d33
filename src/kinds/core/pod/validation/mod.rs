//! The rules for a Pod's spec, wherever it stands. Faults come in upstream's order.

pub mod container;
mod env;
mod mounts;
mod network;
mod os;
mod probes;
pub mod profiles;
pub mod requirements;
mod scheduling;
pub mod security;
pub mod tolerations;

use std::collections::{BTreeSet, HashSet};

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, qualified_name};
use openapi::view::core_v1::{Pod, PodSpec, Toleration};
use openapi::view::meta_v1::ObjectMeta;
use openapi::view::prelude::*;
use serde_json::Value;

use super::parts::MIRROR_ANNOTATION;
use crate::kinds::common::metadata::{self, label_errors};
use crate::kinds::common::rules::forbid;
use crate::kinds::core::{checks, volume};

pub const PREEMPTION_POLICIES: [&str; 2] = ["PreemptLowerPriority", "Never"];

/// The rules that hold for a Pod at its creation and after.
pub fn validate_pod(pod: Pod<'_>) -> Vec<FieldError> {
    let spec = pod.spec();
    let mut errors = metadata::errors(pod.json(), true, dns1123_subdomain);
    validate_annotations(pod.metadata().annotations(), spec, &mut errors);
    validate_spec(spec, Some(pod.metadata()), &mut errors);
    if spec.service_account_name().is_empty() {
        let sources = spec.volumes().iter().flat_map(|each| each.projected().or_zero().sources());
        let why = "must not be specified when serviceAccountName is not set";
        errors.extend(sources.filter_map(|source| forbid(source.service_account_token(), why)));
    }
    let containers = spec.containers().iter().chain(spec.init_containers());
    errors.extend(containers.filter_map(container::padded_image));
    errors
}

pub fn validate_new_pod(pod: Pod<'_>) -> Vec<FieldError> {
    let (spec, mut errors) = (pod.spec(), validate_pod(pod));
    // Only a Pod that is restored starts at a later generation, and it may have gained some.
    if pod.metadata().generation() <= 1 {
        errors.extend(forbid(spec.ephemeral_containers(), "cannot be set on create"));
    }
    if !spec.scheduling_gates().is_empty() {
        let why = "cannot be set until all schedulingGates have been cleared";
        errors.extend(forbid(spec.node_name(), why));
    }
    profiles::validate_agreement(pod.metadata().annotations(), spec, &mut errors);
    errors
}

/// The annotations that mean something to a Pod.
pub fn validate_annotations<'a>(
    annotations: Dict<'a, Text<'a>>,
    spec: PodSpec<'a>,
    errors: &mut Vec<FieldError>,
) {
    const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
    if let Some(mark) = annotations.get(MIRROR_ANNOTATION).filter(|_| spec.node_name().is_empty()) {
        errors.push(mark.invalid("must set spec.nodeName if mirror pod annotation is set"));
    }
    if let Some(text) = annotations.get(TOLERATIONS).filter(|text| !text.is_empty()) {
        match parse_tolerations(&text) {
            Ok(list) => {
                for (index, each) in list.iter().enumerate() {
                    let path = annotations.trail().field(TOLERATIONS).index(index);
                    tolerations::validate_one(Toleration::of(each).at(path), errors);
                }
            }
            Err(why) => errors.push(FieldError::invalid(annotations.trail(), TOLERATIONS, why)),
        }
    }
    if let Some(cost) = annotations.get("controller.kubernetes.io/pod-deletion-cost")
        && (cost.parse::<i32>().is_err() || (cost.starts_with(['+', '0']) && cost != "0"))
    {
        errors.push(cost.invalid("must be a 32bit integer"));
    }
    profiles::validate_annotations(annotations, spec, errors);
}

fn parse_tolerations(text: &str) -> Result<Vec<Value>, String> {
    let list: Option<Vec<Value>> = serde_json::from_str(text).map_err(|why| why.to_string())?;
    let mut list = list.unwrap_or_default();
    for each in &mut list {
        Toleration::builtin().normalize(each).map_err(|why| why.to_string())?;
    }
    Ok(list)
}

/// `pod` is the metadata of the Pod, unless this is a template.
pub fn validate_spec<'a>(
    spec: PodSpec<'a>,
    pod: Option<ObjectMeta<'a>>,
    errors: &mut Vec<FieldError>,
) {
    let pod_name = pod.map_or("", |pod| pod.name().value());
    let volumes = volume::validate(spec.volumes(), pod_name, errors);
    let is_mirror = pod.is_some_and(|pod| pod.annotations().contains_key(MIRROR_ANNOTATION));
    let claims = validate_resource_claims(spec, is_mirror, errors);
    container::Context { spec, volumes, claims: &claims }.validate_all(errors);
    requirements::validate_pod_level(spec, &claims, errors);
    network::validate_host_network(spec, pod.is_some(), errors);
    errors.extend(spec.restart_policy().one_of(&["Always", "OnFailure", "Never"]));
    errors.extend(spec.dns_policy().one_of(&network::DNS_POLICIES));
    errors.extend(label_errors(spec.node_selector()));
    security::validate_pod_context(spec, errors);
    scheduling::validate_affinity(spec, errors);
    network::validate_dns_config(spec, errors);
    for gate in spec.readiness_gates() {
        errors.extend(gate.condition_type().check(qualified_name));
    }
    let mut gates = HashSet::new();
    for name in spec.scheduling_gates().iter().map(|gate| gate.name().at(gate.trail())) {
        errors.extend(name.check(qualified_name));
        errors.extend(checks::unique(name, &mut gates));
    }
    scheduling::validate_spread(spec.topology_spread_constraints(), errors);
    os::validate_host_process(spec, errors);
    security::validate_user_namespace(spec, errors);
    errors.extend(checks::optional(spec.service_account_name(), dns1123_subdomain));
    errors.extend(checks::optional(spec.node_name(), dns1123_subdomain));
    let deadline = spec.active_deadline_seconds().get();
    errors.extend(deadline.and_then(|seconds| checks::in_range(seconds, 1..=i32::MAX.into())));
    errors.extend(checks::optional(spec.hostname(), dns1123_label));
    errors.extend(checks::optional(spec.subdomain(), dns1123_label));
    tolerations::validate(spec.tolerations(), errors);
    network::validate_host_aliases(spec, errors);
    errors.extend(checks::optional(spec.priority_class_name(), dns1123_subdomain));
    errors.extend(checks::if_set(spec.runtime_class_name(), dns1123_subdomain));
    let preemption = spec.preemption_policy().get();
    errors.extend(
        preemption.and_then(|policy| checks::required_one_of(policy, &PREEMPTION_POLICIES)),
    );
    requirements::validate_overhead(spec.overhead(), errors);
    os::validate(spec, errors);
}

/// Returns the names that containers may refer to.
fn validate_resource_claims<'a>(
    spec: PodSpec<'a>,
    is_mirror: bool,
    errors: &mut Vec<FieldError>,
) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for claim in spec.resource_claims() {
        let name = claim.name();
        let is_repeated = !name.is_empty() && !names.insert(name.value());
        if is_mirror {
            errors.push(FieldError::forbidden("[]", "static pods do not support resource claims"));
            continue;
        }
        match is_repeated {
            true => errors.push(name.duplicate()),
            false => errors.extend(checks::required(name, dns1123_label)),
        }
        let sources = [claim.resource_claim_name(), claim.resource_claim_template_name()];
        match sources.map(Opt::is_some) {
            [true, true] => errors.push(claim.invalid(
                "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified",
            )),
            [false, false] => errors.push(
                claim.invalid("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"),
            ),
            _ => {}
        }
        errors.extend(sources.into_iter().flatten().flat_map(|it| it.check(dns1123_subdomain)));
    }
    names
}
