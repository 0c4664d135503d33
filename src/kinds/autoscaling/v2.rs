//! HorizontalPodAutoscaler in `autoscaling/v2`.

use apimachinery::Subresource;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use openapi::view::autoscaling_v2::{HorizontalPodAutoscaler, HorizontalPodAutoscalerMut};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::{columns, validation};
use crate::catalog::{Column, Request, Strategy};
use crate::kinds::common::status;

pub const API_VERSION: &str = "autoscaling/v2";
pub const DEFAULT_CPU_PERCENT: i64 = 80;

/// The annotations in which v1 carries what it has no fields for. No other version shows them.
pub const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
pub const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
pub const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
pub const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";

pub fn is_carrier(annotation: &str) -> bool {
    [METRICS, BEHAVIOR, CURRENT_METRICS, CONDITIONS].contains(&annotation)
}

pub fn cpu_target(percent: i64) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": percent});
    json!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
}

pub struct Autoscalers;

impl Strategy for Autoscalers {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut autoscaler = HorizontalPodAutoscalerMut::of(object);
        autoscaler.metadata().annotations().retain(|key, _| !is_carrier(key));
        let mut spec = autoscaler.spec();
        spec.min_replicas().set_default(1);
        spec.metrics().set_default([cpu_target(DEFAULT_CPU_PERCENT)]);
        let Some(mut behavior) = spec.behavior().get_mut() else { return };
        let policy = |r#type, value| json!({"type": r#type, "value": value, "periodSeconds": 15});
        let mut up = behavior.scale_up().get_or_insert();
        up.stabilization_window_seconds().set_default(0);
        up.select_policy().set_default("Max");
        up.policies().set_default([policy("Pods", 4), policy("Percent", 100)]);
        let mut down = behavior.scale_down().get_or_insert();
        down.select_policy().set_default("Max");
        down.policies().set_default([policy("Percent", 100)]);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::clear::<HorizontalPodAutoscaler>(object);
        drop_tolerances(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        drop_tolerances(new);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validation::validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validation::validate_status(new, old),
            None => validation::validate(new, Some(old)),
        }
    }

    fn columns(&self) -> Vec<Column> {
        columns::definitions()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        columns::cells(HorizontalPodAutoscaler::of(object), now)
    }
}

/// Their feature gate is off in 1.34.
fn drop_tolerances(object: &mut Value) {
    if let Some(mut behavior) = HorizontalPodAutoscalerMut::of(object).spec().behavior().get_mut() {
        behavior.scale_up().get_mut().into_iter().for_each(|mut it| it.tolerance().clear());
        behavior.scale_down().get_mut().into_iter().for_each(|mut it| it.tolerance().clear());
    }
}
