//! EndpointSlice.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::go::parse_ip;
use apimachinery::time::Time;
use apimachinery::validation::{
    NameRule, dns1123_label, dns1123_subdomain, label_value, qualified_name,
};
use openapi::view::discovery_v1::{
    Endpoint, EndpointHints, EndpointPort, EndpointSlice, EndpointSliceMut,
};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata};
use crate::kinds::core::{addresses, checks};
use crate::registry::Kind;

const MAX_PORTS: usize = 20_000;
const MAX_ENDPOINTS: usize = 1000;
const MAX_ADDRESSES: usize = 100;
const MAX_HINTS: usize = 8;
const CONTROLLERS: [&str; 2] =
    ["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

pub fn kind() -> Kind {
    Resource::built_in("discovery.k8s.io/v1", "endpointslices", EndpointSlices).into()
}

struct EndpointSlices;

impl Strategy for EndpointSlices {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        for mut port in EndpointSliceMut::of(object).ports().iter_mut() {
            port.name().set_default("");
            port.protocol().set_default("TCP");
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        EndpointSliceMut::of(object).metadata().generation().set(1);
        drop_topology(object);
    }

    fn prepare_for_update(&self, _: &Request, new: &mut Value, old: &Value) {
        let (now, before) = (EndpointSlice::of(new), EndpointSlice::of(old));
        let is_same = now.address_type() == before.address_type()
            && now.endpoints().same_as(before.endpoints())
            && now.ports().same_as(before.ports())
            && now.metadata().labels().same_as(before.metadata().labels());
        if !is_same {
            new.bump_generation();
        }
        drop_topology(new);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let slice = EndpointSlice::of(object);
        [errors_outside_endpoints(slice), endpoint_errors(slice)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let [new, old] = [new, old].map(EndpointSlice::of);
        let mut errors = errors_outside_endpoints(new);
        if !new.endpoints().same_as(old.endpoints()) {
            errors.extend(endpoint_errors(new));
        }
        errors.extend(new.address_type().immutable(old.address_type()));
        errors
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let slice = EndpointSlice::of(new);
        let mut warnings = Vec::new();
        if old.is_none() && slice.address_type() == "FQDN" {
            warnings.push("spec.addressType: FQDN endpoints are deprecated".into());
        }
        let manager = slice.metadata().labels().entry("endpointslice.kubernetes.io/managed-by");
        if !CONTROLLERS.contains(&manager.or_zero().value()) {
            warnings.extend(all_addresses(slice).filter_map(addresses::ip_warning));
        }
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("AddressType", "The sort of its addresses."),
            Column::text("Ports", "The ports of each endpoint."),
            Column::text("Endpoints", "Its addresses."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let slice = EndpointSlice::of(object);
        let ports = slice.ports().iter().map(|each| match each.port().get() {
            Some(number) => number.to_string(),
            None => each.name().or_zero().to_string(),
        });
        vec![
            object.name().into(),
            slice.address_type().value().into(),
            cells::or_unset(&cells::first_three(ports, slice.ports().len())),
            cells::or_unset(&cells::first_three(
                all_addresses(slice),
                all_addresses(slice).count(),
            )),
            age_cell(object, now),
        ]
    }
}

/// Only a version that is no longer served could write this field.
fn drop_topology(slice: &mut Value) {
    for mut endpoint in EndpointSliceMut::of(slice).endpoints().iter_mut() {
        endpoint.deprecated_topology().clear();
    }
}

fn all_addresses(slice: EndpointSlice<'_>) -> impl Iterator<Item = Text<'_>> {
    slice.endpoints().iter().flat_map(Endpoint::addresses)
}

fn errors_outside_endpoints(slice: EndpointSlice) -> Vec<FieldError> {
    let mut errors = metadata::errors(slice.json(), true, dns1123_subdomain);
    errors.extend(checks::required_one_of(slice.address_type(), &["FQDN", "IPv4", "IPv6"]));
    errors.extend(port_errors(slice.ports()));
    errors
}

fn port_errors<'a>(ports: List<'a, EndpointPort<'a>>) -> Vec<FieldError> {
    if let Some(too_many) = ports.at_most(MAX_PORTS) {
        return vec![too_many];
    }
    let (mut errors, mut names) = (Vec::new(), HashSet::new());
    for port in ports {
        let name = port.name().or_zero();
        errors.extend(checks::optional(name, dns1123_label));
        errors.extend(checks::unique(name, &mut names));
        errors.extend(port.protocol().or_zero().one_of(checks::PROTOCOLS));
        errors.extend(checks::if_set(port.app_protocol(), qualified_name));
    }
    errors
}

fn endpoint_errors(slice: EndpointSlice) -> Vec<FieldError> {
    if let Some(too_many) = slice.endpoints().at_most(MAX_ENDPOINTS) {
        return vec![too_many];
    }
    let mut errors = Vec::new();
    for endpoint in slice.endpoints() {
        let all = endpoint.addresses();
        errors.extend(all.is_empty().then(|| all.required("must contain at least 1 address")));
        errors.extend(all.at_most(MAX_ADDRESSES));
        errors.extend(all.iter().flat_map(|each| address_errors(each, &slice.address_type())));
        errors.extend(checks::if_set(endpoint.node_name(), dns1123_subdomain));
        errors.extend(checks::if_set(endpoint.hostname(), dns1123_label));
        errors.extend(endpoint.hints().into_iter().flat_map(hint_errors));
    }
    addresses::excuse_own_endpoints(slice.json(), &mut errors);
    errors
}

fn address_errors(address: Text, r#type: &str) -> Vec<FieldError> {
    let unreadable = match r#type {
        "IPv4" => Vec::from_iter(addresses::legacy_ip(address)),
        "IPv6" => address.check(addresses::strict_ip),
        "FQDN" => return Vec::from_iter(checks::fully_qualified_name(address)),
        _ => return Vec::new(),
    };
    let Some(ip) = parse_ip(&address).filter(|_| unreadable.is_empty()) else { return unreadable };
    let mismatch = (addresses::family(ip) != r#type).then(|| {
        address.at(address.trail().parent()).invalid(format!("must be an {type} address"))
    });
    mismatch.into_iter().chain(addresses::endpoint_ip(address)).collect()
}

fn hint_errors(hints: EndpointHints) -> Vec<FieldError> {
    let (zones, nodes) = (hints.for_zones(), hints.for_nodes());
    let lists: [(_, Vec<_>, NameRule); 2] = [
        (zones.at_most(MAX_HINTS), zones.iter().map(|each| each.name()).collect(), label_value),
        (
            nodes.at_most(MAX_HINTS),
            nodes.iter().map(|each| each.name()).collect(),
            dns1123_subdomain,
        ),
    ];
    let mut errors = Vec::new();
    for (too_many, names, rule) in lists {
        if let Some(too_many) = too_many {
            return [errors, vec![too_many]].concat();
        }
        let mut seen = HashSet::new();
        for name in names {
            errors.extend(checks::unique(name, &mut seen));
            errors.extend(name.check(rule));
        }
    }
    errors
}
