//! Deployment.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::apps_v1::{Deployment, DeploymentMut, DeploymentStrategy};
use openapi::view::prelude::*;
use serde_json::Value;

use super::replica_set;
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::{forbid, non_negative};
use crate::kinds::common::{metadata, selector, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::workload;
use crate::kinds::scale::Replicas;
use crate::registry::Kind;

pub fn kind() -> Kind {
    let mut resource = Resource::built_in("apps/v1", "deployments", Deployments);
    let scale =
        Replicas(|object| workload::selector_text(Deployment::of(object).spec().selector()));
    resource.subresources.insert(0, scale.subresource());
    resource.into()
}

struct Deployments;

impl Strategy for Deployments {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(DeploymentMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<Deployment>(object);
        template::drop_gated_fields(DeploymentMut::of(object).spec().template());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(DeploymentMut::of(new).spec().template());
        status::keep_other_part(request, new, old);
        let (mut deployment, before) = (DeploymentMut::of(new), Deployment::of(old));
        if request.subresource().is_some() {
            deployment.metadata().labels().set(before.metadata().labels());
            // Its feature gate is off in 1.34.
            return deployment.status().terminating_replicas().clear();
        }
        // The controller copies annotations to the ReplicaSets, so it must see them as a change.
        let now = deployment.view();
        let is_same = now.spec().same_as(before.spec())
            && now.metadata().annotations().same_as(before.metadata().annotations());
        workload::count_generation(new, !is_same);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        match subresource {
            Some(Subresource::Status) => &[&["spec"], &["metadata", "labels"]],
            _ => &[&["status"]],
        }
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validate_status(new, old),
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let of_template = workload::warnings(new, old, Deployment::of(new).spec().template());
        workload::name_warning(new, old).into_iter().chain(of_template).collect()
    }

    fn columns(&self) -> Vec<Column> {
        workload::with_template_columns([
            Column::name(),
            Column::text("Ready", "How many of the wanted Pods are ready."),
            Column::text("Up-to-date", "How many Pods have the newest template."),
            Column::text("Available", "How many Pods have been ready for long enough."),
            Column::age(),
        ])
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (Deployment::of(object).spec(), Deployment::of(object).status());
        let cells = [
            object.name().into(),
            format!("{}/{}", status.ready_replicas(), spec.replicas().or_zero()).into(),
            status.updated_replicas().value().into(),
            status.available_replicas().value().into(),
            age_cell(object, now),
        ];
        workload::with_template_cells(
            cells,
            spec.template(),
            selector::cell(spec.selector().or_zero()),
        )
    }
}

fn apply_defaults(mut deployment: DeploymentMut<'_>) {
    let mut spec = deployment.spec();
    spec.replicas().set_default(1);
    spec.revision_history_limit().set_default(10);
    spec.progress_deadline_seconds().set_default(600);
    let mut strategy = spec.strategy();
    strategy.r#type().set_default("RollingUpdate");
    if strategy.view().r#type() == "RollingUpdate" {
        let mut rolling = strategy.rolling_update().get_or_insert();
        rolling.max_unavailable().set_default("25%");
        rolling.max_surge().set_default("25%");
    }
    template::apply_defaults(spec.template());
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = Deployment::of(new).spec();
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend(non_negative(spec.replicas()));
    replica_set::validate_pods(spec.cast(), &mut errors);
    validate_strategy(spec.strategy(), &mut errors);
    let (min_ready, deadline) =
        (spec.min_ready_seconds(), spec.progress_deadline_seconds().or_zero());
    errors.extend(non_negative([min_ready, spec.revision_history_limit().or_zero(), deadline]));
    if deadline <= min_ready.value() {
        errors.push(deadline.invalid("must be greater than minReadySeconds"));
    }
    errors.extend(
        old.and_then(|old| spec.selector().immutable(Deployment::of(old).spec().selector())),
    );
    errors
}

fn validate_strategy(strategy: DeploymentStrategy<'_>, errors: &mut Vec<FieldError>) {
    let rolling = strategy.rolling_update();
    match strategy.r#type().value() {
        "Recreate" => {
            errors
                .extend(forbid(rolling, "may not be specified when strategy `type` is 'Recreate'"));
        }
        "RollingUpdate" => {
            let unavailable = rolling.or_zero().max_unavailable().or_zero();
            let shares = [unavailable, rolling.or_zero().max_surge().or_zero()];
            errors.extend(shares.into_iter().filter_map(workload::share_error));
            if shares.into_iter().all(workload::is_zero) {
                errors.push(unavailable.invalid("may not be 0 when `maxSurge` is 0"));
            }
            errors.extend(workload::above_all(unavailable));
        }
        _ => errors.push(strategy.not_supported(&["Recreate", "RollingUpdate"])),
    }
}

fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let (status, before) = (Deployment::of(new).status(), Deployment::of(old).status());
    let (ready, available) = (status.ready_replicas(), status.available_replicas());
    let parts = [status.updated_replicas(), ready, available];
    let mut errors = metadata::update_errors(new, old);
    errors.extend(non_negative([status.observed_generation(), status.replicas()]));
    errors.extend(non_negative(parts));
    errors
        .extend(non_negative([status.unavailable_replicas(), status.collision_count().or_zero()]));
    workload::validate_counts(
        status.replicas(),
        &parts,
        [ready, available],
        "readyReplicas",
        &mut errors,
    );
    errors.extend(workload::collision_error(status.collision_count(), before.collision_count()));
    errors
}
