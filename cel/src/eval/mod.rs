//! Runs a checked expression.

mod bindings;
mod lookup;
mod loops;
mod program;

pub use self::bindings::Bindings;
use self::lookup::look_up;
pub use self::program::{Budget, Program};
use crate::library::{lists, takes_pattern};
use crate::meter::{Fault, Meter, NO_OVERLOAD};
use crate::syntax::{Access, Call, Element, Expr, Kind, Literal, Prepared};
use crate::types;
use crate::value::{Entries, Outcome, Value, contains};

/// The value of an expression that has no variables.
pub fn constant(expr: &Expr) -> Outcome<'_> {
    Evaluator::new(&Bindings::default(), &mut Budget::new(u64::MAX), 0).eval(expr)
}

struct Evaluator<'a, 'r> {
    bindings: &'r Bindings<'a>,
    budget: &'r mut Budget,
    /// How deep this expression, and those that wait for it as a lazy variable, nest together.
    nesting: usize,
    /// The variables of loops, innermost last. A value that cannot be read fails only when used.
    scope: Vec<(&'a str, Outcome<'a>)>,
    /// The arguments of the calls under way, so that a call allocates nothing.
    arguments: Vec<Value<'a>>,
    meter: Meter,
}

impl<'a, 'r> Evaluator<'a, 'r> {
    fn new(bindings: &'r Bindings<'a>, budget: &'r mut Budget, nesting: usize) -> Self {
        let meter = Meter::default();
        Self { bindings, budget, nesting, scope: Vec::new(), arguments: Vec::new(), meter }
    }

    fn eval(&mut self, expr: &'a Expr) -> Outcome<'a> {
        let price = self.meter.price();
        let outcome = match &expr.kind {
            Kind::Literal(literal) => self.literal(literal),
            Kind::Name(name) => self.variable(name),
            Kind::Select(operand, field, access) => self.select(operand, field, *access),
            Kind::Call(call) => self.call(call),
            Kind::And(terms) => self.logical(terms, false),
            Kind::Or(terms) => self.logical(terms, true),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.comprehension(each),
        };
        if expr.constant {
            // Kubernetes works constants out beforehand, so they are free.
            self.meter.refund_to(price);
        }
        outcome
    }

    fn literal(&mut self, literal: &'a Literal) -> Outcome<'a> {
        self.meter.work(4)?;
        Ok(match literal {
            Literal::Null => Value::Null,
            Literal::Bool(value) => Value::Bool(*value),
            Literal::Int(value) => Value::Int(*value),
            Literal::Uint(value) => Value::Uint(*value),
            Literal::Double(value) => Value::Double(*value),
            Literal::String(text) => text.as_str().into(),
            Literal::Bytes(bytes) => {
                self.meter.work(bytes.len())?;
                Value::Bytes(bytes.as_slice().into())
            }
        })
    }

    fn variable(&mut self, name: &str) -> Outcome<'a> {
        let mut variables = self.bindings.values.iter().chain(&self.scope);
        if let Some((_, value)) = variables.rfind(|(variable, _)| *variable == name) {
            self.meter.charge(1)?;
            return value.clone();
        }
        let named = types::named(name).ok_or_else(|| format!("no such attribute(s): {name}"))?;
        Ok(Value::Type(named.0))
    }

    fn select(&mut self, operand: &'a Expr, field: &'a str, access: Access) -> Outcome<'a> {
        let operand = self.eval(operand)?;
        self.member(operand, &field.into(), access)
    }

