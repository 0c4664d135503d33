//! Values that may be absent.

use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::time::FIRST_SECOND;
use crate::value::{List, Value};

overloads! { meter;
    "optional.none() optional<A>", [] => Optional(None);
    "optional.of(A) optional<A>", [value] => Some(value.clone());
    "optional.ofNonZeroValue(A) optional<A>", [value] => (!is_zero(value)).then(|| value.clone());
    "optional<A>::hasValue() bool", [Optional(inner)] => inner.is_some();
    "optional<A>::value() A", [Optional(inner)] =>
        inner.as_deref().cloned().ok_or("optional.none() dereference")?;
    "list<A>::first() optional<A>", [List(list)] => list.iter().next().transpose()?;
    "list<A>::last() optional<A>", [List(list)] => list.iter().next_back().transpose()?;
    "optional.unwrap(list<optional<A>>) list<A>" | "list<optional<A>>::unwrapOpt() list<A>",
        [List(list)] => present(list, meter)?;
}

/// Declared lists and maps are never zero, even when they are empty.
fn is_zero(value: &Value) -> bool {
    match value {
        Null | Bool(false) | Int(0) | Uint(0) | Double(0.0) | Duration(0) => true,
        Str(_) | Bytes(_) => value.weight() == 0,
        List(list) => !list.is_declared() && list.len() == 0,
        Map(map) => !map.is_declared() && map.len() == 0,
        Time(time) => time.timestamp() == FIRST_SECOND,
        _ => false,
    }
}

fn present<'a>(list: &List<'a>, meter: &mut Meter) -> Result<Vec<Value<'a>>, Fault> {
    meter.build(list.len())?;
    let mut values = Vec::new();
    for item in list.iter() {
        match item? {
            Optional(inner) => values.extend(inner.as_deref().cloned()),
            other => return Err(format!("value {other} is not optional").into()),
        }
    }
    Ok(values)
}
