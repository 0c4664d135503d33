//! Which requests a webhook, a policy or a binding applies to.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::validation::{path_segment, qualified_name};
use openapi::view::admissionregistration_v1::{
    MatchCondition, MatchResources, MatchResourcesMut, RuleWithOperations,
};
use openapi::view::prelude::*;
use serde_json::json;

use super::expressions::Scope;
use crate::kinds::common::selector;
use crate::kinds::core::checks;

pub const MATCH_POLICIES: &[&str] = &["Equivalent", "Exact"];
const MAX_CONDITIONS: usize = 64;

pub fn default_resources(mut resources: MatchResourcesMut) {
    resources.match_policy().set_default("Equivalent");
    resources.namespace_selector().set_default(json!({}));
    resources.object_selector().set_default(json!({}));
    resources.resource_rules().iter_mut().for_each(|mut rule| rule.scope().set_default("*"));
    resources
        .exclude_resource_rules()
        .iter_mut()
        .for_each(|mut rule| rule.scope().set_default("*"));
}

pub fn resources_errors(resources: MatchResources) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(resources.match_policy().or_zero().one_of(MATCH_POLICIES));
    errors.extend(selector::errors(resources.namespace_selector().or_zero()));
    errors.extend(selector::errors(resources.object_selector().or_zero()));
    for rule in resources.resource_rules().iter().chain(resources.exclude_resource_rules()) {
        let mut seen = HashSet::new();
        for name in rule.resource_names() {
            errors.extend(name.check(path_segment));
            errors.extend(checks::unique(name, &mut seen));
        }
        errors.extend(rule_errors(rule.cast()));
    }
    errors
}

pub fn rule_errors(rule: RuleWithOperations) -> Vec<FieldError> {
    const OPERATIONS: &[&str] = &["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
    let (operations, versions) = (rule.operations(), rule.api_versions());
    let list_error = |list, what| checks::lone_wildcard(list, what).or_else(|| list.non_empty(""));
    let mut errors = Vec::from_iter(list_error(operations, "operations"));
    errors.extend(operations.iter().filter_map(|operation| operation.one_of(OPERATIONS)));
    errors.extend(list_error(rule.api_groups(), "API groups"));
    errors.extend(list_error(versions, "API versions"));
    errors.extend(versions.iter().filter_map(Text::non_empty));
    errors.extend(overlap_errors(rule.resources()));
    errors.extend(rule.scope().or_zero().one_of(&["*", "Cluster", "Namespaced"]));
    errors
}

/// No resource may be named that a wildcard covers.
fn overlap_errors<'a>(resources: List<'a, Text<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(resources.non_empty(""));
    let mut earlier = HashSet::new();
    for name in resources {
        errors.extend(name.non_empty());
        let Some((resource, subresource)) = name.split_once('/') else { continue };
        for wildcard in [format!("{resource}/*"), format!("*/{subresource}")] {
            if earlier.contains(wildcard.as_str()) {
                errors.push(
                    name.invalid(format!("if '{wildcard}' is present, must not specify {name}")),
                );
            }
        }
        earlier.insert(name.value());
    }
    if resources.len() > 1 && resources.contains("*/*") {
        errors.push(resources.invalid("if '*/*' is present, must not specify other resources"));
    }
    // Upstream looks only at the last of those without a subresource.
    let last = resources.values().filter(|name| !name.is_empty() && !name.contains('/')).last();
    if resources.contains("*") && last != Some("*") {
        errors.push(
            resources.invalid(
                "if '*' is present, must not specify other resources without subresources",
            ),
        );
    }
    errors
}

pub fn condition_errors<'a>(
    conditions: List<'a, MatchCondition<'a>>,
    has_params: bool,
) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(conditions.at_most(MAX_CONDITIONS));
    let mut names = HashSet::new();
    for condition in conditions {
        let (expression, name) = (condition.expression(), condition.name());
        match expression.trim() {
            "" => errors.push(expression.required("")),
            trimmed => {
                let fault = Scope::new(has_params).check_condition(trimmed).err();
                errors
                    .extend(fault.map(|why| FieldError::invalid(expression.trail(), trimmed, why)));
            }
        }
        errors.extend(checks::required(name, qualified_name));
        errors.extend(checks::unique(name, &mut names).filter(|_| !name.is_empty()));
    }
    errors
}
