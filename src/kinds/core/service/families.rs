//! Whether a Service has an IPv4 address, an IPv6 address or both.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::go::parse_ip;
use openapi::view::core_v1::{ServiceSpec, ServiceSpecMut};
use openapi::view::prelude::*;

use super::shape::Shape;
use crate::kinds::core::{addresses, checks};

const SINGLE: &str = "SingleStack";
const PREFER_DUAL: &str = "PreferDualStack";
const REQUIRE_DUAL: &str = "RequireDualStack";

/// The faults in the addresses, the families and their policy.
pub fn errors(spec: ServiceSpec) -> Vec<FieldError> {
    if spec.is_alias() {
        return Vec::new();
    }
    let (ips, families) = (spec.cluster_ips(), spec.ip_families());
    let mut errors = Vec::from_iter(match (spec.cluster_ip().value(), ips.values().next()) {
        ("", None) => None,
        ("", Some(_)) => Some(ips.invalid("must be empty when `clusterIP` is not specified")),
        (_, None) => Some(ips.required("")),
        (ip, Some(first)) => {
            (ip != first).then(|| ips.invalid("first value must match `clusterIP`"))
        }
    });
    let mut seen = HashSet::new();
    for family in families {
        errors.extend(family.one_of(&["IPv4", "IPv6"]));
        errors.extend(checks::unique(family, &mut seen));
    }
    let policy = spec.ip_family_policy().get();
    errors.extend(policy.and_then(|each| each.one_of(&[PREFER_DUAL, REQUIRE_DUAL, SINGLE])));

    let count = errors.len();
    errors.extend(ips.iter().enumerate().filter_map(|(index, ip)| match (index, ip.value()) {
        (0, "None") => {
            (ips.len() > 1).then(|| ips.invalid("'None' must be the first and only value"))
        }
        _ => addresses::legacy_ip(ip),
    }));
    let are_readable = errors.len() == count;
    errors.extend((ips.len() > 2).then(|| ips.invalid("may only hold up to 2 values")));
    if are_readable {
        errors.extend(mismatches(spec));
    }
    errors
}

fn mismatches(spec: ServiceSpec) -> Vec<FieldError> {
    let (ips, mut errors) = (spec.cluster_ips(), Vec::new());
    if ips.len() > 1 && !addresses::is_dual_stack(ips.values().filter_map(parse_ip)) {
        errors.push(ips.invalid("may specify no more than one IP for each IP family"));
    }
    for (index, (ip, family)) in ips.iter().zip(spec.ip_families()).enumerate() {
        if family_of(ip).is_some_and(|actual| family == other(actual)) {
            errors.push(ip.invalid(format!(
                "expected an {family} value as indicated by `ipFamilies[{index}]`"
            )));
        }
    }
    errors
}

/// Completes the policy and the families. The cluster has `offered` ones, its default first.
pub fn settle(
    spec: &mut ServiceSpecMut,
    old: ServiceSpec,
    offered: &[&'static str],
) -> Result<(), Vec<FieldError>> {
    if spec.view().is_alias() || keeps_preference(spec.view(), old) {
        return Ok(());
    }
    // Such a Service is only a name for endpoints that somebody else provides.
    let is_bare = spec.view().cluster_ip() == "None" && spec.view().selector().is_empty();
    spec.ip_family_policy().set_default(old.ip_family_policy());
    spec.ip_family_policy().set_default(if is_bare { REQUIRE_DUAL } else { SINGLE });
    refuse(errors(spec.view().at("spec")))?;

    let is_single = spec.view().ip_family_policy().or_zero() == SINGLE;
    if is_single && spec.view().cluster_ips().same_as(old.cluster_ips()) {
        spec.cluster_ips().set(old.cluster_ips().get(0).map(|first| [first]));
    }
    if is_single && spec.view().ip_families().same_as(old.ip_families()) {
        spec.ip_families().set(old.ip_families().get(0).map(|first| [first]));
    }
    let view = spec.view().at("spec");
    let mut faults = policy_errors(view, old);
    let mut families: Vec<String> = view.ip_families().values().map(String::from).collect();
    for ip in view.cluster_ips().iter().skip(families.len()) {
        match family_of(ip) {
            Some(family) if !offered.contains(&family) => {
                let detail = format!("{family} is not configured on this cluster");
                faults.push(view.cluster_ips().at(ip.trail()).invalid(detail));
            }
            family => families.extend(family.map(String::from)),
        }
    }
    refuse(faults)?;
    if !is_bare {
        refuse(unoffered(view, offered))?;
    }
    if families.is_empty() {
        families.extend(offered.first().map(|family| family.to_string()));
    }
    if let [only] = &families[..]
        && !is_single
        && (is_bare || offered.len() == 2)
    {
        families.push(other(only).into());
    }
    spec.ip_families().set(families);
    Ok(())
}

/// A Service that merely prefers two families doesn't gain one just because the cluster has.
fn keeps_preference(new: ServiceSpec, old: ServiceSpec) -> bool {
    [new, old].iter().all(|spec| spec.ip_family_policy().value() == Some(PREFER_DUAL))
        && new.r#type() == old.r#type()
        && new.cluster_ips().same_as(old.cluster_ips())
        && new.ip_families().same_as(old.ip_families())
}

fn policy_errors(new: ServiceSpec, old: ServiceSpec) -> Vec<FieldError> {
    let policy = new.ip_family_policy().or_zero();
    let lists = [
        (new.cluster_ips().len(), old.cluster_ips().len(), "cluster IP", "cluster IPs"),
        (new.ip_families().len(), old.ip_families().len(), "IP family", "IP families"),
    ];
    let details = lists.into_iter().filter_map(|(now, before, one, many)| match policy == SINGLE {
        true => (now == 2).then(|| {
            format!(
                "must be 'RequireDualStack' or 'PreferDualStack' when multiple {many} are specified"
            )
        }),
        false => (1..before)
            .contains(&now)
            .then(|| format!("must be 'SingleStack' to release the secondary {one}")),
    });
    policy.invalid_each(details.collect())
}

fn unoffered(spec: ServiceSpec, offered: &[&str]) -> Vec<FieldError> {
    let policy = spec.ip_family_policy().or_zero();
    let of_policy = (policy == REQUIRE_DUAL && offered.len() < 2)
        .then(|| policy.invalid("this cluster is not configured for dual-stack services"));
    let missing = spec.ip_families().iter().filter(|family| !offered.contains(&family.value()));
    of_policy
        .into_iter()
        .chain(missing.map(|each| each.invalid("not configured on this cluster")))
        .collect()
}

fn family_of(ip: Text) -> Option<&'static str> {
    parse_ip(&ip).map(addresses::family)
}

fn other(family: &str) -> &'static str {
    if family == "IPv4" { "IPv6" } else { "IPv4" }
}

fn refuse(errors: Vec<FieldError>) -> Result<(), Vec<FieldError>> {
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// `offered`, and the families of the addresses that `spec` has.
pub fn with_those_in_use(mut offered: Vec<&'static str>, spec: ServiceSpec) -> Vec<&'static str> {
    for family in spec.cluster_ips().iter().filter_map(family_of) {
        if !offered.contains(&family) {
            offered.push(family);
        }
    }
    offered
}
