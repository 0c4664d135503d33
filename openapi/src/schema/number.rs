//! The keywords for numbers.
//!
//! Kubernetes judges an integer by integer arithmetic, for which it cuts the fraction off the
//! schema's bound or factor, and any other number by floating point.

use apimachinery::field::FieldPath;
use apimachinery::go;
use serde_json::{Number, Value};

use super::Schema;

/// The largest float below which every integer has a float of its own.
const MAX_SAFE_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;

/// Whether a float passes for an integer. A trifle above one does, as `0.07 * 100` is.
pub(super) fn is_whole(number: f64) -> bool {
    let (whole, fraction) = (number.trunc(), number.fract());
    number.abs() <= MAX_SAFE_INTEGER
        && (fraction == 0.0 || whole > 0.0 && fraction / (number + whole) < 1e-9)
}

/// The value to show and the message of each fault in `number`.
pub(super) fn faults(
    schema: &Schema,
    number: &Number,
    path: &FieldPath<'_>,
) -> Vec<(Value, String)> {
    match number.as_i64() {
        Some(integer) => faults_as(schema, integer, path),
        None => faults_as(schema, number.as_f64().unwrap_or_default(), path),
    }
}

fn faults_as<N: Arithmetic>(
    schema: &Schema,
    number: N,
    path: &FieldPath<'_>,
) -> Vec<(Value, String)> {
    let show = |number: N| go::format_value(&number.into());
    let mut faults = Vec::new();
    let mut should_be = |relation: &str, other: N| {
        faults
            .push((number.into(), format!("{path} in body should be {relation} {}", show(other))));
    };
    let factor = schema.multiple_of.map(N::from_schema);
    let bad_factor = factor.filter(|factor| *factor <= N::default());
    if let (Some(factor), None) = (factor, bad_factor)
        && !number.is_multiple_of(factor)
    {
        should_be("a multiple of", factor);
    }
    match (schema.minimum.map(N::from_schema), schema.exclusive_minimum) {
        (Some(min), true) if number <= min => should_be("greater than", min),
        (Some(min), false) if number < min => should_be("greater than or equal to", min),
        _ => {}
    }
    match (schema.maximum.map(N::from_schema), schema.exclusive_maximum) {
        (Some(max), true) if number >= max => should_be("less than", max),
        (Some(max), false) if number > max => should_be("less than or equal to", max),
        _ => {}
    }
    if let Some(factor) = bad_factor {
        let shown = show(factor);
        let message = format!("factor MultipleOf declared for {path} must be positive: {shown}");
        faults.push((factor.into(), message));
    }
    faults
}

trait Arithmetic: Copy + Default + PartialOrd + Into<Value> {
    fn from_schema(number: f64) -> Self;
    fn is_multiple_of(self, positive: Self) -> bool;
}

impl Arithmetic for i64 {
    fn from_schema(number: f64) -> Self {
        // What Go's conversion gives on amd64 for a float that is out of range.
        if number >= Self::MAX as f64 { Self::MIN } else { number as Self }
    }

    fn is_multiple_of(self, positive: Self) -> bool {
        self % positive == 0
    }
}

impl Arithmetic for f64 {
    fn from_schema(number: f64) -> Self {
        number
    }

    fn is_multiple_of(self, positive: Self) -> bool {
        is_whole(if positive < 1.0 { 1.0 / positive * self } else { self / positive })
    }
}
