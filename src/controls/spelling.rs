//! Spots the names in a fault rule that no request can have.

use apimachinery::go::quote;
use apimachinery::validation::{dns1035_label, dns1123_subdomain};

use crate::catalog::{Catalog, Resource};

/// What is wrong with a group. One that isn't served yet is fine: its CRD may come later.
pub fn of_group(group: &str) -> Option<String> {
    let meant = group.split('/').next().unwrap_or_default().trim().to_ascii_lowercase();
    let meant = if matches!(meant.as_str(), "core" | "v1") { "" } else { &meant };
    let can_exist = meant.is_empty() || dns1123_subdomain(meant).is_empty();
    match can_exist {
        true if meant == group => None,
        true => Some(format!("there is no group {}: use {}", quote(group), quote(meant))),
        false => Some(format!("no group can be named {}", quote(group))),
    }
}

/// What is wrong with a resource: it is another name of one that is served, or no plural at all.
pub fn of_resource(catalog: &Catalog, group: Option<&str>, resource: &str) -> Option<String> {
    let served = || catalog.served().filter(|each| group.is_none_or(|group| each.group == group));
    if served().any(|each| each.plural == resource) {
        return None;
    }
    let (name, subresource) = resource.split_once('/').unwrap_or((resource, ""));
    // As kubectl takes it: `machinesets.machine.openshift.io`.
    let name = name.split('.').next().unwrap_or_default().trim();
    let advice = match served().find(|each| is_called(each, name)) {
        Some(meant) if subresource.is_empty() => format!("use the plural {}", quote(&meant.plural)),
        Some(meant) => format!(
            "use the plural {} with the subresource {}",
            quote(&meant.plural),
            quote(subresource)
        ),
        None if dns1035_label(resource).is_empty() => return None,
        None => "use its plural, in lower case".to_owned(),
    };
    Some(format!("there is no resource {}: {advice}", quote(resource)))
}

/// What is wrong with a subresource.
pub fn of_subresource(subresource: &str) -> Option<String> {
    let meant = subresource.trim_matches(['/', ' ']).to_ascii_lowercase();
    (meant != subresource)
        .then(|| format!("there is no subresource {}: use {}", quote(subresource), quote(&meant)))
}

fn is_called(resource: &Resource, name: &str) -> bool {
    let names = [&resource.plural, &resource.singular, &resource.kind];
    names.into_iter().chain(&resource.short_names).any(|each| each.eq_ignore_ascii_case(name))
}
