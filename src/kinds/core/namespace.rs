//! Namespace.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, qualified_name};
use apimachinery::{ApiError, Object, Subresource};
use openapi::view::core_v1::{Namespace, NamespaceMut};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::catalog::{Column, Request, Resource, Strategy, Target, age_cell};
use crate::kinds::common::{metadata, supports_label};
use crate::registry::{Kind, Registry};

/// Where namespaces are stored.
pub const PREFIX: &str = "core/namespaces/";
/// The entry of `spec.finalizers` that stands for the namespace's content.
pub const CONTENT_FINALIZER: &str = "kubernetes";
/// The namespaces that exist from the start.
pub const INITIAL: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

pub fn kind() -> Kind {
    resource().into()
}

pub fn resource() -> Resource {
    Resource::built_in("v1", "namespaces", Namespaces)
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

struct Namespaces;

impl Strategy for Namespaces {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let name = object.name().to_owned();
        let mut namespace = NamespaceMut::of(object);
        if !name.is_empty() {
            namespace.metadata().labels().insert("kubernetes.io/metadata.name", name);
        }
        namespace.status().phase().set_default("Active");
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        NamespaceMut::of(object).status().clear();
        // A generated name is known only now.
        self.apply_defaults(object);
        if !Namespace::of(object).spec().finalizers().contains(CONTENT_FINALIZER) {
            NamespaceMut::of(object).spec().finalizers().push(CONTENT_FINALIZER);
        }
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        if request.subresource() != Some(Subresource::Finalize) {
            NamespaceMut::of(new).spec().set(Namespace::of(old).spec());
        }
        if request.subresource() != Some(Subresource::Status) {
            NamespaceMut::of(new).status().set(Namespace::of(old).status());
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        if subresource == Some(Subresource::Status) { &[&["spec"]] } else { &[&["status"]] }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, false, dns1123_label);
        let finalizers = Namespace::of(object).spec().finalizers();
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
            Some(_) => errors
                .extend(Namespace::of(new).spec().finalizers().iter().flat_map(finalizer_errors)),
        }
        errors
    }

    fn begin_deletion(&self, _: &Request, object: &mut Value) -> bool {
        NamespaceMut::of(object).status().phase().set("Terminating");
        true
    }

    fn holds_deletion(&self, object: &Value) -> bool {
        !Namespace::of(object).spec().finalizers().is_empty()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "status.phase"])
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Status", "Active or Terminating."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let phase = Namespace::of(object).status().phase();
        vec![object.name().into(), phase.value().into(), age_cell(object, now)]
    }
}

fn finalizer_errors(name: Text<'_>) -> impl Iterator<Item = FieldError> + use<> {
    name.check(qualified_name).into_iter().chain(metadata::unqualified_finalizer(name))
}

fn phase_error(namespace: &Value) -> Option<FieldError> {
    let (allowed, when) =
        if namespace.is_deleting() { ("Terminating", "not empty") } else { ("Active", "empty") };
    let phase = Namespace::of(namespace).status().phase();
    let detail = format!("may only be '{allowed}' if `deletionTimestamp` is {when}");
    (phase != allowed).then(|| phase.at("status.Phase").invalid(detail))
}
