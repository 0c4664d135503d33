//! The macros that bind variables.

use super::Evaluator;
use crate::meter::{Fault, NO_OVERLOAD};
use crate::syntax::{Loop, LoopKind};
use crate::value::{Entries, Outcome, Value};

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
    pub(super) fn comprehension(&mut self, each: &'a Loop) -> Outcome<'a> {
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
        let mut items = items_of(range, each.variables.len())?;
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
        let scope = &self.scope;
        let first = || scope[outer].1.clone();
        self.meter.charge(if kind == LoopKind::List { 12 } else { 2 })?;
        self.meter.charge(usize::from(made.is_none() || kind == LoopKind::Map))?;
        let mut insert = |key: Value<'a>, value| {
            if into.entries.insert(key.clone(), value, &mut self.meter)? {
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

type Items<'a, 'r> = Box<dyn Iterator<Item = (Outcome<'a>, Outcome<'a>)> + 'r>;

/// The values of a loop's first and second variable for each item of `range`.
fn items_of<'a, 'r>(range: &'r Value<'a>, variables: usize) -> Result<Items<'a, 'r>, Fault> {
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
