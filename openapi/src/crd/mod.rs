//! Defaults and validation of CustomResourceDefinitions.
//!
//! Each function takes a whole `apiextensions.k8s.io/v1` object that has been normalized, so that
//! an optional field is either set or absent. Kubernetes validates an internal form of the object,
//! and the paths in its faults are those of that form.

mod conversion;
mod internal;
mod names;
mod parts;
mod props;
mod schema;
mod selectable;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::BTreeSet;

use apimachinery::field::FieldError;
use apimachinery::{format, go};
use serde_json::Value;

pub use self::conversion::{check_port_and_path, check_review_versions, check_url};
use self::parts::root_schema;
use self::props::Props;
use crate::view::apiextensions_v1::{
    CustomResourceDefinition as Definition, CustomResourceDefinitionMut as DefinitionMut,
    CustomResourceDefinitionSpec as Spec,
};
use crate::view::prelude::*;

/// Fills in the names, the conversion strategy and the webhook's port, where they are left out.
pub fn apply_defaults(crd: &mut Value) {
    let mut crd = DefinitionMut::of(crd);
    let mut spec = crd.spec();
    let kind = spec.view().names().kind().to_string();
    if !kind.is_empty() {
        spec.names().singular().set_default(kind.to_lowercase());
        spec.names().list_kind().set_default(format!("{kind}List"));
    }
    let Some(mut conversion) = spec.conversion().get_mut() else {
        return spec.conversion().get_or_insert().strategy().set("None");
    };
    if let Some(mut webhook) = conversion.webhook().get_mut()
        && let Some(mut client) = webhook.client_config().get_mut()
        && let Some(mut service) = client.service().get_mut()
    {
        service.port().set_default(443);
    }
}

/// Brings the `metadata` of the embedded resources in each schema's defaults into its usual form.
/// Kubernetes does that as it validates them, and so after it has settled the generation.
pub fn coerce_defaults(crd: &mut Value) {
    for mut version in DefinitionMut::of(crd).spec().versions().iter_mut() {
        if let Some(coerced) = schema::with_coerced_defaults(root_schema(version.view())) {
            version.schema().get_or_insert().open_api_v3_schema().set(coerced);
        }
    }
}

/// Whether the limits on the estimated cost of CEL rules count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CostLimits {
    Apply,
    Ignore,
}

/// The faults in a definition that replaces `old`, if there is one, but for the cost of its rules.
/// `status.storedVersions` must have been brought up to date, and the rules that all `metadata`
/// follows are left to the caller.
pub fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    faults(Definition::of(new), old.map(Definition::of), CostLimits::Ignore)
}

/// As [`validate`], with the faults of rules whose estimated cost is too high, as a cluster has it.
/// A schema that `old` has too is not held to that, so a stored definition stays usable.
pub fn validate_with_cost_limits(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    faults(Definition::of(new), old.map(Definition::of), CostLimits::Apply)
}

fn faults(new: Definition, old: Option<Definition>, cost_limits: CostLimits) -> Vec<FieldError> {
    let spec = new.spec();
    let mut errors = Vec::new();
    if old.is_none() {
        names::check_own_name(new, &mut errors);
    }
    names::check_group(spec.group(), &mut errors);
    errors.extend(one_of(spec.scope(), &["Cluster", "Namespaced"]));
    versions::check(spec, old.map(Definition::spec), cost_limits, &mut errors);
    names::check_required(spec.names(), &mut errors);
    let established = old.filter(|old| is_established(*old));
    conversion::check(spec, established.map(Definition::spec), &mut errors);
    if let Some(old) = established.map(Definition::spec) {
        errors.extend(spec.scope().immutable(old.scope()));
        errors.extend(spec.names().kind().immutable(old.names().kind()));
    }
    if let Some(old) = old.map(Definition::spec) {
        errors.extend(spec.group().immutable(old.group()));
        errors.extend(spec.names().plural().immutable(old.names().plural()));
    }
    names::check_forms(new.status().accepted_names(), &mut errors);
    versions::check_stored(new, &mut errors);
    errors.extend(names::approval_fault(new));
    check_pruning(spec, &mut errors);
    errors
}

/// The faults in a write to a definition's `/status`.
pub fn validate_status(new: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    names::check_forms(Definition::of(new).status().accepted_names(), &mut errors);
    errors
}

/// The warnings for a valid definition: each format of a string that will not be checked, unless
/// `old` had it too.
pub fn warnings(new: &Value, old: Option<&Value>) -> Vec<String> {
    let known = old.map(unrecognized_formats).unwrap_or_default();
    let formats = unrecognized_formats(new);
    formats
        .difference(&known)
        .map(|name| format!("unrecognized format {}", go::quote(name)))
        .collect()
}

fn unrecognized_formats(crd: &Value) -> BTreeSet<&str> {
    schema_nodes(Definition::of(crd).spec())
        .filter(|node| node.r#type() == "string")
        .map(Props::format)
        .filter(|name| !name.is_empty() && !format::is_enforced(name))
        .collect()
}

fn schema_nodes(spec: Spec<'_>) -> impl Iterator<Item = Props<'_>> {
    spec.versions().iter().map(root_schema).flat_map(Props::descendants)
}

fn is_established(crd: Definition) -> bool {
    let mut conditions = crd.status().conditions().iter();
    conditions.any(|it| it.r#type() == "Established" && it.status() == "True")
}

fn check_pruning(spec: Spec, errors: &mut Vec<FieldError>) {
    let preserve = spec.preserve_unknown_fields();
    if !preserve.value() {
        return;
    }
    if schema_nodes(spec).any(|node| node.default().is_some()) {
        errors.push(preserve.invalid("must be false in order to use defaults in the schema"));
    }
    errors.push(preserve.invalid(
        "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in \
         spec.versions[*].schema instead",
    ));
}

fn one_of(choice: Text, supported: &[&str]) -> Option<FieldError> {
    choice.non_empty().or_else(|| choice.one_of(supported))
}
