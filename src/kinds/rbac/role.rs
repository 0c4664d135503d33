//! ClusterRole, and Role, which has some of its fields.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::path_segment;
use openapi::view::prelude::*;
use openapi::view::rbac_v1::{AggregationRule, ClusterRole, PolicyRule};
use serde_json::Value;

use crate::catalog::{Column, Request, Strategy};
use crate::kinds::common::{metadata, selector};

pub struct Roles {
    pub namespaced: bool,
}

impl Strategy for Roles {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let role = ClusterRole::of(object);
        let mut errors = metadata::errors(object, self.namespaced, path_segment);
        errors.extend(role.rules().iter().flat_map(|rule| self.rule_errors(rule)));
        errors.extend(role.aggregation_rule().into_iter().flat_map(aggregation_errors));
        errors
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        // Upstream reports each fault twice.
        let errors = self.validate(new);
        [errors.clone(), errors, metadata::update_errors(new, old)].concat()
    }

    fn columns(&self) -> Vec<Column> {
        vec![Column::name(), Column::typed("date", "Created At", "When the object was created.")]
    }

    fn cells(&self, object: &Value, _: Time) -> Vec<Value> {
        let metadata = ClusterRole::of(object).metadata();
        vec![metadata.name().json().clone(), metadata.creation_timestamp().json().clone()]
    }
}

impl Roles {
    fn rule_errors(&self, rule: PolicyRule) -> Vec<FieldError> {
        let (groups, resources, urls) =
            (rule.api_groups(), rule.resources(), rule.non_resource_urls());
        let mut errors =
            Vec::from_iter(rule.verbs().non_empty("verbs must contain at least one value"));
        if urls.is_empty() {
            errors.extend(groups.non_empty("resource rules must supply at least one api group"));
            errors.extend(resources.non_empty("resource rules must supply at least one resource"));
            return errors;
        }
        if self.namespaced {
            errors.push(urls.invalid("namespaced rules cannot apply to non-resource URLs"));
        }
        if [groups, resources, rule.resource_names()].iter().any(|list| !list.is_empty()) {
            errors.push(
                urls.invalid("rules cannot apply to both regular resources and non-resource URLs"),
            );
        }
        errors
    }
}

fn aggregation_errors(rule: AggregationRule) -> Vec<FieldError> {
    let selectors = rule.cluster_role_selectors();
    let detail = "at least one clusterRoleSelector required if aggregationRule is non-nil";
    let mut errors = Vec::from_iter(selectors.non_empty(detail));
    for each in selectors {
        errors.extend(selector::errors(each));
        if selector::parse(each).is_err() {
            errors.push(FieldError::invalid(each.trail(), (), "invalid label selector."));
        }
    }
    errors
}
