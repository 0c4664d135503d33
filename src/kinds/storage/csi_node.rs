//! CSINode.

use std::collections::{HashMap, HashSet};

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_subdomain, qualified_name};
use openapi::view::prelude::*;
use openapi::view::storage_v1::{CSINode, CSINodeDriver};
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::checks;
use crate::kinds::core::volume::sources;
use crate::registry::Kind;

const MAX_ID_BYTES: usize = 256;

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "csinodes", CsiNodes).into()
}

struct CsiNodes;

impl Strategy for CsiNodes {
    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        let mut names = HashSet::new();
        for driver in drivers(object) {
            sources::csi_driver_name(driver.name(), &mut errors);
            let id = driver.node_id();
            errors.extend(id.non_empty());
            if id.len() > MAX_ID_BYTES {
                errors.push(id.invalid(format!("must be {MAX_ID_BYTES} characters or less")));
            }
            errors.extend(driver.allocatable().or_zero().count().or_zero().non_negative());
            errors.extend(checks::unique(driver.name(), &mut names));
            let mut keys = HashSet::new();
            for key in driver.topology_keys().iter().map(|key| key.at(driver.trail())) {
                errors.extend(key.non_empty());
                errors.extend(checks::unique(key, &mut keys));
                errors.extend(key.check(qualified_name));
            }
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let before: HashMap<_, _> =
            drivers(old).iter().map(|each| (each.name().value(), each)).collect();
        let changed = drivers(new).iter().filter_map(|driver| {
            driver.at(drivers(new).trail()).immutable(*before.get(driver.name().value())?)
        });
        // Upstream reports each fault twice.
        [self.validate(new), self.validate(new), changed.collect()].concat()
    }

    fn columns(&self) -> Vec<Column> {
        let drivers = Column::typed("integer", "Drivers", "How many drivers the Node has.");
        vec![Column::name(), drivers, Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![object.name().into(), drivers(object).len().into(), age_cell(object, now)]
    }
}

fn drivers(node: &Value) -> List<'_, CSINodeDriver<'_>> {
    CSINode::of(node).spec().drivers()
}
