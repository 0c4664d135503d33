//! The parser's way through its tokens, and its words for one that it didn't expect.

use super::{Parser, Stop};
use crate::syntax::lexer::{Class, Token};

/// The tokens that can start an operand, as messages list them.
pub const OPERAND: &str = "{'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, \
                       NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER}";

pub fn starts_operand(token: Token) -> bool {
    match token.class {
        Class::Symbol => matches!(token.text, "[" | "{" | "(" | "." | "-" | "!"),
        Class::End | Class::QuotedName => false,
        _ => true,
    }
}

impl<'a> Parser<'a> {
    pub(super) fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.peek(0);
        self.position += 1;
        token
    }

    pub(super) fn at(&self, symbol: &str) -> bool {
        self.peek(0).text == symbol
    }

    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.at(symbol);
        self.position += usize::from(found);
        found
    }

    fn syntax_error(&mut self, offset: usize, message: &str) -> Stop {
        let message = message.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t");
        self.issues.add(offset, format!("Syntax error: {message}"));
        Stop
    }

    /// Reports the next token, which is skipped if it is merely `extra`.
    pub(super) fn unexpected(&mut self, wanted: &str, extra: bool) -> Result<(), Stop> {
        let Token { text, offset, .. } = self.next();
        let fault = if extra { "extraneous" } else { "mismatched" };
        let stop = self.syntax_error(offset, &format!("{fault} input '{text}' expecting {wanted}"));
        if extra { Ok(()) } else { Err(stop) }
    }

    /// Reports that the tokens from `start` to the next one fit no production.
    pub(super) fn no_alternative(&mut self, start: usize) -> Stop {
        let seen = self.tokens.iter().take(self.position + 1).skip(start);
        let text: String = seen.filter(|t| t.class != Class::End).map(|t| t.text).collect();
        self.syntax_error(self.peek(0).offset, &format!("no viable alternative at input '{text}'"))
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Result<(), Stop> {
        if self.eat(symbol) {
            return Ok(());
        }
        let found = self.peek(0);
        let extra = self.peek(1).text == symbol;
        let (wanted, missing) = match symbol {
            "<EOF>" => (symbol.to_owned(), false),
            ":" => ("':'".to_owned(), starts_operand(found)),
            _ => (format!("'{symbol}'"), found.class == Class::End && self.depth == 1),
        };
        if missing && !extra {
            self.syntax_error(found.offset, &format!("missing {wanted} at '{}'", found.text));
            return Ok(());
        }
        self.unexpected(&wanted, extra)?;
        self.position += 1;
        Ok(())
    }
}
