//! What a claim asks for. Pods and StatefulSets hold such a spec too.

use apimachinery::Object;
use apimachinery::field::{ErrorKind, FieldError};
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::core_v1::{
    PersistentVolumeClaimSpec, PersistentVolumeClaimSpecMut, TypedObjectReference,
};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::kinds::common::{cells, selector};
use crate::kinds::core::{checks, resources};

/// What named the class of a claim or a volume before `spec.storageClassName`.
pub const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
pub const VOLUME_MODES: &[&str] = &["Block", "Filesystem"];
const ACCESS_MODES: &[&str] =
    &["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];

pub fn default_spec(mut spec: PersistentVolumeClaimSpecMut) {
    spec.volume_mode().set_default("Filesystem");
    resources::round_up(spec.resources().limits());
    resources::round_up(spec.resources().requests());
}

pub fn validate_spec(spec: PersistentVolumeClaimSpec) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if spec.access_modes().is_empty() {
        errors.push(spec.access_modes().required("at least 1 access mode is required"));
    }
    errors.extend(spec.selector().into_iter().flat_map(selector::errors));
    errors.extend(access_mode_errors(spec.access_modes()));
    let storage = spec.resources().requests().entry("storage");
    let storage = storage.at(spec.resources().trail().key("storage"));
    errors.extend(storage.get().map_or_else(|| Some(storage.required("")), resources::positive));
    errors.extend(checks::optional(spec.storage_class_name().or_zero(), dns1123_subdomain));
    errors.extend(spec.volume_mode().get().and_then(|mode| mode.one_of(VOLUME_MODES)));
    let source = spec.data_source().get().map(Struct::cast);
    errors.extend(source.into_iter().chain(spec.data_source_ref()).flat_map(source_errors));
    errors.extend(source.and_then(|source| mismatch(spec, source, spec.data_source_ref().get()?)));
    let attributes_class = spec.volume_attributes_class_name().or_zero();
    errors.extend(checks::optional(attributes_class, dns1123_subdomain));
    errors
}

pub fn spec_warnings(spec: PersistentVolumeClaimSpec) -> Vec<String> {
    let lists = [spec.resources().requests(), spec.resources().limits()];
    lists.into_iter().filter_map(|list| resources::fractional_bytes(list.get("storage")?)).collect()
}

pub fn class_warning(object: &Value) -> Option<String> {
    object.annotation(CLASS_ANNOTATION).map(|_| format!(
        r#"metadata.annotations[{CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead"#
    ))
}

/// Access modes as a table shows them.
pub fn abbreviate<'a>(modes: List<'a, Text<'a>>) -> String {
    let names = [
        ("ReadWriteOnce", "RWO"),
        ("ReadOnlyMany", "ROX"),
        ("ReadWriteMany", "RWX"),
        ("ReadWriteOncePod", "RWOP"),
    ];
    cells::joined(
        names.into_iter().filter(|(mode, _)| modes.contains(mode)).map(|(_, short)| short),
    )
}

pub fn access_mode_errors<'a>(modes: List<'a, Text<'a>>) -> Vec<FieldError> {
    let unknown = modes.iter().filter_map(|mode| mode.at(modes.trail()).one_of(ACCESS_MODES));
    let mut errors: Vec<_> = unknown.collect();
    let known = ACCESS_MODES.iter().filter(|mode| modes.contains(mode));
    if modes.contains("ReadWriteOncePod") && known.count() > 1 {
        errors.push(modes.forbidden("may not use ReadWriteOncePod with other access modes"));
    }
    errors
}

fn source_errors(source: TypedObjectReference) -> Vec<FieldError> {
    let mut errors: Vec<_> =
        [source.name(), source.kind()].into_iter().filter_map(Text::non_empty).collect();
    let group = source.api_group().or_zero();
    if group.is_empty() && source.kind() != "PersistentVolumeClaim" {
        let detail = "must be 'PersistentVolumeClaim' when referencing the default apiGroup";
        errors.push(source.kind().at(source.trail()).invalid(detail));
    }
    errors.extend(checks::optional(group, dns1123_subdomain));
    errors.extend(checks::optional(source.namespace().or_zero(), dns1123_label));
    errors
}

fn mismatch(
    spec: PersistentVolumeClaimSpec,
    source: TypedObjectReference,
    reference: TypedObjectReference,
) -> Option<FieldError> {
    let is_same = source.api_group().same_as(reference.api_group())
        && (source.kind(), source.name()) == (reference.kind(), reference.name());
    let detail = match reference.namespace().or_zero().is_empty() {
        false => "may not be specified when dataSourceRef.namespace is specified",
        true if is_same => return None,
        true => "must match dataSourceRef",
    };
    // Upstream shows a path where the value belongs, and that has no exported field.
    let shown = Value::Object(Default::default());
    Some(FieldError::new(ErrorKind::Invalid, spec.trail(), detail).with_value(shown))
}
