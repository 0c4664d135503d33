//! ReplicationController. A ReplicaSet differs from it only in its selector.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{ReplicationController, ReplicationControllerMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::pod::template;
use super::workload;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{cells, metadata, status, supports_label};
use crate::kinds::scale::Replicas;
use crate::registry::Kind;

pub fn kind() -> Kind {
    let mut resource = Resource::built_in("v1", "replicationcontrollers", ReplicationControllers);
    let scale = Replicas(|object| {
        let selector = ReplicationController::of(object).spec().selector().iter();
        cells::joined(selector.map(|(key, value)| format!("{key}={value}")))
    });
    resource.subresources.insert(0, scale.subresource());
    resource.into()
}

struct ReplicationControllers;

impl Strategy for ReplicationControllers {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn orphans_by_default(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(ReplicationControllerMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<ReplicationController>(object);
        drop_gated_fields(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        drop_gated_fields(new);
        status::prepare_for_update(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validate_status(new, old),
            // Upstream reports the faults of the spec twice.
            None => [validate(new, None), validate(new, Some(old))].concat(),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        // On an update, upstream judges the old template.
        let template = ReplicationController::of(old.unwrap_or(new)).spec().template().or_zero();
        workload::name_warning(new, old)
            .into_iter()
            .chain(workload::warnings(new, old, template))
            .collect()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(label, &["metadata.name", "metadata.namespace", "status.replicas"])
    }

    fn columns(&self) -> Vec<Column> {
        columns()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        cells(object, cells::labels(ReplicationController::of(object).spec().selector()), now)
    }
}

fn apply_defaults(mut controller: ReplicationControllerMut<'_>) {
    let labels = controller.view().spec().template().or_zero().metadata().labels().json().clone();
    controller.metadata().labels().set_default(labels.clone());
    let mut spec = controller.spec();
    spec.selector().set_default(labels);
    spec.replicas().set_default(1);
    spec.template().get_mut().into_iter().for_each(template::apply_defaults);
}

fn drop_gated_fields(object: &mut Value) {
    if let Some(template) = ReplicationControllerMut::of(object).spec().template().get_mut() {
        template::drop_gated_fields(template);
    }
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = ReplicationController::of(new).spec();
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend(spec.min_ready_seconds().non_negative());
    errors.extend(spec.selector().is_empty().then(|| spec.selector().required("")));
    errors.extend(non_negative(spec.replicas()));
    let Some(template) = spec.template().get() else {
        errors.push(spec.template().required(""));
        return errors;
    };
    let labels = template.metadata().labels();
    if spec.selector().iter().any(|(key, value)| labels.get(key) != Some(value)) {
        errors.push(workload::unselected(template));
    }
    template::validate(template, &mut errors);
    workload::validate_endless(template, "ReplicationController", &mut errors);
    errors
}

pub fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let status = ReplicationController::of(new).status();
    let (ready, available) = (status.ready_replicas(), status.available_replicas());
    let parts = [status.fully_labeled_replicas(), ready, available];
    let mut errors = metadata::update_errors(new, old);
    errors.extend(status.replicas().non_negative());
    errors.extend(non_negative(parts));
    errors.extend(status.observed_generation().non_negative());
    workload::validate_counts(
        status.replicas(),
        &parts,
        [ready, available],
        "readyReplicas",
        &mut errors,
    );
    errors
}

pub fn columns() -> Vec<Column> {
    workload::with_template_columns([
        Column::name(),
        Column::typed("integer", "Desired", "How many Pods it wants."),
        Column::typed("integer", "Current", "How many Pods it has."),
        Column::typed("integer", "Ready", "How many of those are ready."),
        Column::age(),
    ])
}

pub fn cells(object: &Value, selector: Value, now: Time) -> Vec<Value> {
    let controller = ReplicationController::of(object);
    let cells = [
        object.name().into(),
        controller.spec().replicas().or_zero().value().into(),
        controller.status().replicas().value().into(),
        controller.status().ready_replicas().value().into(),
        age_cell(object, now),
    ];
    workload::with_template_cells(cells, controller.spec().template().or_zero(), selector)
}
