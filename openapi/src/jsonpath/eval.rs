//! Runs steps over a value. `None` is an evaluation error, whose text no client sees.

use std::cmp::Ordering;

use serde_json::Value;

use super::Step;

/// How many values one evaluation may visit. Unions and `..` multiply them with every step.
const MAX_VISITS: usize = 1_000_000;

pub(super) fn find<'a>(steps: &'a [Step], root: &'a Value) -> Option<Vec<&'a Value>> {
    Evaluation { visits_left: MAX_VISITS }.run(steps, vec![root])
}

struct Evaluation {
    visits_left: usize,
}

impl Evaluation {
    fn run<'a>(&mut self, steps: &'a [Step], input: Vec<&'a Value>) -> Option<Vec<&'a Value>> {
        steps.iter().try_fold(input, |values, step| self.step(step, &values))
    }

    fn visit(&mut self, count: usize) -> Option<()> {
        self.visits_left = self.visits_left.checked_sub(count)?;
        Some(())
    }

    fn step<'a>(&mut self, step: &'a Step, input: &[&'a Value]) -> Option<Vec<&'a Value>> {
        self.visit(1 + input.len())?;
        let mut found = Vec::new();
        match step {
            Step::Word => return None,
            Step::Literal(text @ Value::String(_)) => found.push(text),
            Step::Literal(literal) => found.resize(input.len(), literal),
            Step::Field(name) => found.extend(input.iter().filter_map(|value| value.get(name))),
            Step::Wildcard => {
                for value in input {
                    found.extend(self.children(value)?);
                }
            }
            Step::Descend => {
                let mut pending: Vec<_> = input.iter().rev().copied().collect();
                while let Some(value) = pending.pop() {
                    let children = self.children(value)?;
                    // To client-go a string is a container too, of bytes.
                    if !children.is_empty() || value.as_str().is_some_and(|text| !text.is_empty()) {
                        found.push(value);
                    }
                    pending.extend(children.into_iter().rev());
                }
            }
            Step::Union(branches) => {
                for branch in branches {
                    found.extend(self.run(branch, input.to_vec())?);
                }
            }
            Step::Index(index) => {
                for value in input.iter().filter(|value| !value.is_null()) {
                    let items = value.as_array()?;
                    found.push(items.get(usize::try_from(position(*index, items)).ok()?)?);
                }
            }
            Step::Slice { start, end, stride } => {
                for value in input.iter().filter(|value| !value.is_null()) {
                    let items = value.as_array()?;
                    let start = position(start.unwrap_or(0), items);
                    let end = end.map_or(items.len() as i64, |end| position(end, items));
                    // An empty slice ends the step, for the arrays after it too.
                    if start == end {
                        break;
                    }
                    let items = items.get(start.try_into().ok()?..end.try_into().ok()?)?;
                    let stride = usize::try_from(stride.unwrap_or(1)).ok().filter(|&n| n > 0)?;
                    self.visit(items.len())?;
                    found.extend(items.iter().step_by(stride));
                }
            }
            Step::Exists(steps) => {
                // client-go counts a condition that fails as met.
                return self.filter(input, |this, item| {
                    Some(this.run(steps, vec![item]).is_none_or(|found| !found.is_empty()))
                });
            }
            Step::Compare { left, operator, right } => {
                return self.filter(input, |this, item| {
                    let Some(left) = this.operand(left, item)? else { return Some(false) };
                    let Some(right) = this.operand(right, item)? else { return Some(false) };
                    compare(left, operator, right)
                });
            }
        }
        Some(found)
    }

    fn children<'a>(&mut self, value: &'a Value) -> Option<Vec<&'a Value>> {
        let children: Vec<_> = match value {
            Value::Array(items) => items.iter().collect(),
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(name, _)| *name);
                fields.into_iter().map(|(_, value)| value).collect()
            }
            _ => Vec::new(),
        };
        self.visit(children.len())?;
        Some(children)
    }

    fn filter<'a>(
        &mut self,
        arrays: &[&'a Value],
        keep: impl Fn(&mut Self, &'a Value) -> Option<bool>,
    ) -> Option<Vec<&'a Value>> {
        let mut kept = Vec::new();
        for array in arrays {
            for item in array.as_array()? {
                self.visit(1)?;
                if keep(self, item)? {
                    kept.push(item);
                }
            }
        }
        Some(kept)
    }

    /// One side of a comparison, which may be missing but must not be several values.
    fn operand<'a>(&mut self, steps: &'a [Step], item: &'a Value) -> Option<Option<&'a Value>> {
        let found = self.run(steps, vec![item])?;
        (found.len() <= 1).then(|| found.first().copied())
    }
}

/// A negative index counts from the end.
fn position(index: i64, items: &[Value]) -> i64 {
    if index < 0 { index + items.len() as i64 } else { index }
}

/// Only values of one type compare, and an integer is not of a float's type.
fn compare(left: &Value, operator: &str, right: &Value) -> Option<bool> {
    let ordering = match (left, right) {
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Bool(left), Value::Bool(right)) if matches!(operator, "==" | "!=") => {
            left.cmp(right)
        }
        _ if left.is_f64() && right.is_f64() => left.as_f64()?.partial_cmp(&right.as_f64()?)?,
        _ => left.as_i64()?.cmp(&right.as_i64()?),
    };
    let holds = match operator {
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    Some(holds(ordering))
}
