//! A HorizontalPodAutoscaler in a table.

use apimachinery::time::Time;
use openapi::view::autoscaling_v2::{
    ExternalMetricSource, HorizontalPodAutoscaler, MetricSpec, MetricStatus, MetricValueStatus,
    ResourceMetricSource,
};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, age_cell};

const SHOWN_METRICS: usize = 2;

pub fn definitions() -> Vec<Column> {
    vec![
        Column::name(),
        Column::text("Reference", "The object that it scales."),
        Column::text("Targets", "What each metric is, and what it should be."),
        Column::text("MinPods", "The fewest Pods that it scales to."),
        Column::text("MaxPods", "The most Pods that it scales to."),
        Column::text("Replicas", "How many Pods it last saw."),
        Column::age(),
    ]
}

pub fn cells(autoscaler: HorizontalPodAutoscaler<'_>, now: Time) -> Vec<Value> {
    let (spec, status) = (autoscaler.spec(), autoscaler.status());
    let shown = spec.metrics().iter().take(SHOWN_METRICS).enumerate().map(|(index, metric)| {
        let reading = status.current_metrics().get(index);
        progress(metric, reading.unwrap_or(MetricStatus::of(&Value::Null)))
    });
    let mut targets = Vec::from_iter(shown).join(", ");
    if spec.metrics().len() > SHOWN_METRICS {
        targets = format!("{targets} + {} more...", spec.metrics().len() - SHOWN_METRICS);
    }
    vec![
        autoscaler.metadata().name().value().into(),
        format!("{}/{}", spec.scale_target_ref().kind(), spec.scale_target_ref().name()).into(),
        targets.into(),
        spec.min_replicas().or_zero().to_string().into(),
        spec.max_replicas().value().into(),
        status.current_replicas().value().into(),
        age_cell(autoscaler.json(), now),
    ]
}

/// `CURRENT/TARGET`.
fn progress(metric: MetricSpec<'_>, reading: MetricStatus<'_>) -> String {
    match metric.r#type().value() {
        "Resource" => of_resource(
            metric.resource().or_zero(),
            reading.resource().get().map(|it| it.current()),
        ),
        "ContainerResource" => {
            let current = reading.container_resource().get().map(|it| it.current());
            of_resource(metric.container_resource().or_zero().cast(), current)
        }
        "Pods" => {
            let current = reading.pods().get().map(|it| it.current().average_value());
            amounts(current, metric.pods().or_zero().target().average_value())
        }
        "Object" => of_total(
            metric.object().or_zero().cast(),
            reading.object().get().map(|it| it.current()),
        ),
        _ => of_total(metric.external().or_zero(), reading.external().get().map(|it| it.current())),
    }
}

fn amounts<'a, 'b>(current: Option<Opt<'a, Amount<'a>>>, target: Opt<'b, Amount<'b>>) -> String {
    let current = current.map(|amount| amount.get().map_or("<nil>".into(), |it| it.to_string()));
    format!("{}/{}", current.as_deref().unwrap_or("<unknown>"), target.or_zero())
}

fn of_total(source: ExternalMetricSource<'_>, current: Option<MetricValueStatus<'_>>) -> String {
    let target = source.target();
    if target.average_value().is_none() {
        return amounts(current.map(MetricValueStatus::value), target.value());
    }
    let average = current.map(MetricValueStatus::average_value).filter(|average| average.is_some());
    format!("{} (avg)", amounts(average, target.average_value()))
}

fn of_resource(source: ResourceMetricSource<'_>, current: Option<MetricValueStatus<'_>>) -> String {
    let (name, target) = (source.name(), source.target());
    let Some(wanted) = target.average_utilization().get() else {
        let current = current.map(MetricValueStatus::average_value);
        return format!("{name}: {}", amounts(current, target.average_value()));
    };
    match current.and_then(|current| current.average_utilization().get()) {
        Some(share) => format!("{name}: {share}%/{wanted}%"),
        None => format!("{name}: <unknown>/{wanted}%"),
    }
}
