//! The rules of a HorizontalPodAutoscaler.

use apimachinery::Quantity;
use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, group_version, path_segment};
use openapi::view::autoscaling_v2::{
    ContainerResourceMetricSource, CrossVersionObjectReference, HPAScalingRules,
    HorizontalPodAutoscaler, MetricIdentifier, MetricSpec, MetricTarget,
};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::kinds::common::metadata;
use crate::kinds::common::rules::{non_negative, positive};
use crate::kinds::core::resources::container_name_errors;
use crate::kinds::core::{checks, workload};

/// Each type of metric, and the field that describes one.
const SOURCES: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

pub fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = HorizontalPodAutoscaler::of(new).spec();
    let (min, max) = (spec.min_replicas().or_zero(), spec.max_replicas());
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend((min < 1).then(|| min.invalid("must be greater than or equal to 1")));
    errors.extend((max < 1).then(|| max.invalid("must be greater than 0")));
    if max < min.value() {
        errors.push(max.invalid("must be greater than or equal to `minReplicas`"));
    }
    let target = spec.scale_target_ref();
    validate_reference(target, target.kind() != "ReplicationController", &mut errors);

    spec.metrics().iter().for_each(|metric| validate_metric(metric, &mut errors));
    let outlasts_pods = |metric: MetricSpec<'_>| matches!(&*metric.r#type(), "Object" | "External");
    if min == 0 && !spec.metrics().iter().any(outlasts_pods) {
        errors.push(spec.metrics().forbidden(
            "must specify at least one Object or External metric to support scaling to zero replicas",
        ));
    }
    let behavior = spec.behavior().or_zero();
    for rules in behavior.scale_up().into_iter().chain(behavior.scale_down()) {
        validate_rules(rules, &mut errors);
    }
    errors
}

pub fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let status = HorizontalPodAutoscaler::of(new).status();
    let mut errors = metadata::update_errors(new, old);
    errors.extend(non_negative([status.current_replicas(), status.desired_replicas()]));
    errors
}

fn validate_reference(
    reference: CrossVersionObjectReference<'_>,
    needs_group: bool,
    errors: &mut Vec<FieldError>,
) {
    errors.extend(checks::required(reference.kind(), path_segment));
    errors.extend(checks::required(reference.name(), path_segment));
    let version = reference.api_version();
    match group_version(&version) {
        None => errors.push(version.invalid(format!("unexpected GroupVersion string: {version}"))),
        Some(("", _)) if needs_group => {
            errors.push(version.invalid("apiVersion must specify API group"))
        }
        Some(_) => {}
    }
}

fn missing(text: Text<'_>, what: &str) -> Option<FieldError> {
    text.is_empty().then(|| text.required(format!("must specify {what}")))
}

