//! Node selectors.

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_subdomain, label_value, qualified_name};
use openapi::view::core_v1::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm};
use openapi::view::prelude::*;

use super::node::labels::key_warning;
use crate::kinds::common::selector::values_error;

const UNKNOWN_OPERATOR: &str = "not a valid selector operator";

/// Whether a term must hold. In one that is only preferred, a bad label value is a warning.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Required,
    Preferred,
}

pub fn validate(selector: NodeSelector<'_>, errors: &mut Vec<FieldError>) {
    let terms = selector.node_selector_terms();
    if terms.is_empty() {
        errors.push(terms.required("must have at least one node selector term"));
    }
    for term in terms {
        validate_term(term, Term::Required, errors);
    }
}

pub fn validate_term(term: NodeSelectorTerm<'_>, sort: Term, errors: &mut Vec<FieldError>) {
    for requirement in term.match_expressions() {
        let (operator, values) = (requirement.operator(), requirement.values());
        errors.extend(match operator.value() {
            "In" | "NotIn" | "Exists" | "DoesNotExist" => values_error(operator, values),
            "Gt" | "Lt" => (values.len() != 1).then(|| {
                values.required("must be specified single value when `operator` is 'Lt' or 'Gt'")
            }),
            _ => Some(operator.invalid(UNKNOWN_OPERATOR)),
        });
        errors.extend(requirement.key().check(qualified_name));
        if sort == Term::Required {
            errors.extend(values.iter().flat_map(|value| value.check(label_value)));
        }
    }
    for requirement in term.match_fields() {
        validate_field_requirement(requirement, errors);
    }
}

fn validate_field_requirement(each: NodeSelectorRequirement<'_>, errors: &mut Vec<FieldError>) {
    if !matches!(each.operator().value(), "In" | "NotIn") {
        errors.push(each.operator().invalid(UNKNOWN_OPERATOR));
    } else if each.values().len() != 1 {
        errors.push(each.values().required(
            "must be only one value when `operator` is 'In' or 'NotIn' for node field selector",
        ));
    }
    if each.key() == "metadata.name" {
        errors.extend(each.values().iter().flat_map(|name| name.check(dns1123_subdomain)));
    } else {
        errors.push(each.key().invalid("not a valid field selector key"));
    }
}

pub fn term_warnings(term: NodeSelectorTerm<'_>, sort: Term, warnings: &mut Vec<String>) {
    for requirement in term.match_expressions() {
        warnings.extend(key_warning(requirement.key()));
        for value in requirement.values().iter().filter(|_| sort == Term::Preferred) {
            let warning = |why| format!("{}: {value} is invalid, {why}", value.trail());
            warnings.extend(label_value(&value).into_iter().map(warning));
        }
    }
}
