//! Label selectors within objects.

use apimachinery::field::FieldError;
use apimachinery::selector::{self, StructuredSelector};
use apimachinery::validation::{label_value, qualified_name};
use openapi::view::meta_v1::{LabelSelector, LabelSelectorRequirement};
use openapi::view::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::metadata::label_errors;

pub fn errors(selector: LabelSelector<'_>) -> Vec<FieldError> {
    let mut errors = label_errors(selector.match_labels());
    errors.extend(selector.match_expressions().iter().flat_map(requirement_errors));
    errors
}

pub fn requirement_errors(requirement: LabelSelectorRequirement<'_>) -> Vec<FieldError> {
    let (operator, values) = (requirement.operator(), requirement.values());
    let mut errors = Vec::from_iter(match operator.value() {
        "In" | "NotIn" | "Exists" | "DoesNotExist" => values_error(operator, values),
        _ => Some(operator.invalid("not a valid selector operator")),
    });
    errors.extend(requirement.key().check(qualified_name));
    errors.extend(values.iter().flat_map(|value| value.check(label_value)));
    errors
}

/// The fault, if an operator lacks the values that it needs or has some that it can't use.
pub fn values_error<'a>(operator: Text<'a>, values: List<'a, Text<'a>>) -> Option<FieldError> {
    match (operator.value(), values.is_empty()) {
        ("In" | "NotIn", true) => {
            Some(values.required("must be specified when `operator` is 'In' or 'NotIn'"))
        }
        ("Exists" | "DoesNotExist", false) => Some(
            values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'"),
        ),
        _ => None,
    }
}

/// Whether it has no requirements, and so selects everything.
pub fn is_empty(selector: LabelSelector<'_>) -> bool {
    selector.match_labels().is_empty() && selector.match_expressions().is_empty()
}

/// The selector in the form that matches and prints, or else why it is invalid.
pub fn parse(selector: LabelSelector<'_>) -> Result<selector::LabelSelector, String> {
    let structured = Option::<StructuredSelector>::deserialize(selector.json());
    (&structured.map_err(|error| error.to_string())?.unwrap_or_default()).try_into()
}

/// Whether it selects an object with these labels. An invalid one selects nothing.
pub fn matches<'a>(selector: LabelSelector<'_>, labels: Dict<'a, Text<'a>>) -> bool {
    parse(selector).is_ok_and(|parsed| parsed.matches(|key| labels.get(key).map(Text::value)))
}

/// As a table shows it.
pub fn cell(selector: LabelSelector<'_>) -> Value {
    parse(selector).map_or("<error>".into(), |parsed| super::cells::or_none(&parsed.to_string()))
}
