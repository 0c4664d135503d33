//! CSIStorageCapacity.

use apimachinery::field::FieldError;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::prelude::*;
use openapi::view::storage_v1::CSIStorageCapacity;
use serde_json::Value;

use crate::catalog::{Request, Resource, Strategy};
use crate::kinds::common::{metadata, selector};
use crate::kinds::core::node::labels;
use crate::kinds::core::resources;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "csistoragecapacities", Capacities).into()
}

struct Capacities;

impl Strategy for Capacities {
    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let report = CSIStorageCapacity::of(object);
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        errors.extend(selector::errors(report.node_topology().or_zero()));
        errors.extend(report.storage_class_name().check(dns1123_subdomain));
        errors.extend(resources::non_negative(report.capacity().or_zero()));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = [self.validate(new), metadata::update_errors(new, old)].concat();
        let [new, old] = [new, old].map(CSIStorageCapacity::of);
        errors.extend(new.node_topology().immutable(old.node_topology()));
        errors.extend(new.storage_class_name().immutable(old.storage_class_name()));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let topology = CSIStorageCapacity::of(new).node_topology().or_zero();
        let keys = topology.match_expressions().iter().map(|each| each.key());
        let of_labels = topology.match_labels().keys().filter_map(|key| {
            Some(format!("nodeTopology.matchLabels.{key}: {}", labels::deprecation(key)?))
        });
        keys.filter_map(labels::key_warning).chain(of_labels).collect()
    }
}
