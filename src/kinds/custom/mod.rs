//! Every kind that a CustomResourceDefinition describes.

mod columns;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use apimachinery::field::FieldError;
use apimachinery::validation::{self, dns1123_subdomain};
use apimachinery::{Object, Subresource};
use openapi::schema::{Schema, Validator, Verdict};
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::columns::{PrinterColumn, PrinterColumns};
use super::scale::ScalePaths;
use super::{Column, Strategy};

/// The schema of one version. It is compiled on first use, so that a CRD costs little until then.
pub struct VersionSchema {
    pub api_version: String,
    source: Box<RawValue>,
    compiled: OnceLock<(Arc<Schema>, Validator)>,
    hash: OnceLock<String>,
}

impl VersionSchema {
    pub fn new(api_version: String, source: Box<RawValue>) -> Self {
        Self { api_version, source, compiled: OnceLock::new(), hash: OnceLock::new() }
    }

    pub fn hash(&self) -> &str {
        self.hash.get_or_init(|| crate::fingerprint::fingerprint(self.source.get().as_bytes()))
    }

    /// The `openAPIV3Schema` as it was written.
    pub fn source(&self) -> Value {
        serde_json::from_str(self.source.get()).unwrap_or_default()
    }

    fn compiled(&self) -> &(Arc<Schema>, Validator) {
        self.compiled.get_or_init(|| {
            let schema = Arc::new(Schema::parse(&self.source()).unwrap_or_else(|error| {
                // Validation lets no such schema in. Should one be stored, prune nothing by it.
                tracing::error!(api_version = self.api_version, error, "unreadable schema");
                Schema { preserve_unknown_fields: true, ..Schema::default() }
            }));
            (schema.clone(), Validator::new(schema))
        })
    }

    pub fn schema(&self) -> &Schema {
        &self.compiled().0
    }

    pub(super) fn coerce(&self, object: &mut Value) -> Result<Vec<String>, String> {
        let mut unknown = Vec::new();
        if let Some(metadata) = object.get_mut("metadata") {
            let paths = openapi::builtin::object_meta()
                .normalize(metadata)
                .map_err(|error| error.to_string())?;
            unknown.extend(paths.iter().map(|path| format!("metadata.{path}")));
        }
        unknown.extend(self.schema().prune(object));
        unknown.extend(self.schema().coerce_embedded(object).map_err(|error| error.to_string())?);
        Ok(unknown)
    }

    /// Conversion `None`: the same fields under another version's name and schema.
    fn adopt(&self, object: &mut Value) {
        object.set(&["apiVersion"], self.api_version.as_str());
        self.schema().prune(object);
    }
}

/// One version of a custom kind.
pub struct Custom {
    pub kind: String,
    pub namespaced: bool,
    pub has_status: bool,
    pub scale: Option<ScalePaths>,
    pub columns: PrinterColumns,
    /// Labels for field selectors, such as `spec.zone`.
    pub selectable_fields: Vec<String>,
    pub served: Arc<VersionSchema>,
    pub stored: Arc<VersionSchema>,
    /// Every version, since an object stays in the one that was stored when it was written.
    pub versions: Arc<[Arc<VersionSchema>]>,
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

    fn validate(&self, part: Option<Subresource>, new: &Value, old: Option<&Value>) -> Verdict {
        let errors = self.type_errors(new);
        if !errors.is_empty() {
            return Verdict { errors, ..Verdict::default() };
        }
        let mut errors = match old {
            Some(old) => validation::metadata_update(&new["metadata"], &old["metadata"]),
            None => validation::metadata(&new["metadata"], self.namespaced, dns1123_subdomain),
        };
        let status_of = old.filter(|_| part == Some(Subresource::Status));
        if let Some(scale) = &self.scale {
            errors.extend(scale.spec_errors(new).filter(|_| status_of.is_none()));
            errors.extend(scale.status_errors(new));
        }
        let validator = &self.served.compiled().1;
        match status_of {
            Some(old) => validator.judge_status(new, old, errors),
            None => validator.judge(new, old, errors),
        }
    }
}

impl Strategy for Custom {
    fn apply_defaults(&self, object: &mut Value) {
        self.served.schema().apply_defaults(object);
    }

    fn prepare_create(&self, object: &mut Value) {
        if self.has_status {
            object.unset(&["status"]);
        }
        object.set(&["metadata", "generation"], 1);
    }

    fn prepare_update(&self, part: Option<Subresource>, new: &mut Value, old: &Value) {
        if part == Some(Subresource::Status) {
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

    fn reset_fields(&self, part: Option<Subresource>) -> &'static [&'static [&'static str]] {
        match part {
            Some(Subresource::Status) => &[&["spec"]],
            _ if self.has_status => &[&["status"]],
            _ => &[],
        }
    }

    fn validate_create(&self, object: &Value) -> Vec<FieldError> {
        self.validate(None, object, None).errors
    }

    fn validate_update(
        &self,
        part: Option<Subresource>,
        new: &Value,
        old: &Value,
        warnings: &mut Vec<String>,
    ) -> Vec<FieldError> {
        let Verdict { errors, ratcheted } = self.validate(part, new, Some(old));
        warnings.extend(ratcheted.iter().map(FieldError::to_string));
        errors
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let known: HashSet<_> = old.into_iter().flat_map(Object::finalizers).collect();
        let mut added = new.finalizers();
        added.retain(|name| !super::is_qualified_finalizer(name) && !known.contains(name));
        let advice = "prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers";
        added.iter().map(|name| format!("metadata.finalizers: {name:?}: {advice}")).collect()
    }

    fn convert_for_storage(&self, object: &mut Value) {
        // Upstream prunes and defaults on every read. Doing it here lets a read copy the stored bytes.
        self.stored.adopt(object);
        self.stored.schema().apply_defaults(object);
    }

    fn convert_for_serving(&self, object: &mut Value) {
        if let Some(written_as) =
            self.versions.iter().find(|each| each.api_version == object.api_version())
        {
            written_as.schema().prune(object);
            written_as.schema().apply_defaults(object);
        }
        self.served.adopt(object);
        object.set(&["kind"], self.kind.as_str());
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        let supported = label == "metadata.name"
            || (label == "metadata.namespace" && self.namespaced)
            || self.selectable_fields.iter().any(|field| field == label);
        super::supports_label(label, supported)
    }

    fn columns(&self) -> Vec<Column> {
        self.columns.definitions()
    }

    fn cells(&self, object: &Value) -> Vec<Value> {
        self.columns.cells(object)
    }
}
