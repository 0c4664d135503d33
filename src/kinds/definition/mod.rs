//! CustomResourceDefinition.

pub mod names;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::{Object, Subresource, validation};
use openapi::crd;
use openapi::managed::BEFORE_FIRST_APPLY;
use serde_json::{Value, json};

use crate::catalog::{Column, Request, Resource, Strategy};
use crate::registry::Kind;

/// Where definitions are stored.
pub const PREFIX: &str = "apiextensions.k8s.io/customresourcedefinitions/";
/// Keeps a definition until its objects are gone.
pub const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";
/// Marks a definition that ships with the server. Its value is a hash of that definition, by which
/// a later release knows to replace it.
pub const BUNDLED: &str = "autoscaling-apiserver/bundled";

const STORED_VERSIONS: &[&str] = &["status", "storedVersions"];

pub fn kind() -> Kind {
    Kind::from(Resource::built_in(
        "apiextensions.k8s.io/v1",
        "customresourcedefinitions",
        Definition,
    ))
    .with_hook(names::AcceptNames)
}

struct Definition;

impl Strategy for Definition {
    fn supports_garbage_collection(&self) -> bool {
        false
    }

    fn is_costly(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        crd::apply_defaults(object);
        if object.list(STORED_VERSIONS).is_empty() {
            note_stored_version(object);
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        initialize(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        if request.subresource().is_some() {
            // Unlike that of other kinds, this status endpoint lets changes of metadata through.
            new.copy_from(old, &["spec"]);
            return;
        }
        new.copy_from(old, &["status"]);
        if new["spec"] != old["spec"] {
            new.bump_generation();
            if self.is_placeholder(old) {
                forget_placeholder(new);
            }
        }
        note_stored_version(new);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        if subresource.is_some() { &[&["metadata"], &["spec"]] } else { &[&["status"]] }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors =
            validation::metadata(&object["metadata"], false, validation::dns1123_subdomain);
        errors.extend(crd::validate(object, None));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata_update(&new["metadata"], &old["metadata"]);
        errors.extend(if request.subresource().is_some() {
            crd::validate_status(new)
        } else {
            crd::validate(new, Some(old))
        });
        errors
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        crd::warnings(new, old)
    }

    fn begin_deletion(&self, request: &Request, object: &mut Value) -> bool {
        object.set_finalizer(CLEANUP_FINALIZER, true);
        let message =
            "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
        object.set_condition("Terminating", true, "InstanceDeletionPending", message, request.now);
        true
    }

    fn is_placeholder(&self, object: &Value) -> bool {
        object.annotation(BUNDLED).is_some() && !object.is_deleting()
    }

    fn columns(&self) -> Vec<Column> {
        let created = Column::text("Created At", "When the definition was created.");
        vec![Column::name(), Column { r#type: "date".into(), ..created }]
    }

    fn cells(&self, object: &Value, _: Time) -> Vec<Value> {
        vec![object.name().into(), object.text(&["metadata", "creationTimestamp"]).into()]
    }
}

/// Sets what the server owns in a new definition.
pub fn initialize(object: &mut Value) {
    object
        .set(&["status"], json!({"acceptedNames": {"kind": "", "plural": ""}, "conditions": null}));
    object.set(&["metadata", "generation"], 1);
    note_stored_version(object);
}

/// The user's definition owes nothing to the one that it replaces: neither its versions nor a share
/// in its fields, over which a later apply would conflict.
fn forget_placeholder(definition: &mut Value) {
    const MANAGERS: &[&str] = &["metadata", "managedFields"];
    definition.unset(STORED_VERSIONS);
    definition.unset(&["metadata", "annotations", BUNDLED]);
    if definition["metadata"]["annotations"] == json!({}) {
        definition.unset(&["metadata", "annotations"]);
    }
    let mut managers = definition.list(MANAGERS).to_vec();
    managers.retain(|entry| entry["manager"] != BEFORE_FIRST_APPLY);
    definition.unset(MANAGERS);
    definition.set_list(MANAGERS, managers);
}

fn note_stored_version(definition: &mut Value) {
    let mut stored = definition.list(STORED_VERSIONS).to_vec();
    let current =
        definition.list(&["spec", "versions"]).iter().find(|each| each["storage"] == true);
    if let Some(name) =
        current.map(|version| &version["name"]).filter(|name| !stored.contains(name))
    {
        stored.push(name.clone());
        definition.set(STORED_VERSIONS, stored);
    }
}
