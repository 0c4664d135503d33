//! HorizontalPodAutoscaler in `autoscaling/v1`, which has a field only for the use of CPU.

use apimachinery::Subresource;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use openapi::view::autoscaling_v1 as older;
use openapi::view::autoscaling_v2::{
    HorizontalPodAutoscaler, HorizontalPodAutoscalerMut, MetricSpec, MetricStatus,
};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::annotations;
use super::v2::{self, BEHAVIOR, CONDITIONS, CURRENT_METRICS, METRICS};
use crate::catalog::{Column, Request, Strategy, Version};

pub const API_VERSION: &str = "autoscaling/v1";

pub fn convert(object: &mut Value, to: Version) {
    match to {
        Version::Served => *object = from_v2(object),
        Version::Stored => {
            *object = to_v2(object);
            v2::Autoscalers.apply_defaults(object);
        }
    }
}

fn cpu_target(metric: MetricSpec<'_>) -> Option<i64> {
    let source =
        metric.resource().get().filter(|it| metric.r#type() == "Resource" && it.name() == "cpu");
    source?.target().average_utilization().value()
}

fn cpu_use(metric: MetricStatus<'_>) -> Option<i64> {
    let source =
        metric.resource().get().filter(|it| metric.r#type() == "Resource" && it.name() == "cpu");
    source?.current().average_utilization().value()
}

/// The fields that both versions have.
fn shared_part<'a, K: Struct<'a>>(object: &Value, api_version: &str) -> Value {
    let mut copy = object.clone();
    // This drops the others, and there is nothing in it to refuse.
    let _ = K::builtin().normalize(&mut copy);
    copy["apiVersion"] = api_version.into();
    copy
}

fn from_v2(object: &Value) -> Value {
    let (spec, status) =
        (HorizontalPodAutoscaler::of(object).spec(), HorizontalPodAutoscaler::of(object).status());
    let mut converted = shared_part::<older::HorizontalPodAutoscaler>(object, API_VERSION);
    let mut autoscaler = older::HorizontalPodAutoscalerMut::of(&mut converted);
    let (target, current) = (spec.metrics().iter(), status.current_metrics().iter());
    autoscaler.spec().target_cpu_utilization_percentage().set(target.clone().find_map(cpu_target));
    autoscaler.status().current_cpu_utilization_percentage().set(current.rev().find_map(cpu_use));
    let carried = [
        (METRICS, annotations::write_metrics(target.filter(|each| cpu_target(*each).is_none()))),
        (BEHAVIOR, spec.behavior().get().map(View::echo)),
        (CURRENT_METRICS, annotations::write_current_metrics(status.current_metrics())),
        (CONDITIONS, annotations::write_conditions(status.conditions())),
    ];
    for (key, text) in carried {
        text.into_iter().for_each(|text| autoscaler.metadata().annotations().insert(key, text));
    }
    converted
}

fn to_v2(object: &Value) -> Value {
    let source = older::HorizontalPodAutoscaler::of(object);
    // An annotation that can't be read is dropped without a word, as upstream does.
    let carried = |key| source.metadata().annotations().entry(key).or_zero().value();
    let mut metrics = annotations::read_metrics(carried(METRICS)).unwrap_or_default();
    let target = source.spec().target_cpu_utilization_percentage().value();
    metrics.extend(
        target.or(metrics.is_empty().then_some(v2::DEFAULT_CPU_PERCENT)).map(v2::cpu_target),
    );
    let current = annotations::read_current_metrics(carried(CURRENT_METRICS)).or_else(|| {
        let percent = source.status().current_cpu_utilization_percentage().value()?;
        let resource = json!({"name": "cpu", "current": {"averageUtilization": percent}});
        Some(vec![json!({"type": "Resource", "resource": resource})])
    });

    let mut converted = shared_part::<HorizontalPodAutoscaler>(object, v2::API_VERSION);
    let mut autoscaler = HorizontalPodAutoscalerMut::of(&mut converted);
    autoscaler.metadata().annotations().retain(|key, _| !v2::is_carrier(key));
    autoscaler.spec().metrics().set(metrics);
    autoscaler.spec().behavior().set(annotations::read_behavior(carried(BEHAVIOR)));
    autoscaler.status().current_metrics().set(current);
    autoscaler.status().conditions().set(annotations::read_conditions(carried(CONDITIONS)));
    converted
}

/// Runs `change` on the object as v2 has it.
fn as_v2(object: &mut Value, change: impl FnOnce(&mut Value)) {
    let mut converted = to_v2(object);
    change(&mut converted);
    *object = from_v2(&converted);
}

/// The rules of v2, whose fields even the messages name.
pub struct Autoscalers;

impl Strategy for Autoscalers {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        as_v2(object, |it| HorizontalPodAutoscalerMut::of(it).spec().min_replicas().set_default(1));
    }

    fn prepare_for_create(&self, request: &Request, object: &mut Value) {
        as_v2(object, |object| v2::Autoscalers.prepare_for_create(request, object));
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        as_v2(new, |new| v2::Autoscalers.prepare_for_update(request, new, &to_v2(old)));
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        v2::Autoscalers.reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        v2::Autoscalers.validate(&to_v2(object))
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        v2::Autoscalers.validate_update(request, &to_v2(new), &to_v2(old))
    }

    fn is_derived_annotation(&self, key: &str) -> bool {
        v2::is_carrier(key)
    }

    fn columns(&self) -> Vec<Column> {
        v2::Autoscalers.columns()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        v2::Autoscalers.cells(&to_v2(object), now)
    }
}
