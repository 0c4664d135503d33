//! Faults that show in the literals of a well-typed expression.

use apimachinery::go;

use crate::checker::Typing;
use crate::eval::constant;
use crate::library::printf::{self, Piece};
use crate::syntax::{Call, Element, Expr, Issues, Kind};
use crate::types::Type;

/// Reports mixed lists and maps, and bad durations, timestamps, patterns and format strings.
pub fn check(tree: &Expr, typing: &Typing) -> Issues {
    let mut literals = Literals { typing, issues: Issues::default() };
    literals.visit(tree, false);
    literals.issues
}

struct Literals<'a> {
    typing: &'a Typing,
    issues: Issues,
}

impl Literals<'_> {
    /// The arguments of `format` are `free` to mix types.
    fn visit(&mut self, expr: &Expr, mut free: bool) {
        match &expr.kind {
            Kind::Call(call) => {
                free |= call.name == "format";
                self.call(expr, call);
            }
            Kind::List(items) if !free => {
                self.same_type(items.iter().map(|item| self.element(item)).collect(), 1);
            }
            Kind::Map(entries) if !free => {
                let keys = entries.iter().map(|(key, _)| (key.offset, self.typing.type_of(key)));
                self.same_type(keys.collect(), usize::MAX);
                let values = entries.iter().map(|(_, value)| self.element(value));
                self.same_type(values.collect(), usize::MAX);
            }
            _ => {}
        }
        for child in expr.kind.children() {
            self.visit(child, free);
        }
    }

    fn element(&self, element: &Element) -> (usize, Type) {
        let found = self.typing.type_of(&element.value);
        let inner = found.inside_optional().filter(|_| element.optional).cloned();
        (element.value.offset, inner.unwrap_or(found))
    }

    /// Reports up to `limit` types that differ from the first.
    fn same_type(&mut self, types: Vec<(usize, Type)>, limit: usize) {
        let Some((_, first)) = types.first() else { return };
        for (offset, found) in types.iter().filter(|(_, found)| found != first).take(limit) {
            self.issues.add(*offset, format!("expected type '{first}' but found '{found}'"));
        }
    }

    fn call(&mut self, expr: &Expr, call: &Call) {
        let Some(arg) = call.args.get(usize::from(call.method)) else { return };
        let valid = match (call.name.as_str(), arg.as_text()) {
            ("duration" | "timestamp", _) if matches!(arg.kind, Kind::Literal(_)) => {
                constant(expr).is_ok()
            }
            ("matches", Some(text)) => go::check_regex(text).is_ok(),
            ("format", _) => {
                if let (Some(template), Kind::List(values)) = (call.args[0].as_text(), &arg.kind)
                    && let Err((offset, message)) = self.format(expr, template, values)
                {
                    self.issues.add(offset, message);
                }
                true
            }
            _ => true,
        };
        if !valid {
            self.issues.add(arg.offset, format!("invalid {} argument", call.name));
        }
    }

    fn format(&self, call: &Expr, text: &str, values: &[Element]) -> Result<(), (usize, String)> {
        let mut used = 0;
        for piece in printf::pieces(text, values.len()) {
            let Piece::Clause(clause) = piece.map_err(|message| (call.offset, message))? else {
                continue;
            };
            if let Some((culprit, name)) = self.misfit(clause, &values[used].value) {
                return Err((culprit.offset, clause.refusal(&name)));
            }
            used += 1;
        }
        if used < values.len() {
            let counts = format!("expected {used}, got {}", values.len());
            let message = format!("too many arguments supplied to string.format ({counts})");
            return Err((call.offset, message));
        }
        Ok(())
    }

    /// The part of `value` that `clause` cannot print, with the name of its type.
    fn misfit<'e>(&self, clause: printf::Clause, value: &'e Expr) -> Option<(&'e Expr, String)> {
        let name = match self.typing.type_of(value) {
            Type::Dyn => return None,
            Type::Plain("null") => "null_type".to_owned(),
            Type::Plain("duration") => "google.protobuf.Duration".to_owned(),
            Type::Plain("timestamp") => "google.protobuf.Timestamp".to_owned(),
            Type::Generic(name, _) => name.to_owned(),
            other => other.to_string(),
        };
        if !clause.accepts(&name) {
            return Some((value, name));
        }
        let nested = matches!(value.kind, Kind::List(_) | Kind::Map(_));
        let parts = if nested { value.kind.children() } else { Vec::new() };
        parts.into_iter().find_map(|part| self.misfit(clause, part))
    }
}
