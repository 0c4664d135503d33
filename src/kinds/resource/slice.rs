//! ResourceSlice.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::prelude::*;
use openapi::view::resource_v1::{
    Device, DeviceAttribute, ResourceSlice, ResourceSliceMut, ResourceSliceSpec,
};
use serde_json::Value;

use super::{API, rules};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::kinds::core::{checks, node_selector};
use crate::registry::Kind;

const MAX_DEVICES: usize = 128;
const MAX_ATTRIBUTES: usize = 32;
const MAX_VALUE_BYTES: usize = 64;

pub fn kind() -> Kind {
    Resource::built_in(API, "resourceslices", Slices).into()
}

struct Slices;

impl Strategy for Slices {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        drop_disabled(object);
        status::prepare_for_create::<ResourceSlice>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
        drop_disabled(new);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = ResourceSlice::of(object).spec();
        [metadata::errors(object, false, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [new, old] = [new, old].map(|each| ResourceSlice::of(each).spec());
        errors.extend(spec_errors(new));
        errors.extend(new.pool().name().immutable(old.pool().name()));
        errors.extend(new.driver().immutable(old.driver()));
        errors.extend(new.node_name().immutable(old.node_name()));
        errors
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        match label {
            "metadata.name" | "spec.nodeName" | "spec.driver" => Ok(()),
            _ => Err(format!("field label not supported for {API}, Kind=ResourceSlice: {label}")),
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Node", "The node that has the devices."),
            Column::text("Driver", "The driver that offers them."),
            Column::text("Pool", "The pool that they belong to."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = ResourceSlice::of(object).spec();
        let texts = [
            object.name(),
            spec.node_name().or_zero().value(),
            spec.driver().value(),
            spec.pool().name().value(),
        ];
        texts.into_iter().map(Value::from).chain([age_cell(object, now)]).collect()
    }
}

fn drop_disabled(object: &mut Value) {
    let mut slice = ResourceSliceMut::of(object);
    let mut spec = slice.spec();
    spec.per_device_node_selection().clear();
    spec.shared_counters().clear();
    for mut device in spec.devices().iter_mut() {
        let known = device.view();
        let kept = serde_json::json!({
            "name": known.name().json(), "attributes": known.attributes().json(), "capacity": known.capacity().json(),
        });
        device.set(kept);
        device.capacity().values_mut().for_each(|mut each| each.request_policy().clear());
    }
}

fn spec_errors(spec: ResourceSliceSpec) -> Vec<FieldError> {
    let mut errors = checks::driver_name(spec.driver().trail(), &spec.driver());
    errors.extend(rules::pool_errors(spec.pool().name()));
    let (count, generation) = (spec.pool().resource_slice_count(), spec.pool().generation());
    errors.extend((count <= 0).then(|| count.invalid("must be greater than zero")));
    errors.extend(
        (generation < 0).then(|| generation.invalid("must be greater than or equal to zero")),
    );
    errors.extend(placement_errors(spec));
    errors.extend(rules::set_errors(spec.devices(), MAX_DEVICES, Device::name, device_errors));
    errors
}

fn placement_errors(spec: ResourceSliceSpec) -> Vec<FieldError> {
    const ONE: &str = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required";
    let (node, selector, all) = (spec.node_name(), spec.node_selector(), spec.all_nodes());
    let mut errors = checks::optional(node.or_zero(), dns1123_subdomain);
    if node.value() == Some("") {
        errors.push(node.invalid("must be either unset or set to a non-empty string"));
    }
    if let Some(selector) = selector.get() {
        node_selector::validate(selector, &mut errors);
        let terms = selector.node_selector_terms();
        errors.extend(
            (terms.len() != 1).then(|| terms.invalid("must have exactly one node selector term")),
        );
    }
    errors.extend(
        (all.value() == Some(false)).then(|| all.invalid("must be either unset or set to true")),
    );
    let choices = [
        (!node.or_zero().is_empty()).then_some("`nodeName`"),
        selector.is_some().then_some("`nodeSelector`"),
        all.or_zero().value().then_some("`allNodes`"),
    ];
    match &Vec::from_iter(choices.into_iter().flatten())[..] {
        [] => errors.push(spec.required(ONE)),
        [_] => {}
        several => {
            let shown = format!("{{{}}}", several.join(", "));
            errors.push(FieldError::invalid(
                spec.trail(),
                shown,
                format!("{ONE}, but multiple fields are set"),
            ));
        }
    }
    errors
}

fn device_errors(device: Device) -> Vec<FieldError> {
    let mut errors = device.name().check(dns1123_label);
    let count = device.attributes().len() + device.capacity().len();
    if count > MAX_ATTRIBUTES {
        let detail = format!(
            "the total number of attributes and capacities must not exceed {MAX_ATTRIBUTES}"
        );
        errors.push(FieldError::invalid(device.trail(), count, detail));
    }
    for (name, attribute) in device.attributes().iter() {
        errors.extend(rules::attribute_name_errors(attribute.trail(), name));
        errors.extend(attribute_errors(attribute));
    }
    errors.extend(
        device
            .capacity()
            .iter()
            .flat_map(|(name, each)| rules::attribute_name_errors(each.trail(), name)),
    );
    errors
}

fn attribute_errors(attribute: DeviceAttribute) -> Vec<FieldError> {
    const ONE: &str = "exactly one value must be specified";
    let mut errors = Vec::new();
    if let Some(version) = attribute.version().get().filter(|version| !cel::is_semver(version)) {
        errors.push(version.invalid("must be a string compatible with semver.org spec 2.0.0"));
    }
    let texts = attribute.string().into_iter().chain(attribute.version());
    errors.extend(
        texts
            .filter(|text| text.len() > MAX_VALUE_BYTES)
            .map(|text| text.too_long(MAX_VALUE_BYTES)),
    );
    match attribute.set_fields().count() {
        0 => errors.push(attribute.required(ONE)),
        1 => {}
        _ => errors.push(attribute.invalid(ONE)),
    }
    errors
}
