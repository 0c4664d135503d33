//! The devices that a claim asks for, in a claim or in its template.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, label_value, qualified_name};
use openapi::view::prelude::*;
use openapi::view::resource_v1::{
    DeviceClaim, DeviceClaimMut, DeviceConstraint, DeviceRequest, DeviceToleration,
    ExactDeviceRequest, ExactDeviceRequestMut,
};

use super::rules::{self, MAX_ITEMS, list_errors, set_errors};
use crate::kinds::core::checks;

const MAX_ALTERNATIVES: usize = 8;

/// Visits each request and each alternative, which has the same fields.
fn each_request(mut devices: DeviceClaimMut, visit: impl Fn(ExactDeviceRequestMut)) {
    for mut request in devices.requests().iter_mut() {
        request.exactly().get_mut().into_iter().for_each(&visit);
        for mut alternative in request.first_available().iter_mut() {
            visit(ExactDeviceRequestMut::of(alternative.json_mut()));
        }
    }
}

pub fn apply_defaults(devices: DeviceClaimMut) {
    each_request(devices, |mut request| {
        request.tolerations().iter_mut().for_each(|mut it| it.operator().set_default("Equal"));
        request.allocation_mode().set_default("ExactCount");
        if request.view().allocation_mode() == "ExactCount" {
            request.count().set_default(1);
        }
    });
}

pub fn drop_disabled(mut devices: DeviceClaimMut) {
    devices.constraints().iter_mut().for_each(|mut each| each.distinct_attribute().clear());
    each_request(devices, |mut request| request.capacity().clear());
}

pub fn errors(devices: DeviceClaim) -> Vec<FieldError> {
    let names = RequestNames::of(devices);
    let mut errors = set_errors(devices.requests(), MAX_ITEMS, DeviceRequest::name, request_errors);
    errors.extend(list_errors(devices.constraints(), MAX_ITEMS, |each| {
        [names.list_errors(each.requests()), attribute_errors(each)].concat()
    }));
    errors.extend(list_errors(devices.config(), MAX_ITEMS, |each| {
        [names.list_errors(each.requests()), rules::opaque_errors(each.opaque())].concat()
    }));
    errors
}

fn request_errors(request: DeviceRequest) -> Vec<FieldError> {
    const ONE: &str = "exactly one of `exactly` or `firstAvailable` is required";
    let mut errors = request.name().check(dns1123_label);
    errors.extend(set_errors(
        request.first_available(),
        MAX_ALTERNATIVES,
        |each| each.name(),
        |each| [each.name().check(dns1123_label), exact_errors(each.cast())].concat(),
    ));
    errors.extend(request.exactly().into_iter().flat_map(exact_errors));
    match (request.exactly().is_none(), request.first_available().is_empty()) {
        (true, true) => errors.push(request.required(ONE)),
        (false, false) => errors.push(FieldError::invalid(
            request.trail(),
            (),
            format!("{ONE}, but multiple fields are set"),
        )),
        _ => {}
    }
    errors
}

fn exact_errors(request: ExactDeviceRequest) -> Vec<FieldError> {
    let mut errors = checks::required(request.device_class_name(), dns1123_subdomain);
    errors.extend(rules::selector_errors(request.selectors()));
    let (mode, count) = (request.allocation_mode(), request.count());
    errors.extend(match mode.value() {
        "All" if count != 0 => {
            Some(count.invalid("must not be specified when allocationMode is 'All'"))
        }
        "ExactCount" if count <= 0 => Some(count.invalid("must be greater than zero")),
        _ => mode.one_of(&["All", "ExactCount"]),
    });
    errors.extend(request.tolerations().iter().flat_map(toleration_errors));
    errors
}

fn toleration_errors(toleration: DeviceToleration) -> Vec<FieldError> {
    let (operator, value, effect) =
        (toleration.operator(), toleration.value(), toleration.effect());
    let mut errors = checks::optional(toleration.key(), qualified_name);
    match operator.value() {
        "Exists" if value.is_empty() => {}
        "Exists" => errors.push(value.invalid("must be empty for operator `Exists`")),
        "Equal" => errors.extend(value.check(label_value)),
        _ => errors.push(operator.not_supported(&["Equal", "Exists"])),
    }
    errors.extend(effect.one_of(&["NoExecute", "NoSchedule"]).filter(|_| !effect.is_empty()));
    errors
}

fn attribute_errors(constraint: DeviceConstraint) -> Vec<FieldError> {
    let Some(name) = constraint.match_attribute().get() else {
        return vec![constraint.match_attribute().required("")];
    };
    let mut errors = rules::attribute_name_errors(name.trail(), &name);
    errors.extend(
        (!name.is_empty() && !name.contains('/')).then(|| name.invalid("must include a domain")),
    );
    errors
}

/// What can be referred to: `request`, and `request/alternative`.
pub struct RequestNames(HashSet<String>);

impl RequestNames {
    pub fn of(devices: DeviceClaim) -> Self {
        let mut names = HashSet::new();
        for request in devices.requests() {
            let name = request.name();
            names.extend(
                request.first_available().iter().map(|each| format!("{name}/{}", each.name())),
            );
            names.insert(name.to_string());
        }
        Self(names)
    }

    pub fn errors(&self, name: Text) -> Vec<FieldError> {
        let unknown = name.invalid(
            "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
        );
        if name.matches('/').count() > 1 {
            return vec![unknown];
        }
        let parts = name
            .split('/')
            .flat_map(|part| checks::invalid_each(name.trail(), part, dns1123_label(part)));
        parts.chain((!self.0.contains(name.value())).then_some(unknown)).collect()
    }

    pub fn list_errors<'a>(&self, names: List<'a, Text<'a>>) -> Vec<FieldError> {
        set_errors(names, MAX_ITEMS, |name| name, |name| self.errors(name))
    }
}
