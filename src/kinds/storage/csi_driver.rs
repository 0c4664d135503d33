//! CSIDriver.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::prelude::*;
use openapi::view::storage_v1::{CSIDriver, CSIDriverMut, CSIDriverSpec, TokenRequest};
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{cells, metadata, status};
use crate::kinds::core::checks;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("storage.k8s.io/v1", "csidrivers", CsiDrivers).into()
}

struct CsiDrivers;

impl Strategy for CsiDrivers {
    fn apply_defaults(&self, object: &mut Value) {
        let mut driver = CSIDriverMut::of(object);
        let mut spec = driver.spec();
        spec.attach_required().set_default(true);
        spec.pod_info_on_mount().set_default(false);
        spec.storage_capacity().set_default(false);
        spec.fs_group_policy().set_default("ReadWriteOnceWithFSType");
        spec.volume_lifecycle_modes().set_default(["Persistent"]);
        spec.requires_republish().set_default(false);
        spec.se_linux_mount().set_default(false);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        // MutableCSINodeAllocatableCount is off by default in 1.34.
        CSIDriverMut::of(object).spec().node_allocatable_update_period_seconds().clear();
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        self.prepare_for_create(request, new);
        status::prepare_for_update(request, new, old);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = CSIDriver::of(object).spec();
        [metadata::errors(object, false, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [new, old] = [new, old].map(|each| CSIDriver::of(each).spec());
        errors.extend(spec_errors(new));
        errors.extend(
            new.attach_required().at("spec.attachedRequired").immutable(old.attach_required()),
        );
        errors.extend(new.volume_lifecycle_modes().immutable(old.volume_lifecycle_modes()));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::typed("boolean", "AttachRequired", "Whether its volumes must be attached."),
            Column::typed("boolean", "PodInfoOnMount", "Whether it is told which Pod mounts."),
            Column::typed(
                "boolean",
                "StorageCapacity",
                "Whether the scheduler minds its capacity.",
            ),
            Column::text("TokenRequests", "The audiences of the tokens that it gets."),
            Column::typed("boolean", "RequiresRepublish", "Whether it is asked to mount again."),
            Column::text("Modes", "The lifetimes that its volumes can have."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = CSIDriver::of(object).spec();
        let audiences = cells::joined(spec.token_requests().iter().map(TokenRequest::audience));
        vec![
            object.name().into(),
            spec.attach_required().into_json(),
            spec.pod_info_on_mount().into_json(),
            spec.storage_capacity().into_json(),
            if spec.token_requests().is_empty() { "<unset>" } else { &audiences }.into(),
            spec.requires_republish().into_json(),
            cells::joined(spec.volume_lifecycle_modes()).into(),
            age_cell(object, now),
        ]
    }
}

fn spec_errors(spec: CSIDriverSpec) -> Vec<FieldError> {
    let policy = spec.fs_group_policy().or_zero();
    let mut errors = Vec::from_iter(policy.one_of(&["File", "None", "ReadWriteOnceWithFSType"]));
    let mut audiences = HashSet::new();
    for token in spec.token_requests() {
        let repeated = checks::unique(token.audience(), &mut audiences);
        errors.extend(repeated.or_else(|| lifetime_error(token.expiration_seconds().get()?)));
    }
    let modes = spec.volume_lifecycle_modes();
    let modes = modes.iter().map(|mode| mode.at(modes.trail()));
    errors.extend(modes.filter_map(|mode| mode.one_of(&["Persistent", "Ephemeral"])));
    errors
}

fn lifetime_error(seconds: Int) -> Option<FieldError> {
    match seconds.value() {
        ..600 => Some(seconds.invalid("may not specify a duration less than 10 minutes")),
        600..=0x1_0000_0000 => None,
        _ => Some(seconds.invalid("may not specify a duration larger than 2^32 seconds")),
    }
}
