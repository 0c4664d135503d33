//! Gives each node of an expression its type, and reports those that have none.

mod inference;

use std::sync::Arc;

use self::inference::{Inference, MAX_STEPS};
use crate::library::Signature;
use crate::syntax::{Access, Call, Element, Expr, Issues, Kind, Literal, Loop, LoopKind};
use crate::types::{self, Type};

/// What the checker has found out about each node of a tree.
pub struct Typing {
    types: Vec<Type>,
    overloads: Vec<Vec<&'static Signature>>,
    inference: Inference,
}

impl Typing {
    pub fn type_of(&self, expr: &Expr) -> Type {
        self.inference.settle(&self.types[expr.id])
    }

    /// The overloads that a call may mean. Only a `dyn` argument leaves several.
    pub fn overloads_of(&self, call: &Expr) -> &[&'static Signature] {
        &self.overloads[call.id]
    }
}

/// Checks `tree`, given the types of the variables.
pub fn check<'a>(tree: &'a Expr, scope: Vec<(&'a str, Type)>) -> Result<Typing, Issues> {
    let mut checker = Checker {
        scope,
        types: vec![Type::Dyn; tree.id + 1],
        overloads: vec![Vec::new(); tree.id + 1],
        inference: Inference::default(),
        issues: Issues::default(),
    };
    checker.visit(tree);
    let Checker { types, overloads, inference, issues, .. } = checker;
    if issues.is_empty() { Ok(Typing { types, overloads, inference }) } else { Err(issues) }
}

struct Checker<'a> {
    scope: Vec<(&'a str, Type)>,
    types: Vec<Type>,
    overloads: Vec<Vec<&'static Signature>>,
    inference: Inference,
    issues: Issues,
}

impl<'a> Checker<'a> {
    fn visit(&mut self, expr: &'a Expr) -> Type {
        let found = match &expr.kind {
            Kind::Literal(literal) => literal_type(literal),
            Kind::Name(name) => self.name(expr, name),
            Kind::Select(operand, field, access) => {
                let operand = self.visit(operand);
                self.select(expr, &operand, field, *access)
            }
            Kind::Call(call) => {
                let args = self.visit_all(&call.args);
                self.call(expr, call, &args)
            }
            Kind::And(terms) | Kind::Or(terms) => self.logical(terms),
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.comprehension(expr, each),
        };
        self.record(expr, &found)
    }

    fn visit_all(&mut self, exprs: &'a [Expr]) -> Vec<Type> {
        let mut types = Vec::with_capacity(exprs.len());
        for expr in exprs {
            types.push(self.visit(expr));
        }
        types
    }

    fn record(&mut self, expr: &Expr, found: &Type) -> Type {
        let found = self.inference.resolve(found);
        if found == Type::Error && self.issues.is_empty() {
            self.fail(expr, format!("type has more than {MAX_STEPS} parts"));
        }
        self.types[expr.id] = found.clone();
        found
    }

    fn fail(&mut self, expr: &Expr, message: String) -> Type {
        self.issues.add(expr.offset, message);
        Type::Error
    }

    fn undeclared(&mut self, expr: &Expr, name: &str) -> Type {
        self.fail(expr, format!("undeclared reference to '{name}' (in container '')"))
    }

    fn mismatch(&mut self, expr: &Expr, wanted: &Type, found: &Type) -> Type {
        self.fail(expr, format!("expected type '{wanted}' but found '{found}'"))
    }

    fn no_overload(&mut self, at: &Expr, name: &str, method: bool, args: &[Type]) -> Type {
        let args: Vec<_> = args.iter().map(|arg| self.inference.settle(arg)).collect();
        let signature = match args.split_first() {
            Some((target, rest)) if method => format!("{target}.({})", types::join(rest)),
            _ => format!("({})", types::join(&args)),
        };
        self.fail(at, format!("found no matching overload for '{name}' applied to '{signature}'"))
    }

