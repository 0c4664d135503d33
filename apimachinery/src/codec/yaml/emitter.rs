//! Prints values in the layout of `kubectl get -o yaml`.

use std::iter::repeat_n;

use serde_json::{Map, Value};

use super::{key_order, scalar};
use crate::go;

const INDENT: usize = 2;
/// A string is folded at the first space beyond this column.
const WIDTH: usize = 80;
/// A longer key is written as `? key`.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

pub(super) fn emit(value: &Value) -> String {
    let mut emitter = Emitter::default();
    emitter.node(value, 0);
    emitter.start_line(0);
    emitter.out
}

#[derive(Default)]
struct Emitter {
    out: String,
    column: usize,
}

impl Emitter {
    /// Writes a value from the current column on. Further lines begin at `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Object(fields) if !fields.is_empty() => self.mapping(fields, indent),
            Value::Array(items) if !items.is_empty() => self.sequence(items, indent),
            Value::String(text) => self.string(text, Some(indent.max(INDENT))),
            Value::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
                Some(float) => self.write(&go::format_float(float)),
                None => self.write(&number.to_string()),
            },
            _ => self.write(&value.to_string()),
        }
    }

    fn sequence(&mut self, items: &[Value], indent: usize) {
        for item in items {
            self.start_line(indent);
            self.write("- ");
            self.node(item, indent + INDENT);
        }
    }

    fn mapping(&mut self, fields: &Map<String, Value>, indent: usize) {
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by(|(left, _), (right, _)| key_order::compare(left, right));
        for (key, value) in fields {
            self.start_line(indent);
            if key.len() > MAX_SIMPLE_KEY_BYTES || key.contains(['\n', '\r']) {
                self.write("? ");
                self.string(key, Some(indent + INDENT));
                self.start_line(indent);
                self.write(": ");
                self.node(value, indent + INDENT);
                continue;
            }
            self.string(key, None);
            self.put(':');
            match value {
                Value::Array(items) if !items.is_empty() => self.sequence(items, indent),
                Value::Object(fields) if !fields.is_empty() => {
                    self.put('\n');
                    self.mapping(fields, indent + INDENT);
                }
                _ => {
                    self.put(' ');
                    self.node(value, indent + INDENT);
                }
            }
        }
    }

    /// Writes a string. Without an `indent` it stays on one line.
    fn string(&mut self, text: &str, indent: Option<usize>) {
        match (Style::of(text), indent) {
            (Style::Plain, _) => self.folded(text, indent, Self::put),
            (Style::Literal, Some(indent)) => self.literal(text, indent),
            (Style::SingleQuoted, _) => {
                self.put('\'');
                self.folded(text, indent, |emitter, character| match character {
                    '\'' => emitter.write("''"),
                    _ => emitter.put(character),
                });
                self.put('\'');
            }
            (Style::DoubleQuoted | Style::Literal, _) => self.double_quoted(text, indent),
        }
    }

    /// Writes each character with `put`, but for the lone spaces at which the line is folded.
    fn folded(&mut self, text: &str, indent: Option<usize>, put: impl Fn(&mut Self, char)) {
        for (index, character) in text.char_indices() {
            match self.fold_at(text, index, indent) {
                Some(indent) if !text[index..].starts_with("  ") => self.fold(indent),
                _ => put(self, character),
            }
        }
    }

    fn double_quoted(&mut self, text: &str, indent: Option<usize>) {
        self.put('"');
        for (index, character) in text.char_indices() {
            if let Some(indent) = self.fold_at(text, index, indent) {
                self.fold(indent);
                if text[index..].starts_with("  ") {
                    self.put('\\');
                }
            } else if is_printable(character) && !matches!(character, '"' | '\\') {
                self.put(character);
            } else {
                self.write(&escape(character));
            }
        }
        self.put('"');
    }

    /// The next line's indentation, if the line is full and a run of inner spaces begins here.
    fn fold_at(&self, text: &str, index: usize, indent: Option<usize>) -> Option<usize> {
        indent.filter(|_| {
            self.column > WIDTH
                && index > 0
                && matches!(text.as_bytes()[index - 1..], [before, b' ', _, ..] if before != b' ')
        })
    }

    fn fold(&mut self, indent: usize) {
        self.put('\n');
        self.start_line(indent);
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put('|');
        if text.starts_with([' ', '\n']) {
            self.write(&INDENT.to_string());
        }
        match text.strip_suffix('\n') {
            None => self.put('-'),
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => self.put('+'),
            Some(_) => {}
        }
        self.put('\n');
        for line in text.split_terminator('\n') {
            if !line.is_empty() {
                self.start_line(indent);
                self.write(line);
            }
            self.put('\n');
        }
    }

    /// Moves to column `indent`: on this line if it holds no more than the `- ` of a parent.
    fn start_line(&mut self, indent: usize) {
        if self.column > indent {
            self.put('\n');
        }
        self.out.extend(repeat_n(' ', indent - self.column));
        self.column = indent;
    }

    fn put(&mut self, character: char) {
        self.out.push(character);
        self.column = if character == '\n' { 0 } else { self.column + 1 };
    }

    /// Writes a text that has no line break.
    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }
}

enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

impl Style {
    /// The plainest style that keeps the text a string, and unchanged.
    fn of(text: &str) -> Self {
        if !text.chars().all(|character| character == '\n' || is_printable(character)) {
            Self::DoubleQuoted
        } else if text.contains('\n') {
            let has_trailing_space = text.split('\n').any(|line| line.ends_with(' '));
            if has_trailing_space { Self::DoubleQuoted } else { Self::Literal }
        } else if scalar::is_ambiguous(text) {
            Self::DoubleQuoted
        } else if looks_like_syntax(text) {
            Self::SingleQuoted
        } else {
            Self::Plain
        }
    }
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || matches!(text.as_bytes(), [b'-' | b'?'] | [b'-' | b'?', b' ', ..])
        || text.starts_with("---")
        || text.starts_with("...")
        || text.ends_with([' ', ':'])
        || text.as_bytes().windows(2).any(|pair| matches!(pair, b": " | b" #"))
}

fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn escape(character: char) -> String {
    let letter = match character {
        '"' | '\\' => character,
        '\0' => '0',
        '\u{7}' => 'a',
        '\u{8}' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\u{b}' => 'v',
        '\u{c}' => 'f',
        '\r' => 'r',
        '\u{1b}' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        ..='\u{ff}' => return format!("\\x{:02X}", u32::from(character)),
        ..='\u{ffff}' => return format!("\\u{:04X}", u32::from(character)),
        _ => return format!("\\U{:08X}", u32::from(character)),
    };
    format!("\\{letter}")
}
