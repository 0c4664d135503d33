//! Endpoints.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, qualified_name};
use openapi::view::core_v1::{self, EndpointAddress, EndpointSubset, EndpointsMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::{addresses, checks};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "endpoints", Endpoints).into()
}

struct Endpoints;

impl Strategy for Endpoints {
    fn deprecation(&self) -> Option<&'static str> {
        Some("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
    }

    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        for mut subset in EndpointsMut::of(object).subsets().iter_mut() {
            subset.ports().iter_mut().for_each(|mut port| port.protocol().set_default("TCP"));
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        errors.extend(subsets(object).iter().flat_map(subset_errors));
        addresses::excuse_own_endpoints(object, &mut errors);
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let own = match subsets(new).same_as(subsets(old)) {
            true => metadata::errors(new, true, dns1123_subdomain),
            false => self.validate(new),
        };
        [metadata::update_errors(new, old), own].concat()
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let labels = core_v1::Endpoints::of(new).metadata().labels();
        if labels.entry("endpoints.kubernetes.io/managed-by").or_zero() == "endpoint-controller" {
            return Vec::new();
        }
        let all = subsets(new).iter().flat_map(all_addresses);
        all.filter_map(|address| addresses::ip_warning(address.ip())).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Endpoints", "The ready addresses."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let subsets = subsets(object);
        let count = subsets.iter().map(|each| each.addresses().len() * each.ports().len().max(1));
        let shown = match subsets.is_empty() {
            true => "<none>".into(),
            false => cells::first_three(subsets.iter().flat_map(ready_sockets), count.sum()),
        };
        vec![object.name().into(), shown.into(), age_cell(object, now)]
    }
}

fn subsets(endpoints: &Value) -> List<'_, EndpointSubset<'_>> {
    core_v1::Endpoints::of(endpoints).subsets()
}

fn all_addresses(subset: EndpointSubset<'_>) -> impl Iterator<Item = EndpointAddress<'_>> {
    subset.addresses().iter().chain(subset.not_ready_addresses())
}

fn subset_errors(subset: EndpointSubset) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if all_addresses(subset).next().is_none() {
        errors.push(subset.required("must specify `addresses` or `notReadyAddresses`"));
    }
    for address in all_addresses(subset) {
        errors.extend(addresses::legacy_ip(address.ip()));
        errors.extend(checks::optional(address.hostname(), dns1123_label));
        errors.extend(checks::if_set(address.node_name(), dns1123_subdomain));
        errors.extend(addresses::endpoint_ip(address.ip()));
    }
    for port in subset.ports() {
        errors.extend(port.name().non_empty().filter(|_| subset.ports().len() > 1));
        errors.extend(checks::optional(port.name(), dns1123_label));
        errors.extend(checks::port(port.port()));
        errors.extend(port.protocol().one_of(checks::PROTOCOLS));
        errors.extend(checks::if_set(port.app_protocol(), qualified_name));
    }
    errors
}

fn ready_sockets(subset: EndpointSubset<'_>) -> impl Iterator<Item = String> {
    let ports = subset.ports().iter().map(|port| Some(port.port()));
    ports.chain(subset.ports().is_empty().then_some(None)).flat_map(move |port| {
        subset.addresses().iter().map(move |address| match (address.ip(), port) {
            (ip, None) => ip.to_string(),
            (ip, Some(port)) if ip.contains(':') => format!("[{ip}]:{port}"),
            (ip, Some(port)) => format!("{ip}:{port}"),
        })
    })
}
