//! Lease.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1123_subdomain};
use openapi::view::coordination_v1::{Lease, LeaseMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("coordination.k8s.io/v1", "leases", Leases).into()
}

struct Leases;

impl Strategy for Leases {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        // Coordinated leader election is off by default in 1.34.
        let mut lease = LeaseMut::of(object);
        lease.spec().strategy().clear();
        lease.spec().preferred_holder().clear();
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
            Lease::of(object).spec().holder_identity().or_zero().value().into(),
            age_cell(object, now),
        ]
    }
}

fn spec_errors(lease: &Value) -> impl Iterator<Item = FieldError> {
    let spec = Lease::of(lease).spec();
    let duration = spec.lease_duration_seconds().get().filter(|seconds| *seconds <= 0);
    let duration = duration.map(|seconds| seconds.invalid("must be greater than 0"));
    duration.into_iter().chain(spec.lease_transitions().or_zero().non_negative())
}
