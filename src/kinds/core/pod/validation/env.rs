//! A container's environment variables.

use apimachinery::field::FieldError;
use apimachinery::validation::{config_map_key, dns1123_subdomain};
use openapi::view::core_v1::{ConfigMapKeySelector, Container, EnvVar};
use openapi::view::prelude::*;

use crate::kinds::core::checks;
use crate::kinds::core::volume::downward;

const ONLY_ONE: &str = "may not have more than one field specified at a time";
const FIELDS: [&str; 9] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub fn validate(container: Container<'_>, errors: &mut Vec<FieldError>) {
    for variable in container.env() {
        errors.extend(checks::required(variable.name(), variable_name));
        validate_source(variable, errors);
    }
    for source in container.env_from() {
        errors.extend(source.prefix().check(variable_name));
        let config_map = source.config_map_ref().get().map(|each| each.name());
        let secret = source.secret_ref().get().map(|each| each.name());
        for name in config_map.into_iter().chain(secret) {
            errors.extend(checks::required(name, object_name_or_prefix));
        }
        let why = match (config_map, secret) {
            (None, None) => "must specify one of: `configMapRef` or `secretRef`",
            (Some(_), Some(_)) => ONLY_ONE,
            _ => continue,
        };
        errors.push(FieldError::invalid(container.env_from().trail(), "", why));
    }
}

fn variable_name(name: &str) -> Vec<String> {
    const WHY: &str = "a valid environment variable name must consist only of printable ASCII \
        characters other than '='";
    let is_valid = name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=');
    Vec::from_iter((!is_valid).then(|| WHY.into()))
}

/// Upstream judges this name as it does a `generateName`, whose last two characters it replaces.
fn object_name_or_prefix(name: &str) -> Vec<String> {
    match name.strip_suffix('-').and_then(|rest| rest.get(..rest.len().checked_sub(1)?)) {
        Some(start) => dns1123_subdomain(&format!("{start}a")),
        None => dns1123_subdomain(name),
    }
}

fn validate_source(variable: EnvVar<'_>, errors: &mut Vec<FieldError>) {
    let Some(source) = variable.value_from().get() else { return };
    if let Some(field) = source.field_ref().get() {
        errors.extend(downward::field_errors(field, &FIELDS));
    }
    if let Some(resource) = source.resource_field_ref().get() {
        errors.extend(downward::resource_error(resource));
        errors.extend(downward::divisor_error(resource));
    }
    let secret = source.secret_key_ref().get().map(Struct::cast::<ConfigMapKeySelector>);
    for selector in source.config_map_key_ref().into_iter().chain(secret) {
        errors.extend(selector.name().check(dns1123_subdomain));
        errors.extend(checks::required(selector.key(), config_map_key));
    }
    let why = match source.set_fields().count() {
        0 => {
            "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`"
        }
        _ if !variable.value().is_empty() => "may not be specified when `value` is not empty",
        1 => return,
        _ => ONLY_ONE,
    };
    errors.push(FieldError::invalid(source.trail(), "", why));
}
