//! The requests, limits and claims of a container or of a whole Pod.

use std::collections::{BTreeMap, BTreeSet};

use apimachinery::Quantity;
use apimachinery::field::{FieldError, MAX_ECHOES};
use apimachinery::validation::dns1123_label;
use openapi::view::core_v1::{PodSpec, ResourceRequirements};
use openapi::view::prelude::*;

use crate::kinds::common::rules::forbid;
use crate::kinds::core::checks;
use crate::kinds::core::pod::parts::is_windows;
use crate::kinds::core::pod::resources::{container_limits, container_requests, is_pod_level};
use crate::kinds::core::resources::{
    can_overcommit, container_name_errors, is_huge_pages, name_errors, quantity_errors,
};

type NameRule = fn(&str, Trail<'_>) -> Vec<FieldError>;

pub fn validate_container(
    requirements: ResourceRequirements<'_>,
    pod_claims: &BTreeSet<&str>,
    errors: &mut Vec<FieldError>,
) {
    validate(requirements, container_name_errors, errors);
    validate_claims(requirements, pod_claims, errors);
}

/// Upstream judges an overhead as the limits of a container.
pub fn validate_overhead<'a>(overhead: Dict<'a, Amount<'a>>, errors: &mut Vec<FieldError>) {
    for (name, amount) in overhead.at(overhead.trail().field("limits")).iter() {
        errors.extend(container_name_errors(name, amount.trail()));
        errors.extend(quantity_errors(name, amount));
        errors.extend(page_error(name, amount));
    }
    errors.extend(lone_huge_pages(overhead.keys(), overhead.trail()));
}

pub fn validate_pod_level(
    spec: PodSpec<'_>,
    pod_claims: &BTreeSet<&str>,
    errors: &mut Vec<FieldError>,
) {
    let Some(own) = spec.resources().get() else { return };
    if is_windows(spec) {
        return errors.push(own.forbidden("may not be set for a windows pod"));
    }
    errors.extend(forbid(own.claims(), "claims may not be set for Resources at pod-level"));
    validate(own, pod_name_errors, errors);
    validate_claims(own, pod_claims, errors);

    let mut pages = container_limits(spec);
    pages.retain(|name, _| is_huge_pages(name));
    let sides =
        [("requests", own.requests(), container_requests(spec)), ("limits", own.limits(), pages)];
    for (side, given, sums) in sides {
        for (name, sum) in sums {
            if let Some(amount) = given.get(&name).filter(|amount| amount.value() < sum) {
                errors.push(amount.invalid(format!(
                    "must be greater than or equal to aggregate container {side} of {sum}"
                )));
            }
        }
    }
    for (index, container) in spec.containers().iter().enumerate() {
        for (name, limit) in container.resources().limits().iter() {
            if let Some(max) = own.limits().get(name).filter(|max| max.value() < limit.value()) {
                let path = own.trail().field("containers").index(index).key(name).field("limits");
                let why = format!("must be less than or equal to pod limits of {max}");
                errors.push(limit.at(path).invalid(why));
            }
        }
    }
}

fn pod_name_errors(name: &str, path: Trail<'_>) -> Vec<FieldError> {
    let mut errors = name_errors(name, path);
    if errors.is_empty() && !is_pod_level(name) {
        errors.push(FieldError::not_supported(path, name, &["cpu", "hugepages-", "memory"]));
    }
    errors
}

fn validate(given: ResourceRequirements<'_>, name_rule: NameRule, errors: &mut Vec<FieldError>) {
    let (limits, requests) = (given.limits(), given.requests());
    for (name, limit) in limits.iter() {
        errors.extend(name_rule(name, limit.trail()));
        errors.extend(quantity_errors(name, limit));
        errors.extend(page_error(name, limit));
    }
    for (name, request) in requests.iter() {
        errors.extend(name_rule(name, request.trail()));
        errors.extend(quantity_errors(name, request));
        let beyond = |relation: &str, limit| {
            request
                .at(requests.trail())
                .invalid(format!("must be {relation} {name} limit of {limit}"))
        };
        errors.extend(match (limits.get(name), can_overcommit(name)) {
            (None, true) => None,
            (None, false) => {
                Some(limits.required("Limit must be set for non overcommitable resources"))
            }
            (Some(limit), true) => {
                (request.value() > limit.value()).then(|| beyond("less than or equal to", limit))
            }
            (Some(limit), false) => {
                (request.value() != limit.value()).then(|| beyond("equal to", limit))
            }
        });
        errors.extend(page_error(name, request));
    }
    errors.extend(lone_huge_pages(limits.keys().chain(requests.keys()), given.trail()));
}

fn page_error(name: &str, amount: Amount<'_>) -> Option<FieldError> {
    let size = Quantity::parse(name.strip_prefix("hugepages-")?).ok();
    let size = size.filter(|size| size.milli_value() % 1000 == 0).map_or(0, Quantity::value);
    (size <= 0 || amount.value().value() % size != 0)
        .then(|| amount.invalid(format!("{amount} is not positive integer multiple of {name}")))
}

fn lone_huge_pages<'a>(
    names: impl Iterator<Item = &'a str>,
    path: Trail<'_>,
) -> Option<FieldError> {
    let names: Vec<_> = names.collect();
    let has_company = names.contains(&"cpu") || names.contains(&"memory");
    (!has_company && names.into_iter().any(is_huge_pages))
        .then(|| FieldError::forbidden(path, "HugePages require cpu or memory"))
}

fn validate_claims(
    given: ResourceRequirements<'_>,
    pod_claims: &BTreeSet<&str>,
    errors: &mut Vec<FieldError>,
) {
    // The requests that are in use, by claim. The empty one is the whole claim.
    let mut used = BTreeMap::<_, BTreeSet<_>>::new();
    for claim in given.claims() {
        let (name, request) = (claim.name().at(claim.trail()), claim.request());
        if let Some(missing) = name.non_empty() {
            errors.push(missing);
            continue;
        }
        let requests = used.entry(name.value()).or_default();
        if requests.contains("") {
            errors.push(name.duplicate());
        } else {
            errors.extend(checks::optional(request, dns1123_label));
            if request.is_empty() {
                errors.extend(requests.iter().map(|_| name.duplicate()));
            }
            if !requests.insert(request.value()) {
                errors.push(FieldError::duplicate(claim.trail(), format!("{name}/{request}")));
            }
        }
        if !pod_claims.contains(&*name) {
            let known = match Vec::from_iter(pod_claims.iter().copied().take(MAX_ECHOES)).join(", ")
            {
                names if names.is_empty() => " which is empty".to_owned(),
                names => format!(": {names}"),
            };
            let detail = format!("must be one of the names in pod.spec.resourceClaims{known}");
            errors.push(FieldError { detail, ..name.not_found() });
        }
    }
}
