//! What makes the spec of an Ingress invalid.

use apimachinery::field::FieldError;
use apimachinery::validation::{
    dns1035_label, dns1123_subdomain, path_segment, port_name, wildcard_subdomain,
};
use openapi::view::core_v1::TypedLocalObjectReference;
use openapi::view::networking_v1::{HTTPIngressPath, IngressBackend, IngressSpec};
use openapi::view::prelude::*;

use crate::kinds::core::{addresses, checks};

pub fn spec(spec: IngressSpec) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if spec.rules().is_empty() && spec.default_backend().is_none() {
        let detail = "either `defaultBackend` or `rules` must be specified";
        errors.push(spec.rules().at(spec.trail()).invalid(detail));
    }
    errors.extend(spec.default_backend().into_iter().flat_map(backend));
    for rule in spec.rules() {
        errors.extend(addresses::not_an_ip(rule.host()));
        errors.extend(checks::optional(rule.host(), host));
        if let Some(paths) = rule.http().get().map(|http| http.paths()) {
            errors.extend(paths.is_empty().then(|| paths.required("")));
            errors.extend(paths.iter().flat_map(route));
        }
    }
    for tls in spec.tls() {
        errors.extend(tls.hosts().iter().flat_map(|each| each.check(host)));
        errors.extend(checks::optional(tls.secret_name(), dns1123_subdomain));
    }
    errors.extend(checks::if_set(spec.ingress_class_name(), dns1123_subdomain));
    errors
}

/// The faults in a reference to an object of any kind.
pub fn reference(reference: TypedLocalObjectReference) -> Vec<FieldError> {
    let mut errors = checks::if_set(reference.api_group(), dns1123_subdomain);
    errors.extend(checks::required(reference.kind(), path_segment));
    errors.extend(checks::required(reference.name(), path_segment));
    errors
}

fn host(name: &str) -> Vec<String> {
    if name.contains('*') { wildcard_subdomain(name) } else { dns1123_subdomain(name) }
}

fn route(route: HTTPIngressPath) -> Vec<FieldError> {
    let Some(r#type) = route.path_type().get() else {
        return vec![route.path_type().required("pathType must be specified")];
    };
    let path = route.path();
    let mut errors = match r#type.value() {
        "Exact" | "Prefix" => [path.check(absolute), path.check(clean)].concat(),
        "ImplementationSpecific" => checks::optional(path, absolute),
        _ => vec![r#type.not_supported(&["Exact", "ImplementationSpecific", "Prefix"])],
    };
    errors.extend(backend(route.backend()));
    errors
}

fn absolute(path: &str) -> Vec<String> {
    Vec::from_iter((!path.starts_with('/')).then(|| "must be an absolute path".into()))
}

fn clean(path: &str) -> Vec<String> {
    let parts = ["//", "/./", "/../", "%2f", "%2F"].into_iter().filter(|part| path.contains(part));
    let ends = ["/..", "/."].into_iter().filter(|end| path.ends_with(end));
    let faults = parts.map(|part| format!("must not contain '{part}'"));
    faults.chain(ends.map(|end| format!("cannot end with '{end}'"))).collect()
}

fn backend(backend: IngressBackend) -> Vec<FieldError> {
    let invalid = |detail| vec![FieldError::invalid(backend.trail(), "", detail)];
    let service = match (backend.resource().get(), backend.service().get()) {
        (Some(_), Some(_)) => return invalid("cannot set both resource and service backends"),
        (None, None) => return invalid("resource or service backend is required"),
        (Some(resource), None) => return reference(resource),
        (None, Some(service)) => service,
    };
    let (name, number) = (service.port().name(), service.port().number());
    let of_port = match (name.is_empty(), number == 0) {
        (false, false) => invalid("cannot set both port name & port number"),
        (false, true) => name.check(port_name),
        (true, false) => Vec::from_iter(checks::port(number)),
        (true, true) => vec![backend.required("port name or number is required")],
    };
    [checks::required(service.name(), dns1035_label), of_port].concat()
}
