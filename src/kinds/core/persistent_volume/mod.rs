//! PersistentVolume.

mod sources;
pub mod spec;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{PersistentVolume, PersistentVolumeMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::claim::spec::{CLASS_ANNOTATION, abbreviate, class_warning};
use super::node::labels;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::registry::Kind;

const MOUNT_OPTIONS: &str = "volume.beta.kubernetes.io/mount-options";

pub fn kind() -> Kind {
    Resource::built_in("v1", "persistentvolumes", Volumes).into()
}

struct Volumes;

impl Strategy for Volumes {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut volume = PersistentVolumeMut::of(object);
        volume.status().phase().set_default("Pending");
        volume.spec().persistent_volume_reclaim_policy().set_default("Retain");
        volume.spec().volume_mode().set_default("Filesystem");
        spec::apply_defaults(volume.spec());
    }

    fn prepare_for_create(&self, request: &Request, object: &mut Value) {
        let mut volume = PersistentVolumeMut::of(object);
        volume.status().clear();
        volume.status().phase().set("Pending");
        volume.status().last_phase_transition_time().set(request.now);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        let (now, before) =
            (PersistentVolume::of(new).status(), PersistentVolume::of(old).status());
        let (time, old_time) =
            (now.last_phase_transition_time(), before.last_phase_transition_time());
        if time.is_none() || time.same_as(old_time) {
            let time = if now.phase() == before.phase() {
                old_time.into_json()
            } else {
                request.now.into_json()
            };
            PersistentVolumeMut::of(new).status().last_phase_transition_time().set(time);
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = PersistentVolume::of(object).spec();
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        errors.extend(spec::errors(spec, object.name()));
        if object.annotation(MOUNT_OPTIONS).is_some() && !sources::takes_mount_options(spec) {
            let detail = "may not specify mount options for this volume type";
            errors.push(FieldError::forbidden(
                format!("metadata.annotations.{MOUNT_OPTIONS}"),
                detail,
            ));
        }
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        if request.subresource().is_some() {
            return metadata::update_errors(new, old);
        }
        let [now, before] = [new, old].map(|each| PersistentVolume::of(each).spec());
        // Upstream reports each fault twice.
        let mut again = metadata::errors(new, false, dns1123_subdomain);
        again.extend(spec::errors(now, new.name()));
        [self.validate(new), again, spec::update_errors(now, before)].concat()
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let spec = PersistentVolume::of(new).spec();
        let mut warnings = Vec::from_iter(class_warning(new));
        warnings.extend(new.annotation(MOUNT_OPTIONS).map(|_| format!(
            r#"metadata.annotations[{MOUNT_OPTIONS}]: deprecated since v1.31; use "mountOptions" attribute instead"#
        )));
        if spec.persistent_volume_reclaim_policy() == "Recycle" {
            warnings.push("spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.".into());
        }
        let terms = spec.node_affinity().or_zero().required().or_zero().node_selector_terms();
        warnings.extend(terms.iter().flat_map(labels::term_warnings));
        warnings.extend(sources::warnings(spec));
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Capacity", "Its size."),
            Column::text("Access Modes", "How it can be mounted."),
            Column::text("Reclaim Policy", "What becomes of it when its claim is deleted."),
            Column::text("Status", "Its phase."),
            Column::text("Claim", "The claim that it is bound to."),
            Column::text("StorageClass", "Its StorageClass."),
            Column::text("VolumeAttributesClass", "Its VolumeAttributesClass."),
            Column::text("Reason", "Why it has failed."),
            Column::age(),
            Column::text("VolumeMode", "Filesystem or Block.").wide(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) =
            (PersistentVolume::of(object).spec(), PersistentVolume::of(object).status());
        let claim =
            spec.claim_ref().get().map(|claim| format!("{}/{}", claim.namespace(), claim.name()));
        vec![
            object.name().into(),
            spec.capacity().entry("storage").into_json(),
            abbreviate(spec.access_modes()).into(),
            spec.persistent_volume_reclaim_policy().into_json(),
            if object.is_deleting() { "Terminating" } else { status.phase().value() }.into(),
            claim.unwrap_or_default().into(),
            object.annotation(CLASS_ANNOTATION).unwrap_or(spec.storage_class_name().value()).into(),
            spec.volume_attributes_class_name().value().unwrap_or("<unset>").into(),
            status.reason().value().into(),
            age_cell(object, now),
            spec.volume_mode().into_json(),
        ]
    }
}
