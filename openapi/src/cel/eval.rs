//! Runs a checked expression.

use super::compare::contains;
use super::lookup::look_up;

use super::library::lists;
use super::meter::{Fault, Meter, NO_OVERLOAD};
use super::syntax::{Access, Call, Element, Expr, Kind, Literal, Loop, LoopKind, Prepared};
use super::types;
use super::value::{Entries, Outcome, Value};

/// Variables with their values, innermost last. A value that cannot be read fails only when used.
pub type Scope<'a> = Vec<(&'a str, Outcome<'a>)>;

/// The value of `tree`.
pub fn evaluate<'a>(tree: &'a Expr, scope: Scope<'a>, meter: &mut Meter) -> Outcome<'a> {
    Evaluator { scope, arguments: Vec::new(), meter }.eval(tree)
}

struct Evaluator<'a, 'm> {
    scope: Scope<'a>,
    /// The arguments of the calls under way, so that a call allocates nothing.
    arguments: Vec<Value<'a>>,
    meter: &'m mut Meter,
}

/// What a loop has gathered so far.
#[derive(Default)]
struct Gathered<'a> {
    matches: usize,
    items: Vec<Value<'a>>,
    entries: Entries<'a>,
    /// The first error of `all` or `exists`, which a later item may still make irrelevant.
    error: Option<Fault>,
}

impl<'a> Evaluator<'a, '_> {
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
        if let Some((_, value)) = self.scope.iter().rfind(|(variable, _)| *variable == name) {
            self.meter.charge(1)?;
            return value.clone();
        }
        let named = types::named(name).ok_or_else(|| format!("no such attribute(s): {name}"))?;
        Ok(Value::Type(named.0))
    }

    fn select(&mut self, operand: &'a Expr, field: &'a str, access: Access) -> Outcome<'a> {
        let operand = self.eval(operand)?;
        look_up(&operand, &field.into(), access, self.meter)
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
                Err(Fault::OverBudget) => return Err(Fault::OverBudget),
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
            ("_[_]", [operand, key]) => look_up(operand, key, Access::Value, self.meter),
            ("_[?_]", [operand, key]) => look_up(operand, key, Access::Optional, self.meter),
            ("@in", [wanted, Value::List(list)]) if call.args[1].constant => {
                contains(list, wanted, self.meter).map(Value::Bool)
            }
            _ => self.meter.call(|meter| match (call.prepared.get(), args) {
                (Some(Prepared::Pattern(pattern)), _) => pattern.apply(name, args, meter),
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
                entries.insert(key, value, self.meter)?;
            }
        }
        Value::from(entries).bounded()
    }

    fn comprehension(&mut self, each: &'a Loop) -> Outcome<'a> {
        let range = self.eval(&each.range)?;
        let outer = self.scope.len();
        let outcome = match each.kind {
            LoopKind::OptMap | LoopKind::OptFlatMap => self.map_optional(each, range),
            _ => self.iterate(each, &range),
        };
        self.scope.truncate(outer);
        outcome.and_then(Value::bounded)
    }

    fn map_optional(&mut self, each: &'a Loop, range: Value<'a>) -> Outcome<'a> {
        self.meter.charge(if matches!(range, Value::Optional(None)) { 2 } else { 5 })?;
        match (range, &each.transform) {
            (Value::Optional(Some(inner)), Some(transform)) => {
                self.scope.push((&each.variables[0], Ok(Value::clone(&inner))));
                let value = self.eval(transform)?;
                Ok(if each.kind == LoopKind::OptMap { Some(value).into() } else { value })
            }
            (Value::Optional(_), _) => Ok(Value::Optional(None)),
            _ => Err(NO_OVERLOAD),
        }
    }

    fn iterate(&mut self, each: &'a Loop, range: &Value<'a>) -> Outcome<'a> {
        let outer = self.scope.len();
        let mut gathered = Box::<Gathered>::default();
        let mut items = bindings(range, each.variables.len())?;
        while let Some((first, second)) = items.next() {
            self.scope.truncate(outer);
            self.scope.extend(each.variables.iter().map(String::as_str).zip([first, second]));
            if self.step(each, outer, &mut gathered)? {
                let exists = each.kind == LoopKind::Exists;
                // Kubernetes notices that it is done only when it comes to another item.
                self.meter.charge(items.next().map_or(1, |_| 3 + usize::from(exists)))?;
                return Ok(exists.into());
            }
        }
        self.meter.charge(1 + usize::from(each.kind == LoopKind::ExistsOne))?;
        gathered.finish(each.kind)
    }

    /// Handles one item, and says whether that settles the loop. The prices are those of the
    /// operators that Kubernetes expands the macro into.
    fn step(
        &mut self,
        each: &'a Loop,
        outer: usize,
        into: &mut Gathered<'a>,
    ) -> Result<bool, Fault> {
        self.meter.work(16)?;
        let passed = each.condition.as_ref().map_or(Ok(true), |test| self.condition(test));
        match (each.kind, passed) {
            (LoopKind::All | LoopKind::Exists, passed) => {
                let exists = each.kind == LoopKind::Exists;
                self.meter.charge(3 + usize::from(exists))?;
                match passed {
                    Ok(passed) => return Ok(passed == exists),
                    Err(fault) => into.error = into.error.take().or(Some(fault)),
                }
            }
            (_, Err(fault)) => return Err(fault),
            (_, Ok(false)) => {}
            (LoopKind::ExistsOne, Ok(true)) => {
                self.meter.charge(2)?;
                into.matches += 1;
            }
            (_, Ok(true)) => {
                let made = each.transform.as_ref().map(|transform| self.eval(transform));
                self.gather(each.kind, outer, made, into)?;
            }
        }
        Ok(false)
    }

    /// Adds what a transform `made`, or else the item itself, to a loop's list or map.
    fn gather(
        &mut self,
        kind: LoopKind,
        outer: usize,
        made: Option<Outcome<'a>>,
        into: &mut Gathered<'a>,
    ) -> Result<(), Fault> {
        let first = || self.scope[outer].1.clone();
        self.meter.charge(if kind == LoopKind::List { 12 } else { 2 })?;
        self.meter.charge(usize::from(made.is_none() || kind == LoopKind::Map))?;
        let mut insert = |key: Value<'a>, value| {
            if into.entries.insert(key.clone(), value, self.meter)? {
                return Ok(());
            }
            Err(Fault::from(format!("insert failed: key {key} already exists")))
        };
        match (kind, made.unwrap_or_else(first)?) {
            (LoopKind::List, item) => into.items.push(item),
            (LoopKind::Map, value) => insert(first()?, value)?,
            (_, Value::Map(map)) => map.iter().try_for_each(|(key, value)| insert(key, value?))?,
            _ => return Err(NO_OVERLOAD),
        }
        Ok(())
    }
}

