//! LimitRange.

use std::collections::{BTreeSet, HashSet};

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_subdomain, qualified_name};
use apimachinery::{Object, Quantity};
use openapi::view::core_v1::{LimitRange, LimitRangeItem, LimitRangeMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::checks;
use super::resources::{self, ResourceList};
use crate::catalog::{Request, Resource, Strategy};
use crate::kinds::common::metadata;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("v1", "limitranges", LimitRanges).into()
}

struct LimitRanges;

impl Strategy for LimitRanges {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        for mut item in LimitRangeMut::of(object).spec().limits().iter_mut() {
            let view = item.view();
            if view.r#type() == "Container" {
                let limits = overlaid(&[view.max(), view.default()]);
                let requests = [view.min(), view.max(), view.default(), view.default_request()];
                let requests = overlaid(&requests);
                item.default().set(limits);
                item.default_request().set(requests);
            }
            resources::round_up(item.max());
            resources::round_up(item.min());
            resources::round_up(item.default());
            resources::round_up(item.default_request());
            resources::round_up(item.max_limit_request_ratio());
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        let uid = object.uid().to_owned();
        LimitRangeMut::of(object).metadata().name().set_default(uid);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let mut errors = metadata::errors(object, true, dns1123_subdomain);
        let mut types = HashSet::new();
        for item in LimitRange::of(object).spec().limits() {
            errors.extend(item.r#type().check(limit_type));
            errors.extend(checks::unique(item.r#type(), &mut types));
            errors.extend(item_errors(item));
        }
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        self.validate(new)
    }
}

/// The amounts of all the lists. A later list wins.
fn overlaid(lists: &[ResourceList]) -> Value {
    lists.iter().flat_map(|list| list.iter()).map(|(name, each)| (name, each.into_json())).collect()
}

fn limit_type(name: &str) -> Vec<String> {
    let mut faults = qualified_name(name);
    let is_standard = matches!(name, "Pod" | "Container" | "PersistentVolumeClaim");
    if faults.is_empty() && !is_standard && !name.contains('/') {
        faults.push("must be a standard limit type or fully qualified".into());
    }
    faults
}

fn item_errors(item: LimitRangeItem) -> Vec<FieldError> {
    let (mut errors, mut names) = (Vec::new(), BTreeSet::new());
    let name_errors = match item.r#type().value() {
        "Pod" | "Container" => resources::container_name_errors,
        _ => resources::name_errors,
    };
    let mut visit = |list: ResourceList, errors: &mut Vec<FieldError>| {
        for (name, amount) in list.iter() {
            errors.extend(name_errors(name, amount.trail()));
            names.insert(name.to_owned());
        }
    };
    visit(item.max(), &mut errors);
    visit(item.min(), &mut errors);
    for defaults in [item.default(), item.default_request()] {
        if item.r#type() != "Pod" {
            visit(defaults, &mut errors);
        } else if !defaults.is_empty() {
            errors.push(defaults.forbidden("may not be specified when `type` is 'Pod'"));
        }
    }
    let bounds_storage = item.min().contains_key("storage") || item.max().contains_key("storage");
    if item.r#type() == "PersistentVolumeClaim" && !bounds_storage {
        let detail =
            "either minimum or maximum storage value is required, but neither was provided";
        errors.push(FieldError::required(item.trail().field("limits"), detail));
    }
    visit(item.max_limit_request_ratio(), &mut errors);
    errors.extend(names.iter().flat_map(|name| bound_errors(item, name)));
    errors
}

/// The faults in how the amounts of one resource relate.
fn bound_errors(item: LimitRangeItem, name: &str) -> Vec<FieldError> {
    let (min, max) = (item.min().get(name), item.max().get(name));
    let [limit, request] = [item.default(), item.default_request()]
        .map(|list| list.get(name).filter(|_| item.r#type() != "Pod"));
    let at_limit = |amount| Some(Amount::at(amount?, limit?.trail()));
    // The lesser and its title, the greater and its title, and the one that takes the blame.
    let orders = [
        (min, "min", max, "max", min),
        (min, "min", request, "default request", request),
        (request, "default request", max, "max", request),
        (request, "default request", limit, "default limit", request),
        (min, "min", limit, "default", at_limit(min)),
        (limit, "default", max, "max", at_limit(max)),
    ];
    let broken = orders.into_iter().filter_map(|(low, low_title, high, high_title, blamed)| {
        let (low, high) = low.zip(high).filter(|(low, high)| low.value() > high.value())?;
        let detail = format!("{low_title} value {low} is greater than {high_title} value {high}");
        Some(blamed?.invalid(detail))
    });
    let mut errors: Vec<_> = broken.collect();
    if let Some(ratio) = item.max_limit_request_ratio().get(name) {
        if ratio.value() < Quantity::from(1) {
            errors.push(ratio.invalid(format!("ratio {ratio} is less than 1")));
        }
        let span = max.zip(min).map(|(max, min)| resources::ratio(max.value(), min.value()));
        if let Some(span) = span.filter(|span| resources::ratio(ratio.value(), 1.into()) > *span) {
            errors
                .push(ratio.invalid(format!("ratio {ratio} is greater than max/min = {span:.6}")));
        }
    }
    if let Some((limit, request)) = limit.zip(request)
        && limit.value() != request.value()
        && !resources::can_overcommit(name)
    {
        errors.push(request.invalid(format!(
            "default value {limit} must equal to defaultRequest value {request} in {name}"
        )));
    }
    errors
}
