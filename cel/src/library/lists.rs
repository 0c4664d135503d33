//! Functions of lists, and of lists taken as sets.

use std::cmp::Ordering;

use super::operators::{OVERFLOW, UNSIGNED_OVERFLOW};
use crate::meter::{Fault, Meter, NO_OVERLOAD};
use crate::value::Value::*;
use crate::value::{List, Outcome, Value, contains, order, same};

overloads! { meter;
    "list<Ordered>::isSorted() bool", [List(list)] if is_ordered(list) =>
        is_sorted(&read(list, meter)?);
    "list<Ordered>::min() Ordered", [List(list)] if is_ordered(list) =>
        extreme(read(list, meter)?, Ordering::Less).ok_or("min called on empty list")?;
    "list<Ordered>::max() Ordered", [List(list)] if is_ordered(list) =>
        extreme(read(list, meter)?, Ordering::Greater).ok_or("max called on empty list")?;
    "list<int>::sum() int" | "list<uint>::sum() uint" | "list<double>::sum() double"
        | "list<duration>::sum() duration",
        [List(list)] if is_ordered(list) => sum(read(list, meter)?)?;
    "list<A>::indexOf(A) int", [List(list), wanted] =>
        position(read(list, meter)?.iter().enumerate(), wanted, meter)?;
    "list<A>::lastIndexOf(A) int", [List(list), wanted] =>
        position(read(list, meter)?.iter().enumerate().rev(), wanted, meter)?;

    "sets.contains(list<A>, list<A>) bool", [List(a), List(b)] => {
        meter.charge(1 + pairs(a, b))?;
        !any(b, a, false, meter)?
    };
    "sets.equivalent(list<A>, list<A>) bool", [List(a), List(b)] => {
        meter.charge(1 + 2 * pairs(a, b))?;
        !any(b, a, false, meter)? && !any(a, b, false, meter)?
    };
    "sets.intersects(list<A>, list<A>) bool", [List(a), List(b)] => {
        meter.charge(1 + pairs(a, b))?;
        any(a, b, true, meter)?
    };
}

/// Kubernetes chooses an overload by the first item alone.
fn is_ordered(list: &List) -> bool {
    !matches!(list.get(0), Some(Ok(Null | List(_) | Map(_) | Optional(_))))
}

/// The items of `list`, at the price of going through them.
fn read<'a>(list: &List<'a>, meter: &mut Meter) -> Result<Vec<Value<'a>>, Fault> {
    let priced = |item: Outcome<'a>| {
        let item = item?;
        let price = if let Str(_) | Bytes(_) = item { item.weight() / 10 } else { item.weight() };
        meter.work(8).and(meter.charge(price)).map(|()| item)
    };
    list.iter().map(priced).collect()
}

fn is_sorted(items: &[Value]) -> bool {
    items.is_sorted_by(|a, b| !order(a, b).is_ok_and(Ordering::is_gt))
}

fn extreme(items: Vec<Value>, wanted: Ordering) -> Option<Value> {
    let beats = |item: &Value, best: &Value| order(item, best).is_ok_and(|found| found == wanted);
    items.into_iter().reduce(|best, item| if beats(&item, &best) { item } else { best })
}

/// The sum of no items of the type called `of`.
pub fn zero<'a>(of: &str) -> Value<'a> {
    match of {
        "uint" => Uint(0),
        "double" => Double(0.0),
        "duration" => Duration(0),
        _ => Int(0),
    }
}

fn sum(items: Vec<Value>) -> Outcome {
    let mut items = items.into_iter();
    let first = items.next().unwrap_or(Int(0));
    items.try_fold(first, |total, item| match (total, item) {
        (Int(a), Int(b)) => Ok(Int(a.checked_add(b).ok_or(OVERFLOW)?)),
        (Uint(a), Uint(b)) => Ok(Uint(a.checked_add(b).ok_or(UNSIGNED_OVERFLOW)?)),
        (Double(a), Double(b)) => Ok(Double(a + b)),
        (Duration(a), Duration(b)) => Ok(Duration(a.checked_add(b).ok_or(OVERFLOW)?)),
        _ => Err(NO_OVERLOAD),
    })
}

fn position<'v, 'a: 'v>(
    items: impl Iterator<Item = (usize, &'v Value<'a>)>,
    wanted: &Value<'a>,
    meter: &mut Meter,
) -> Outcome<'a> {
    for (index, item) in items {
        if same(item, wanted, meter)? {
            return Ok(index.into());
        }
    }
    Ok(Int(-1))
}

/// How many pairs two lists make, up to a number beyond every budget.
fn pairs(left: &List, right: &List) -> usize {
    left.len().saturating_mul(right.len()).min(1 << 30)
}

/// Whether any of `items` is `present` in, or else absent from, `set`.
fn any<'a>(
    items: &List<'a>,
    set: &List<'a>,
    present: bool,
    meter: &mut Meter,
) -> Result<bool, Fault> {
    for item in items.iter() {
        meter.work(8)?;
        if contains(set, &item?, meter)? == present {
            return Ok(true);
        }
    }
    Ok(false)
}
