//! The JSON in which v1 carries the fields of v2. Its metrics have a flat form that no API serves.

use apimachinery::{Object, go};
use openapi::view::autoscaling_v2::{
    HorizontalPodAutoscalerBehavior, HorizontalPodAutoscalerCondition, MetricSpec, MetricStatus,
};
use openapi::view::meta_v1::LabelSelector;
use openapi::view::prelude::*;
use serde_json::{Map, Value, json};

/// A field of the flat form, and its place in v2. With a `!`, it is a quantity that is never nil.
type Flat = (&'static str, &'static [&'static str]);
/// The fields of each source of metrics, all in Go's order.
type Form = [(&'static str, &'static [Flat]); 5];

const OBJECT: Flat = ("target", &["describedObject"]);
const METRIC: Flat = ("metricName", &["metric", "name"]);
const SELECTOR: Flat = ("selector", &["metric", "selector"]);
const METRIC_SELECTOR: Flat = ("metricSelector", &["metric", "selector"]);
const NAME: Flat = ("name", &["name"]);
const CONTAINER: Flat = ("container", &["container"]);

const TARGETS: Form = {
    const VALUE: &[&str] = &["target", "value"];
    const AVERAGE: &[&str] = &["target", "averageValue"];
    const SHARE: Flat = ("targetAverageUtilization", &["target", "averageUtilization"]);
    [
        ("object", &[OBJECT, METRIC, ("targetValue!", VALUE), SELECTOR, ("averageValue", AVERAGE)]),
        ("pods", &[METRIC, ("targetAverageValue!", AVERAGE), SELECTOR]),
        ("resource", &[NAME, SHARE, ("targetAverageValue", AVERAGE)]),
        ("containerResource", &[NAME, SHARE, ("targetAverageValue", AVERAGE), CONTAINER]),
        (
            "external",
            &[METRIC, METRIC_SELECTOR, ("targetValue", VALUE), ("targetAverageValue", AVERAGE)],
        ),
    ]
};

const READINGS: Form = {
    const VALUE: Flat = ("currentValue!", &["current", "value"]);
    const AVERAGE: &[&str] = &["current", "averageValue"];
    const SHARE: Flat = ("currentAverageUtilization", &["current", "averageUtilization"]);
    [
        ("object", &[OBJECT, METRIC, VALUE, SELECTOR, ("averageValue", AVERAGE)]),
        ("pods", &[METRIC, ("currentAverageValue!", AVERAGE), SELECTOR]),
        ("resource", &[NAME, SHARE, ("currentAverageValue!", AVERAGE)]),
        ("containerResource", &[NAME, SHARE, ("currentAverageValue!", AVERAGE), CONTAINER]),
        ("external", &[METRIC, METRIC_SELECTOR, VALUE, ("currentAverageValue", AVERAGE)]),
    ]
};

/// Go's order for the fields of a reference and of a condition.
const ORDER: [&str; 8] =
    ["kind", "name", "apiVersion", "type", "status", "lastTransitionTime", "reason", "message"];

fn object<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.map(|(name, json)| format!("\"{name}\":{json}")).collect();
    format!("{{{}}}", members.join(","))
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| format!("[{}]", items.join(",")))
}

fn ordered(value: &Value) -> String {
    object(ORDER.into_iter().filter_map(|name| Some((name, go::json(value.get(name)?)))))
}

