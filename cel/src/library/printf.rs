//! `format`, which fills the clauses of a template with values.

use apimachinery::go::quote;

use crate::meter::{Fault, Meter};
use crate::value::Value::*;
use crate::value::{List, Value};

overloads! { meter;
    "string::format(list<dyn>) string", [Str(template), List(values)] =>
        format(template, values, meter)?;
}

/// A double has no more digits after its point than this.
const MAX_PRECISION: usize = 1074;

pub enum Piece<'a> {
    Text(&'a str),
    Clause(Clause),
}

/// A placeholder such as `%.2f`.
#[derive(Clone, Copy)]
pub struct Clause {
    verb: char,
    precision: usize,
}

/// The parts of a template that is to be filled with `values` values.
pub fn pieces(template: &str, values: usize) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    let (mut rest, mut used) = (template, 0);
    std::iter::from_fn(move || {
        if let Some(after) = rest.strip_prefix("%%") {
            rest = after;
            return Some(Ok(Piece::Text("%")));
        }
        let Some(clause) = rest.strip_prefix('%') else {
            let text;
            (text, rest) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
            return (!text.is_empty()).then_some(Ok(Piece::Text(text)));
        };
        let parsed = match clause {
            "" => Err("unexpected end of string".to_owned()),
            _ if used == values => Err(format!("index {used} out of range")),
            _ => Clause::parse(clause)
                .map_err(|error| format!("could not parse formatting clause: {error}")),
        };
        used += 1;
        rest = parsed.as_ref().map_or("", |(_, after)| after);
        Some(parsed.map(|(clause, _)| Piece::Clause(clause)))
    })
}

impl Clause {
    /// Reads what follows a `%`, and returns the rest.
    fn parse(mut text: &str) -> Result<(Self, &str), String> {
        let mut precision = 6;
        if let Some(after) = text.strip_prefix('.') {
            let failure = |why: &str| format!("error while parsing precision: {why}");
            let end = after.find(|c: char| !c.is_ascii_digit());
            let end = end.ok_or_else(|| failure("could not find end of precision specifier"))?;
            let digits;
            (digits, text) = after.split_at(end);
            precision = digits.parse().map_err(|_| {
                let why = if digits.is_empty() { "invalid syntax" } else { "value out of range" };
                failure(&format!(
                    "error while converting precision to integer: \
                     strconv.Atoi: parsing \"{digits}\": {why}"
                ))
            })?;
        }
        let mut rest = text.chars();
        let verb = rest.next().unwrap_or_default();
        if !"sdfebxXo".contains(verb) {
            return Err(format!("unrecognized formatting clause \"{verb}\""));
        }
        Ok((Self { verb, precision: precision.min(MAX_PRECISION) }, rest.as_str()))
    }

    /// Whether the clause can print values of the type called `name`.
    pub fn accepts(self, name: &str) -> bool {
        match name {
            "int" | "uint" => !matches!(self.verb, 'f' | 'e'),
            "double" => matches!(self.verb, 's' | 'f' | 'e'),
            "string" => !matches!(self.verb, 'd' | 'b' | 'o'),
            "bytes" => matches!(self.verb, 's' | 'x' | 'X'),
            "bool" => matches!(self.verb, 's' | 'b'),
            "list" | "map" | "null_type" | "type" => self.verb == 's',
            _ => self.verb == 's' && name.starts_with("google.protobuf."),
        }
    }

    /// The message for a value of the type called `name`, which the clause cannot print.
    pub fn refusal(self, name: &str) -> String {
        let rule = match self.verb {
            'd' => "decimal clause can only be used on integers",
            'f' => "fixed-point clause can only be used on doubles",
            'e' => "scientific clause can only be used on doubles",
            'b' => "only integers and bools can be formatted as binary",
            'o' => "octal clause can only be used on integers",
            'x' | 'X' => "only integers, byte buffers, and strings can be formatted as hex",
            _ => {
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, \
                 lists, types, durations, and timestamps"
            }
        };
        format!("error during formatting: {rule}, was given {name}")
    }

