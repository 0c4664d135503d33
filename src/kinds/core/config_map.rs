//! ConfigMap.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::ConfigMap;
use openapi::view::prelude::*;
use serde_json::Value;

use super::payload;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "configmaps", ConfigMaps).into()
}

struct ConfigMaps;

impl Strategy for ConfigMaps {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        let (data, binary) = (ConfigMap::of(object).data(), ConfigMap::of(object).binary_data());
        errors.extend(payload::key_errors(data));
        for (key, text) in data.iter().filter(|(key, _)| binary.contains_key(key)) {
            errors.push(FieldError::invalid(
                text.trail(),
                key,
                "duplicate of key present in binaryData",
            ));
        }
        errors.extend(payload::key_errors(binary));
        let bytes = data.iter().map(|(_, text)| text.len()).sum::<usize>() + payload::size(binary);
        errors.extend(payload::size_error("[]", bytes));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [after, before] = [new, old].map(ConfigMap::of);
        if before.immutable().or_zero().value() {
            errors.extend(payload::frozen(after.immutable(), before.immutable()));
            errors.extend(payload::frozen(after.data(), before.data()));
            errors.extend(payload::frozen(after.binary_data(), before.binary_data()));
        }
        errors.extend(self.validate(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Data", "How many keys it holds."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let keys = ConfigMap::of(object).data().len() + ConfigMap::of(object).binary_data().len();
        vec![object.name().into(), keys.into(), age_cell(object, now)]
    }
}
