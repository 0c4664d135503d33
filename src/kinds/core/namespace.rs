//! Namespace.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, qualified_name};
use apimachinery::{ApiError, Object, Subresource};
use openapi::view::core_v1;
use openapi::view::prelude::{Struct, Text, View};
use serde_json::{Value, json};

use crate::catalog::{Column, Request, Resource, Strategy, Target, age_cell};
use crate::kinds::common::{metadata, supports_label};
use crate::registry::{Kind, Registry};

/// Where namespaces are stored.
pub const PREFIX: &str = "core/namespaces/";
/// The entry of `spec.finalizers` that stands for the namespace's content.
pub const CONTENT_FINALIZER: &str = "kubernetes";
pub const FINALIZERS: &[&str] = &["spec", "finalizers"];
/// The namespaces that exist from the start.
pub const INITIAL: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

const PHASE: &[&str] = &["status", "phase"];

pub fn kind() -> Kind {
    Resource::built_in("v1", "namespaces", Namespace).into()
}

/// Creates a namespace unless it exists, or is the host cluster's to create.
pub async fn ensure(registry: &Registry, name: &str) -> Result<(), ApiError> {
    let catalog = registry.catalog();
    let Some(resource) = catalog.find("", "v1", "namespaces") else { return Ok(()) };
    if registry.store().get(&resource.key("", name)).is_some() {
        return Ok(());
    }
    let namespace = json!({"metadata": {"name": name}});
    match registry.create("kube-apiserver", &Target::new(resource, "", ""), namespace).await {
        Err(error) if !error.is_already_exists() => Err(error),
        _ => Ok(()),
    }
}

struct Namespace;

impl Strategy for Namespace {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        if !object.name().is_empty() {
            let name = object.name().to_owned();
            object.set(&["metadata", "labels", "kubernetes.io/metadata.name"], name);
        }
        if object.text(PHASE).is_empty() {
            object.set(PHASE, "Active");
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        object.unset(&["status"]);
        // A generated name is known only now.
        self.apply_defaults(object);
        let mut finalizers = object.list(FINALIZERS).to_vec();
        if !finalizers.iter().any(|each| each == CONTENT_FINALIZER) {
            finalizers.push(CONTENT_FINALIZER.into());
        }
        object.set(FINALIZERS, finalizers);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        if request.subresource() != Some(Subresource::Finalize) {
            new.copy_from(old, &["spec"]);
        }
        if request.subresource() != Some(Subresource::Status) {
            new.copy_from(old, &["status"]);
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        if subresource == Some(Subresource::Status) { &[&["spec"]] } else { &[&["status"]] }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, dns1123_label);
        let finalizers = core_v1::Namespace::of(object).spec().finalizers();
        errors.extend(
            finalizers.iter().flat_map(|name| finalizer_errors(name.at(finalizers.trail()))),
        );
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        match request.subresource() {
            None => errors.splice(0..0, self.validate(new)).for_each(drop),
            Some(Subresource::Status) => errors.extend(phase_error(new)),
            Some(_) => errors.extend(
                core_v1::Namespace::of(new).spec().finalizers().iter().flat_map(finalizer_errors),
            ),
        }
        errors
    }

    fn begin_deletion(&self, _: &Request, object: &mut Value) -> bool {
        object.set(PHASE, "Terminating");
        true
    }

    fn holds_deletion(&self, object: &Value) -> bool {
        !object.list(FINALIZERS).is_empty()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "status.phase"])
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Status", "Active or Terminating."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        vec![object.name().into(), object.text(PHASE).into(), age_cell(object, now)]
    }
}

fn finalizer_errors(name: Text<'_>) -> impl Iterator<Item = FieldError> + use<> {
    name.check(qualified_name).into_iter().chain(metadata::unqualified_finalizer(name))
}

fn phase_error(namespace: &Value) -> Option<FieldError> {
    let (allowed, when) =
        if namespace.is_deleting() { ("Terminating", "not empty") } else { ("Active", "empty") };
    let phase = namespace.text(PHASE);
    let detail = format!("may only be '{allowed}' if `deletionTimestamp` is {when}");
    (phase != allowed).then(|| FieldError::invalid("status.Phase", phase, detail))
}
