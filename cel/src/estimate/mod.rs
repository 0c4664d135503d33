//! The most that an expression can cost, as Kubernetes estimates it without running it.
//!
//! The estimate is crude, but it decides which definitions a cluster takes and shows in its refusals,
//! so its oversights are kept: a value whose size it loses track of is as large as can be.

mod calls;
mod route;
mod size;

use self::calls::Argument;
use self::route::{Route, Step};
use self::size::{Contents, Size};
use crate::checker::Typing;
use crate::declaration::Declaration;
use crate::syntax::{Access, Call, Element, Expr, Kind, Literal, Loop, LoopKind};
use crate::types::Type;

/// The price of making a list, and a map, before that of their contents.
const LIST: u64 = 10;
const MAP: u64 = 30;

/// The estimated cost of `tree`, in which every variable is a `subject`.
pub fn cost(tree: &Expr, typing: &Typing, subject: &Declaration) -> u64 {
    Estimator { typing, subject, scope: Vec::new() }.visit(tree).cost
}

/// What is known about one node.
#[derive(Clone, Default)]
struct Estimate<'a> {
    cost: u64,
    /// The size, if it follows from the node itself.
    size: Option<Size>,
    route: Route<'a>,
    /// The size of a loop's variable, for when neither its route nor its type gives one.
    fallback: Option<Size>,
    contents: Option<Contents>,
}

impl Estimate<'_> {
    fn new(cost: u64, size: Option<Size>) -> Self {
        Self { cost, size, ..Self::default() }
    }

    fn bound(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// The size that a value has by its type alone.
fn scalar_size(of: &Type) -> Option<Size> {
    match of {
        Type::Plain("bool" | "int" | "uint" | "double" | "duration" | "timestamp") => {
            Some(Size::ONE)
        }
        _ => scalar_size(of.inside_optional()?),
    }
}

struct Estimator<'a> {
    typing: &'a Typing,
    subject: &'a Declaration,
    scope: Vec<(&'a str, Estimate<'a>)>,
}

impl<'a> Estimator<'a> {
    fn visit(&mut self, expr: &'a Expr) -> Estimate<'a> {
        match &expr.kind {
            Kind::Literal(literal) => Estimate::new(0, Some(literal_size(literal))),
            Kind::Name(name) => self.variable(name),
            Kind::Select(operand, field, access) => self.select(operand, field, *access),
            Kind::Call(call) => self.call(expr, call),
            Kind::And(terms) | Kind::Or(terms) => {
                Estimate::new(sum(terms.iter().map(|term| self.visit(term).cost)), None)
            }
            Kind::List(items) => self.list(items),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) if matches!(each.kind, LoopKind::OptMap | LoopKind::OptFlatMap) => {
                self.map_optional(expr, each)
            }
            Kind::Loop(each) => self.comprehension(each),
        }
    }