    fn name(&mut self, expr: &Expr, name: &str) -> Type {
        if let Some((_, found)) = self.scope.iter().rfind(|(variable, _)| *variable == name) {
            return found.clone();
        }
        match types::named(name) {
            Some((_, named)) => Type::Generic("type", Arc::new([named])),
            None => self.undeclared(expr, name),
        }
    }

    fn select(&mut self, expr: &Expr, operand: &Type, field: &str, access: Access) -> Type {
        let inner = operand.inside_optional();
        let found = match inner.unwrap_or(operand) {
            Type::Object(object) => match object.field(field) {
                Some(found) => found,
                None => self.fail(expr, format!("undefined field '{field}'")),
            },
            Type::Generic("map", parameters) => parameters[1].clone(),
            variable @ Type::Variable(_) => {
                self.inference.fit_one(&Type::Dyn, variable);
                Type::Dyn
            }
            Type::Dyn | Type::Error => Type::Dyn,
            other => {
                self.fail(expr, format!("type '{other}' does not support field selection"));
                Type::Dyn
            }
        };
        match access {
            Access::Presence => Type::BOOL,
            Access::Value if inner.is_none() => found,
            _ => Type::optional(found),
        }
    }

    fn call(&mut self, expr: &Expr, call: &Call, args: &[Type]) -> Type {
        let Some(function) = call.function else { return self.undeclared(expr, &call.name) };
        let mut result: Option<Type> = None;
        for signature in function.signatures.iter().filter(|each| each.may_take(call.method, args))
        {
            let first = self.inference.reserve(signature.variables);
            let instantiate = |of: &Type| of.substitute(&mut |n| Type::Variable(first + n));
            let wanted: Vec<_> = signature.parameters.iter().map(instantiate).collect();
            if self.inference.fit(args, &wanted) {
                let found = self.inference.resolve(&instantiate(&signature.result));
                let ambiguous = result.is_some_and(|earlier| earlier != found);
                result = Some(if ambiguous { Type::Dyn } else { found });
                self.overloads[expr.id].push(signature);
            }
        }
        result.unwrap_or_else(|| self.no_overload(expr, &call.name, call.method, args))
    }

    fn logical(&mut self, terms: &'a [Expr]) -> Type {
        let mut result = Type::BOOL;
        for term in terms {
            let found = self.visit(term);
            if !self.inference.fit_one(&found, &Type::BOOL) {
                result = self.mismatch(term, &Type::BOOL, &found);
            }
        }
        result
    }

    fn element(&mut self, element: &'a Element) -> Type {
        let found = self.visit(&element.value);
        if !element.optional || found == Type::Dyn {
            return found;
        }
        if let Some(inner) = found.inside_optional() {
            return inner.clone();
        }
        self.mismatch(&element.value, &Type::optional(found.clone()), &found);
        found
    }

    /// The type of a literal's items so far, with one more. `literals` reports mixed ones.
    fn widen(&mut self, so_far: Option<Type>, next: Type) -> Option<Type> {
        Some(match so_far {
            None => next,
            Some(so_far) if self.inference.fit_one(&so_far, &next) => so_far.most_general(&next),
            Some(_) => Type::Dyn,
        })
    }

    fn list(&mut self, items: &'a [Element]) -> Type {
        let mut common = None;
        for item in items {
            let found = self.element(item);
            common = self.widen(common, found);
        }
        Type::list(common.unwrap_or_else(|| self.inference.fresh()))
    }

    fn map(&mut self, entries: &'a [(Expr, Element)]) -> Type {
        let (mut keys, mut values) = (None, None);
        for (key, value) in entries {
            let key = self.visit(key);
            keys = self.widen(keys, key);
            let value = self.element(value);
            values = self.widen(values, value);
        }
        let keys = keys.unwrap_or_else(|| self.inference.fresh());
        Type::map(keys, values.unwrap_or_else(|| self.inference.fresh()))
    }

