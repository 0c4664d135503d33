//! From a rule's text to its tree.

mod issues;
mod lexer;
mod macros;
mod parser;

use std::sync::{Arc, OnceLock};

pub use issues::Issues;
pub use parser::parse;

use crate::library::{Function, Pattern};

/// A node of the tree.
pub struct Expr {
    /// Numbers the nodes of one tree from zero.
    pub id: usize,
    /// The byte that messages point at.
    pub offset: usize,
    /// The longest way down to a leaf.
    pub height: usize,
    /// Whether this is a literal, or is built or converted from literals alone.
    pub constant: bool,
    pub kind: Kind,
}

pub enum Kind {
    Literal(Literal),
    /// A variable or a type.
    Name(String),
    Select(Box<Expr>, String, Access),
    Call(Box<Call>),
    /// A chain of `&&`.
    And(Vec<Expr>),
    /// A chain of `||`.
    Or(Vec<Expr>),
    List(Vec<Element>),
    Map(Vec<(Expr, Element)>),
    Loop(Box<Loop>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
}

/// What a selection asks about its field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// `a.b`
    Value,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

/// A call of a function or an operator.
pub struct Call {
    pub name: String,
    pub function: Option<&'static Function>,
    /// Whether the first argument stands before a dot.
    pub method: bool,
    pub args: Vec<Expr>,
    /// Set once the call has been checked.
    pub prepared: OnceLock<Prepared>,
}

/// What the compiler works out for a call beforehand.
pub enum Prepared {
    /// The regular expression, which is a literal.
    Pattern(Arc<Pattern>),
    /// The type of a sum, which an empty list does not tell.
    Sum(&'static str),
}

/// An item of a list literal, or a value of a map literal.
pub struct Element {
    pub value: Expr,
    /// Marked with `?`: left out if it is an empty optional.
    pub optional: bool,
}

/// A macro that binds variables.
pub struct Loop {
    pub kind: LoopKind,
    pub range: Expr,
    /// One name, or two: the index or key, and the value.
    pub variables: Vec<String>,
    pub condition: Option<Expr>,
    pub transform: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoopKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    List,
    /// `transformMap`.
    Map,
    /// `transformMapEntry`.
    MapEntries,
    OptMap,
    OptFlatMap,
}

impl Kind {
    /// The nodes directly below this one.
    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::Select(operand, ..) => vec![operand],
            Self::Call(call) => call.args.iter().collect(),
            Self::And(terms) | Self::Or(terms) => terms.iter().collect(),
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(key, to)| [key, &to.value]).collect(),
            Self::Loop(each) => {
                [&each.range].into_iter().chain(&each.condition).chain(&each.transform).collect()
            }
        }
    }
}

impl Expr {
    /// Whether this node or any below it passes `test`.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.kind.children().into_iter().any(|child| child.contains(test))
    }

    /// The text of a string literal.
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(Literal::String(text)) => Some(text),
            _ => None,
        }
    }
}
