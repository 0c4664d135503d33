//! ConfigMap.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use serde_json::Value;

use super::payload::{self, entries};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "configmaps", ConfigMap).into()
}

struct ConfigMap;

impl Strategy for ConfigMap {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        let mut bytes = 0;
        for (key, text) in entries(object, "data") {
            errors.extend(payload::key_errors("data", key));
            if object["binaryData"].get(key).is_some() {
                let detail = "duplicate of key present in binaryData";
                errors.push(FieldError::invalid(format!("data[{key}]"), key, detail));
            }
            bytes += text.len();
        }
        for (key, base64) in entries(object, "binaryData") {
            errors.extend(payload::key_errors("binaryData", key));
            bytes += payload::decoded_len(base64);
        }
        errors.extend(payload::size_error("[]", bytes));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        errors.extend(payload::immutability_errors(new, old, &["data", "binaryData"]));
        errors.extend(self.validate(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Data", "How many keys it holds."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let keys = entries(object, "data").chain(entries(object, "binaryData")).count();
        vec![object.name().into(), keys.into(), age_cell(object, now)]
    }
}
