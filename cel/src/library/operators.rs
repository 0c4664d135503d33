//! Arithmetic, comparison, concatenation and membership.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::declaration::Identity;
use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::time::shift;
use crate::value::{Key, List, Value, contains, equal, order, same};

pub(super) const OVERFLOW: &str = "integer overflow";
pub(super) const UNSIGNED_OVERFLOW: &str = "unsigned integer overflow";

overloads! { meter;
    // The evaluator runs these itself.
    "_?_:_(bool, A, A) A"
        | "_[_](list<A>, int) A" | "_[_](optional<list<A>>, int) optional<A>"
        | "_[_](map<A, B>, A) B" | "_[_](optional<map<A, B>>, A) optional<B>"
        | "_[?_](list<A>, int) optional<A>" | "_[?_](optional<list<A>>, int) optional<A>"
        | "_[?_](map<A, B>, A) optional<B>" | "_[?_](optional<map<A, B>>, A) optional<B>"
        | "optional<A>::or(optional<A>) optional<A>" | "optional<A>::orValue(A) A",
        [] => Null;

    "!_(bool) bool", [Bool(a)] => !a;
    "_==_(A, A) bool", [a, b] => price(a, b, meter).and_then(|()| equal(a, b, meter))?;
    "_!=_(A, A) bool", [a, b] => !price(a, b, meter).and_then(|()| same(a, b, meter))?;

    "_<_(Ordered, Ordered) bool"
        | "_<_(int, uint) bool" | "_<_(int, double) bool" | "_<_(uint, int) bool"
        | "_<_(uint, double) bool" | "_<_(double, int) bool" | "_<_(double, uint) bool",
        [a, b] => compare("_<_", a, b, meter)?.is_lt();
    "_<=_(Ordered, Ordered) bool"
        | "_<=_(int, uint) bool" | "_<=_(int, double) bool" | "_<=_(uint, int) bool"
        | "_<=_(uint, double) bool" | "_<=_(double, int) bool" | "_<=_(double, uint) bool",
        [a, b] => compare("_<=_", a, b, meter)?.is_le();
    "_>_(Ordered, Ordered) bool"
        | "_>_(int, uint) bool" | "_>_(int, double) bool" | "_>_(uint, int) bool"
        | "_>_(uint, double) bool" | "_>_(double, int) bool" | "_>_(double, uint) bool",
        [a, b] => compare("_>_", a, b, meter)?.is_gt();
    "_>=_(Ordered, Ordered) bool"
        | "_>=_(int, uint) bool" | "_>=_(int, double) bool" | "_>=_(uint, int) bool"
        | "_>=_(uint, double) bool" | "_>=_(double, int) bool" | "_>=_(double, uint) bool",
        [a, b] => compare("_>=_", a, b, meter)?.is_ge();

    "-_(int) int", [Int(a)] => a.checked_neg().ok_or(OVERFLOW)?;
    "_+_(int, int) int", [Int(a), Int(b)] => a.checked_add(*b).ok_or(OVERFLOW)?;
    "_-_(int, int) int", [Int(a), Int(b)] => a.checked_sub(*b).ok_or(OVERFLOW)?;
    "_*_(int, int) int", [Int(a), Int(b)] => a.checked_mul(*b).ok_or(OVERFLOW)?;
    "_/_(int, int) int", [Int(a), Int(b)] =>
        a.checked_div(*b).ok_or(if *b == 0 { "division by zero" } else { OVERFLOW })?;
    "_%_(int, int) int", [Int(a), Int(b)] =>
        a.checked_rem(*b).ok_or(if *b == 0 { "modulus by zero" } else { OVERFLOW })?;

    "_+_(uint, uint) uint", [Uint(a), Uint(b)] => a.checked_add(*b).ok_or(UNSIGNED_OVERFLOW)?;
    "_-_(uint, uint) uint", [Uint(a), Uint(b)] => a.checked_sub(*b).ok_or(UNSIGNED_OVERFLOW)?;
    "_*_(uint, uint) uint", [Uint(a), Uint(b)] => a.checked_mul(*b).ok_or(UNSIGNED_OVERFLOW)?;
    "_/_(uint, uint) uint", [Uint(a), Uint(b)] => a.checked_div(*b).ok_or("division by zero")?;
    "_%_(uint, uint) uint", [Uint(a), Uint(b)] => a.checked_rem(*b).ok_or("modulus by zero")?;

    "-_(double) double", [Double(a)] => -a;
    "_+_(double, double) double", [Double(a), Double(b)] => a + b;
    "_-_(double, double) double", [Double(a), Double(b)] => a - b;
    "_*_(double, double) double", [Double(a), Double(b)] => a * b;
    "_/_(double, double) double", [Double(a), Double(b)] => a / b;

    "_+_(duration, duration) duration", [Duration(a), Duration(b)] =>
        Duration(a.checked_add(*b).ok_or(OVERFLOW)?);
    "_-_(duration, duration) duration", [Duration(a), Duration(b)] =>
        Duration(a.checked_sub(*b).ok_or(OVERFLOW)?);
    "_+_(timestamp, duration) timestamp" | "_+_(duration, timestamp) timestamp",
        [Time(time), Duration(by)] | [Duration(by), Time(time)] => Time(shift(*time, *by)?);
    "_-_(timestamp, duration) timestamp", [Time(time), Duration(by)] =>
        Time(shift(*time, by.checked_neg().ok_or(OVERFLOW)?)?);
    "_-_(timestamp, timestamp) duration", [Time(a), Time(b)] =>
        Duration((*a - *b).num_nanoseconds().ok_or(OVERFLOW)?);

    "_+_(string, string) string", [Str(a), Str(b)] =>
        meter.scan(a.len() + b.len()).map(|()| [&**a, b].concat())?;
    "_+_(bytes, bytes) bytes", [Bytes(a), Bytes(b)] =>
        meter.scan(a.len() + b.len()).map(|()| Bytes([&**a, b].concat().into()))?;
    "_+_(list<A>, list<A>) list<A>", [List(a), List(b)] => List(concatenate(a, b, meter)?);

    "@in(A, list<A>) bool", [item, List(list)] =>
        meter.charge(list.len()).and_then(|()| contains(list, item, meter))?;
    "@in(A, map<A, B>) bool", [key, Map(map)] => map.get(key, meter)?.is_some();

    "size(string) int" | "string::size() int", [Str(text)] =>
        meter.work(text.len() / 16).map(|()| text.chars().count())?;
    "size(bytes) int" | "bytes::size() int", [Bytes(bytes)] => bytes.len();
    "size(list<A>) int" | "list<A>::size() int", [List(list)] => list.len();
    "size(map<A, B>) int" | "map<A, B>::size() int", [Map(map)] => map.len();
}

