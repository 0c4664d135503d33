//! VolumeAttributesClass.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::prelude::*;
use openapi::view::storage_v1::VolumeAttributesClass;
use serde_json::Value;

use super::provisioning::{self, unchangeable};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "volumeattributesclasses", AttributesClasses).into()
}

struct AttributesClasses;

impl Strategy for AttributesClasses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let class = VolumeAttributesClass::of(object);
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        errors.extend(provisioning::errors(class.driver_name(), class.parameters()));
        if class.parameters().is_empty() {
            errors.push(class.parameters().required("must contain at least one key/value pair"));
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        // Upstream reports each fault twice.
        let mut errors = [self.validate(new), metadata::update_errors(new, old)].concat();
        let [now, before] = [new, old].map(VolumeAttributesClass::of);
        errors.extend(unchangeable(now.driver_name(), before.driver_name()));
        errors.extend(unchangeable(now.parameters(), before.parameters()));
        errors.extend(self.validate(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("DriverName", "The CSI driver that it is for."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let driver = VolumeAttributesClass::of(object).driver_name().value();
        vec![object.name().into(), driver.into(), age_cell(object, now)]
    }
}
