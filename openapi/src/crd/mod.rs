//! Defaults and validation of CustomResourceDefinitions.
//!
//! Each function takes a whole `apiextensions.k8s.io/v1` object that has been normalized, so that
//! an optional field is either set or absent. Kubernetes validates an internal form of the object,
//! and the paths in its faults are those of that form.

mod conversion;
mod internal;
mod json;
mod names;
mod schema;
mod selectable;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::BTreeSet;

use apimachinery::field::FieldError;
use apimachinery::go;
use serde_json::{Value, json};

use self::json::Json;

/// Fills in the names, the conversion strategy and the webhook's port, where they are left out.
pub fn apply_defaults(crd: &mut Value) {
    let kind = crd["spec"]["names"].text("kind").to_owned();
    let mut default = |parent: &str, name: &str, value: Value| {
        if let Some(Value::Object(parent)) = crd.pointer_mut(parent)
            && parent.get(name).is_none_or(|given| given.is_null() || given == "")
        {
            parent.insert(name.into(), value);
        }
    };
    if !kind.is_empty() {
        default("/spec/names", "singular", kind.to_lowercase().into());
        default("/spec/names", "listKind", format!("{kind}List").into());
    }
    default("/spec", "conversion", json!({"strategy": "None"}));
    default("/spec/conversion/webhook/clientConfig/service", "port", 443.into());
}

/// The faults in a definition that replaces `old`, if there is one. `status.storedVersions` must
/// have been brought up to date, and the rules that all `metadata` follows are left to the caller.
pub fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = &new["spec"];
    let mut errors = Vec::new();
    if old.is_none() {
        names::check_own_name(new, &mut errors);
    }
    names::check_group(spec, &mut errors);
    one_of(spec.text("scope"), &["Cluster", "Namespaced"], "spec.scope", &mut errors);
    versions::check(spec, &mut errors);
    names::check_required(&spec["names"], &mut errors);
    conversion::check(spec, old.filter(|old| is_established(old)), &mut errors);
    if let Some(old) = old {
        check_immutable(new, old, &mut errors);
    }
    names::check_accepted(new, &mut errors);
    versions::check_stored(new, &mut errors);
    names::check_approval(new, &mut errors);
    check_pruning(spec, &mut errors);
    errors
}

/// The faults in a write to a definition's `/status`.
pub fn validate_status(new: &Value) -> Vec<FieldError> {
    let mut errors = Vec::new();
    names::check_accepted(new, &mut errors);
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
    schema_nodes(&crd["spec"])
        .filter(|node| node["type"] == "string")
        .filter_map(|node| node["format"].as_str())
        .filter(|format| !apimachinery::format::is_enforced(format))
        .collect()
}

fn schema_nodes(spec: &Value) -> impl Iterator<Item = &Value> {
    let roots = spec.list("versions").iter().map(|version| &version["schema"]["openAPIV3Schema"]);
    roots.flat_map(schema::descendants)
}

fn is_established(crd: &Value) -> bool {
    let conditions = crd["status"].list("conditions");
    conditions.iter().any(|it| it["type"] == "Established" && it["status"] == "True")
}

fn check_immutable(new: &Value, old: &Value, errors: &mut Vec<FieldError>) {
    let once_established = ["/spec/scope", "/spec/names/kind"].into_iter();
    let always = ["/spec/group", "/spec/names/plural"];
    for pointer in once_established.filter(|_| is_established(old)).chain(always) {
        let [new, old] = [new, old].map(|crd| crd.pointer(pointer).and_then(Value::as_str));
        if new != old {
            let field = pointer[1..].replace('/', ".");
            errors.push(FieldError::invalid(field, new.unwrap_or_default(), "field is immutable"));
        }
    }
}

fn check_pruning(spec: &Value, errors: &mut Vec<FieldError>) {
    if !spec.flag("preserveUnknownFields") {
        return;
    }
    let mut refuse =
        |detail| errors.push(FieldError::invalid("spec.preserveUnknownFields", true, detail));
    if schema_nodes(spec).any(|node| node.has("default")) {
        refuse("must be false in order to use defaults in the schema");
    }
    refuse(
        "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in \
         spec.versions[*].schema instead",
    );
}

fn one_of(value: &str, supported: &[&str], field: &str, errors: &mut Vec<FieldError>) {
    if value.is_empty() {
        errors.push(FieldError::required(field, ""));
    } else if !supported.contains(&value) {
        errors.push(FieldError::not_supported(field, value, supported));
    }
}