    fn comprehension(&mut self, expr: &Expr, each: &'a Loop) -> Type {
        let range = self.visit(&each.range);
        let outer = self.scope.len();
        let first = self.declare(expr, each, &range);
        let condition = each.condition.as_ref().map(|condition| self.visit(condition));
        let transform = each.transform.as_ref().map(|transform| self.visit(transform));
        self.scope.truncate(outer);
        let result = self.loop_result(expr, each.kind, first, transform);
        match (&each.condition, condition) {
            (Some(test), Some(found)) if !self.inference.fit_one(&found, &Type::BOOL) => {
                self.bad_condition(expr, each.kind, test, found, &result);
            }
            _ => {}
        }
        result
    }

    /// Brings a loop's variables into scope, and returns the type of the first.
    fn declare(&mut self, expr: &Expr, each: &'a Loop, range: &Type) -> Type {
        let paired = each.variables.len() == 2;
        let over_optional = matches!(each.kind, LoopKind::OptMap | LoopKind::OptFlatMap);
        let (first, second) = match range {
            Type::Dyn | Type::Error | Type::Variable(_) => {
                self.inference.fit_one(&Type::Dyn, range);
                (Type::Dyn, Type::Dyn)
            }
            _ if over_optional => {
                let inner = range.inside_optional().cloned().unwrap_or_else(|| {
                    self.no_overload(expr, "hasValue", true, std::slice::from_ref(range));
                    self.no_overload(expr, "value", true, std::slice::from_ref(range))
                });
                (inner, Type::Dyn)
            }
            Type::Generic("list", item) if paired => (Type::INT, item[0].clone()),
            Type::Generic("list", item) => (item[0].clone(), Type::Dyn),
            Type::Generic("map", entry) => (entry[0].clone(), entry[1].clone()),
            _ => {
                let message = format!(
                    "expression of type '{range}' cannot be range of a comprehension \
                     (must be list, map, or dynamic)"
                );
                (self.fail(&each.range, message), Type::Error)
            }
        };
        self.scope.extend(each.variables.iter().map(String::as_str).zip([first.clone(), second]));
        first
    }

    fn loop_result(
        &mut self,
        expr: &Expr,
        kind: LoopKind,
        first: Type,
        transform: Option<Type>,
    ) -> Type {
        let made = transform.unwrap_or_else(|| first.clone());
        match kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => Type::BOOL,
            LoopKind::List => Type::list(made),
            LoopKind::Map => Type::map(first, made),
            LoopKind::OptMap => Type::optional(made),
            LoopKind::MapEntries => {
                let map = Type::map(self.inference.fresh(), self.inference.fresh());
                if !self.inference.fit_one(&made, &map) {
                    self.no_overload(expr, "cel.@mapInsert", false, &[map.clone(), made]);
                }
                map
            }
            LoopKind::OptFlatMap => {
                let none = Type::optional(self.inference.fresh());
                if self.inference.fit_one(&made, &none) {
                    return made;
                }
                self.no_overload(expr, "_?_:_", false, &[Type::BOOL, made, none])
            }
        }
    }

    /// Kubernetes expands macros before it checks them, so its messages speak of operators.
    fn bad_condition(
        &mut self,
        expr: &Expr,
        kind: LoopKind,
        condition: &Expr,
        found: Type,
        result: &Type,
    ) {
        let branch = if kind == LoopKind::ExistsOne { Type::INT } else { result.clone() };
        match kind {
            LoopKind::All | LoopKind::Exists => self.mismatch(condition, &Type::BOOL, &found),
            _ => self.no_overload(expr, "_?_:_", false, &[found, branch.clone(), branch]),
        };
    }
}

fn literal_type(literal: &Literal) -> Type {
    match literal {
        Literal::Null => Type::NULL,
        Literal::Bool(_) => Type::BOOL,
        Literal::Int(_) => Type::INT,
        Literal::Uint(_) => Type::Plain("uint"),
        Literal::Double(_) => Type::Plain("double"),
        Literal::String(_) => Type::STRING,
        Literal::Bytes(_) => Type::Plain("bytes"),
    }
}
