//! Every kind that a CustomResourceDefinition describes.

mod columns;
mod conversion;
mod definition;
mod webhook;

use std::collections::BTreeSet;
use std::sync::Arc;

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1123_subdomain};
use apimachinery::{Object, Subresource};
use openapi::schema::Verdict;
use serde_json::Value;

pub use self::columns::{PrinterColumn, PrinterColumns};
pub use self::definition::CustomResources;
use super::scale::ScalePaths;
use crate::catalog::{Column, Request, Strategy, VersionSchema};
use crate::kinds::common::{metadata, supports_label};

/// One version of a custom kind.
struct Custom {
    kind: String,
    namespaced: bool,
    has_status: bool,
    scale: Option<ScalePaths>,
    columns: PrinterColumns,
    /// Labels for field selectors, such as `spec.zone`.
    selectable_fields: Vec<String>,
    served: Arc<VersionSchema>,
}

impl Custom {
    fn type_errors(&self, object: &Value) -> Vec<FieldError> {
        let expected = [("kind", &self.kind), ("apiVersion", &self.served.api_version)];
        let wrong = expected.into_iter().filter(|(field, value)| object[*field] != **value);
        wrong
            .map(|(field, value)| {
                FieldError::invalid(field, object.text(&[field]), format!("must be {value}"))
            })
            .collect()
    }

    fn judge(&self, subresource: Option<Subresource>, new: &Value, old: Option<&Value>) -> Verdict {
        let errors = self.type_errors(new);
        if !errors.is_empty() {
            return Verdict { errors, ..Verdict::default() };
        }
        let mut errors = match old {
            Some(old) => validation::metadata_update(&new["metadata"], &old["metadata"]),
            None => validation::metadata(&new["metadata"], self.namespaced, dns1123_subdomain),
        };
        let status_of = old.filter(|_| subresource == Some(Subresource::Status));
        if let Some(scale) = &self.scale {
            errors.extend(scale.spec_errors(new).filter(|_| status_of.is_none()));
            errors.extend(scale.status_errors(new));
        }
        let validator = self.served.validator();
        match status_of {
            Some(old) => validator.judge_status(new, old, errors),
            None => validator.judge(new, old, errors),
        }
    }
}

impl Strategy for Custom {
    fn is_costly(&self) -> bool {
        self.served.has_slow_rules()
    }

    fn apply_defaults(&self, object: &mut Value) {
        self.served.schema().apply_defaults(object);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        if self.has_status {
            object.unset(&["status"]);
        }
        object.set(&["metadata", "generation"], 1);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        if request.subresource() == Some(Subresource::Status) {
            let written = std::mem::replace(new, old.clone());
            new.copy_from(&written, &["status"]);
            new.copy_from(&written, &["metadata", "managedFields"]);
            return;
        }
        if self.has_status {
            new.copy_from(old, &["status"]);
        }
        let differs = |one: &Value, other: &Value| {
            let mut fields = one.as_object().into_iter().flatten();
            fields.any(|(key, value)| key != "metadata" && other.get(key) != Some(value))
        };
        if differs(new, old) || differs(old, new) {
            new.bump_generation();
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        match subresource {
            Some(Subresource::Status) => &[&["spec"]],
            _ if self.has_status => &[&["status"]],
            _ => &[],
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        self.judge(None, object, None).errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let Verdict { errors, ratcheted } = self.judge(request.subresource(), new, Some(old));
        request.warnings.extend(ratcheted.iter().map(FieldError::to_string));
        errors
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let known: BTreeSet<_> = old.into_iter().flat_map(Object::finalizers).collect();
        let added = &BTreeSet::from_iter(new.finalizers()) - &known;
        let warning = |name: &str| {
            let path = if name.contains('.') { " including a path (/)" } else { "" };
            format!(
                "metadata.finalizers: {}: prefer a domain-qualified finalizer name{path} to avoid \
                 accidental conflicts with other finalizer writers",
                quote(name)
            )
        };
        added
            .into_iter()
            .filter(|name| !metadata::is_qualified_finalizer(name))
            .map(warning)
            .collect()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        let supported = label == "metadata.name"
            || (label == "metadata.namespace" && self.namespaced)
            || self.selectable_fields.iter().any(|field| field == label);
        if supported { Ok(()) } else { supports_label(label, &[]) }
    }

    fn columns(&self) -> Vec<Column> {
        self.columns.definitions()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        self.columns.cells(object, now)
    }
}
