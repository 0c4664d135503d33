//! Reads JSON as values.

use apimachinery::{format, go};
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{DecodeError, Engine, alphabet};
use serde_json::Value as Json;

use super::{List, Map, Outcome, Value, time};
use crate::declaration::{DYNAMIC, Declaration, Layout};

impl<'a> Value<'a> {
    /// Takes `json` as it is: objects are maps, and `null` is a value like any other.
    pub fn dynamic(json: &'a Json) -> Outcome<'a> {
        Self::declared(json, &DYNAMIC)
    }

    /// Reads `json` as it is declared. Its parts are read only when an expression comes to them.
    pub fn declared(json: &'a Json, declaration: &'a Declaration) -> Outcome<'a> {
        use Layout as L;
        let invalid = |problem: &str| Err(format!("invalid data, {problem}").into());
        let expected = |name| invalid(&format!("expected {name}, got {}", go::type_name(json)));
        match (&declaration.layout, json, json.as_i64()) {
            (_, Json::Null, _) if declaration.nullable => Ok(Self::Null),
            (_, Json::Null, _) => invalid("got null for schema with nullable=false"),
            (L::Opaque, ..) => Ok(Self::Opaque(json)),
            (L::Dynamic | L::Bool, Json::Bool(value), _) => Ok(Self::Bool(*value)),
            (L::Dynamic | L::Int | L::IntOrString, _, Some(number)) => Ok(Self::Int(number)),
            (L::Dynamic | L::Double, Json::Number(number), _) => {
                Ok(Self::Double(number.as_f64().unwrap_or_default()))
            }
            (L::Dynamic | L::String | L::IntOrString, Json::String(text), _) => {
                Ok(text.as_str().into())
            }
            (L::Dynamic | L::List(..), Json::Array(items), _) => {
                Ok(Self::List(List::Json(items, declaration)))
            }
            (L::Dynamic | L::Map(_) | L::Object(_), Json::Object(entries), _) => {
                Ok(Self::Map(Map::Json(entries, declaration)))
            }
            (L::Duration, Json::String(text), _) => format::parse_duration(text)
                .map(Self::Duration)
                .map_err(|error| format!("Invalid duration {text}: {error}").into()),
            (L::Date, Json::String(text), _) => formatted("date", text, time::parse_date),
            (L::DateTime, Json::String(text), _) => {
                formatted("date-time", text, time::parse_date_time)
            }
            (L::Bytes, Json::String(text), _) => formatted("byte", text, decode_base64),

            (L::Bool, ..) => expected("bool"),
            (L::Int, ..) => expected("int"),
            (L::Double, ..) => expected("float"),
            (L::String | L::Duration | L::Date | L::DateTime | L::Bytes, ..) => expected("string"),
            (L::IntOrString, ..) => {
                invalid("expected XIntOrString value to be either a string or integer")
            }
            (L::List(..), ..) => {
                invalid("expected an array for the provided schema with type=array")
            }
            (L::Map(_) | L::Object(_), ..) => {
                invalid("expected a map for the provided schema with type=object")
            }
        }
    }

    /// Reads what is stored under `name` in a declared list or object. An item has any name.
    pub(super) fn member(json: &'a Json, name: &str, of: &'a Declaration) -> Outcome<'a> {
        of.member(name).map_or(Ok(Self::Opaque(json)), |member| Self::declared(json, member))
    }
}

fn formatted<'a, T: Into<Value<'a>>>(
    format: &str,
    text: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Outcome<'a> {
    let invalid = |error| format!("Invalid {format} formatted string {text}: {error}").into();
    parse(text).map(Into::into).map_err(invalid)
}

/// Kubernetes validates the standard alphabet, but gives rules the URL-safe reading.
fn decode_base64(text: &str) -> Result<Vec<u8>, String> {
    const ENGINE: GeneralPurpose =
        GeneralPurpose::new(&alphabet::URL_SAFE, PAD.with_decode_allow_trailing_bits(true));
    ENGINE.decode(text).map_err(|error| {
        let at = if let DecodeError::InvalidByte(at, _) = error { at } else { text.len() / 4 * 4 };
        format!("illegal base64 data at input byte {at}")
    })
}
