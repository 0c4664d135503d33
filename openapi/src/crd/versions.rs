//! `spec.versions`, and the parts that each version has.

use std::collections::{HashMap, HashSet};

use apimachinery::field::{ErrorKind, FieldError, FieldPath, MAX_ECHOES};
use apimachinery::{go, validation};
use serde_json::Value;

use super::json::Json;
use super::names::check_name;
use super::{internal, schema, selectable};

const WARNING_MAX_BYTES: usize = 256;
const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] =
    ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];

/// A part that is the same in all versions is checked once, as if it stood directly in `spec`.
const SHAREABLE: [&str; 4] =
    ["schema", "subresources", "additionalPrinterColumns", "selectableFields"];

pub(super) fn check(spec: &Value, errors: &mut Vec<FieldError>) {
    let versions = spec.list("versions");
    let is_shared = |part: &&str| versions.windows(2).all(|pair| pair[0][part] == pair[1][part]);
    let (shared, own): (Vec<_>, Vec<_>) = SHAREABLE.into_iter().partition(is_shared);

    let path = FieldPath::Root("spec.versions");
    for (index, version) in versions.iter().enumerate() {
        let path = path.index(index);
        if !version["schema"].has("openAPIV3Schema") {
            errors.push(FieldError::required(path.field("schema.openAPIV3Schema"), ""));
        }
        check_name(version.text("name"), validation::dns1035_label, &path.field("name"), errors);
        check_deprecation(version, &path, errors);
        let parts = Parts { version, path, is_shared: false, has_status: has_status(version) };
        own.iter().for_each(|part| parts.check(part, errors));
    }

    let mut refuse = |detail| {
        let error = FieldError::new(ErrorKind::Invalid, path, detail);
        errors.push(error.with_rendered(internal::versions(versions, &shared)));
    };
    let mut names = HashSet::new();
    if !versions.iter().all(|version| names.insert(version.text("name"))) {
        refuse("must contain unique version names");
    }
    if versions.iter().filter(|version| version.flag("storage")).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }

    let Some(version) = versions.first() else { return };
    if !version.text("name").is_empty() {
        check_name(
            version.text("name"),
            validation::dns1035_label,
            &FieldPath::Root("spec.version"),
            errors,
        );
    }
    let has_status = versions.iter().any(has_status);
    let parts = Parts { version, path: FieldPath::Root("spec"), is_shared: true, has_status };
    shared.iter().for_each(|part| parts.check(part, errors));
}

pub(super) fn check_stored(crd: &Value, errors: &mut Vec<FieldError>) {
    let (path, status) = (FieldPath::Root("status.storedVersions"), &crd["status"]);
    let refuse = |detail| FieldError::invalid(path, status["storedVersions"].clone(), detail);
    let mut stored: HashMap<_, _> = status.texts("storedVersions").zip(0..).collect();
    if stored.is_empty() {
        return errors.push(refuse("must have at least one stored version".into()));
    }
    let mut unlisted = Vec::new();
    for version in crd["spec"].list("versions") {
        let name = version.text("name");
        if stored.remove(name).is_none() && version.flag("storage") {
            unlisted.push(format!("must have the storage version {name}"));
        }
    }
    errors.extend(unlisted.into_iter().take(MAX_ECHOES).map(refuse));
    for (index, name) in status.texts("storedVersions").enumerate() {
        if stored.get(name) == Some(&index) {
            let detail = format!(
                "missing from spec.versions; {name} was previously a storage version, and must \
                 remain in spec.versions until a storage migration ensures no data remains \
                 persisted in {name} and removes {name} from status.storedVersions"
            );
            errors.push(FieldError::invalid(path.index(index), name, detail));
        }
    }
}

fn has_status(version: &Value) -> bool {
    version["subresources"].has("status")
}

struct Parts<'a> {
    version: &'a Value,
    path: FieldPath<'a>,
    is_shared: bool,
    has_status: bool,
}

impl Parts<'_> {
    fn check(&self, part: &str, errors: &mut Vec<FieldError>) {
        let (version, root) = (self.version, &self.version["schema"]["openAPIV3Schema"]);
        let path =
            self.path.field(if self.is_shared && part == "schema" { "validation" } else { part });
        match part {
            _ if !version.has(part) => {}
            "schema" if root.is_null() => {}
            "schema" => {
                errors.extend(schema::check(root, self.has_status, &path.field("openAPIV3Schema")))
            }
            "subresources" => check_scale(&version[part]["scale"], &path.field("scale"), errors),
            "additionalPrinterColumns" => {
                for (index, column) in version.list(part).iter().enumerate() {
                    check_column(column, &path.index(index), errors);
                }
            }
            _ if root.is_null() => {
                let condition = match self.is_shared {
                    true => "validations.schema is included",
                    false => "`version.schema.openAPIV3Schema` is not included",
                };
                errors.push(FieldError::invalid(
                    path,
                    "",
                    format!("may only be set when {condition}"),
                ));
            }
            _ => selectable::check(version.list(part), root, &path, errors),
        }
    }
}

fn check_deprecation(version: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let Some(warning) = version["deprecationWarning"].as_str() else { return };
    let path = path.field("deprecationWarning");
    let mut refuse = |detail: &str| errors.push(FieldError::invalid(path, warning, detail));
    if !version.flag("deprecated") {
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

fn check_scale(scale: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    if scale.is_null() {
        return;
    }
    for (field, is_required, prefixes, place) in [
        ("specReplicasPath", true, &[".spec."][..], ".spec"),
        ("statusReplicasPath", true, &[".status."], ".status"),
        ("labelSelectorPath", false, &[".spec.", ".status."], "either .spec or .status"),
    ] {
        let (text, path) = (scale.text(field), path.field(field));
        if text.is_empty() && !is_required {
            continue;
        }
        errors.extend(simple_path_fault(text, &path).or_else(|| {
            let is_misplaced = !prefixes.iter().any(|prefix| text.starts_with(prefix));
            let detail = format!("should be a json path under {place}");
            is_misplaced.then(|| FieldError::invalid(path, text, detail))
        }));
    }
}

fn check_column(column: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let must_be = |choices: &[&str]| format!("must be one of {}", choices.join(","));
    if column.text("name").is_empty() {
        errors.push(FieldError::required(path.field("name"), ""));
    }
    if column.text("type").is_empty() {
        errors.push(FieldError::required(path.field("type"), must_be(&COLUMN_TYPES)));
    }
    for (field, choices) in [("type", &COLUMN_TYPES[..]), ("format", &COLUMN_FORMATS)] {
        let choice = column.text(field);
        if !choice.is_empty() && !choices.contains(&choice) {
            errors.push(FieldError::invalid(path.field(field), choice, must_be(choices)));
        }
    }
    errors.extend(simple_path_fault(column.text("jsonPath"), &path.field("JSONPath")));
}

/// Kubernetes asks no more of these paths than the leading dot.
fn simple_path_fault(text: &str, path: &FieldPath<'_>) -> Option<FieldError> {
    match text.chars().next() {
        None => Some(FieldError::required(*path, "")),
        Some('.') => None,
        Some(_) => {
            Some(FieldError::invalid(*path, text, "must be a simple json path starting with ."))
        }
    }
}
