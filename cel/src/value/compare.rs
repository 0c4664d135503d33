//! Equality, order and hashing of values.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::{List, Map, Text, Value};
use crate::declaration::Identity;
use crate::meter::{Fault, Meter, NO_OVERLOAD};

/// The work of looking at one value, in the meter's bytes.
const VISIT: usize = 8;

/// A value in a form that can be hashed. Equal values have equal keys.
#[derive(PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Integer(i128),
    Text(Text<'a>),
    Sequence(Vec<Key<'a>>),
    /// Any other value: its type and a text that tells it apart.
    Other(&'static str, String),
}

impl<'a> Key<'a> {
    pub fn of(value: &Value<'a>, meter: &mut Meter) -> Result<Self, Fault> {
        meter.work(VISIT + value.weight() / 8)?;
        let text = match value {
            Value::Int(number) => return Ok(Self::Integer((*number).into())),
            Value::Uint(number) => return Ok(Self::Integer((*number).into())),
            Value::Double(number) if number.fract() == 0.0 && number.abs() < 1e20 => {
                return Ok(Self::Integer(*number as i128));
            }
            Value::Str(text) => return Ok(Self::Text(text.clone())),
            Value::List(list) => return Self::sequence(list.iter(), meter),
            Value::Map(map) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_cached_key(|(key, _)| key.to_string());
                let flat = entries.into_iter().flat_map(|(key, value)| [Ok(key), value]);
                return Self::sequence(flat, meter);
            }
            Value::Optional(Some(inner)) => {
                return Ok(Self::Sequence(vec![Self::of(inner, meter)?]));
            }
            Value::Time(time) => time.to_utc().to_rfc3339(),
            Value::Bytes(bytes) => bytes.escape_ascii().to_string(),
            other => other.to_string(),
        };
        meter.work(text.len())?;
        Ok(Self::Other(value.type_name(), text))
    }

    fn sequence(
        values: impl Iterator<Item = Result<Value<'a>, Fault>>,
        meter: &mut Meter,
    ) -> Result<Self, Fault> {
        let mut keys = Vec::new();
        for value in values {
            meter.build(1)?;
            keys.push(Self::of(&value?, meter)?);
        }
        Ok(Self::Sequence(keys))
    }

    /// What tells `item` apart in `list`: its key fields in a map list, and else its whole value.
    pub fn in_list(list: &List<'a>, item: &Value<'a>, meter: &mut Meter) -> Result<Self, Fault> {
        match (list.identity(), item) {
            (Identity::Keys(keys), Value::Map(Map::Json(fields, _))) => {
                let keys = keys.iter().map(|name| fields.get(name));
                Self::sequence(keys.map(|key| Ok(key.map_or(Value::Null, Value::Opaque))), meter)
            }
            _ => Self::of(item, meter),
        }
    }
}

/// Whether two values are equal. Values of different types are not, but Kubernetes' own types
/// refuse the question.
pub fn equal<'a>(left: &Value<'a>, right: &Value<'a>, meter: &mut Meter) -> Result<bool, Fault> {
    use Value as V;
    meter.work(VISIT)?;
    Ok(match (left, right) {
        (V::Null, other) | (other, V::Null) => matches!(other, V::Null),
        (V::List(a), V::List(b)) => a.len() == b.len() && equal_items(a, b, meter)?,
        (V::Map(a), V::Map(b)) => a.len() == b.len() && equal_entries(a, b, meter)?,
        (V::Optional(Some(a)), V::Optional(Some(b))) => equal(a, b, meter)?,
        (V::Optional(None), V::Optional(None)) => true,
        (V::Type(a), V::Type(b)) => a == b,
        (V::Url(a), V::Url(b)) => a == b,
        (V::Ip(a), V::Ip(b)) => a == b,
        (V::Cidr(a), V::Cidr(b)) => a == b,
        (V::Quantity(a), V::Quantity(b)) => a.cmp(b).is_eq(),
        (V::Semver(a), V::Semver(b)) => a.compare(b, meter)?.is_eq(),
        (V::Format(a), V::Format(b)) => a.name == b.name,
        (V::Opaque(a), V::Opaque(b)) => a == b,
        (V::List(list), _) if list.is_declared() => return Err(NO_OVERLOAD),
        (V::Map(map), _) if map.is_declared() => return Err(NO_OVERLOAD),
        (V::Url(_) | V::Ip(_) | V::Cidr(_) | V::Quantity(_) | V::Semver(_) | V::Format(_), _) => {
            return Err(NO_OVERLOAD);
        }
        _ => {
            meter.work(left.weight().min(right.weight()) / 16)?;
            order(left, right).is_ok_and(Ordering::is_eq)
        }
    })
}

