//! Strings, numbers and JSON as Go prints them.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

/// `text` in double quotes, as `%q` prints it.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out += "\\\"",
            '\\' => out += "\\\\",
            '\x07' => out += "\\a",
            '\x08' => out += "\\b",
            '\x0c' => out += "\\f",
            '\n' => out += "\\n",
            '\r' => out += "\\r",
            '\t' => out += "\\t",
            '\x0b' => out += "\\v",
            _ if is_printable(c) => out.push(c),
            '\0'..='\x7f' => out += &format!("\\x{:02x}", u32::from(c)),
            '\0'..='\u{ffff}' => out += &format!("\\u{:04x}", u32::from(c)),
            _ => out += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    out.push('"');
    out
}

/// Whether `unicode.IsPrint` holds: `c` is visible, or is the plain space.
pub fn is_printable(c: char) -> bool {
    static PRINTABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").expect("the pattern is valid"));
    matches!(c, ' '..='~') || PRINTABLE.is_match(c.encode_utf8(&mut [0; 4]))
}

/// `number` as `%v` prints a float64.
pub fn format_float(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    shortest(number, -4..6, 2)
}

/// The shortest digits that read back as `number`, with an exponent unless that lies in `plain`.
fn shortest(number: f64, plain: std::ops::Range<i32>, exponent_width: usize) -> String {
    let scientific = format!("{number:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific };
    match exponent.parse() {
        Ok(exponent) if !plain.contains(&exponent) => {
            format!("{digits}e{exponent:+0width$}", width = exponent_width + 1)
        }
        _ => number.to_string(),
    }
}

/// A decoded JSON value as `%v` prints it, such as `map[a:[1 2]]`.
pub fn format_value(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::String(text) => text.clone(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.to_string(),
            None => format_float(number.as_f64().unwrap_or_default()),
        },
        Value::Array(items) => {
            format!("[{}]", items.iter().map(format_value).collect::<Vec<_>>().join(" "))
        }
        Value::Object(map) => {
            let entries = sorted(map).map(|(key, value)| format!("{key}:{}", format_value(value)));
            format!("map[{}]", entries.collect::<Vec<_>>().join(" "))
        }
    }
}

/// `value` as `json.Marshal` writes it: keys sorted, HTML escaped, whole floats without a point.
pub fn json(value: &Value) -> String {
    let mut out = String::new();
    write_json(value, &mut out);
    out
}

fn write_json(value: &Value, out: &mut String) {
    match value {
        Value::Null => *out += "null",
        Value::Bool(flag) => *out += if *flag { "true" } else { "false" },
        Value::String(text) => write_json_string(text, out),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => *out += &whole.to_string(),
            None => *out += &shortest(number.as_f64().unwrap_or_default(), -6..21, 1),
        },
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                *out += if index > 0 { "," } else { "" };
                write_json(item, out);
            }
            out.push(']');
        }
        Value::Object(map) => {
            out.push('{');
            for (index, (key, value)) in sorted(map).enumerate() {
                *out += if index > 0 { "," } else { "" };
                write_json_string(key, out);
                out.push(':');
                write_json(value, out);
            }
            out.push('}');
        }
    }
}

fn write_json_string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => *out += "\\\"",
            '\\' => *out += "\\\\",
            '\x08' => *out += "\\b",
            '\x0c' => *out += "\\f",
            '\n' => *out += "\\n",
            '\r' => *out += "\\r",
            '\t' => *out += "\\t",
            '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                *out += &format!("\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

fn sorted(map: &Map<String, Value>) -> impl Iterator<Item = (&String, &Value)> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_unstable_by_key(|(key, _)| *key);
    entries.into_iter()
}

/// Several messages as one, without repeats: `a` alone, or `[a, b]`.
pub fn aggregate(messages: &[String]) -> String {
    let mut seen = HashSet::new();
    let distinct: Vec<_> =
        messages.iter().map(String::as_str).filter(|message| seen.insert(*message)).collect();
    let joined = distinct.join(", ");
    if distinct.len() > 1 { format!("[{joined}]") } else { joined }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn quotes_what_cannot_be_printed() {
        assert_eq!(quote("é\x7f<\u{2028}\x01\"\n\u{e0001}"), r#""é\x7f<\u2028\x01\"\n\U000e0001""#);
    }

    #[test]
    fn floats_take_an_exponent_when_long() {
        for (number, printed, marshalled) in [
            (0.0, "0", "0"),
            (-4.5, "-4.5", "-4.5"),
            (100_000.0, "100000", "100000"),
            (1_234_567.0, "1.234567e+06", "1234567"),
            (1e21, "1e+21", "1e+21"),
            (0.0001, "0.0001", "0.0001"),
            (0.00001, "1e-05", "0.00001"),
            (1e-7, "1e-07", "1e-7"),
        ] {
            assert_eq!(format_float(number), printed);
            assert_eq!(json(&json!(number)), marshalled);
        }
    }

    #[test]
    fn maps_are_sorted() {
        let value = json!({"b": [1, null, "<"], "a": true});
        assert_eq!(json(&value), r#"{"a":true,"b":[1,null,"\u003c"]}"#);
        assert_eq!(format_value(&value), "map[a:true b:[1 <nil> <]]");
    }

    #[test]
    fn aggregates_drop_repeats() {
        assert_eq!(aggregate(&["a", "a"].map(String::from)), "a");
        assert_eq!(aggregate(&["a", "b", "a"].map(String::from)), "[a, b]");
    }
}
