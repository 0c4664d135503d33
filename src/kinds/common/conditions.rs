//! Lists of the standard `Condition`.

use std::collections::BTreeSet;

use apimachinery::field::FieldError;
use apimachinery::validation::qualified_name;
use openapi::view::meta_v1::Condition;
use openapi::view::prelude::*;

const MAX_REASON_BYTES: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 32 * 1024;
const REASON: &str = "a condition reason must start with alphabetic character, optionally followed \
    by a string of alphanumeric characters or '_,:', and must end with an alphanumeric character \
    or '_' (e.g. 'my_name',  or 'MY_NAME',  or 'MyName',  or 'ReasonA,ReasonB',  or \
    'ReasonA:ReasonB', regex used for validation is '[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?')";

pub fn errors<'a>(conditions: List<'a, Condition<'a>>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let mut types = BTreeSet::new();
    for condition in conditions {
        let (r#type, reason, message) =
            (condition.r#type(), condition.reason(), condition.message());
        errors.extend((!types.insert(r#type.value())).then(|| r#type.duplicate()));
        errors.extend(r#type.check(qualified_name));
        errors.extend(condition.status().one_of(&["False", "True", "Unknown"]));
        let generation = condition.observed_generation();
        if generation < 0 {
            errors.push(generation.invalid("must be greater than or equal to zero"));
        }
        if condition.last_transition_time().value().is_none() {
            errors.push(condition.last_transition_time().required(""));
        }
        if reason.is_empty() {
            errors.push(reason.required(""));
        } else if !is_reason(&reason) {
            errors.push(reason.invalid(REASON));
        }
        for (text, max) in [(reason, MAX_REASON_BYTES), (message, MAX_MESSAGE_BYTES)] {
            errors.extend((text.len() > max).then(|| text.too_long(max)));
        }
    }
    errors
}

fn is_reason(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with([',', ':'])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_,:".contains(c))
}