impl<'a> Gathered<'a> {
    /// The value of a loop that ran to its end.
    fn finish(&mut self, kind: LoopKind) -> Outcome<'a> {
        let Self { matches, items, entries, error } = std::mem::take(self);
        match kind {
            LoopKind::All | LoopKind::Exists => {
                error.map_or(Ok((kind == LoopKind::All).into()), Err)
            }
            LoopKind::ExistsOne => Ok((matches == 1).into()),
            LoopKind::List => Ok(items.into()),
            _ => Ok(entries.into()),
        }
    }
}

type Bindings<'a, 'r> = Box<dyn Iterator<Item = (Outcome<'a>, Outcome<'a>)> + 'r>;

/// The values of a loop's first and second variable for each item of `range`.
fn bindings<'a, 'r>(range: &'r Value<'a>, variables: usize) -> Result<Bindings<'a, 'r>, Fault> {
    Ok(match range {
        Value::List(list) if variables == 1 => {
            Box::new(list.iter().map(|item| (item, Ok(Value::Null))))
        }
        Value::List(list) => {
            Box::new(list.iter().enumerate().map(|(index, item)| (Ok(index.into()), item)))
        }
        Value::Map(map) => Box::new(map.iter().map(|(key, value)| (Ok(key), value))),
        _ => {
            // The message names the Go type, which for a scalar is the capitalized name.
            let (initial, rest) = range.type_name().split_at(1);
            let name = initial.to_ascii_uppercase() + rest;
            return Err(format!("got 'types.{name}', expected iterable type").into());
        }
    })
}

fn not_optional(value: &Value) -> Fault {
    format!("cannot initialize optional list element from non-optional value {value}").into()
}
