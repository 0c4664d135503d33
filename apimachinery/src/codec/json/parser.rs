//! A recursive-descent parser that fails in the words of Go's `encoding/json`.

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::{DecodeError, Duplicates, Parsed, stored_number};
use crate::field::FieldPath;
use crate::go;

// Boxed, so that the results of the hot path stay small.
type Result<T, E = Box<DecodeError>> = std::result::Result<T, E>;

/// Reads the documents of a text, one after the other.
pub struct Parser<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    max_depth: usize,
    duplicates: Duplicates,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, max_depth: usize) -> Self {
        Self { text, offset: 0, line: 1, max_depth, duplicates: Duplicates::default() }
    }

    /// Reads a document that nothing but white space follows.
    pub fn only_document(mut self) -> Result<Parsed, DecodeError> {
        let parsed = self.document()?;
        match self.peek_token() {
            None => Ok(parsed),
            Some(_) => Err(*self.unexpected("after top-level value")),
        }
    }

    /// Reads the next document.
    pub fn document(&mut self) -> Result<Parsed, DecodeError> {
        let value = self.value(&FieldPath::EMPTY, 0).map_err(|error| *error)?;
        Ok(Parsed { value, duplicates: self.duplicates.take() })
    }

    /// Skips white space, and returns the text that is left.
    pub fn rest(&mut self) -> &'a str {
        self.peek_token();
        &self.text[self.offset..]
    }

    fn value(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Value> {
        match self.peek_token() {
            Some(b'"') => self.string().map(Value::String),
            Some(b'{' | b'[') if depth == self.max_depth => {
                Err(DecodeError::too_deep(self.line, self.max_depth).into())
            }
            Some(b'{') => self.object(path, depth + 1).map(Value::Object),
            Some(b'[') => self.array(path, depth + 1).map(Value::Array),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.literal("true", Value::Bool(true)),
            Some(b'f') => self.literal("false", Value::Bool(false)),
            Some(b'n') => self.literal("null", Value::Null),
            _ => Err(self.unexpected("looking for beginning of value")),
        }
    }

    fn object(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Map<String, Value>> {
        self.offset += 1;
        let mut fields = Map::new();
        if self.eat_token(b'}') {
            return Ok(fields);
        }
        loop {
            if self.peek_token() != Some(b'"') {
                return Err(self.unexpected("looking for beginning of object key string"));
            }
            let line = self.line;
            let entry = fields.entry(self.string()?);
            self.expect_token(b':', "after object key")?;
            let path = FieldPath::Field(path, entry.key());
            if matches!(entry, Entry::Occupied(_)) {
                self.duplicates.record(path, line, false);
            }
            let value = self.value(&path, depth)?;
            *entry.or_insert(Value::Null) = value;
            if !self.eat_token(b',') {
                self.expect_token(b'}', "after object key:value pair")?;
                return Ok(fields);
            }
        }
    }

    fn array(&mut self, path: &FieldPath<'_>, depth: usize) -> Result<Vec<Value>> {
        self.offset += 1;
        let mut items = Vec::new();
        if self.eat_token(b']') {
            return Ok(items);
        }
        loop {
            items.push(self.value(&FieldPath::Index(path, items.len()), depth)?);
            if !self.eat_token(b',') {
                self.expect_token(b']', "after array element")?;
                return Ok(items);
            }
        }
    }

    fn string(&mut self) -> Result<String> {
        self.offset += 1;
        let mut string = self.unescaped_run().to_owned();
        while self.eat(b'\\') {
            string.push(self.escape()?);
            string.push_str(self.unescaped_run());
        }
        if self.eat(b'"') { Ok(string) } else { Err(self.unexpected("in string literal")) }
    }

    fn unescaped_run(&mut self) -> &'a str {
        self.take_while(|byte| byte >= b' ' && byte != b'"' && byte != b'\\')
    }

    fn escape(&mut self) -> Result<char> {
        let escaped = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.unexpected("in string escape code")),
        };
        self.offset += 1;
        Ok(escaped)
    }

    /// Reads `uXXXX`, and the second half of a surrogate pair. A lone half becomes U+FFFD.
    fn unicode_escape(&mut self) -> Result<char> {
        let first = self.code_unit()?;
        if let Some(character) = char::from_u32(first.into()) {
            return Ok(character);
        }
        let after_first = self.offset;
        if self.eat(b'\\')
            && self.peek() == Some(b'u')
            && let Some(Ok(character)) = char::decode_utf16([first, self.code_unit()?]).next()
        {
            return Ok(character);
        }
        self.offset = after_first;
        Ok(char::REPLACEMENT_CHARACTER)
    }

    fn code_unit(&mut self) -> Result<u16> {
        self.offset += 1;
        let mut unit = 0;
        for _ in 0..4 {
            let digit = self.peek().and_then(|byte| char::from(byte).to_digit(16));
            let digit =
                digit.ok_or_else(|| self.unexpected("in \\u hexadecimal character escape"))?;
            unit = unit << 4 | digit as u16;
            self.offset += 1;
        }
        Ok(unit)
    }

    fn number(&mut self) -> Result<Value> {
        let start = self.offset;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits("in numeric literal")?;
        }
        if self.eat(b'.') {
            self.digits("after decimal point in numeric literal")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            if !self.eat(b'+') {
                self.eat(b'-');
            }
            self.digits("in exponent of numeric literal")?;
        }
        let literal = &self.text[start..self.offset];
        if let Ok(integer) = literal.parse::<i64>() {
            return Ok(integer.into());
        }
        match literal.parse::<f64>() {
            Ok(float) if float.is_finite() => Ok(stored_number(float)),
            _ => Err(self.error(format!(
                "json: cannot unmarshal number {literal} into Go value of type float64"
            ))),
        }
    }

    fn digits(&mut self, context: &str) -> Result<()> {
        match self.take_while(|byte| byte.is_ascii_digit()) {
            "" => Err(self.unexpected(context)),
            _ => Ok(()),
        }
    }

    fn literal(&mut self, word: &str, value: Value) -> Result<Value> {
        match word.bytes().find(|&byte| !self.eat(byte)).map(char::from) {
            Some(letter) => {
                Err(self.unexpected(&format!("in literal {word} (expecting '{letter}')")))
            }
            None => Ok(value),
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.offset += usize::from(found);
        found
    }

    /// `accept` must treat all bytes beyond ASCII alike, so that no character is cut in two.
    fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.offset..];
        let length = rest.bytes().position(|byte| !accept(byte)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    fn peek_token(&mut self) -> Option<u8> {
        loop {
            match self.peek()? {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' => {}
                byte => return Some(byte),
            }
            self.offset += 1;
        }
    }

    fn eat_token(&mut self, byte: u8) -> bool {
        self.peek_token();
        self.eat(byte)
    }

    fn expect_token(&mut self, byte: u8, context: &str) -> Result<()> {
        if self.eat_token(byte) { Ok(()) } else { Err(self.unexpected(context)) }
    }

    #[cold]
    fn unexpected(&self, context: &str) -> Box<DecodeError> {
        // At the end Go tries a space, which only a number, a literal or an escape objects to.
        let space_is_invalid = context != "in string literal"
            && (context.starts_with("in ") || context.ends_with("numeric literal"));
        let shown = match self.peek().or(space_is_invalid.then_some(b' ')) {
            None => return self.error("unexpected end of JSON input".to_owned()),
            Some(b'\'') => "\\'".to_owned(),
            Some(b'"') => "\"".to_owned(),
            Some(byte) => go::quote(&char::from(byte).to_string()).replace('"', ""),
        };
        self.error(format!("invalid character '{shown}' {context}"))
    }

    fn error(&self, problem: String) -> Box<DecodeError> {
        Box::new(DecodeError::new(self.line, problem))
    }
}
