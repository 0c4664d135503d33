//! A recursive-descent parser that words its errors as Kubernetes' generated parser does.

mod tokens;

use self::tokens::{OPERAND, starts_operand};
use super::lexer::{Class, Token, tokenize};
use super::{Access, Element, Expr, Issues, Kind, Literal};
use crate::escape::is_reserved;
use crate::library;

/// How deep an expression may nest.
const MAX_DEPTH: usize = 250;
/// How many characters an expression may have.
const MAX_LENGTH: usize = 100_000;

/// Parsing cannot go on. The reason is among the issues.
pub(super) struct Stop;

/// Boxed, to keep the frames of the recursion small.
pub(super) type Parsed = Result<Box<Expr>, Stop>;

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    nodes: usize,
    pub variables: &'a [&'a str],
    pub issues: Issues,
}

/// Parses one expression, in which a dotted name may be one of the `variables`.
pub fn parse<'a>(source: &'a str, variables: &'a [&'a str]) -> Result<Expr, Issues> {
    let mut issues = Issues::default();
    let length = source.chars().count();
    if length > MAX_LENGTH {
        issues.add_general(format!(
            "expression code point size exceeds limit: size: {length}, limit {MAX_LENGTH}"
        ));
        return Err(issues);
    }
    let tokens = tokenize(source, &mut issues);
    let mut parser = Parser { tokens, position: 0, depth: 0, nodes: 0, variables, issues };
    match parser.expression().and_then(|tree| parser.expect("<EOF>").map(|()| tree)) {
        Ok(tree) if parser.issues.is_empty() => Ok(*tree),
        _ => Err(parser.issues),
    }
}

