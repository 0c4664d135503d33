//! What makes a Service, or a change to one, invalid.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, qualified_name};
use openapi::view::core_v1::{Service, ServicePort, ServiceSpec};
use openapi::view::prelude::*;
use serde_json::json;

use super::families;
use super::shape::Shape;
use crate::kinds::common::metadata;
use crate::kinds::core::{addresses, checks};

pub const HINTS: &str = "service.kubernetes.io/topology-aware-hints";
pub const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";
const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const ONLY_LOAD_BALANCER: &str = "may only be used when `type` is 'LoadBalancer'";
const SET_ONCE: &str = "may not change once set";
const TRAFFIC_POLICIES: &[&str] = &["Cluster", "Local"];
const MAX_AFFINITY_SECONDS: i64 = 86_400;

pub fn service(service: Service) -> Vec<FieldError> {
    let spec = service.spec();
    let mut errors = Vec::from_iter(topology_mode(service));
    errors.extend(of_type(spec));
    errors.extend(ports(spec));
    errors.extend(metadata::label_errors(spec.selector()));
    errors.extend(session_affinity(spec));
    errors.extend(families::errors(spec));
    let external = spec.external_ips().iter();
    errors
        .extend(external.filter_map(|ip| addresses::legacy_ip(ip).or(addresses::endpoint_ip(ip))));
    errors.extend(spec.r#type().one_of(&["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]));
    errors.extend(port_clashes(spec));
    errors.extend(source_ranges(service));
    let allocates = spec.allocate_load_balancer_node_ports();
    if allocates.is_some() && !spec.is_load_balancer() {
        errors.push(allocates.forbidden(ONLY_LOAD_BALANCER));
    }
    errors.extend(load_balancer_class(spec));
    errors.extend(traffic_policies(spec));
    errors
}

pub fn update(new: ServiceSpec, old: ServiceSpec) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if !new.is_alias() && !old.is_alias() {
        errors.extend(changed_addresses(new, old));
    }
    let class = new.load_balancer_class();
    if new.is_load_balancer() && old.is_load_balancer() && !class.same_as(old.load_balancer_class())
    {
        errors.push(class.invalid(SET_ONCE));
    }
    errors.extend(load_balancer_class(new));
    let port = new.health_check_node_port();
    if new.needs_health_check()
        && old.needs_health_check()
        && !port.same_as(old.health_check_node_port())
    {
        errors.push(port.forbidden("field is immutable"));
    }
    errors
}

/// A second address and family may come and go, but none may become another.
fn changed_addresses(new: ServiceSpec, old: ServiceSpec) -> Vec<FieldError> {
    let (ips, families) = (new.cluster_ips(), new.ip_families());
    let mut errors: Vec<_> = changes(ips, old.cluster_ips())
        .map(|index| ips.at(ips.trail().index(index)).invalid(SET_ONCE))
        .collect();
    if !new.is_headless() && !old.is_headless() {
        let shown = if families.len() == old.ip_families().len() { families } else { ips };
        let error = shown.at(families.trail().index(0)).invalid(SET_ONCE);
        errors.extend(changes(families, old.ip_families()).map(|_| error.clone()));
    }
    errors
}

/// Where two lists differ. Of lists of different lengths only the first items count.
fn changes<'a>(new: List<'a, Text<'a>>, old: List<'a, Text<'a>>) -> impl Iterator<Item = usize> {
    let compared = if new.len() == old.len() { new.len() } else { 1 };
    let pairs = new.iter().zip(old).take(compared).enumerate();
    pairs.filter_map(|(index, (new, old))| (new != old).then_some(index))
}

fn topology_mode(service: Service) -> Option<FieldError> {
    let mode = service.metadata().annotations().get(TOPOLOGY_MODE)?;
    (mode != service.json().annotation(HINTS)?)
        .then(|| mode.invalid(format!("must match annotations[{HINTS}] when both are specified")))
}

