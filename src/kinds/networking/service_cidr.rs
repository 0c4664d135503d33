//! ServiceCIDR.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::go::Cidr;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::networking_v1::{ServiceCIDR, ServiceCIDRSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, status};
use crate::kinds::core::addresses;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("networking.k8s.io/v1", "servicecidrs", ServiceCidrs).into()
}

/// Unlike other kinds, it lets any write change the status.
struct ServiceCidrs;

impl Strategy for ServiceCidrs {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        if request.subresource().is_some() {
            status::keep_other_part(request, new, old);
            status::keep_metadata(new, old);
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = ServiceCIDR::of(object).spec();
        [metadata::errors(object, false, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [new, old] = [new, old].map(|each| ServiceCIDR::of(each).spec());
        let gains_family = (old.cidrs().len(), new.cidrs().len()) == (1, 2);
        if gains_family || old.cidrs().len() == new.cidrs().len() {
            let pairs = new.cidrs().iter().zip(old.cidrs());
            errors.extend(pairs.filter_map(|(new, old)| new.immutable(old)));
            errors.extend(spec_errors(new).into_iter().filter(|_| gains_family));
        } else {
            errors.extend(new.cidrs().immutable(old.cidrs()));
        }
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("CIDRs", "Its ranges of addresses."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let ranges = cells::joined(ServiceCIDR::of(object).spec().cidrs());
        vec![object.name().into(), ranges.into(), age_cell(object, now)]
    }
}

fn spec_errors(spec: ServiceCIDRSpec) -> Vec<FieldError> {
    let ranges = spec.cidrs();
    match ranges.len() {
        0 => return vec![ranges.required("at least one CIDR required")],
        3.. => return vec![spec.at(ranges.trail()).invalid("may only hold up to 2 values")],
        _ => {}
    }
    let mut errors: Vec<_> =
        ranges.iter().flat_map(|each| each.check(addresses::strict_cidr)).collect();
    let bases: Vec<_> = ranges.values().filter_map(Cidr::parse).map(|each| each.address).collect();
    if bases.len() == 2 && !addresses::is_dual_stack(bases) {
        errors.push(ranges.invalid(
            "may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64",
        ));
    }
    errors
}