    fn print(self, value: &Value, meter: &mut Meter) -> Result<String, Fault> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let text = match (self.verb, value) {
            _ if !self.accepts(value.type_name()) => None,
            ('s', List(_) | Map(_)) => Some(nested(value, meter)?),
            ('s' | 'd', _) => Some(value.to_string()),
            (_, Double(number)) => Some(self.double(*number)),
            ('f' | 'e', Str(text)) => ["NaN", "Infinity", "-Infinity"]
                .contains(&&**text)
                .then(|| self.double(text.parse().unwrap_or(f64::NAN))),
            (_, Bool(value)) => Some(u8::from(*value).to_string()),
            (_, Int(number)) => Some(self.integer(*number < 0, number.unsigned_abs())),
            (_, Uint(number)) => Some(self.integer(false, *number)),
            (_, Str(text)) => Some(hex(text.as_bytes())),
            (_, Bytes(bytes)) => Some(hex(bytes)),
            _ => None,
        };
        let text = text.ok_or_else(|| self.refusal(value.type_name()))?;
        Ok(if self.verb == 'X' { text.to_ascii_uppercase() } else { text })
    }

    fn integer(self, negative: bool, magnitude: u64) -> String {
        let sign = if negative { "-" } else { "" };
        match self.verb {
            'b' => format!("{sign}{magnitude:b}"),
            'o' => format!("{sign}{magnitude:o}"),
            _ => format!("{sign}{magnitude:x}"),
        }
    }

    /// Kubernetes prints doubles for American readers, and `%e` takes its precision as a width.
    fn double(self, number: f64) -> String {
        let Self { verb, precision } = self;
        let sign = if number < 0.0 { "-" } else { "" };
        let digits = match number.abs() {
            magnitude if magnitude.is_nan() => "NaN".to_owned(),
            f64::INFINITY => "∞".to_owned(),
            magnitude if verb == 'f' => group_thousands(&format!("{magnitude:.precision$}")),
            magnitude => with_superscript(&format!("{magnitude:.6e}")),
        };
        let width = if verb == 'e' { precision } else { 0 };
        format!("{:>width$}", format!("{sign}{digits}"))
    }
}

fn group_thousands(digits: &str) -> String {
    let whole = digits.find('.').unwrap_or(digits.len());
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if (1..whole).contains(&index) && (whole - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// Rewrites `1.5e-7` as `1.5×10⁻⁰⁷`.
fn with_superscript(scientific: &str) -> String {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let (sign, digits) = exponent.strip_prefix('-').map_or(("", exponent), |rest| ("⁻", rest));
    let raise = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
    let raised: String = format!("{digits:0>2}").chars().filter_map(raise).collect();
    format!("{mantissa}×10{sign}{raised}")
}

/// A list, a map or a value inside one, spelled much like a literal.
fn nested(value: &Value, meter: &mut Meter) -> Result<String, Fault> {
    let mut parts = Vec::new();
    let text = match value {
        List(list) => {
            for item in list.iter() {
                parts.push(nested(&item?, meter)?);
            }
            format!("[{}]", parts.join(", "))
        }
        Map(map) => {
            for (key, value) in map.iter() {
                parts.push(format!("{}:{}", nested(&key, meter)?, nested(&value?, meter)?));
            }
            parts.sort_by(|a, b| a.split(':').cmp(b.split(':')));
            format!("{{{}}}", parts.join(", "))
        }
        _ => nested_scalar(value)?,
    };
    meter.work(32 + text.len())?;
    Ok(text)
}

fn nested_scalar(value: &Value) -> Result<String, Fault> {
    let text = value.to_string();
    Ok(match value {
        Str(_) => quote(&text),
        Bytes(_) => format!("b{}", quote(&text)),
        Double(number) if number.is_finite() => format!("{number:.6}"),
        Double(_) => quote(&text),
        Time(_) => format!("timestamp(\"{text}\")"),
        Duration(_) => format!("duration(\"{text}\")"),
        Null | Bool(_) | Int(_) | Uint(_) | Type(_) => text,
        _ => {
            let problem = format!("no formatting function for {}", value.type_name());
            return Err(format!("error during formatting: {problem}").into());
        }
    })
}

fn format(template: &str, values: &List, meter: &mut Meter) -> Result<String, Fault> {
    meter.scan(template.len())?;
    let mut output = String::new();
    let mut remaining = values.iter();
    for piece in pieces(template, values.len()) {
        match piece? {
            Piece::Text(text) => output.push_str(text),
            Piece::Clause(clause) => {
                let text = clause.print(&remaining.next().unwrap_or(Ok(Null))?, meter)?;
                meter.work(text.len())?;
                output.push_str(&text);
            }
        }
    }
    Ok(output)
}
