//! DeviceClass.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::prelude::*;
use openapi::view::resource_v1::{DeviceClass, DeviceClassMut};
use serde_json::Value;

use super::{API, rules};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in(API, "deviceclasses", DeviceClasses).into()
}

struct DeviceClasses;

impl Strategy for DeviceClasses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        DeviceClassMut::of(object).spec().extended_resource_name().clear();
        status::prepare_for_create::<DeviceClass>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
        DeviceClassMut::of(new).spec().extended_resource_name().clear();
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        [metadata::errors(object, false, dns1123_subdomain), spec_errors(object)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        [self.validate(new), metadata::update_errors(new, old), spec_errors(new)].concat()
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![object.name().into(), age_cell(object, now)]
    }
}

fn spec_errors(class: &Value) -> Vec<FieldError> {
    let spec = DeviceClass::of(class).spec();
    let config = rules::list_errors(spec.config(), rules::MAX_ITEMS, |each| {
        rules::opaque_errors(each.opaque())
    });
    [rules::selector_errors(spec.selectors()), config].concat()
}
