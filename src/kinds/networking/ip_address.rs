//! IPAddress.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_subdomain, path_segment};
use openapi::view::networking_v1::{IPAddress, ParentReference};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::{addresses, checks};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("networking.k8s.io/v1", "ipaddresses", IpAddresses).into()
}

struct IpAddresses;

impl Strategy for IpAddresses {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, addresses::strict_ip);
        let Some(parent) = parent(object).get() else {
            return [errors, vec![parent(object).required("")]].concat();
        };
        errors.extend(checks::optional(parent.group(), dns1123_subdomain));
        errors.extend(checks::required(parent.resource(), path_segment));
        errors.extend(checks::required(parent.name(), path_segment));
        errors.extend(parent.namespace().check(path_segment));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = [self.validate(new), metadata::update_errors(new, old)].concat();
        errors.extend(parent(new).immutable(parent(old)));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("ParentRef", "The object that holds the address.")]
    }

    // As upstream, a row has one cell more than there are columns.
    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let parent = parent(object).or_zero();
        let join = |parts: &[&str], separator| {
            Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(separator)
        };
        let resource = join(&[&parent.resource(), &parent.group()], ".").to_lowercase();
        let shown = join(&[&resource, &parent.namespace(), &parent.name()], "/");
        vec![object.name().into(), shown.into(), age_cell(object, now)]
    }
}

fn parent(address: &Value) -> Opt<'_, ParentReference<'_>> {
    IPAddress::of(address).spec().parent_ref()
}
