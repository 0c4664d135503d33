//! ReplicaSet.

use apimachinery::Subresource;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::apps_v1::{ReplicaSet, ReplicaSetMut, ReplicaSetSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{selector, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::replication_controller::{self, validate_status};
use crate::kinds::core::workload;
use crate::kinds::scale::Replicas;
use crate::registry::Kind;

pub fn kind() -> Kind {
    let mut resource = Resource::built_in("apps/v1", "replicasets", ReplicaSets);
    let scale =
        Replicas(|object| workload::selector_text(ReplicaSet::of(object).spec().selector()));
    resource.subresources.insert(0, scale.subresource());
    resource.into()
}

struct ReplicaSets;

impl Strategy for ReplicaSets {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(ReplicaSetMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<ReplicaSet>(object);
        template::drop_gated_fields(ReplicaSetMut::of(object).spec().template());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(ReplicaSetMut::of(new).spec().template());
        status::prepare_for_update(request, new, old);
        // Its feature gate is off in 1.34.
        ReplicaSetMut::of(new).status().terminating_replicas().clear();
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
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let of_template = workload::warnings(new, old, ReplicaSet::of(new).spec().template());
        workload::name_warning(new, old).into_iter().chain(of_template).collect()
    }

    fn columns(&self) -> Vec<Column> {
        replication_controller::columns()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let selector = selector::cell(ReplicaSet::of(object).spec().selector().or_zero());
        replication_controller::cells(object, selector, now)
    }
}

fn apply_defaults(mut set: ReplicaSetMut<'_>) {
    set.spec().replicas().set_default(1);
    template::apply_defaults(set.spec().template());
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = ReplicaSet::of(new).spec();
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend(non_negative([spec.replicas().or_zero(), spec.min_ready_seconds()]));
    validate_pods(spec, &mut errors);
    errors.extend(
        old.and_then(|old| spec.selector().immutable(ReplicaSet::of(old).spec().selector())),
    );
    errors
}

/// The selector and the template, for which a Deployment has the same rules and the same words.
pub fn validate_pods(spec: ReplicaSetSpec<'_>, errors: &mut Vec<FieldError>) {
    workload::validate_selector(spec.selector(), "deployment", errors);
    if workload::is_malformed(spec.selector()) {
        return errors.push(spec.selector().invalid("invalid label selector"));
    }
    errors.extend(workload::mismatch(spec.selector(), spec.template()));
    template::validate(spec.template(), errors);
    workload::validate_endless(spec.template(), "ReplicaSet", errors);
}