/// How tightly a binary operator binds.
fn precedence(operator: &str) -> Option<u8> {
    match operator {
        "||" => Some(1),
        "&&" => Some(2),
        "<" | "<=" | ">" | ">=" | "==" | "!=" | "in" => Some(3),
        "+" | "-" => Some(4),
        "*" | "/" | "%" => Some(5),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// Makes a node, unless the tree would grow too deep.
    pub fn node(&mut self, offset: usize, kind: Kind) -> Parsed {
        let children = kind.children();
        let height = children.iter().map(|child| child.height + 1).max().unwrap_or(0);
        if height > MAX_DEPTH {
            self.issues.add_general("max recursion depth exceeded");
            return Err(Stop);
        }
        let foldable = match &kind {
            Kind::Literal(_) | Kind::List(_) | Kind::Map(_) => true,
            Kind::Call(call) => !call.method && library::is_conversion(&call.name),
            _ => false,
        };
        let constant = foldable && children.iter().all(|child| child.constant);
        self.nodes += 1;
        Ok(Box::new(Expr { id: self.nodes - 1, offset, height, constant, kind }))
    }

    fn expression(&mut self) -> Parsed {
        self.descend()?;
        let mut tree = self.binary(1)?;
        if self.at("?") {
            tree = self.conditional(tree)?;
        }
        self.depth -= 1;
        Ok(tree)
    }

    fn descend(&mut self) -> Result<(), Stop> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.issues.add_general(format!("expression recursion limit exceeded: {MAX_DEPTH}"));
            return Err(Stop);
        }
        Ok(())
    }

    fn conditional(&mut self, condition: Box<Expr>) -> Parsed {
        let offset = self.next().offset;
        let then = self.binary(1)?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        self.operator(offset, "_?_:_", [condition, then, otherwise])
    }

    fn operator<const N: usize>(&mut self, at: usize, name: &str, args: [Box<Expr>; N]) -> Parsed {
        self.call(at, name, false, args.into_iter().map(|arg| *arg).collect())
    }

    /// Parses the operators that bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> Parsed {
        let mut tree = self.unary()?;
        while let Some(level) = precedence(self.peek(0).text).filter(|level| *level >= weakest) {
            tree = if level <= 2 { self.logical(tree, level) } else { self.infix(tree, level) }?;
        }
        Ok(tree)
    }

    fn infix(&mut self, left: Box<Expr>, level: u8) -> Parsed {
        let Token { text, offset, .. } = self.next();
        let right = self.binary(level + 1)?;
        let name = if text == "in" { "@in".to_owned() } else { format!("_{text}_") };
        self.operator(offset, &name, [left, right])
    }

    #[allow(clippy::boxed_local, reason = "unboxing here keeps the recursive caller's frame small")]
    fn logical(&mut self, first: Box<Expr>, level: u8) -> Parsed {
        let Token { text, offset, .. } = self.peek(0);
        let mut terms = vec![*first];
        while self.eat(text) {
            terms.push(*self.binary(level + 1)?);
        }
        self.node(offset, if text == "&&" { Kind::And(terms) } else { Kind::Or(terms) })
    }

    fn at_negative_number(&self) -> bool {
        self.at("-") && matches!(self.peek(1).class, Class::Int | Class::Double)
    }

    fn unary(&mut self) -> Parsed {
        if !starts_operand(self.peek(0)) {
            self.unexpected(OPERAND, starts_operand(self.peek(1)))?;
        }
        let Token { text, offset, .. } = self.peek(0);
        let mut negated = false;
        if text == "!" || text == "-" && !self.at_negative_number() {
            while self.eat(text) {
                negated = !negated;
            }
        }
        let mut tree = self.primary()?;
        while self.at(".") || self.at("[") {
            tree = if self.at(".") { self.member(tree) } else { self.index(tree) }?;
        }
        let name = if text == "!" { "!_" } else { "-_" };
        if negated { self.operator(offset, name, [tree]) } else { Ok(tree) }
    }

    fn index(&mut self, operand: Box<Expr>) -> Parsed {
        let offset = self.next().offset;
        let name = if self.eat("?") { "_[?_]" } else { "_[_]" };
        let index = self.expression()?;
        self.expect("]")?;
        self.operator(offset, name, [operand, index])
    }

    fn member(&mut self, operand: Box<Expr>) -> Parsed {
        if self.peek(1).class != Class::Name || self.peek(2).text != "(" {
            return self.select(operand);
        }
        self.position += 1;
        let name = self.next().text;
        let offset = self.next().offset;
        let args = self.arguments()?;
        self.method(offset, operand, name, args)
    }

    fn select(&mut self, operand: Box<Expr>) -> Parsed {
        let start = self.position;
        let offset = self.next().offset;
        let access = if self.eat("?") { Access::Optional } else { Access::Value };
        let field = self.peek(0);
        match field.class {
            Class::Name => {}
            Class::QuotedName => self.issues.add(field.offset, "unsupported syntax: '`'"),
            _ if access == Access::Optional => {
                let stop = self.unexpected("{IDENTIFIER, ESC_IDENTIFIER}", false);
                self.issues.add(field.offset, "unsupported ident kind");
                stop?;
            }
            _ => return Err(self.no_alternative(start)),
        }
        self.position += 1;
        self.dotted(offset, operand, field.text, access)
    }

    /// Parses what follows the opening parenthesis of a call.
    fn arguments(&mut self) -> Result<Vec<Expr>, Stop> {
        let mut args = Vec::new();
        if !self.at(")") && !starts_operand(self.peek(0)) {
            let wanted = OPERAND.replace("'(', ", "'(', ')', ");
            self.unexpected(&wanted, starts_operand(self.peek(1)) || self.peek(1).text == ")")?;
        }
        let mut more = !self.at(")");
        while more {
            args.push(*self.expression()?);
            more = self.eat(",");
        }
        self.expect(")")?;
        Ok(args)
    }

    fn primary(&mut self) -> Parsed {
        let token = self.peek(0);
        match token.text {
            "(" => {
                self.position += 1;
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)
            }
            "[" => self.list(),
            "{" => self.map(),
            _ if token.text == "." || token.class == Class::Name => self.named(),
            _ => self.literal(),
        }
    }

    fn literal(&mut self) -> Parsed {
        let offset = self.peek(0).offset;
        let sign = if self.at_negative_number() { self.next().text } else { "" };
        if matches!(self.peek(0).class, Class::Symbol | Class::QuotedName | Class::End) {
            return Err(self.no_alternative(self.position.saturating_sub(1)));
        }
        let literal = self.next().literal(sign).unwrap_or_else(|message| {
            self.issues.add(offset, message);
            Literal::Null
        });
        self.node(offset, Kind::Literal(literal))
    }

    /// Parses a variable, a global call or a message literal.
    fn named(&mut self) -> Parsed {
        let offset = self.peek(0).offset;
        if self.eat(".") && self.peek(0).class != Class::Name {
            return Err(self.no_alternative(self.position - 1));
        }
        let mut length = 1;
        while self.peek(length).text == "." && self.peek(length + 1).class == Class::Name {
            length += 2;
        }
        if self.peek(length).text == "{" {
            let name: String = (0..length).map(|_| self.next().text).collect();
            return self.message(&name);
        }
        let name = self.next();
        if is_reserved(name.text) {
            self.issues.add(offset, format!("reserved identifier: {}", name.text));
        }
        if !self.at("(") {
            return self.node(name.offset, Kind::Name(name.text.to_owned()));
        }
        let offset = self.next().offset;
        let args = self.arguments()?;
        self.global(offset, name.text, args)
    }

    /// Parses the items of a literal up to `close`. The last may be followed by a comma.
    fn items<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self, bool) -> Result<T, Stop>,
    ) -> Result<Vec<T>, Stop> {
        let mut items = Vec::new();
        let mut more = !self.eat(",");
        while more && !self.at(close) {
            let optional = self.eat("?");
            items.push(item(self, optional)?);
            more = self.eat(",");
        }
        if !self.at(close) && !items.is_empty() {
            self.unexpected(&format!("{{'{close}', ','}}"), self.peek(1).text == close)?;
        }
        self.expect(close)?;
        Ok(items)
    }

    fn element(&mut self, optional: bool) -> Result<Element, Stop> {
        self.expression().map(|value| Element { value: *value, optional })
    }

    fn list(&mut self) -> Parsed {
        let offset = self.next().offset;
        let items = self.items("]", Self::element)?;
        self.node(offset, Kind::List(items))
    }

    fn map(&mut self) -> Parsed {
        let offset = self.next().offset;
        let entries = self.items("}", |parser, optional| {
            let key = parser.expression()?;
            parser.expect(":")?;
            parser.element(optional).map(|value| (*key, value))
        })?;
        self.node(offset, Kind::Map(entries))
    }

    fn message(&mut self, name: &str) -> Parsed {
        let offset = self.next().offset;
        let fields = self.items("}", |parser, _| {
            if parser.peek(0).class != Class::Name {
                parser.unexpected("{'}', ',', '?', IDENTIFIER, ESC_IDENTIFIER}", false)?;
            }
            let field = parser.next().text;
            let colon = parser.peek(0).offset;
            parser.expect(":")?;
            parser.expression().map(|value| (field, colon, *value))
        })?;
        self.construct(offset, name, fields)
    }
}
