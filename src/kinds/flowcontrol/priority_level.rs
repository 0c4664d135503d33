//! PriorityLevelConfiguration.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::flowcontrol_v1::{
    LimitedPriorityLevelConfiguration as Limited, PriorityLevelConfiguration as Level,
    PriorityLevelConfigurationMut as LevelMut, PriorityLevelConfigurationSpec as Spec,
    QueuingConfiguration,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::shared::{self, API};
use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, status};
use crate::registry::Kind;

const PLURAL: &str = "prioritylevelconfigurations";
const OLD_API_MARK: &str = "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares";
const MAX_QUEUES: i64 = 10_000_000;
/// A flow's queues are drawn with the bits of one hash.
const MAX_HASH_BITS: f64 = 60.0;

pub fn kind() -> Kind {
    Resource::built_in(API, PLURAL, Levels).into()
}

struct Levels;

impl Strategy for Levels {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut level = LevelMut::of(object);
        if let Some(mut exempt) = level.spec().exempt().get_mut() {
            exempt.nominal_concurrency_shares().set_default(0);
            exempt.lendable_percent().set_default(0);
        }
        if let Some(mut limited) = level.spec().limited().get_mut() {
            limited.nominal_concurrency_shares().set_default(30);
            limited.lendable_percent().set_default(0);
            if let Some(mut queuing) = limited.limit_response().queuing().get_mut() {
                queuing.hand_size().set_default(8);
                queuing.queues().set_default(64);
                queuing.queue_length_limit().set_default(50);
            }
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<Level>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
        status::keep_metadata_on_status(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields_and_metadata(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let (name, spec) = (object.name(), Level::of(object).spec());
        let mut errors = metadata::errors(object, false, dns1123_subdomain);
        let annotations = Level::of(object).metadata().annotations();
        if annotations.contains_key(OLD_API_MARK) {
            errors.push(annotations.forbidden(format!("annotation '{OLD_API_MARK}' is forbidden")));
        }
        if (name == "exempt") != (spec.r#type() == "Exempt") {
            errors
                .push(spec.r#type().invalid("must be 'Exempt' if and only if `name` is 'exempt'"));
        }
        errors.extend(spec_errors(spec));
        if let Some(fixed) = shared::mandatory(PLURAL, object) {
            let (fixed, is_exempt) = (Level::of(&fixed).spec(), name == "exempt");
            let is_kept = spec.r#type() == fixed.r#type()
                && spec.limited().same_as(fixed.limited())
                && (is_exempt || spec.exempt().is_none());
            let except = if is_exempt { " except the 'spec.exempt' field" } else { "" };
            errors.extend((!is_kept).then(|| {
                spec.invalid(format!("spec of '{name}'{except} must equal the fixed value"))
            }));
        }
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        if request.subresource().is_some() {
            shared::status_errors(new)
        } else {
            self.validate(new)
        }
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Type", "Limited or Exempt."),
            Column::text("NominalConcurrencyShares", "Its part of the server's concurrency."),
            Column::text("Queues", "How many queues it has."),
            Column::text("HandSize", "How many of them one flow may use."),
            Column::text("QueueLengthLimit", "How many requests may wait in each."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let spec = Level::of(object).spec();
        let limited = spec.limited().or_zero();
        let queuing = limited.limit_response().queuing().or_zero();
        let shares = limited.nominal_concurrency_shares().or_zero();
        let numbers = [shares, queuing.queues(), queuing.hand_size(), queuing.queue_length_limit()];
        let mut cells = vec![object.name().into(), spec.r#type().value().into()];
        cells.extend(
            numbers.map(|number| number.json().as_i64().map_or("<none>".into(), Value::from)),
        );
        cells.push(age_cell(object, now));
        cells
    }
}

fn spec_errors(spec: Spec) -> Vec<FieldError> {
    let (limited, exempt) = (spec.limited(), spec.exempt());
    let mut errors = Vec::new();
    match spec.r#type().value() {
        "Exempt" => {
            errors.extend(
                limited.get().map(|it| it.forbidden("must be nil if the type is not Limited")),
            );
            errors.extend(share_errors(exempt.or_zero().cast()));
        }
        "Limited" => {
            errors
                .extend(exempt.get().map(|it| it.forbidden("must be nil if the type is Limited")));
            match limited.get() {
                None => errors.push(limited.required("must not be empty when type is Limited")),
                Some(limited) => {
                    errors.extend([share_errors(limited), response_errors(limited)].concat())
                }
            }
        }
        _ => errors.push(spec.r#type().not_supported(&["Exempt", "Limited"])),
    }
    errors
}

fn share_errors(level: Limited) -> Vec<FieldError> {
    let shares = level.nominal_concurrency_shares().or_zero();
    let (lendable, borrowing) =
        (level.lendable_percent().or_zero(), level.borrowing_limit_percent().or_zero());
    let faults = [
        (shares < 0).then(|| shares.invalid("must be a non-negative integer")),
        (!(0..=100).contains(&lendable.value()))
            .then(|| lendable.invalid("must be between 0 and 100, inclusive")),
        (borrowing < 0).then(|| borrowing.invalid("if specified, must be a non-negative integer")),
    ];
    faults.into_iter().flatten().collect()
}

fn response_errors(level: Limited) -> Vec<FieldError> {
    let (r#type, queuing) = (level.limit_response().r#type(), level.limit_response().queuing());
    match (r#type.value(), queuing.get()) {
        ("Reject", None) => Vec::new(),
        ("Reject", Some(_)) => {
            vec![queuing.forbidden("must be nil if limited.limitResponse.type is not Limited")]
        }
        ("Queue", None) => {
            vec![queuing.required("must not be empty if limited.limitResponse.type is Limited")]
        }
        ("Queue", Some(queuing)) => queuing_errors(queuing),
        _ => vec![r#type.not_supported(&["Queue", "Reject"])],
    }
}

fn queuing_errors(queuing: QueuingConfiguration) -> Vec<FieldError> {
    let (queues, hand) = (queuing.queues(), queuing.hand_size());
    let numbers = [queuing.queue_length_limit(), queues, hand].into_iter();
    let mut errors =
        Vec::from_iter(numbers.filter(|it| *it <= 0).map(|it| it.invalid("must be positive")));
    if queues > MAX_QUEUES {
        errors.push(queues.invalid(format!("must not be greater than {MAX_QUEUES}")));
    }
    if hand > queues.value().max(0) {
        errors.push(hand.invalid(format!("should not be greater than queues ({queues})")));
    } else if (queues.value() as f64).log2() * hand.value() as f64 > MAX_HASH_BITS {
        errors.push(hand.invalid(format!(
            "required entropy bits of deckSize {queues} and handSize {hand} should not be greater than {MAX_HASH_BITS}"
        )));
    }
    errors
}
