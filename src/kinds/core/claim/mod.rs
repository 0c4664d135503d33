//! PersistentVolumeClaim.

pub mod spec;
mod update;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{
    PersistentVolumeClaim, PersistentVolumeClaimMut, PersistentVolumeClaimSpecMut,
};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::resources;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "persistentvolumeclaims", Claims).into()
}

/// The storage class that a claim names, if it names any, even the empty one.
pub fn class(claim: PersistentVolumeClaim<'_>) -> Option<&str> {
    claim.json().annotation(spec::CLASS_ANNOTATION).or(claim.spec().storage_class_name().value())
}

struct Claims;

impl Strategy for Claims {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut claim = PersistentVolumeClaimMut::of(object);
        spec::default_spec(claim.spec());
        claim.status().phase().set_default("Pending");
        resources::round_up(claim.status().capacity());
        resources::round_up(claim.status().allocated_resources());
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        let mut claim = PersistentVolumeClaimMut::of(object);
        claim.status().clear();
        claim.status().phase().set("Pending");
        reconcile_sources(claim.spec(), false);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        let had_source = PersistentVolumeClaim::of(old).spec().data_source_ref().is_some();
        reconcile_sources(PersistentVolumeClaimMut::of(new).spec(), had_source);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = spec::validate_spec(PersistentVolumeClaim::of(object).spec());
        [metadata::errors(object, true, dns1123_subdomain), spec].concat()
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let [now, before] = [new, old].map(PersistentVolumeClaim::of);
        let of_metadata = metadata::update_errors(new, old);
        if request.subresource().is_some() {
            return [of_metadata, update::status_errors(now.status())].concat();
        }
        let mut own = self.validate(new);
        // A source can't change, so the group of one that has had a group isn't judged again.
        if before.spec().data_source_ref().or_zero().api_group().is_some() {
            own.retain(|error| !error.field.ends_with(".apiGroup"));
        }
        // Upstream reports each fault twice.
        [own.clone(), of_metadata, own, update::errors(now, before)].concat()
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let of_spec = spec::spec_warnings(PersistentVolumeClaim::of(new).spec());
        spec::class_warning(new).into_iter().chain(of_spec).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Status", "Pending, Bound, Lost or Terminating."),
            Column::text("Volume", "The volume that it is bound to."),
            Column::text("Capacity", "The size of that volume."),
            Column::text("Access Modes", "How that volume can be mounted."),
            Column::text("StorageClass", "Its StorageClass."),
            Column::text("VolumeAttributesClass", "Its VolumeAttributesClass."),
            Column::age(),
            Column::text("VolumeMode", "Filesystem or Block.").wide(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let claim = PersistentVolumeClaim::of(object);
        let (spec, status) = (claim.spec(), claim.status());
        let if_bound = |text: String| if spec.volume_name().is_empty() { "" } else { &text }.into();
        vec![
            object.name().into(),
            if object.is_deleting() { "Terminating" } else { status.phase().value() }.into(),
            spec.volume_name().value().into(),
            if_bound(status.capacity().entry("storage").or_zero().to_string()),
            if_bound(spec::abbreviate(status.access_modes())),
            class(claim).unwrap_or_default().into(),
            spec.volume_attributes_class_name().value().unwrap_or("<unset>").into(),
            age_cell(object, now),
            spec.volume_mode().into_json(),
        ]
    }
}

/// Makes either field for the source of the data follow the other. What this version can't use is
/// dropped, unless the claim `had_source` and so can't change it anyway.
fn reconcile_sources(mut spec: PersistentVolumeClaimSpecMut, had_source: bool) {
    let is_foreign = !spec.view().data_source_ref().or_zero().namespace().or_zero().is_empty();
    if is_foreign && !had_source {
        spec.data_source_ref().clear();
    }
    let (source, reference) = (spec.view().data_source(), spec.view().data_source_ref());
    match (source.get(), reference.get()) {
        (Some(source), None) => {
            let is_usable = matches!(
                (source.api_group().or_zero().value(), source.kind().value()),
                ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
            );
            let source = (is_usable || had_source).then(|| source.into_json());
            spec.data_source().set(source.clone());
            spec.data_source_ref().set(source);
        }
        (None, Some(reference)) if !is_foreign => {
            let (group, kind, name) = (reference.api_group(), reference.kind(), reference.name());
            let source =
                json!({"apiGroup": group.json(), "kind": kind.json(), "name": name.json()});
            spec.data_source().set(source);
        }
        _ => {}
    }
}