fn price(left: &Value, right: &Value, meter: &mut Meter) -> Result<(), Fault> {
    meter.scan(left.weight().min(right.weight()))
}

fn compare(name: &str, left: &Value, right: &Value, meter: &mut Meter) -> Result<Ordering, Fault> {
    price(left, right, meter)?;
    order(left, right).map_err(|fault| match left {
        Double(_) | Int(_) | Uint(_) => fault,
        _ => super::mismatch(name, &[left.clone(), right.clone()]),
    })
}

/// A set gains only new items. In a map list, an item replaces the one that has its keys.
fn concatenate<'a>(
    left: &List<'a>,
    right: &List<'a>,
    meter: &mut Meter,
) -> Result<List<'a>, Fault> {
    meter.build(left.len() + right.len())?;
    let mut items = left.iter().collect::<Result<Vec<_>, _>>()?;
    let mut positions = HashMap::new();
    if *left.identity() != Identity::Position {
        for (position, item) in items.iter().enumerate() {
            positions.insert(Key::in_list(left, item, meter)?, position);
        }
    }
    for item in right.iter() {
        let item = item?;
        let position = match left.identity() {
            Identity::Value => *positions.entry(Key::of(&item, meter)?).or_insert(items.len()),
            Identity::Keys(_) => {
                positions.get(&Key::in_list(left, &item, meter)?).copied().unwrap_or(items.len())
            }
            Identity::Position => items.len(),
        };
        match items.get_mut(position) {
            Some(earlier) => *earlier = item,
            None => items.push(item),
        }
    }
    Ok(List::new(items, left.identity()))
}
