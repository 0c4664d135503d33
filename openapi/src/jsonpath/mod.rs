//! Kubernetes' dialect of JSONPath, as printer columns use it: one expression, without braces.

mod eval;
mod parse;
#[cfg(test)]
mod tests;

use apimachinery::go;
use serde_json::Value;

/// A parsed expression, such as `.status.conditions[?(@.type=="Ready")].status`.
#[derive(Debug, Clone, PartialEq)]
pub struct JsonPath {
    steps: Vec<Step>,
}

/// One step maps the values found so far to the next ones.
#[derive(Debug, Clone, PartialEq)]
enum Step {
    /// `.name` or `['name']`.
    Field(String),
    /// `.*`
    Wildcard,
    /// `..`
    Descend,
    /// `[1]`
    Index(i64),
    /// `[1:5:2]` or `[*]`.
    Slice { start: Option<i64>, end: Option<i64>, stride: Option<i64> },
    /// `[0,2]`
    Union(Vec<Vec<Step>>),
    /// `[?(@.name)]`
    Exists(Vec<Step>),
    /// `[?(@.name=="a")]`
    Compare { left: Vec<Step>, operator: String, right: Vec<Step> },
    /// A string, number or boolean.
    Literal(Value),
    /// A bare word, which parses and fails when it is evaluated.
    Word,
}

impl JsonPath {
    /// Parses an expression. The error is worded as client-go's.
    pub fn parse(expression: &str) -> Result<Self, String> {
        parse::steps(expression, 0).map(|steps| Self { steps })
    }

    /// The values that the expression selects. A missing key selects nothing, and neither does an
    /// expression that fails, such as one with an index out of range.
    pub fn find<'a>(&'a self, object: &'a Value) -> Vec<&'a Value> {
        eval::find(&self.steps, object).unwrap_or_default()
    }

    /// The cell that a printer column of this type shows for an object: the first value found, or
    /// null if that is of another type. A `date` column gives its string, not yet an age.
    pub fn cell(&self, object: &Value, column_type: &str) -> Value {
        let Some(&found) = self.find(object).first() else {
            return Value::Null;
        };
        match (column_type, found) {
            ("string", _) => display(found).into(),
            ("integer", Value::Number(number)) => {
                number.as_i64().or_else(|| number.as_f64().map(truncate)).into()
            }
            ("number", Value::Number(_))
            | ("boolean", Value::Bool(_))
            | ("date", Value::String(_)) => found.clone(),
            _ => Value::Null,
        }
    }
}

/// Go's conversion on amd64, where every float out of range becomes the least integer.
fn truncate(float: f64) -> i64 {
    if float < i64::MAX as f64 { float as i64 } else { i64::MIN }
}

/// A value in a column of strings.
fn display(value: &Value) -> String {
    match value {
        Value::Null => "<no value>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => go::format_value(value),
        Value::Array(_) | Value::Object(_) => go::json(value),
    }
}
