//! PodDisruptionBudget.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::{Object, Subresource};
use openapi::view::policy_v1::PodDisruptionBudget;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{conditions, selector, status};
use crate::kinds::core::workload;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("policy/v1", "poddisruptionbudgets", Budgets).into()
}

struct Budgets;

impl Strategy for Budgets {
    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<PodDisruptionBudget>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = PodDisruptionBudget::of(object).spec();
        let mut errors = Vec::new();
        if spec.min_available().is_some() && spec.max_unavailable().is_some() {
            errors.push(spec.invalid("minAvailable and maxUnavailable cannot be both set"));
        }
        for share in spec.min_available().into_iter().chain(spec.max_unavailable()) {
            errors.extend(workload::share_error(share).or_else(|| workload::above_all(share)));
        }
        errors.extend(selector::errors(spec.selector().or_zero()));
        let policy = spec.unhealthy_pod_eviction_policy().get();
        errors.extend(policy.and_then(|policy| policy.one_of(&["AlwaysAllow", "IfHealthyBudget"])));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        if request.subresource().is_none() {
            return self.validate(new);
        }
        let status = PodDisruptionBudget::of(new).status();
        let mut errors = conditions::errors(status.conditions());
        errors.extend(non_negative([
            status.disruptions_allowed(),
            status.current_healthy(),
            status.desired_healthy(),
            status.expected_pods(),
        ]));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Min Available", "How many Pods an eviction must leave."),
            Column::text("Max Unavailable", "How many Pods may be missing after an eviction."),
            Column::typed("integer", "Allowed Disruptions", "How many Pods may be evicted now."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let budget = PodDisruptionBudget::of(object);
        let [min, max] = [budget.spec().min_available(), budget.spec().max_unavailable()]
            .map(|share| share.get().map_or("N/A".into(), |share| share.to_string().into()));
        let allowed = budget.status().disruptions_allowed().value();
        vec![object.name().into(), min, max, allowed.into(), age_cell(object, now)]
    }
}
