//! Tolerations.

use apimachinery::field::FieldError;
use apimachinery::validation::{label_value, qualified_name};
use openapi::view::core_v1::Toleration;
use openapi::view::prelude::*;

use crate::kinds::core::checks;
use crate::kinds::core::node::TAINT_EFFECTS;

pub fn validate<'a>(tolerations: List<'a, Toleration<'a>>, errors: &mut Vec<FieldError>) {
    tolerations.iter().for_each(|toleration| validate_one(toleration, errors));
}

pub fn validate_one(toleration: Toleration<'_>, errors: &mut Vec<FieldError>) {
    let (key, operator, effect) = (toleration.key(), toleration.operator(), toleration.effect());
    errors.extend(checks::optional(key, qualified_name));
    if key.is_empty() && operator != "Exists" {
        errors.push(operator.invalid(
            r#"operator must be Exists when `key` is empty, which means "match all values and all keys""#,
        ));
    }
    if toleration.toleration_seconds().is_some() && effect != "NoExecute" {
        errors.push(effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set"));
    }
    let value = toleration.value().at(operator.trail());
    errors.extend(match operator.value() {
        "" | "Equal" => {
            let faults = label_value(&value);
            (!faults.is_empty()).then(|| value.invalid(faults.join(";")))
        }
        "Exists" => (!value.is_empty())
            .then(|| value.invalid("value must be empty when `operator` is 'Exists'")),
        _ => Some(operator.not_supported(&["Equal", "Exists"])),
    });
    if !effect.is_empty() {
        errors.extend(effect.one_of(TAINT_EFFECTS));
    }
}
