//! The spec of a volume. A VolumeAttachment may hold one inline, with fewer fields.

use apimachinery::field::FieldError;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::{
    PersistentVolumeSpec, PersistentVolumeSpecMut, VolumeNodeAffinityMut,
};
use openapi::view::prelude::*;

use super::sources;
use crate::kinds::common::diff;
use crate::kinds::core::claim::spec::{VOLUME_MODES, access_mode_errors};
use crate::kinds::core::node::labels;
use crate::kinds::core::{checks, node_selector, resources};

pub fn apply_defaults(mut spec: PersistentVolumeSpecMut) {
    resources::round_up(spec.capacity());
    sources::apply_defaults(spec);
}

/// The faults in the spec of the volume `name`.
pub fn errors(spec: PersistentVolumeSpec, name: &str) -> Vec<FieldError> {
    let mut errors = access_errors(spec);
    let capacity = spec.capacity();
    errors.extend(capacity.is_empty().then(|| capacity.required("")));
    errors.extend((!capacity.keys().eq(["storage"])).then(|| capacity.not_supported(&["storage"])));
    for (_, size) in capacity.iter() {
        errors.extend(resources::valid_size(size).into_iter().chain(resources::positive(size)));
    }
    errors.extend(spec.persistent_volume_reclaim_policy().one_of(&["Delete", "Recycle", "Retain"]));
    for required in spec.node_affinity().into_iter().map(|affinity| affinity.required()) {
        match required.get() {
            Some(selector) => node_selector::validate(selector, &mut errors),
            None => errors.push(required.required("must specify required node constraints")),
        }
    }
    errors.extend(sources::errors(spec, name));
    errors.extend(checks::optional(spec.storage_class_name(), dns1123_subdomain));
    errors.extend(spec.volume_mode().or_zero().one_of(VOLUME_MODES));
    if let Some(class) = spec.volume_attributes_class_name().get() {
        errors.extend(class.is_empty().then(|| class.required("an empty string is disallowed")));
        errors.extend(checks::optional(class, dns1123_subdomain));
        if spec.csi().is_none() {
            errors.push(
                spec.csi().required("has to be specified when using volumeAttributesClassName"),
            );
        }
    }
    errors
}

pub fn inline_errors(spec: PersistentVolumeSpec) -> Vec<FieldError> {
    let here = |rule: &str| format!("{rule} in the context of inline volumes");
    let excluded = |field: &str| {
        let (_, path) = spec.set_fields().find(|(name, _)| *name == field)?;
        Some(FieldError::forbidden(path, here("may not be specified")))
    };
    let mut errors: Vec<_> = ["claimRef", "capacity"].into_iter().filter_map(excluded).collect();
    errors.extend(spec.csi().is_none().then(|| spec.csi().required(here("has to be specified"))));
    errors.extend(access_errors(spec));
    let policy = spec.persistent_volume_reclaim_policy();
    if !matches!(policy.value(), "" | "Retain") {
        errors.push(policy.forbidden(here("may only be Retain")));
    }
    errors.extend(excluded("nodeAffinity"));
    errors.extend(sources::errors(spec, ""));
    errors.extend(excluded("storageClassName"));
    let mode = spec.volume_mode().get().filter(|mode| *mode != "Filesystem");
    errors.extend(
        mode.map(|mode| mode.forbidden(here("may not specify volumeMode other than Filesystem"))),
    );
    errors
}

pub fn update_errors(new: PersistentVolumeSpec, old: PersistentVolumeSpec) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(changed_source(new, old));
    errors.extend(new.volume_mode().at("volumeMode").immutable(old.volume_mode()));
    if old.node_affinity().is_some() && !keeps_affinity(new, old) {
        let detail = "field is immutable, except for updating from beta label to GA";
        errors.push(new.node_affinity().at("nodeAffinity").invalid(detail));
    }
    let class = new.volume_attributes_class_name();
    if class.is_none() && old.volume_attributes_class_name().is_some() {
        errors.push(class.forbidden("update from non-nil value to nil is forbidden"));
    }
    errors
}

fn access_errors(spec: PersistentVolumeSpec) -> Vec<FieldError> {
    let modes = spec.access_modes();
    if modes.is_empty() { vec![modes.required("")] } else { access_mode_errors(modes) }
}

fn changed_source(new: PersistentVolumeSpec, old: PersistentVolumeSpec) -> Option<FieldError> {
    let mut allowed = new.into_json();
    // A volume may gain the secret that its expansion needs.
    if old.csi().get().is_some_and(|csi| csi.controller_expand_secret_ref().is_none())
        && let Some(mut csi) = PersistentVolumeSpecMut::of(&mut allowed).csi().get_mut()
    {
        csi.controller_expand_secret_ref().clear();
    }
    let (after, before) = (sources::echo(PersistentVolumeSpec::of(&allowed)), sources::echo(old));
    (after != before).then(|| {
        let diff = diff::unified(&before, &after);
        let detail = format!("spec.persistentvolumesource is immutable after creation\n{diff}");
        FieldError::forbidden("spec.persistentvolumesource", detail)
    })
}

/// Whether the node affinity is the same, but for labels that have taken their newer names.
fn keeps_affinity(new: PersistentVolumeSpec, old: PersistentVolumeSpec) -> bool {
    let mut expected = old.node_affinity().into_json();
    let mut expected = VolumeNodeAffinityMut::of(&mut expected);
    let terms = new.node_affinity().or_zero().required().or_zero().node_selector_terms();
    let mut required = expected.required().get_or_insert();
    for (mut before, term) in required.node_selector_terms().iter_mut().zip(terms) {
        for (mut before, now) in before.match_expressions().iter_mut().zip(term.match_expressions())
        {
            if labels::successor(&before.view().key()) == Some(&now.key()) {
                before.key().set(now.key());
            }
        }
    }
    expected.view().same_as(new.node_affinity())
}