fn validate_metric(metric: MetricSpec<'_>, errors: &mut Vec<FieldError>) {
    let r#type = metric.r#type();
    let unknown = r#type.one_of(&SOURCES.map(|(name, _)| name));
    errors.extend(missing(r#type, "a metric source type"));
    errors.extend(unknown.clone());
    validate_first_source(metric, errors);
    errors.extend(unknown);

    let expected = SOURCES.iter().find(|(name, _)| r#type == *name).map(|(_, field)| *field);
    let present: Vec<_> = metric.set_fields().filter(|(field, _)| *field != "type").collect();
    if let Some(field) = expected.filter(|field| !present.iter().any(|(each, _)| each == field)) {
        let why = "must populate information for the given metric source";
        errors.push(FieldError::required(metric.trail().field(field), why));
    }
    for (_, path) in
        present.iter().filter(|(field, _)| present.len() > 1 && Some(*field) != expected)
    {
        errors.push(FieldError::forbidden(*path, "must populate the given metric source only"));
    }
}

fn validate_first_source(metric: MetricSpec<'_>, errors: &mut Vec<FieldError>) {
    let unless_any = |fields: &[Opt<'_, Amount<'_>>], why: &str| {
        fields.iter().all(|field| field.is_none()).then(|| fields[0].required(why))
    };
    if let Some(source) = metric.object().get() {
        let target = source.target();
        validate_reference(source.described_object(), false, errors);
        validate_named(source.metric(), target, errors);
        let why = "must set either a target value or averageValue";
        errors.extend(unless_any(&[target.average_value(), target.value()], why));
    } else if let Some(source) = metric.external().get() {
        let target = source.target();
        let both = "a target value for metric and a per-pod target";
        validate_named(source.metric(), target, errors);
        let why = "must set either a target value for metric or a per-pod target";
        errors.extend(unless_any(&[target.average_value(), target.value()], why));
        if target.value().is_some() && target.average_value().is_some() {
            errors.push(target.value().forbidden(format!("may not set both {both}")));
        }
    } else if let Some(source) = metric.pods().get() {
        validate_named(source.metric(), source.target(), errors);
        let why = "must specify a positive target averageValue";
        errors.extend(unless_any(&[source.target().average_value()], why));
    } else if let Some(source) = metric.resource().get() {
        errors.extend(missing(source.name(), "a resource name"));
        validate_resource_target(source.target(), errors);
    } else if let Some(source) = metric.container_resource().get() {
        validate_container_source(source, errors);
    }
}

fn validate_container_source(
    source: ContainerResourceMetricSource<'_>,
    errors: &mut Vec<FieldError>,
) {
    match missing(source.name(), "a resource name") {
        Some(fault) => errors.push(fault),
        None => errors.extend(container_name_errors(&source.name(), source.name().trail())),
    }
    errors.extend(missing(source.container(), "a container"));
    errors.extend(checks::optional(source.container(), dns1123_label));
    validate_resource_target(source.target(), errors);
}

fn validate_named(
    metric: MetricIdentifier<'_>,
    target: MetricTarget<'_>,
    errors: &mut Vec<FieldError>,
) {
    errors.extend(missing(metric.name(), "a metric name"));
    errors.extend(metric.name().check(path_segment));
    validate_target(target, errors);
}

fn validate_resource_target(target: MetricTarget<'_>, errors: &mut Vec<FieldError>) {
    validate_target(target, errors);
    let (share, amount) = (target.average_utilization(), target.average_value());
    if share.is_none() && amount.is_none() {
        errors.push(share.required("must set either a target raw value or a target utilization"));
    } else if share.is_some() && amount.is_some() {
        errors
            .push(amount.forbidden("may not set both a target raw value and a target utilization"));
    }
}

fn validate_target(target: MetricTarget<'_>, errors: &mut Vec<FieldError>) {
    let r#type = target.r#type();
    errors.extend(missing(r#type, "a metric target type"));
    if !matches!(r#type.value(), "Utilization" | "Value" | "AverageValue") {
        errors.push(r#type.invalid("must be either Utilization, Value, or AverageValue"));
    }
    for amount in target.value().into_iter().chain(target.average_value()) {
        errors
            .extend((amount.value() <= Quantity::ZERO).then(|| amount.invalid("must be positive")));
    }
    if let Some(share) = target.average_utilization().get().filter(|share| *share < 1) {
        errors.push(share.invalid("must be greater than 0"));
    }
}

fn validate_rules(rules: HPAScalingRules<'_>, errors: &mut Vec<FieldError>) {
    let at_most = |seconds: Int<'_>, max: i64| {
        (seconds > max).then(|| seconds.invalid(format!("must be less than or equal to {max}")))
    };
    let window = rules.stabilization_window_seconds().or_zero();
    errors.extend((window < 0).then(|| window.invalid("must be greater than or equal to zero")));
    errors.extend(at_most(window, 3600));
    errors
        .extend(rules.select_policy().get().and_then(|it| it.one_of(&["Disabled", "Max", "Min"])));
    if rules.policies().is_empty() {
        errors.push(rules.policies().required("must specify at least one Policy"));
    }
    for policy in rules.policies() {
        errors.extend(policy.r#type().one_of(&["Percent", "Pods"]));
        errors.extend([policy.value(), policy.period_seconds()].into_iter().filter_map(positive));
        errors.extend(at_most(policy.period_seconds(), 1800));
    }
}