/// Like [`equal`], but values that cannot be compared are unequal.
pub fn same<'a>(left: &Value<'a>, right: &Value<'a>, meter: &mut Meter) -> Result<bool, Fault> {
    match equal(left, right, meter) {
        Err(Fault::Error(_)) => Ok(false),
        outcome => outcome,
    }
}

/// Whether `list` has an item that equals `wanted`.
pub fn contains<'a>(list: &List<'a>, wanted: &Value<'a>, meter: &mut Meter) -> Result<bool, Fault> {
    for item in list.iter() {
        if same(wanted, &item?, meter)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal_items<'a>(left: &List<'a>, right: &List<'a>, meter: &mut Meter) -> Result<bool, Fault> {
    if *left.identity() != Identity::Position {
        return equal_in_any_order(left, right, meter);
    }
    for (a, b) in left.iter().zip(right.iter()) {
        if !equal(&a?, &b?, meter)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_in_any_order<'a>(
    left: &List<'a>,
    right: &List<'a>,
    meter: &mut Meter,
) -> Result<bool, Fault> {
    let mut by_key = HashMap::with_capacity(left.len());
    for item in left.iter() {
        let item = item?;
        by_key.insert(Key::in_list(left, &item, meter)?, item);
    }
    for item in right.iter() {
        let item = item?;
        match by_key.get(&Key::in_list(left, &item, meter)?) {
            Some(counterpart) if equal(counterpart, &item, meter)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn equal_entries<'a>(left: &Map<'a>, right: &Map<'a>, meter: &mut Meter) -> Result<bool, Fault> {
    for (key, value) in left.iter() {
        let counterpart = match (right, &key) {
            // Stored names need no unescaping, and fields without a declaration count too.
            (Map::Json(entries, of), Value::Str(name)) => {
                entries.get(&**name).map(|json| Value::member(json, name, of)).transpose()?
            }
            _ => right.get(&key, meter)?,
        };
        match counterpart {
            Some(counterpart) if equal(&value?, &counterpart, meter)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The order of two scalars of one type, or of any two numbers.
pub fn order(left: &Value, right: &Value) -> Result<Ordering, Fault> {
    use Value as V;
    let floats = |a: f64, b: f64| a.partial_cmp(&b).ok_or("NaN values cannot be ordered");
    Ok(match (left, right) {
        (V::Bool(a), V::Bool(b)) => a.cmp(b),
        (V::Int(a), V::Int(b)) | (V::Duration(a), V::Duration(b)) => a.cmp(b),
        (V::Uint(a), V::Uint(b)) => a.cmp(b),
        (V::Int(a), V::Uint(b)) => i128::from(*a).cmp(&i128::from(*b)),
        (V::Double(a), V::Double(b)) => floats(*a, *b)?,
        (V::Int(a), V::Double(b)) => floats(*a as f64, *b)?,
        (V::Uint(a), V::Double(b)) => floats(*a as f64, *b)?,
        (V::Uint(_) | V::Double(_), V::Int(_) | V::Uint(_)) => order(right, left)?.reverse(),
        (V::Str(a), V::Str(b)) => str::cmp(a, b),
        (V::Bytes(a), V::Bytes(b)) => a.cmp(b),
        (V::Time(a), V::Time(b)) => a.cmp(b),
        _ => return Err(NO_OVERLOAD),
    })
}
