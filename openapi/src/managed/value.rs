//! Equality and order of JSON values, under which `1` and `1.0` are the same.

use std::cmp::Ordering;

use serde_json::{Map, Number, Value};

pub(super) fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => order_numbers(left, right).is_eq(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(l, r)| equal(l, r))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(name, l)| right.get(name).is_some_and(|r| equal(l, r)))
        }
        _ => left == right,
    }
}

/// A total order that agrees with [`equal`]. Conflicts are listed in it.
pub(super) fn order(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => order_numbers(left, right),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Array(left), Value::Array(right)) => order_by(left, right, order),
        (Value::Object(left), Value::Object(right)) => {
            order_by(&sorted(left), &sorted(right), |l, r| {
                l.0.cmp(r.0).then_with(|| order(l.1, r.1))
            })
        }
        _ => rank(left).cmp(&rank(right)),
    }
}

/// Orders two sequences as a dictionary orders words.
pub(super) fn order_by<T>(left: &[T], right: &[T], order: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let difference = left.iter().zip(right).map(|(l, r)| order(l, r)).find(|o| o.is_ne());
    difference.unwrap_or_else(|| left.len().cmp(&right.len()))
}

/// The fields of `map` by name.
pub(super) fn sorted(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = map.iter().collect();
    fields.sort_unstable_by_key(|(name, _)| *name);
    fields
}

fn order_numbers(left: &Number, right: &Number) -> Ordering {
    // Large integers that round to one float are told apart by their exact values.
    let exact = |n: &Number| n.as_i128().or_else(|| n.as_f64().map(|float| float as i128));
    let rounded = left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal);
    rounded.then_with(|| exact(left).cmp(&exact(right)))
}

fn rank(value: &Value) -> u8 {
    match value {
        Value::Number(_) => 0,
        Value::String(_) => 1,
        Value::Bool(_) => 2,
        Value::Array(_) => 3,
        Value::Object(_) => 4,
        Value::Null => 5,
    }
}