    fn index(&mut self, operand: &'a Expr, key: &'a Expr, access: Access) -> Outcome<'a> {
        let (operand, key) = (self.eval(operand)?, self.eval(key)?);
        self.member(operand, &key, access)
    }

    fn member(&mut self, mut operand: Value<'a>, key: &Value<'a>, access: Access) -> Outcome<'a> {
        if let (Value::Lazy, Value::Str(name)) = (&operand, key) {
            let mut entries = Entries::default();
            if let Some(outcome) = self.bindings.resolve(name, self.budget, self.nesting) {
                entries.insert(key.clone(), outcome?, &mut self.meter)?;
            }
            operand = entries.into();
        }
        look_up(&operand, key, access, &mut self.meter)
    }

    fn condition(&mut self, expr: &'a Expr) -> Result<bool, Fault> {
        match self.eval(expr)? {
            Value::Bool(value) => Ok(value),
            _ => Err(NO_OVERLOAD),
        }
    }

    /// One term that equals `decisive` settles the chain, even if others fail.
    fn logical(&mut self, terms: &'a [Expr], decisive: bool) -> Outcome<'a> {
        let mut error = None;
        for term in terms {
            match self.condition(term) {
                Ok(value) if value == decisive => return Ok(decisive.into()),
                Ok(_) => {}
                Err(Fault::CallLimit) => return Err(Fault::CallLimit),
                Err(fault) => error = error.or(Some(fault)),
            }
        }
        error.map_or(Ok((!decisive).into()), Err)
    }

    fn call(&mut self, call: &'a Call) -> Outcome<'a> {
        match (call.name.as_str(), call.args.as_slice()) {
            ("_?_:_", [condition, then, otherwise]) => {
                let chosen = if self.condition(condition)? { then } else { otherwise };
                self.branch(chosen)
            }
            ("@in", [_, Expr { kind: Kind::List(items), .. }]) if items.is_empty() => {
                Ok(false.into())
            }
            ("_[_]", [operand, key]) => self.index(operand, key, Access::Value),
            ("_[?_]", [operand, key]) => self.index(operand, key, Access::Optional),
            ("or", [first, second]) => self.fallback(first, second, false),
            ("orValue", [first, second]) => self.fallback(first, second, true),
            _ => {
                let base = self.arguments.len();
                let outcome = self.push_arguments(call).and_then(|()| self.apply(call, base));
                self.arguments.truncate(base);
                outcome
            }
        }
    }

    /// Kubernetes does not charge for the variable at the start of a branch that only selects.
    fn branch(&mut self, chosen: &'a Expr) -> Outcome<'a> {
        let outcome = self.eval(chosen);
        if matches!(chosen.kind, Kind::Name(_) | Kind::Select(..)) {
            self.meter.refund_to(self.meter.price().saturating_sub(1));
        }
        outcome
    }

    fn fallback(&mut self, first: &'a Expr, second: &'a Expr, unwrap: bool) -> Outcome<'a> {
        match self.eval(first)? {
            Value::Optional(None) => self.eval(second),
            Value::Optional(Some(inner)) if unwrap => Ok(Value::clone(&inner)),
            // A plain value passes too, which is what `oldSelf` always is in a message.
            present => Ok(present),
        }
    }

    fn push_arguments(&mut self, call: &'a Call) -> Result<(), Fault> {
        for arg in &call.args {
            let value = self.eval(arg)?;
            self.arguments.push(value);
        }
        Ok(())
    }

    /// Calls a function on the arguments from `base` on.
    fn apply(&mut self, call: &'a Call, base: usize) -> Outcome<'a> {
        let (name, args) = (call.name.as_str(), &self.arguments[base..]);
        match (name, args) {
            ("@in", [wanted, Value::List(list)]) if call.args[1].constant => {
                contains(list, wanted, &mut self.meter).map(Value::Bool)
            }
            _ => self.meter.call(|meter| match (call.prepared.get(), args) {
                (Some(Prepared::Pattern(pattern)), _) => pattern.apply(name, args, meter),
                (None, [Value::Str(_), Value::Str(text), ..]) if takes_pattern(name) => {
                    self.budget.patterns.computed(text, meter)?.apply(name, args, meter)
                }
                (Some(Prepared::Sum(of)), [Value::List(list)]) if list.len() == 0 => {
                    Ok(lists::zero(of))
                }
                _ => call.function.ok_or(NO_OVERLOAD)?.call(name, args, meter)?.bounded(),
            }),
        }
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Value<'a>>, Fault> {
        match self.eval(&element.value)? {
            value if !element.optional => Ok(Some(value)),
            Value::Optional(inner) => Ok(inner.as_deref().cloned()),
            other => Err(not_optional(&other)),
        }
    }

    fn list(&mut self, elements: &'a [Element]) -> Outcome<'a> {
        self.meter.charge(10).and(self.meter.work(8 * elements.len()))?;
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            items.extend(self.element(element)?);
        }
        Value::from(items).bounded()
    }

    fn map(&mut self, pairs: &'a [(Expr, Element)]) -> Outcome<'a> {
        self.meter.charge(30)?;
        let mut entries = Entries::default();
        for (key, element) in pairs {
            let key = self.eval(key)?;
            if let Some(value) = self.element(element)? {
                entries.insert(key, value, &mut self.meter)?;
            }
        }
        Value::from(entries).bounded()
    }
}

fn not_optional(value: &Value) -> Fault {
    format!("cannot initialize optional list element from non-optional value {value}").into()
}
