//! `spec.versions` and `status.storedVersions`.

use std::collections::{HashMap, HashSet};

use apimachinery::field::{ErrorKind, FieldError, MAX_ECHOES};
use apimachinery::go;
use apimachinery::validation::dns1035_label;

use super::names::name_fault;
use super::parts::{Part, Parts, Version, has_status, root_schema};
use super::{CostLimits, Definition, Spec, internal};
use crate::view::prelude::*;

const WARNING_MAX_BYTES: usize = 256;

pub(super) fn check(
    spec: Spec,
    old: Option<Spec>,
    cost_limits: CostLimits,
    errors: &mut Vec<FieldError>,
) {
    let versions = spec.versions();
    let (shared, own): (Vec<_>, Vec<_>) = Part::ALL.into_iter().partition(|part| {
        versions.iter().zip(versions.iter().skip(1)).all(|(a, b)| part.of(a) == part.of(b))
    });
    let old_schemas = old.into_iter().flat_map(Spec::versions);
    let old_schemas: HashMap<_, _> =
        old_schemas.map(|version| (version.name().value(), root_schema(version))).collect();
    let limits_cost = |version: Version| {
        cost_limits == CostLimits::Apply
            && old_schemas
                .get(version.name().value())
                .is_none_or(|old| *old != root_schema(version))
    };

    for version in versions {
        let root = version.schema().or_zero().open_api_v3_schema();
        errors.extend(root.is_none().then(|| root.required("")));
        errors.extend(name_fault(version.name(), dns1035_label));
        check_deprecation(version, errors);
        let (has_status, limits_cost) = (has_status(version), limits_cost(version));
        Parts { version, parts: &own, is_shared: false, has_status, limits_cost }.check(errors);
    }

    let mut refuse = |detail| {
        let error = FieldError::new(ErrorKind::Invalid, versions.trail(), detail);
        errors.push(error.with_rendered(internal::versions(versions, &shared)));
    };
    let mut names = HashSet::new();
    if !versions.iter().all(|version| names.insert(version.name().value())) {
        refuse("must contain unique version names");
    }
    if versions.iter().filter(|version| version.storage().value()).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }

    let Some(first) = versions.get(0) else { return };
    if !first.name().is_empty() {
        errors.extend(name_fault(first.name().at(spec.trail().field("version")), dns1035_label));
    }
    let (has_status, limits_cost) = (versions.iter().any(has_status), limits_cost(first));
    let version = first.at(spec.trail());
    Parts { version, parts: &shared, is_shared: true, has_status, limits_cost }.check(errors);
}

pub(super) fn check_stored(crd: Definition, errors: &mut Vec<FieldError>) {
    let names = crd.status().stored_versions();
    let mut stored: HashMap<_, _> = names.values().zip(0..).collect();
    if stored.is_empty() {
        return errors.push(names.invalid("must have at least one stored version"));
    }
    let mut unlisted = Vec::new();
    for version in crd.spec().versions() {
        if stored.remove(version.name().value()).is_none() && version.storage().value() {
            unlisted.push(format!("must have the storage version {}", version.name()));
        }
    }
    errors.extend(unlisted.into_iter().take(MAX_ECHOES).map(|detail| names.invalid(detail)));
    for (index, name) in names.iter().enumerate() {
        if stored.get(name.value()) == Some(&index) {
            errors.push(name.invalid(format!(
                "missing from spec.versions; {name} was previously a storage version, and must \
                 remain in spec.versions until a storage migration ensures no data remains \
                 persisted in {name} and removes {name} from status.storedVersions"
            )));
        }
    }
}

fn check_deprecation(version: Version, errors: &mut Vec<FieldError>) {
    let Some(warning) = version.deprecation_warning().get() else { return };
    let mut refuse = |detail: &str| errors.push(warning.invalid(detail));
    if !version.deprecated().value() {
        return refuse("can only be set for deprecated versions");
    }
    if warning.len() > WARNING_MAX_BYTES {
        refuse(&format!("must be <= {WARNING_MAX_BYTES} characters long"));
    }
    if warning.is_empty() {
        refuse("must not be an empty string");
    }
    if let Some(index) = warning.find(|c| !go::is_printable(c)) {
        refuse(&format!(
            "must only contain printable UTF-8 characters; \
             non-printable character found at index {index}"
        ));
    }
}
