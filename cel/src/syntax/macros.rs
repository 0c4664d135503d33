//! Decides what calls and dotted names stand for: macros, functions, types or messages.

use std::sync::OnceLock;

use super::parser::{Parsed, Parser};
use super::{Access, Call, Expr, Kind, Literal, Loop, LoopKind};
use crate::{library, types};

/// The most dots in the name of a type or a function.
const MAX_DOTS: usize = 3;

/// A macro's kind, its number of variables, and whether its first expression is a condition.
fn loop_shape(name: &str, args: usize) -> Option<(LoopKind, usize, bool)> {
    Some(match (name, args) {
        ("all", 2 | 3) => (LoopKind::All, args - 1, true),
        ("exists", 2 | 3) => (LoopKind::Exists, args - 1, true),
        ("exists_one", 2 | 3) | ("existsOne", 3) => (LoopKind::ExistsOne, args - 1, true),
        ("filter", 2) => (LoopKind::List, 1, true),
        ("map", 2 | 3) => (LoopKind::List, 1, args == 3),
        ("transformList", 3 | 4) => (LoopKind::List, 2, args == 4),
        ("transformMap", 3 | 4) => (LoopKind::Map, 2, args == 4),
        ("transformMapEntry", 3 | 4) => (LoopKind::MapEntries, 2, args == 4),
        ("optMap", 2) => (LoopKind::OptMap, 1, false),
        ("optFlatMap", 2) => (LoopKind::OptFlatMap, 1, false),
        _ => return None,
    })
}

/// The fields of the protobuf messages that stand for plain values, with their zero values.
fn message_fields(name: &str) -> Option<Vec<(&'static str, Literal)>> {
    let zero = match name.strip_prefix("google.protobuf.")? {
        "Duration" | "Timestamp" => {
            return Some(vec![("seconds", Literal::Int(0)), ("nanos", Literal::Int(0))]);
        }
        "BoolValue" => Literal::Bool(false),
        "BytesValue" => Literal::Bytes(Vec::new()),
        "DoubleValue" | "FloatValue" => Literal::Double(0.0),
        "Int32Value" | "Int64Value" => Literal::Int(0),
        "StringValue" => Literal::String(String::new()),
        "UInt32Value" | "UInt64Value" => Literal::Uint(0),
        _ => return None,
    };
    Some(vec![("value", zero)])
}

impl Expr {
    /// `a.b.last`, if this is `a.b` and could begin the name of a type or a function.
    pub(super) fn dotted_name(&self, last: &str) -> Option<String> {
        match &self.kind {
            Kind::Name(first) => Some(format!("{first}.{last}")),
            Kind::Select(operand, field, Access::Value) if self.height < MAX_DOTS => {
                operand.dotted_name(field).map(|name| format!("{name}.{last}"))
            }
            _ => None,
        }
    }
}

impl Parser<'_> {
    pub fn call(&mut self, offset: usize, name: &str, method: bool, args: Vec<Expr>) -> Parsed {
        let function = library::find(name);
        let call =
            Call { name: name.to_owned(), function, method, args, prepared: OnceLock::new() };
        self.node(offset, Kind::Call(Box::new(call)))
    }

    /// Builds `operand.field`, which may be the name of a type, a variable or a constant.
    pub fn dotted(
        &mut self,
        offset: usize,
        operand: Box<Expr>,
        field: &str,
        access: Access,
    ) -> Parsed {
        let kind = match operand.dotted_name(field) {
            Some(name) if types::named(&name).is_some() || self.variables.contains(&&*name) => {
                Kind::Name(name)
            }
            Some(name) if name == "google.protobuf.NullValue.NULL_VALUE" => {
                Kind::Literal(Literal::Int(0))
            }
            _ => Kind::Select(operand, field.to_owned(), access),
        };
        self.node(offset, kind)
    }

    /// Builds `name(args)`.
    pub fn global(&mut self, offset: usize, name: &str, mut args: Vec<Expr>) -> Parsed {
        let tested = if name == "has" && args.len() == 1 { args.pop() } else { None };
        match tested {
            Some(Expr { kind: Kind::Select(operand, field, Access::Value), .. }) => {
                self.node(offset, Kind::Select(operand, field, Access::Presence))
            }
            Some(other) => {
                self.issues.add(other.offset, "invalid argument to has() macro");
                Ok(Box::new(other))
            }
            None => self.call(offset, name, false, args),
        }
    }

    /// Builds `target.name(args)`.
    #[allow(clippy::boxed_local, reason = "unboxing here keeps the recursive caller's frame small")]
    pub fn method(
        &mut self,
        offset: usize,
        target: Box<Expr>,
        name: &str,
        mut args: Vec<Expr>,
    ) -> Parsed {
        if let Some((kind, variables, conditional)) = loop_shape(name, args.len()) {
            let mut bodies = args.split_off(variables).into_iter();
            let variables = self.variables(name, &args);
            let condition = if conditional { bodies.next() } else { None };
            let transform = bodies.next();
            let each = Loop { kind, range: *target, variables, condition, transform };
            return self.node(offset, Kind::Loop(Box::new(each)));
        }
        if let Some(name) = target.dotted_name(name).filter(|name| library::find(name).is_some()) {
            return self.call(offset, &name, false, args);
        }
        args.insert(0, *target);
        self.call(offset, name, true, args)
    }

    fn variables(&mut self, name: &str, args: &[Expr]) -> Vec<String> {
        let mut variables = Vec::new();
        for arg in args {
            let message = match (&arg.kind, name) {
                (Kind::Name(variable), _) if variables.contains(variable) => {
                    format!("duplicate variable name: {variable}")
                }
                (Kind::Name(variable), _) if variable == "__result__" => {
                    "iteration variable overwrites accumulator variable".to_owned()
                }
                (Kind::Name(variable), _) => {
                    variables.push(variable.clone());
                    continue;
                }
                (_, "map" | "filter") => "argument is not an identifier".to_owned(),
                (_, "optMap" | "optFlatMap") => {
                    format!("{name}() variable name must be a simple identifier")
                }
                _ => "argument must be a simple name".to_owned(),
            };
            self.issues.add(arg.offset, message);
            break;
        }
        variables
    }

    /// Builds `name{field: value}` as a call with an argument for each field of the message.
    pub fn construct(
        &mut self,
        offset: usize,
        name: &str,
        mut given: Vec<(&str, usize, Expr)>,
    ) -> Parsed {
        let Some(fields) = message_fields(name) else {
            self.issues.add(offset, format!("undeclared reference to '{name}' (in container '')"));
            return self.node(offset, Kind::Literal(Literal::Null));
        };
        let mut args = Vec::new();
        for (field, zero) in fields {
            args.push(match given.extract_if(.., |(name, ..)| *name == field).last() {
                Some((.., value)) => value,
                None => *self.node(offset, Kind::Literal(zero))?,
            });
        }
        for (field, colon, _) in given {
            self.issues.add(colon, format!("undefined field '{field}'"));
        }
        self.call(offset, &format!("{name}{{}}"), false, args)
    }
}