fn flatten(metric: &Value, form: &Form) -> String {
    let sources = form.iter().filter_map(|(source, fields)| {
        let given = metric.get(source)?;
        let members = fields.iter().filter_map(|&flat @ (name, path)| {
            let json = match given.at(path) {
                Value::Null => name.ends_with('!').then(|| r#""0""#.into())?,
                reference if flat == OBJECT => ordered(reference),
                selector @ Value::Object(_) => LabelSelector::of(selector).echo(),
                scalar => go::json(scalar),
            };
            Some((name.trim_end_matches('!'), json))
        });
        Some((*source, object(members)))
    });
    object([("type", go::json(&metric["type"]))].into_iter().chain(sources))
}

fn unflatten(flat: &Value, form: &Form) -> Value {
    let mut metric = json!({"type": flat["type"]});
    for (source, fields) in form.iter().filter(|(source, _)| !flat[source].is_null()) {
        let mut nested = json!({});
        let given = |name: &str| &flat[source][name.trim_end_matches('!')];
        let is_amount = |path: &[&str]| matches!(path, ["target" | "current", _]);
        let has_amount = fields
            .iter()
            .any(|(name, path)| is_amount(path) && !given(name).is_null() && given(name) != "0");
        for (name, path) in *fields {
            // A zero beside another amount is only there because the field can't be nil.
            let is_filler = name.ends_with('!') && (given(name).is_null() || given(name) == "0");
            match is_filler {
                true => nested.set(path, (!has_amount).then_some("0")),
                false => nested.set(path, given(name).clone()),
            }
        }
        metric[source] = nested;
    }
    metric
}

/// The flat form doesn't say of what type a target is.
fn infer_target_types(metric: &mut Value) {
    for (source, _) in TARGETS {
        let Some(target) = metric.get_mut(source).map(|source| &mut source["target"]) else {
            continue;
        };
        let has = |field: &str| !target[field].is_null();
        let r#type = match source {
            "object" if !has("averageValue") => "Value",
            "external" if has("value") => "Value",
            _ if has("averageUtilization") => "Utilization",
            _ => "AverageValue",
        };
        target["type"] = r#type.into();
    }
}

fn normalized<'a, K: Struct<'a>>(mut value: Value) -> Option<Value> {
    K::builtin().normalize(&mut value).is_ok().then_some(value)
}

fn read_list<'a, K: Struct<'a>>(
    text: &str,
    convert: impl Fn(Value) -> Value,
) -> Option<Vec<Value>> {
    let items: Vec<Map<String, Value>> = serde_json::from_str(text).ok()?;
    items.into_iter().map(|item| normalized::<K>(convert(item.into()))).collect()
}

pub fn write_metrics<'a>(metrics: impl Iterator<Item = MetricSpec<'a>>) -> Option<String> {
    list(metrics.map(|metric| flatten(metric.json(), &TARGETS)))
}

pub fn read_metrics(text: &str) -> Option<Vec<Value>> {
    read_list::<MetricSpec>(text, |flat| {
        let mut metric = unflatten(&flat, &TARGETS);
        infer_target_types(&mut metric);
        metric
    })
}

pub fn write_current_metrics<'a>(metrics: List<'a, MetricStatus<'a>>) -> Option<String> {
    list(metrics.iter().map(|metric| flatten(metric.json(), &READINGS)))
}

pub fn read_current_metrics(text: &str) -> Option<Vec<Value>> {
    read_list::<MetricStatus>(text, |flat| unflatten(&flat, &READINGS))
}

pub fn write_conditions<'a>(
    conditions: List<'a, HorizontalPodAutoscalerCondition<'a>>,
) -> Option<String> {
    list(conditions.iter().map(|condition| ordered(condition.json())))
}

pub fn read_conditions(text: &str) -> Option<Vec<Value>> {
    read_list::<HorizontalPodAutoscalerCondition>(text, |condition| condition)
}

/// Upstream writes it with Go's names for the fields, and reads those or the usual ones.
pub fn read_behavior(text: &str) -> Option<Value> {
    let behavior = with_json_names(serde_json::from_str(text).ok()?);
    normalized::<HorizontalPodAutoscalerBehavior>(behavior)
        .filter(|behavior| !HorizontalPodAutoscalerBehavior::of(behavior).is_unset())
}

fn with_json_names(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_json_names).collect(),
        Value::Object(fields) => {
            let rename = |(mut name, value): (String, Value)| {
                name.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
                (name, with_json_names(value))
            };
            fields.into_iter().map(rename).collect()
        }
        scalar => scalar,
    }
}
