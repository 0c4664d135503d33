//! ResourceQuota.

use std::collections::BTreeSet;

use apimachinery::field::{FieldError, MAX_ECHOES};
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{ResourceQuota, ResourceQuotaMut, ResourceQuotaSpec, ScopeSelector};
use openapi::view::prelude::*;
use serde_json::Value;

use super::resources::{self, ResourceList};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::registry::Kind;

const POD_RESOURCES: &[&str] =
    &["pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];

pub fn kind() -> Kind {
    Resource::built_in("v1", "resourcequotas", ResourceQuotas).into()
}

struct ResourceQuotas;

impl Strategy for ResourceQuotas {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut quota = ResourceQuotaMut::of(object);
        resources::round_up(quota.spec().hard());
        resources::round_up(quota.status().hard());
        resources::round_up(quota.status().used());
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        ResourceQuotaMut::of(object).status().clear();
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = ResourceQuota::of(object).spec();
        [metadata::errors(object, true, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = metadata::update_errors(new, old);
        let [new, old] = [new, old].map(ResourceQuota::of);
        if request.subresource().is_some() {
            errors.extend([new.status().hard(), new.status().used()].into_iter().flat_map(amounts));
            return errors;
        }
        errors.extend(spec_errors(new.spec()));
        let [now, before] =
            [new, old].map(|each| BTreeSet::from_iter(each.spec().scopes().values()));
        errors.extend((now != before).then(|| new.spec().scopes().invalid("field is immutable")));
        errors
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Request", "What is used and allowed, of all but limits."),
            Column::text("Limit", "What is used and allowed of limits."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let status = ResourceQuota::of(object).status();
        let [requests, limits] = [false, true].map(|limits| {
            let hard =
                status.hard().iter().filter(|(name, _)| name.starts_with("limits.") == limits);
            let usage = hard.map(|(name, hard)| {
                format!("{name}: {}/{hard}", status.used().entry(name).or_zero())
            });
            Vec::from_iter(usage).join(", ").into()
        });
        vec![object.name().into(), requests, limits, age_cell(object, now)]
    }
}

fn amounts(list: ResourceList) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for (name, amount) in list.iter() {
        errors.extend(resources::name_errors(name, amount.trail()));
        if !name.contains('/') && !resources::is_standard_for_quota(name) {
            let detail = "must be a standard resource for quota";
            errors.push(FieldError::invalid(amount.trail(), name, detail));
        }
        errors.extend(resources::quantity_errors(name, amount));
    }
    errors
}

fn spec_errors(spec: ResourceQuotaSpec) -> Vec<FieldError> {
    let (mut errors, scopes) = (amounts(spec.hard()), spec.scopes());
    let unknown = scopes.values().filter(|scope| limitable(scope).is_none()).take(MAX_ECHOES);
    errors.extend(unknown.map(|_| scopes.invalid("unsupported scope")));
    errors.extend(misapplied(spec, scopes.values()).map(|detail| scopes.invalid(detail)));
    errors.extend(conflicts(scopes.values()).map(|detail| scopes.invalid(detail)));
    errors.extend(spec.scope_selector().into_iter().flat_map(|each| selector_errors(spec, each)));
    errors
}

fn selector_errors(spec: ResourceQuotaSpec, selector: ScopeSelector) -> Vec<FieldError> {
    let (mut errors, expressions) = (Vec::new(), selector.match_expressions());
    let path = expressions.trail();
    for each in expressions.iter().map(|each| each.at(path)) {
        let (scope, operator, values) = (each.scope_name(), each.operator(), each.values());
        if limitable(&scope).is_none() {
            errors.push(scope.invalid("unsupported scope"));
        } else if !scope.ends_with("Class") && operator != "Exists" {
            errors.push(operator.invalid(
                "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, \
                 ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity",
            ));
        }
        errors.extend(match (operator.value(), values.is_empty()) {
            ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => None,
            ("In" | "NotIn", true) => Some(values.required(
                "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
            )),
            ("Exists" | "DoesNotExist", false) => Some(values.invalid(
                "must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector",
            )),
            _ => Some(operator.invalid("not a valid selector operator")),
        });
    }
    let scopes = expressions.iter().map(|each| each.scope_name().value());
    errors.extend(misapplied(spec, scopes.clone()).map(|detail| selector.at(path).invalid(detail)));
    errors.extend(conflicts(scopes).map(|detail| spec.scopes().at(path).invalid(detail)));
    errors
}

/// The standard resources that a quota with this scope can limit, if there is such a scope.
fn limitable(scope: &str) -> Option<&'static [&'static str]> {
    match scope {
        "BestEffort" => Some(&["pods"]),
        "VolumeAttributesClass" => Some(&["persistentvolumeclaims", "requests.storage"]),
        "Terminating"
        | "NotTerminating"
        | "NotBestEffort"
        | "PriorityClass"
        | "CrossNamespacePodAffinity" => Some(POD_RESOURCES),
        _ => None,
    }
}

/// A fault for each scope and each standard resource that it can't limit.
fn misapplied<'a>(
    spec: ResourceQuotaSpec,
    scopes: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'static str> {
    let standard: Vec<_> =
        spec.hard().keys().filter(|name| resources::is_standard_for_quota(name)).collect();
    let pairs = scopes
        .filter_map(limitable)
        .flat_map(|limitable| standard.iter().filter(move |name| !limitable.contains(name)));
    std::iter::repeat_n("unsupported scope applied to resource", pairs.take(MAX_ECHOES).count())
}

fn conflicts<'a>(scopes: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'static str> {
    let scopes = BTreeSet::from_iter(scopes);
    let pairs = [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]].into_iter();
    pairs
        .filter(move |pair| pair.iter().all(|each| scopes.contains(each)))
        .map(|_| "conflicting scopes")
}
