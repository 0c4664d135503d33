//! ResourceClaim.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::prelude::*;
use openapi::view::resource_v1::{ResourceClaim, ResourceClaimMut};
use serde_json::Value;

use super::{API, allocation, devices};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, status};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in(API, "resourceclaims", Claims).into()
}

struct Claims;

impl Strategy for Claims {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        devices::apply_defaults(ResourceClaimMut::of(object).spec().devices());
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::clear::<ResourceClaim>(object);
        devices::drop_disabled(ResourceClaimMut::of(object).spec().devices());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        status::keep_metadata_on_status(request, new, old);
        let mut new = ResourceClaimMut::of(new);
        devices::drop_disabled(new.spec().devices());
        allocation::prepare(new.status(), ResourceClaim::of(old).status());
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields_and_metadata(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let devices = ResourceClaim::of(object).spec().devices();
        [metadata::errors(object, true, dns1123_subdomain), devices::errors(devices)].concat()
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        if request.subresource().is_none() {
            errors.extend(self.validate(new));
        }
        let [new, old] = [new, old].map(ResourceClaim::of);
        if request.subresource().is_some() {
            errors.extend(allocation::errors(new, old.status()));
        } else {
            errors.extend(new.spec().immutable(old.spec()));
            errors.extend(devices::errors(new.spec().devices()));
        }
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("State", "Whether it has devices and users."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let status = ResourceClaim::of(object).status();
        let is_allocated = status.allocation().is_some();
        let states = [
            ("deleted", object.is_deleting()),
            ("pending", !is_allocated && !object.is_deleting()),
            ("allocated", is_allocated),
            ("reserved", !status.reserved_for().is_empty()),
        ];
        let states =
            cells::joined(states.iter().filter(|(_, holds)| *holds).map(|(state, _)| state));
        vec![object.name().into(), states.into(), age_cell(object, now)]
    }
}
