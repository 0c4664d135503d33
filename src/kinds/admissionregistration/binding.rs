//! ValidatingAdmissionPolicyBinding.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1123_subdomain, path_segment};
use openapi::view::admissionregistration_v1::{
    ParamRef, ValidatingAdmissionPolicyBinding as Binding,
    ValidatingAdmissionPolicyBindingMut as BindingMut,
};
use openapi::view::meta_v1::LabelSelector;
use openapi::view::prelude::*;
use serde_json::Value;

use super::{API, matching};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{selector, status};
use crate::kinds::core::checks;
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in(API, "validatingadmissionpolicybindings", Bindings).into()
}

struct Bindings;

impl Strategy for Bindings {
    fn apply_defaults(&self, object: &mut Value) {
        let mut binding = BindingMut::of(object);
        binding
            .spec()
            .match_resources()
            .get_mut()
            .into_iter()
            .for_each(matching::default_resources);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<Binding>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = Binding::of(object).spec();
        let mut errors = validation::metadata(&object["metadata"], false, dns1123_subdomain);
        errors.extend(checks::required(spec.policy_name(), dns1123_subdomain));
        errors.extend(spec.param_ref().into_iter().flat_map(param_errors));
        errors.extend(spec.match_resources().into_iter().flat_map(matching::resources_errors));

        let (actions, mut seen) = (spec.validation_actions(), HashSet::new());
        for action in actions {
            errors.extend(action.one_of(&["Audit", "Deny", "Warn"]));
            errors.extend(checks::unique(action, &mut seen));
        }
        if actions.contains("Deny") && actions.contains("Warn") {
            errors.push(actions.invalid(
                "must not contain both Deny and Warn (repeating the same validation failure \
                 information in the API response and headers serves no purpose)",
            ));
        }
        errors.extend(actions.non_empty("at least one validation action is required"));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        self.validate(new)
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("PolicyName", "The policy that it puts in force."),
            Column::text("ParamRef", "The policy's parameters."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = Binding::of(object).spec();
        let params = spec.param_ref().or_zero();
        let params = match (params.namespace().value(), params.name().value()) {
            (_, "") => params.selector().get().map_or("<unset>".into(), as_go_prints),
            ("", name) => format!("*/{name}"),
            (namespace, name) => format!("{namespace}/{name}"),
        };
        vec![
            object.name().into(),
            spec.policy_name().value().into(),
            params.into(),
            age_cell(object, now),
        ]
    }
}

fn param_errors(params: ParamRef) -> Vec<FieldError> {
    const EXCLUSIVE: &str = "name and selector are mutually exclusive";
    let (name, labels) = (params.name(), params.selector());
    let mut errors = [name.check(path_segment), selector::errors(labels.or_zero())].concat();
    match (name.is_empty(), labels.is_none()) {
        (false, false) => errors.extend([name.forbidden(EXCLUSIVE), labels.forbidden(EXCLUSIVE)]),
        (true, true) => errors.push(params.required("one of name or selector must be specified")),
        _ => {}
    }
    errors.extend(checks::required_one_of(
        params.parameter_not_found_action().or_zero(),
        &["Deny", "Allow"],
    ));
    errors
}

fn as_go_prints(selector: LabelSelector) -> String {
    let labels: String =
        selector.match_labels().iter().map(|(key, value)| format!("{key}: {value},")).collect();
    let expressions = selector.match_expressions().iter().map(|each| {
        let (key, operator, values) =
            (each.key(), each.operator(), Vec::from_iter(each.values().values()).join(" "));
        format!("LabelSelectorRequirement{{Key:{key},Operator:{operator},Values:[{values}],}},")
    });
    let expressions: String = expressions.collect();
    format!(
        "&LabelSelector{{MatchLabels:map[string]string{{{labels}}},\
         MatchExpressions:[]LabelSelectorRequirement{{{expressions}}},}}"
    )
}
