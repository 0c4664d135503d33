//! Conversions between types.

use apimachinery::go;

use super::operators::{OVERFLOW, UNSIGNED_OVERFLOW};
use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::{Value, time};

overloads! { meter;
    "dyn(A) dyn", [value] => value.clone();
    "type(A) type<A>", [value] => Type(value.type_name());

    "bool(bool) bool", [Bool(value)] => *value;
    "bool(string) bool", [Str(text)] => parse(text, "bool", parse_bool, meter)?;

    "bytes(bytes) bytes", [bytes @ Bytes(_)] => bytes.clone();
    "bytes(string) bytes", [Str(text)] =>
        meter.scan(text.len()).map(|()| Bytes(text.as_bytes().into()))?;

    "double(double) double", [Double(number)] => *number;
    "double(int) double", [Int(number)] => *number as f64;
    "double(uint) double", [Uint(number)] => *number as f64;
    "double(string) double", [Str(text)] => parse(text, "double", parse_double, meter)?;

    "int(int) int" | "int(duration) int", [Int(number) | Duration(number)] => *number;
    "int(uint) int", [Uint(number)] => i64::try_from(*number).or(Err(OVERFLOW))?;
    "int(double) int", [Double(number)] =>
        (number.abs() < i64::MAX as f64).then_some(*number as i64).ok_or(OVERFLOW)?;
    "int(string) int", [Str(text)] => parse(text, "int", |text| text.parse::<i64>().ok(), meter)?;
    "int(timestamp) int", [Time(time)] => time.timestamp();

    "uint(uint) uint", [Uint(number)] => *number;
    "uint(int) uint", [Int(number)] => u64::try_from(*number).or(Err(UNSIGNED_OVERFLOW))?;
    "uint(double) uint", [Double(number)] =>
        (0.0..u64::MAX as f64).contains(number).then_some(*number as u64).ok_or(UNSIGNED_OVERFLOW)?;
    "uint(string) uint", [Str(text)] => parse(text, "uint", parse_uint, meter)?;

    "string(string) string", [text @ Str(_)] => text.clone();
    "string(bytes) string", [Bytes(bytes)] => {
        meter.scan(bytes.len())?;
        let text = str::from_utf8(bytes);
        text.or(Err("invalid UTF-8 in bytes, cannot convert to string"))?.to_owned()
    };
    "string(bool) string" | "string(int) string" | "string(uint) string" | "string(double) string"
        | "string(duration) string" | "string(timestamp) string"
        | "string(IP) string" | "string(CIDR) string",
        [value @ (Bool(_) | Int(_) | Uint(_) | Double(_) | Duration(_) | Time(_) | Ip(_) | Cidr(_))]
        => value.to_string();

    "duration(duration) duration", [Duration(nanos)] => Duration(*nanos);
    // Kubernetes declares this conversion, but it always fails.
    "duration(int) duration", [Int(_)] =>
        Err::<Value, _>("type conversion error from 'int' to 'google.protobuf.Duration'")?;
    "duration(string) duration", [Str(text)] => {
        let read = |text: &str| go::parse_duration(text).ok();
        Duration(parse(text, "google.protobuf.Duration", read, meter)?)
    };
    "timestamp(timestamp) timestamp", [Time(time)] => Time(*time);
    "timestamp(int) timestamp", [Int(seconds)] => Time(time::from_unix(*seconds)?);
    "timestamp(string) timestamp", [Str(text)] => {
        let read = time::parse_rfc3339;
        Time(time::in_range(parse(text, "google.protobuf.Timestamp", read, meter)?)?)
    };

    // Message literals, which the parser turns into these calls.
    "google.protobuf.Duration{}(int, int) duration", [Int(seconds), Int(nanos)] =>
        Duration(seconds.saturating_mul(time::SECOND).saturating_add(*nanos));
    "google.protobuf.Timestamp{}(int, int) timestamp", [Int(seconds), Int(nanos)] =>
        Time(time::shift(time::from_unix(*seconds)?, *nanos)?);
    "google.protobuf.BoolValue{}(bool) bool" | "google.protobuf.BytesValue{}(bytes) bytes"
        | "google.protobuf.DoubleValue{}(double) double"
        | "google.protobuf.FloatValue{}(double) double"
        | "google.protobuf.Int32Value{}(int) int" | "google.protobuf.Int64Value{}(int) int"
        | "google.protobuf.UInt32Value{}(uint) uint" | "google.protobuf.UInt64Value{}(uint) uint"
        | "google.protobuf.StringValue{}(string) string",
        [value] => value.clone();
}

/// Whether `name` is one of the language's own conversions.
pub fn is_conversion(name: &str) -> bool {
    ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"]
        .contains(&name)
}

fn parse<T>(
    text: &str,
    into: &str,
    read: impl Fn(&str) -> Option<T>,
    meter: &mut Meter,
) -> Result<T, Fault> {
    meter.work(text.len())?;
    read(text).ok_or_else(|| format!("type conversion error from 'string' to '{into}'").into())
}

fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn parse_uint(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// Digits that overflow are an error, but the word for infinity is not.
fn parse_double(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| !number.is_infinite() || text.contains(['i', 'I']))
}
