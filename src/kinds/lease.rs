//! Lease.

use apimachinery::field::FieldError;
use apimachinery::validation::{self, dns1123_subdomain};
use apimachinery::{Object, Subresource};
use serde_json::Value;

use super::table::age_cell;
use super::{Column, Strategy, Traits};
use crate::catalog::Resource;

pub fn resource() -> Resource {
    Resource::built_in("coordination.k8s.io/v1", "Lease", "leases", Lease)
}

struct Lease;

impl Strategy for Lease {
    fn traits(&self) -> Traits {
        Traits { create_on_update: true, ..Traits::default() }
    }

    fn prepare_create(&self, object: &mut Value) {
        // Coordinated leader election is off by default in 1.34.
        object.unset(&["spec", "strategy"]);
        object.unset(&["spec", "preferredHolder"]);
    }

    fn prepare_update(&self, _: Option<Subresource>, new: &mut Value, _: &Value) {
        self.prepare_create(new);
    }

    fn validate_create(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata(&object["metadata"], true, dns1123_subdomain);
        errors.extend(spec_errors(object));
        errors
    }

    fn validate_update(
        &self,
        _: Option<Subresource>,
        new: &Value,
        old: &Value,
        _: &mut Vec<String>,
    ) -> Vec<FieldError> {
        let mut errors = validation::metadata_update(&new["metadata"], &old["metadata"]);
        errors.extend(spec_errors(new));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Holder", "Who holds the lease."), Column::age()]
    }

    fn cells(&self, object: &Value) -> Vec<Value> {
        vec![
            object.name().into(),
            object.text(&["spec", "holderIdentity"]).into(),
            age_cell(object),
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
