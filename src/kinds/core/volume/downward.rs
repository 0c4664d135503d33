//! The downward API: what a file or a variable may show of its own Pod.

use apimachinery::field::FieldError;
use apimachinery::validation::qualified_name;
use openapi::view::core_v1::{ObjectFieldSelector, ResourceFieldSelector};
use openapi::view::prelude::*;

use crate::kinds::core::checks;

/// The fields that upstream knows here. Each use supports only some of them.
const KNOWN_FIELDS: [&str; 14] = [
    "metadata.annotations",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.restartPolicy",
    "spec.schedulerName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.phase",
    "status.podIP",
    "status.podIPs",
];

const RESOURCES: [&str; 6] = [
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];

const BYTE_UNITS: [&str; 13] =
    ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

pub fn field_errors(selector: ObjectFieldSelector<'_>, supported: &[&str]) -> Vec<FieldError> {
    let (version, path) = (selector.api_version(), selector.field_path());
    let unknown = |why: String| vec![path.invalid(format!("error converting fieldPath: {why}"))];
    if let Some(missing) = path.non_empty() {
        return vec![missing];
    }
    if version != "v1" {
        return unknown(format!("unsupported pod version: {version}"));
    }
    let subscripted = path.strip_suffix("']").and_then(|rest| rest.split_once("['"));
    if let Some((map, key)) = subscripted.filter(|(map, _)| !map.is_empty()) {
        let key = match map {
            "metadata.annotations" => key.to_lowercase(),
            "metadata.labels" => key.to_owned(),
            _ => return unknown(format!("field label does not support subscript: {path}")),
        };
        let fault = |why| FieldError::invalid(selector.trail(), &*key, why);
        return qualified_name(&key).into_iter().map(fault).collect();
    }
    match if path == "spec.host" { "spec.nodeName" } else { path.value() } {
        field if supported.contains(&field) => Vec::new(),
        field if KNOWN_FIELDS.contains(&field) => {
            vec![FieldError::not_supported(path.trail(), field, supported)]
        }
        field => unknown(format!("field label not supported: {field}")),
    }
}

fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("limits.hugepages-") || resource.starts_with("requests.hugepages-")
}

pub fn resource_error(selector: ResourceFieldSelector<'_>) -> Option<FieldError> {
    checks::required_one_of(selector.resource(), &RESOURCES)
        .filter(|_| !is_huge_pages(&selector.resource()))
}

pub fn divisor_error(selector: ResourceFieldSelector<'_>) -> Option<FieldError> {
    let (resource, divisor) = (selector.resource(), selector.divisor());
    let (what, units, separator) = match resource.value() {
        _ if divisor.value().is_zero() => return None,
        "limits.cpu" | "requests.cpu" => ("cpu", &["1m", "1"][..], " and "),
        "limits.memory" | "requests.memory" => ("memory", &BYTE_UNITS[..], ", "),
        "limits.ephemeral-storage" | "requests.ephemeral-storage" => {
            ("local ephemeral storage", &BYTE_UNITS[..], ", ")
        }
        name if is_huge_pages(name) => ("hugepages", &BYTE_UNITS[..], ", "),
        _ => return None,
    };
    (!units.contains(&&*divisor.to_string())).then(|| {
        let units = units.join(separator);
        resource.at(divisor.trail()).invalid(format!(
            "only divisor's values {units} are supported with the {what} resource"
        ))
    })
}
