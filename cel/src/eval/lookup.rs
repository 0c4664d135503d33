//! Selection of a field, a key or an index.

use crate::meter::{Fault, Meter};
use crate::syntax::Access;
use crate::value::{List, Outcome, Value};

/// What `operand` has under `key`. A lookup in an optional is itself optional.
pub fn look_up<'a>(
    operand: &Value<'a>,
    key: &Value<'a>,
    access: Access,
    meter: &mut Meter,
) -> Outcome<'a> {
    let (container, optional) = match operand {
        Value::Optional(inner) => (inner.as_deref(), true),
        _ => (Some(operand), access == Access::Optional),
    };
    meter.work(8 + key.weight() / 4)?;
    let found = match container {
        Some(Value::Map(map)) => map.get(key, meter)?,
        Some(Value::List(list)) => item(list, key)?,
        _ => None,
    };
    if access == Access::Presence {
        return Ok(found.is_some().into());
    }
    meter.charge(usize::from(found.is_some() || !optional))?;
    match (found, container) {
        (found, _) if optional => Ok(found.into()),
        (Some(found), _) => Ok(found),
        (None, Some(Value::List(_))) => Err(format!("index out of bounds: {key}").into()),
        (None, _) => Err(format!("no such key: {key}").into()),
    }
}

fn item<'a>(list: &List<'a>, index: &Value) -> Result<Option<Value<'a>>, Fault> {
    let position = match index {
        Value::Int(position) => *position,
        Value::Uint(position) => i64::try_from(*position).unwrap_or(-1),
        Value::Double(position) if position.fract() == 0.0 => *position as i64,
        Value::Double(_) => return Err(format!("unsupported index value {index} in list").into()),
        _ => return Err(format!("unsupported index type '{}' in list", index.type_name()).into()),
    };
    let found = usize::try_from(position).ok().and_then(|position| list.get(position));
    if found.is_some() && list.is_declared() && !matches!(index, Value::Int(_)) {
        return Err(format!("unsupported index: {index}").into());
    }
    found.transpose()
}
