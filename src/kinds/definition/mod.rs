//! CustomResourceDefinition.

pub mod names;

use apimachinery::field::FieldError;
use apimachinery::{Object, Subresource, time, validation};
use openapi::crd;
use openapi::managed::BEFORE_FIRST_APPLY;
use openapi::view::apiextensions_v1::{CustomResourceDefinition, CustomResourceDefinitionMut};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy};
use crate::registry::Kind;

/// Where definitions are stored.
pub const PREFIX: &str = "apiextensions.k8s.io/customresourcedefinitions/";
/// Keeps a definition until its objects are gone.
pub const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";
/// Marks a definition that ships with the server. Its value is a hash of that definition, by which
/// a later release knows to replace it.
pub const BUNDLED: &str = "autoscaling-apiserver/bundled";

/// What becomes of a definition whose rules are estimated to cost more than a cluster allows.
#[derive(Clone, Copy, PartialEq)]
enum CostlyRules {
    Warn,
    Refuse,
}

pub fn kind() -> Kind {
    kind_that(CostlyRules::Warn)
}

/// `kinds`, in which a definition is held to a cluster's limits on the cost of its rules.
pub fn with_cost_limits(mut kinds: Vec<Kind>) -> Vec<Kind> {
    for kind in kinds.iter_mut().filter(|kind| kind.resource.storage.prefix == PREFIX) {
        *kind = kind_that(CostlyRules::Refuse);
    }
    kinds
}

fn kind_that(costly_rules: CostlyRules) -> Kind {
    let strategy = Definition { costly_rules };
    Kind::from(Resource::built_in("apiextensions.k8s.io/v1", "customresourcedefinitions", strategy))
        .with_hook(names::AcceptNames)
}

struct Definition {
    costly_rules: CostlyRules,
}

impl Definition {
    fn faults(&self, new: &Value, old: Option<&Value>) -> Vec<FieldError> {
        match self.costly_rules {
            CostlyRules::Warn => crd::validate(new, old),
            CostlyRules::Refuse => crd::validate_with_cost_limits(new, old),
        }
    }
}

impl Strategy for Definition {
    fn supports_garbage_collection(&self) -> bool {
        false
    }

    fn is_costly(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        crd::apply_defaults(object);
        if CustomResourceDefinition::of(object).status().stored_versions().is_empty() {
            note_stored_version(&mut CustomResourceDefinitionMut::of(object));
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        initialize(object);
        crd::coerce_defaults(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        let before = CustomResourceDefinition::of(old);
        let mut definition = CustomResourceDefinitionMut::of(new);
        if request.subresource().is_some() {
            // Unlike that of other kinds, this status endpoint lets changes of metadata through.
            return definition.spec().set(before.spec());
        }
        definition.status().set(before.status());
        if definition.view().spec().json() != before.spec().json() {
            definition.json_mut().bump_generation();
            if self.is_placeholder(old) {
                forget_placeholder(&mut definition);
            }
        }
        note_stored_version(&mut definition);
        crd::coerce_defaults(new);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        if subresource.is_some() { &[&["metadata"], &["spec"]] } else { &[&["status"]] }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors =
            validation::metadata(&object["metadata"], false, validation::dns1123_subdomain);
        errors.extend(self.faults(object, None));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = validation::metadata_update(&new["metadata"], &old["metadata"]);
        errors.extend(if request.subresource().is_some() {
            crd::validate_status(new)
        } else {
            self.faults(new, Some(old))
        });
        errors
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let mut warnings = crd::warnings(new, old);
        if self.costly_rules == CostlyRules::Warn {
            let faults = crd::validate_with_cost_limits(new, old);
            warnings.extend(faults.iter().map(|it| format!("a cluster would refuse this: {it}")));
        }
        warnings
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

    fn cells(&self, object: &Value, _: time::Time) -> Vec<Value> {
        vec![
            object.name().into(),
            object.metadata().creation_timestamp().unwrap_or_default().into(),
        ]
    }
}

/// Sets what the server owns in a new definition.
pub fn initialize(object: &mut Value) {
    let mut definition = CustomResourceDefinitionMut::of(object);
    definition.status().clear();
    definition.metadata().generation().set(1);
    note_stored_version(&mut definition);
}

/// The user's definition owes nothing to the one that it replaces: neither its versions nor a share
/// in its fields, over which a later apply would conflict.
fn forget_placeholder(definition: &mut CustomResourceDefinitionMut) {
    definition.status().stored_versions().clear();
    definition.metadata().annotations().remove(BUNDLED);
    definition.metadata().managed_fields().retain(|entry| entry.manager() != BEFORE_FIRST_APPLY);
}

fn note_stored_version(definition: &mut CustomResourceDefinitionMut) {
    let view = definition.view();
    let current = view.spec().versions().iter().find(|version| version.storage().value());
    let name = current.map(|version| version.name().to_string());
    if let Some(name) = name.filter(|name| !view.status().stored_versions().contains(name)) {
        definition.status().stored_versions().push(name);
    }
}
