//! Lease.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1123_subdomain};
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("coordination.k8s.io/v1", "leases", Lease).into()
}

struct Lease;

impl Strategy for Lease {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        // Coordinated leader election is off by default in 1.34.
        object.unset(&["spec", "strategy"]);
        object.unset(&["spec", "preferredHolder"]);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, _: &Value) {
        self.prepare_for_create(request, new);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata(&object["metadata"], true, dns1123_subdomain);
        errors.extend(spec_errors(object));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata_update(&new["metadata"], &old["metadata"]);
        errors.extend(spec_errors(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Holder", "Who holds the lease."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![
            object.name().into(),
            object.text(&["spec", "holderIdentity"]).into(),
            age_cell(object, now),
        ]
    }
}

fn spec_errors(lease: &Value) -> impl Iterator<Item = FieldError> {
    let minimums = [
        ("leaseDurationSeconds", 1, "must be greater than 0"),
        ("leaseTransitions", 0, "must be greater than or equal to 0"),
    ];
    minimums.into_iter().filter_map(|(field, minimum, detail)| {
        let number = lease["spec"][field].as_i64().filter(|&number| number < minimum)?;
        Some(FieldError::invalid(format!("spec.{field}"), number, detail))
    })
}