fn of_type(spec: ServiceSpec) -> Vec<FieldError> {
    if !spec.is_alias() {
        return Vec::from_iter(match spec.cluster_ips().get(0).filter(|_| spec.is_headless()) {
            Some(none) => spec.may_have_node_ports().then(|| {
                none.invalid(format!("may not be set to 'None' for {} services", spec.r#type()))
            }),
            None => spec.ports().is_empty().then(|| spec.ports().required("")),
        });
    }
    let addressing = spec
        .set_fields()
        .filter(|(name, _)| matches!(*name, "clusterIPs" | "ipFamilies" | "ipFamilyPolicy"));
    let mut errors: Vec<_> = addressing
        .map(|(_, path)| FieldError::forbidden(path, "may not be set for ExternalName services"))
        .collect();
    let name = spec.external_name();
    match name.strip_suffix('.').unwrap_or(&name) {
        "" => errors.push(name.required("")),
        host => errors.extend(checks::invalid_each(name.trail(), host, dns1123_subdomain(host))),
    }
    errors
}

fn ports(spec: ServiceSpec) -> Vec<FieldError> {
    let (mut errors, mut names) = (Vec::new(), HashSet::new());
    for port in spec.ports() {
        if !port.name().is_empty() {
            errors.extend(port.name().check(dns1123_label));
            errors.extend(checks::unique(port.name(), &mut names));
        } else if spec.ports().len() > 1 {
            errors.push(port.name().required(""));
        }
        errors.extend(checks::port(port.port()));
        errors.extend(port.protocol().one_of(checks::PROTOCOLS));
        errors.extend(checks::port_or_name(port.target_port()));
        errors.extend(checks::if_set(port.app_protocol(), qualified_name));
    }
    errors
}

fn port_clashes(spec: ServiceSpec) -> Vec<FieldError> {
    let exposed = || spec.ports().iter().filter(|port| port.node_port() != 0);
    let mut errors = Vec::new();
    if spec.r#type() == "ClusterIP" {
        let detail = "may not be used when `type` is 'ClusterIP'";
        errors.extend(exposed().map(|port| port.node_port().forbidden(detail)));
    }
    let mut seen = HashSet::new();
    let repeated =
        exposed().filter(|port| !seen.insert((port.protocol().value(), port.node_port().value())));
    errors.extend(repeated.map(|port| port.node_port().duplicate()));
    seen.clear();
    for port in spec.ports() {
        if !seen.insert((port.protocol().value(), port.port().value())) {
            let key = json!({"protocol": port.protocol().json(), "port": port.port().json()});
            errors.push(ServicePort::of(&key).at(port.trail()).duplicate());
        }
    }
    errors
}

fn session_affinity(spec: ServiceSpec) -> Option<FieldError> {
    let config = spec.session_affinity_config().or_zero().client_ip().or_zero();
    spec.session_affinity().one_of(&["ClientIP", "None"]).or_else(|| {
        let seconds = config.timeout_seconds().get()?;
        (seconds <= 0 || seconds > MAX_AFFINITY_SECONDS).then(|| {
            seconds.invalid(format!("must be greater than 0 and less than {MAX_AFFINITY_SECONDS}"))
        })
    })
}

fn source_ranges(service: Service) -> Vec<FieldError> {
    let listed = service.spec().load_balancer_source_ranges().at("spec.LoadBalancerSourceRanges");
    let (path, ranges): (_, Vec<_>) = match service.metadata().annotations().get(SOURCE_RANGES) {
        _ if !listed.is_empty() => {
            (listed.trail(), listed.iter().map(|each| (each.trail(), each.value())).collect())
        }
        Some(text) if text.trim().is_empty() => (text.trail(), Vec::new()),
        Some(text) => {
            (text.trail(), text.value().split(',').map(|each| (text.trail(), each)).collect())
        }
        None => return Vec::new(),
    };
    let misplaced = (!service.spec().is_load_balancer())
        .then(|| FieldError::forbidden(path, ONLY_LOAD_BALANCER));
    let invalid = ranges
        .into_iter()
        .filter_map(|(path, range)| addresses::legacy_cidr_at(path, range.trim()));
    misplaced.into_iter().chain(invalid).collect()
}

fn load_balancer_class(spec: ServiceSpec) -> Vec<FieldError> {
    match spec.load_balancer_class() {
        class if class.is_some() && !spec.is_load_balancer() => {
            vec![class.forbidden(ONLY_LOAD_BALANCER)]
        }
        class => checks::if_set(class, qualified_name),
    }
}

fn traffic_policies(spec: ServiceSpec) -> impl Iterator<Item = FieldError> {
    let (external, health) = (spec.external_traffic_policy(), spec.health_check_node_port());
    let external = match spec.is_external() {
        true => external.one_of(TRAFFIC_POLICIES),
        false => (!external.is_empty())
            .then(|| external.invalid("may only be set for externally-accessible services")),
    };
    let health = match spec.needs_health_check() {
        true => checks::port(health),
        false => (health != 0).then(|| {
            health.invalid(
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
        )
        }),
    };
    let internal =
        spec.internal_traffic_policy().get().and_then(|each| each.one_of(TRAFFIC_POLICIES));
    let distribution = spec.traffic_distribution().get();
    let distribution = distribution
        .and_then(|each| each.one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]));
    [external, health, internal, distribution].into_iter().flatten()
}