    /// Settles the size of a value of the type `of`. When that is done matters; see [`Route`].
    fn settle(&self, mut found: Estimate<'a>, of: &Type) -> Estimate<'a> {
        found.size = (found.size)
            .or_else(|| found.route.size(self.subject, None))
            .or_else(|| scalar_size(of))
            .or(found.fallback);
        found
    }

    fn measure(&mut self, expr: &'a Expr) -> Estimate<'a> {
        let found = self.visit(expr);
        self.settle(found, &self.typing.type_of(expr))
    }

    fn variable(&self, name: &'a str) -> Estimate<'a> {
        let global =
            || Estimate { route: Route::default().then(Step::Name(name)), ..<_>::default() };
        let local = self.scope.iter().rfind(|(variable, _)| *variable == name);
        Estimate { cost: 1, ..local.map_or_else(global, |(_, known)| known.clone()) }
    }

    fn select(&mut self, operand: &'a Expr, field: &'a str, access: Access) -> Estimate<'a> {
        let Estimate { cost, route, .. } = self.visit(operand);
        match access {
            Access::Presence => Estimate::new(cost, None),
            Access::Optional => Estimate::new(sum([cost, 1]), None),
            Access::Value => {
                let of = self.typing.type_of(operand);
                let is_priced = matches!(of, Type::Object(_) | Type::Generic("map", _));
                let route = route.then(Step::Name(field));
                Estimate { route, ..Estimate::new(sum([cost, is_priced.into()]), None) }
            }
        }
    }

    fn list(&mut self, items: &'a [Element]) -> Estimate<'a> {
        let items: Vec<_> = items.iter().map(|item| self.measure(&item.value)).collect();
        let cost = sum(items.iter().map(|item| item.cost).chain([LIST]));
        let contents = Some(Contents::of_list(items.iter().map(Estimate::bound)));
        Estimate { contents, ..Estimate::new(cost, Some(Size::exactly(items.len() as u64))) }
    }

    fn map(&mut self, entries: &'a [(Expr, Element)]) -> Estimate<'a> {
        let (mut cost, mut sizes) = (MAP, Vec::new());
        for (key, value) in entries {
            let (key_estimate, value) = (self.visit(key), self.measure(&value.value));
            cost = sum([cost, key_estimate.cost, value.cost]);
            sizes.push((
                self.settle(key_estimate, &self.typing.type_of(key)).bound(),
                value.bound(),
            ));
        }
        let contents = Some(Contents::of_map(&sizes));
        Estimate { contents, ..Estimate::new(cost, Some(Size::exactly(sizes.len() as u64))) }
    }

    fn call(&mut self, expr: &'a Expr, call: &'a Call) -> Estimate<'a> {
        let (target, rest) = call.args.split_at(call.method.into());
        let mut args = Vec::with_capacity(call.args.len());
        // Kubernetes comes to a method's target last.
        for arg in rest.iter().chain(target) {
            args.push(self.measure(arg));
        }
        args.rotate_right(target.len());
        self.apply(expr, call, &args)
    }

    fn apply(&self, expr: &Expr, call: &Call, args: &[Estimate<'a>]) -> Estimate<'a> {
        let overloads = self.typing.overloads_of(expr);
        let mut result = Estimate::new(1, None);
        match (call.name.as_str(), args) {
            ("_?_:_", [test, then, otherwise]) => {
                let cost = sum([test.cost, then.cost.max(otherwise.cost)]);
                let contents = Contents::union(then.contents, otherwise.contents);
                let size = Some(then.bound().or(otherwise.bound()));
                return Estimate { contents, ..Estimate::new(cost, size) };
            }
            ("dyn", [inner]) => (result.size, result.contents) = (inner.size, inner.contents),
            ("_[_]", [operand, _])
                if overloads.iter().any(|it| it.parameters[0].inside_optional().is_none()) =>
            {
                result.size = operand.contents.map(|contents| contents.values);
                result.route = operand.route.then(Step::Element);
            }
            (name, _) => {
                let known = args.iter().zip(&call.args).map(|(it, arg)| self.argument(arg, it));
                let known: Vec<_> = known.collect();
                let prices: Vec<_> =
                    overloads.iter().map(|overload| calls::price(name, overload, &known)).collect();
                result.cost = prices.iter().map(|(price, _)| *price).max().unwrap_or(0);
                result.size = prices.iter().filter_map(|(_, size)| *size).reduce(Size::or);
                if let ("_+_", [left, right]) = (name, args) {
                    result.contents = Contents::union(left.contents, right.contents);
                }
            }
        }
        result.cost = sum(args.iter().map(|arg| arg.cost).chain([result.cost]));
        self.settle(result, &self.typing.type_of(expr))
    }

    fn argument(&self, expr: &Expr, found: &Estimate<'a>) -> Argument {
        Argument {
            of: self.typing.type_of(expr),
            size: found.size,
            item_size: found.route.size(self.subject, Some(Step::Element)),
            integer: if let Kind::Literal(Literal::Int(it)) = expr.kind { Some(it) } else { None },
        }
    }

    /// The prices are those of the operators that Kubernetes expands the macro into.
    fn comprehension(&mut self, each: &'a Loop) -> Estimate<'a> {
        let (range, of) = (self.visit(&each.range), self.typing.type_of(&each.range));
        let outer = self.scope.len();
        self.declare(each, &range, &of);
        let test = each.condition.as_ref().map_or(0, |test| self.visit(test).cost);
        let made = match &each.transform {
            Some(transform) => self.measure(transform),
            None => self.kept_item(each, &of),
        };
        self.scope.truncate(outer);

        let range = self.settle(range, &of);
        let count = Some(range.bound());
        let (around, step, size) = match each.kind {
            LoopKind::All => (1, 3, None),
            LoopKind::Exists => (1, 4, None),
            LoopKind::ExistsOne => (2, 2, None),
            LoopKind::List => (LIST + 1, sum([made.cost, LIST + 2]), count),
            LoopKind::Map => (MAP + 1, sum([made.cost, 3]), count),
            _ => (MAP + 1, sum([made.cost, 2]), count),
        };
        let cost = sum([range.cost, around, range.bound().max.saturating_mul(sum([test, step]))]);
        let items = [Size::exactly(0), made.bound()].into_iter();
        let contents = (each.kind == LoopKind::List).then(|| Contents::of_list(items));
        Estimate { contents, ..Estimate::new(cost, size) }
    }

    fn declare(&mut self, each: &'a Loop, range: &Estimate<'a>, of: &Type) {
        let is_list = range.contents.map_or(of.parameters("list").is_some(), |it| it.is_list);
        let key =
            (if is_list { Step::Position } else { Step::Key }, range.contents.map(|it| it.keys));
        let value = (Step::Element, range.contents.map(|it| it.values));
        let parts = if is_list && each.variables.len() == 1 { [value; 2] } else { [key, value] };
        for (name, (step, fallback)) in each.variables.iter().zip(parts) {
            let route = range.route.then(step);
            self.scope.push((name, Estimate { route, fallback, ..Estimate::default() }));
        }
    }

    /// The loop's own variable, which is what `filter` gathers.
    fn kept_item(&self, each: &'a Loop, range: &Type) -> Estimate<'a> {
        let of = range.parameters("list").or(range.parameters("map")).and_then(<[_]>::first);
        self.settle(self.variable(&each.variables[0]), of.unwrap_or(&Type::Dyn))
    }

    /// The expansion has the optional twice: to ask whether it has a value, and to take that.
    fn map_optional(&mut self, expr: &Expr, each: &'a Loop) -> Estimate<'a> {
        let optional = sum([self.visit(&each.range).cost, 1]);
        self.scope.push((&each.variables[0], Estimate::default()));
        let made = each.transform.as_ref().map(|it| self.measure(it)).unwrap_or_default();
        self.scope.pop();
        let is_flat = each.kind == LoopKind::OptFlatMap;
        let cost = sum([optional, optional, LIST, made.cost, (!is_flat).into()]);
        let size = scalar_size(&self.typing.type_of(expr)).unwrap_or(Size::UNKNOWN);
        Estimate::new(cost, Some(if is_flat { size.or(made.bound()) } else { size }))
    }
}

fn literal_size(literal: &Literal) -> Size {
    match literal {
        Literal::String(text) => Size::exactly(text.chars().count() as u64),
        Literal::Bytes(bytes) => Size::exactly(bytes.len() as u64),
        _ => Size::ONE,
    }
}
