//! What may change in a claim.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::validation::qualified_name;
use openapi::view::core_v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpecMut, PersistentVolumeClaimStatus,
};
use openapi::view::prelude::*;

use super::spec::CLASS_ANNOTATION;
use crate::kinds::common::diff;
use crate::kinds::core::{checks, resources};

const RESIZE_STATUSES: &[&str] = &[
    "ControllerResizeInProgress",
    "ControllerResizeInfeasible",
    "NodeResizeInProgress",
    "NodeResizeInfeasible",
    "NodeResizePending",
];

pub fn errors(new: PersistentVolumeClaim, old: PersistentVolumeClaim) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(annotation_error(new, old));
    errors.extend(frozen_spec_error(new, old));
    let [size, old_size] =
        [new, old].map(|each| each.spec().resources().requests().entry("storage"));
    let capacity = old.status().capacity().entry("storage").or_zero().value();
    if size.or_zero().value() < old_size.or_zero().value() && size.or_zero().value() <= capacity {
        let detail = "field can not be less than status.capacity";
        errors.push(FieldError::forbidden("spec.resources.requests.storage", detail));
    }
    errors.extend(new.spec().volume_mode().at("volumeMode").immutable(old.spec().volume_mode()));
    let class = new.spec().volume_attributes_class_name();
    if class.or_zero().is_empty()
        && !class.same_as(old.spec().volume_attributes_class_name())
        && old.status().current_volume_attributes_class_name().is_some()
    {
        let what = if class.is_none() { "nil" } else { "empty string" };
        errors.push(class.forbidden(format!(
            "update to {what} is forbidden when status.currentVolumeAttributesClassName is not nil"
        )));
    }
    errors
}

/// Whether the update gives the claim its first class, or moves that from the annotation.
fn gains_class(new: PersistentVolumeClaim, old: PersistentVolumeClaim) -> bool {
    let annotated = old.json().annotation(CLASS_ANNOTATION);
    let class = new.spec().storage_class_name().value();
    old.spec().storage_class_name().is_none()
        && class.is_some_and(|class| annotated.is_none_or(|annotated| annotated == class))
}

fn annotation_error(new: PersistentVolumeClaim, old: PersistentVolumeClaim) -> Option<FieldError> {
    let (now, before) =
        (new.json().annotation(CLASS_ANNOTATION), old.json().annotation(CLASS_ANNOTATION));
    let has_moved = now.is_none() && gains_class(new, old);
    let now = now.unwrap_or_default();
    (now != before.unwrap_or_default() && !has_moved).then(|| {
        FieldError::invalid(
            format!("metadata.annotations.{CLASS_ANNOTATION}"),
            now,
            "field is immutable",
        )
    })
}

fn frozen_spec_error(new: PersistentVolumeClaim, old: PersistentVolumeClaim) -> Option<FieldError> {
    let (mut after, mut before) = (new.spec().into_json(), old.spec().into_json());
    let mut after = PersistentVolumeClaimSpecMut::of(&mut after);
    let mut before = PersistentVolumeClaimSpecMut::of(&mut before);
    before.volume_name().set_default(new.spec().volume_name());
    if gains_class(new, old) {
        after.storage_class_name().clear();
    }
    if new.status().phase() == "Bound" {
        if !new.spec().resources().requests().is_empty() {
            let size = old.spec().resources().requests().entry("storage");
            after.resources().requests().insert("storage", size);
        }
        after.volume_attributes_class_name().set(old.spec().volume_attributes_class_name());
    }
    (!after.view().same_as(before.view())).then(|| {
        new.spec().forbidden(format!(
            "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims\n{}",
            diff::unified(&before.view().echo(), &after.view().echo())
        ))
    })
}

pub fn status_errors(status: PersistentVolumeClaimStatus) -> Vec<FieldError> {
    let sizes = status.capacity().iter();
    let mut errors: Vec<_> = sizes.filter_map(|(_, size)| resources::valid_size(size)).collect();
    let resizes = status.allocated_resource_statuses();
    for (name, resize) in resizes.iter() {
        errors.extend(key_errors(name, resizes.trail()));
        if !RESIZE_STATUSES.contains(&resize.value()) {
            errors.push(FieldError::not_supported(resizes.trail(), name, RESIZE_STATUSES));
        }
    }
    for (name, size) in status.allocated_resources().iter() {
        let of_key = key_errors(name, status.allocated_resources().trail());
        errors.extend(resources::valid_size(size).filter(|_| of_key.is_empty()));
        errors.extend(of_key);
    }
    errors
}

fn key_errors(name: &str, path: Trail) -> Vec<FieldError> {
    match qualified_name(name) {
        faults if faults.is_empty() && resources::is_native(name) && name != "storage" => {
            vec![FieldError::not_supported(path, name, &["storage"])]
        }
        faults => checks::invalid_each(path, name, faults),
    }
}
