//! Ports, name resolution and the host's network.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_subdomain, port_name};
use openapi::view::core_v1::{Container, ContainerPort, PodSpec};
use openapi::view::prelude::*;

use crate::kinds::common::rules::Pattern;
use crate::kinds::core::addresses::legacy_ip;
use crate::kinds::core::checks;

pub const DNS_POLICIES: [&str; 4] = ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"];

pub fn validate_ports<'a>(ports: List<'a, ContainerPort<'a>>, errors: &mut Vec<FieldError>) {
    let mut names = HashSet::new();
    for port in ports {
        let name = port.name();
        let faults = checks::optional(name, port_name);
        if faults.is_empty() && !name.is_empty() && !names.insert(name.value()) {
            errors.push(name.duplicate());
        }
        errors.extend(faults);
        errors.extend((port.container_port() == 0).then(|| port.container_port().required("")));
        let numbers = [port.container_port(), port.host_port()].into_iter().filter(|it| *it != 0);
        errors.extend(numbers.filter_map(checks::port));
        errors.extend(port.protocol().one_of(checks::PROTOCOLS));
    }
}

/// Containers that run at the same time can't share a port of the host.
pub fn validate_host_ports<'a>(
    containers: impl IntoIterator<Item = Container<'a>>,
    errors: &mut Vec<FieldError>,
) {
    let mut taken = HashSet::new();
    for port in containers.into_iter().flat_map(Container::ports).filter(|it| it.host_port() != 0) {
        let key = format!("{}/{}/{}", port.protocol(), port.host_ip(), port.host_port());
        if !taken.insert(key.clone()) {
            errors.push(FieldError::duplicate(port.host_port().trail(), key));
        }
    }
}

pub fn validate_host_network(spec: PodSpec<'_>, is_pod: bool, errors: &mut Vec<FieldError>) {
    if !spec.host_network().value() {
        return;
    }
    for port in spec.containers().iter().flat_map(Container::ports) {
        let host = port.host_port();
        if (is_pod || host != 0) && host != port.container_port().value() {
            errors.push(host.invalid("must match `containerPort` when `hostNetwork` is true"));
        }
    }
}

pub fn validate_dns_config(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let config = spec.dns_config().or_zero();
    let (servers, searches) = (config.nameservers(), config.searches());
    if spec.dns_policy() == "None" && servers.is_empty() {
        return errors.push(match spec.dns_config().is_some() {
            true => servers
                .required("must provide at least one DNS nameserver when `dnsPolicy` is None"),
            false => config.required("must provide `dnsConfig` when `dnsPolicy` is None"),
        });
    }
    if servers.len() > 3 {
        errors.push(servers.invalid("must not have more than 3 nameservers"));
    }
    errors.extend(servers.iter().flat_map(legacy_ip));
    if searches.len() > 32 {
        errors.push(searches.invalid("must not have more than 32 search paths"));
    }
    if Vec::from_iter(searches.values()).join(" ").len() > 2048 {
        errors.push(searches.invalid(
            "must not have more than 2048 characters (including spaces) in the search list",
        ));
    }
    for search in searches.iter().filter(|search| *search != ".") {
        let domain = search.strip_suffix('.').unwrap_or(&search);
        let fault = |why| FieldError::invalid(search.trail(), domain, why);
        errors.extend(search_domain(domain).map(fault));
    }
    let unnamed = config.options().iter().filter(|option| option.name().is_empty());
    errors.extend(unnamed.map(|option| option.required("must not be empty")));
}

fn search_domain(domain: &str) -> impl Iterator<Item = String> + use<> {
    static FORM: Pattern =
        Pattern::new(r"^_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?(\._?[a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$");
    let too_long = (domain.len() > 253).then(|| "must be no more than 253 characters".into());
    too_long.into_iter().chain((!FORM.is_match(domain)).then(|| {
        format!(
            "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, \
             '_', '-' or '.', and must start and end with an alphanumeric character (e.g. \
             'example.com', regex used for validation is '{}')",
            FORM.source.trim_matches(['^', '$'])
        )
    }))
}

pub fn validate_host_aliases(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    for alias in spec.host_aliases() {
        errors.extend(legacy_ip(alias.ip()));
        errors.extend(alias.hostnames().iter().flat_map(|name| name.check(dns1123_subdomain)));
    }
}
