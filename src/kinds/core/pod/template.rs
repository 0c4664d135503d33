//! The template of a Pod, for all the kinds that hold one.

use apimachinery::field::FieldError;
use openapi::view::core_v1::{PodTemplateSpec, PodTemplateSpecMut};
use openapi::view::prelude::*;

pub use super::update::copy_node_affinity;
use super::validation::{profiles, validate_annotations, validate_spec};
pub use super::warnings::{for_name as name_warning, for_template as warnings};
use super::{defaults, gates};
use crate::kinds::common::metadata::{annotation_errors, label_errors};
use crate::kinds::common::rules::forbid;

pub fn apply_defaults(mut template: PodTemplateSpecMut<'_>) {
    defaults::drop_retired_annotations(template.metadata());
    defaults::apply_to_spec(template.spec());
}

pub fn drop_gated_fields(mut template: PodTemplateSpecMut<'_>) {
    gates::drop_from_spec(template.spec());
}

pub fn validate(template: PodTemplateSpec<'_>, errors: &mut Vec<FieldError>) {
    let spec = template.spec();
    validate_metadata(template, errors);
    validate_spec(spec, None, errors);
    profiles::validate_agreement(template.metadata().annotations(), spec, errors);
    let why = "ephemeral containers not allowed in pod template";
    errors.extend(forbid(spec.ephemeral_containers(), why));
}

pub fn validate_metadata(template: PodTemplateSpec<'_>, errors: &mut Vec<FieldError>) {
    // Upstream leaves `metadata` out of these paths.
    let metadata = template.metadata().at(template.trail());
    errors.extend(label_errors(metadata.labels()));
    errors.extend(annotation_errors(metadata.annotations()));
    validate_annotations(metadata.annotations(), template.spec(), errors);
}
