//! RuntimeClass.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::node_v1::{RuntimeClass, Scheduling};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::metadata;
use crate::kinds::core::node::labels;
use crate::kinds::core::pod::validation::{requirements, tolerations};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("node.k8s.io/v1", "runtimeclasses", RuntimeClasses).into()
}

struct RuntimeClasses;

impl Strategy for RuntimeClasses {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let class = RuntimeClass::of(object);
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        errors.extend(class.handler().check(dns1123_label));
        requirements::validate_overhead(
            class.overhead().or_zero().pod_fixed().at("overhead"),
            &mut errors,
        );
        check_scheduling(class.scheduling().or_zero(), &mut errors);
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let mut errors = [self.validate(new), metadata::update_errors(new, old)].concat();
        errors.extend(RuntimeClass::of(new).handler().immutable(RuntimeClass::of(old).handler()));
        errors
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let selector = RuntimeClass::of(new).scheduling().or_zero().node_selector();
        let reasons = selector.keys().filter_map(labels::deprecation);
        reasons.map(|why| format!("{}: {why}", selector.trail())).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::text("Handler", "The runtime's name for it."), Column::age()]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let handler = RuntimeClass::of(object).handler().value();
        vec![object.name().into(), handler.into(), age_cell(object, now)]
    }
}

fn check_scheduling(scheduling: Scheduling, errors: &mut Vec<FieldError>) {
    errors.extend(metadata::label_errors(scheduling.node_selector()));
    tolerations::validate(
        scheduling.tolerations().at("scheduling.tolerations.tolerations"),
        errors,
    );
    let mut seen = HashSet::new();
    let repeated = scheduling.tolerations().iter().filter(|each| {
        !seen.insert([each.key(), each.operator(), each.value(), each.effect()].map(Text::value))
    });
    errors.extend(repeated.map(View::duplicate));
}
