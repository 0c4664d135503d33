//! Splits a rule into tokens.

use super::{Issues, Literal};

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "[", "]", "{", "}", "(", ")", ".", ",", "-", "!",
    "?", ":", "+", "*", "/", "%",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Punctuation, an operator, or the keyword `in`.
    Symbol,
    /// `true`, `false` or `null`.
    Constant,
    Name,
    /// A name in backticks.
    QuotedName,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

/// A token's class and length, or how many bytes were good before one that no token allows.
type Scan = Result<(Class, usize), usize>;

/// The tokens of `source`, the last of which is [`Class::End`]. Text that is no token is reported
/// and left out.
pub fn tokenize<'a>(source: &'a str, issues: &mut Issues) -> Vec<Token<'a>> {
    let mut tokens = Vec::new();
    let mut rest = source;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0c']);
        let offset = source.len() - rest.len();
        if rest.is_empty() {
            tokens.push(Token { class: Class::End, text: "<EOF>", offset });
            return tokens;
        }
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|c| c != '\n');
            continue;
        }
        let scanned = scan(rest.as_bytes());
        let length = scanned.map_or_else(|good| rest.ceil_char_boundary(good + 1), |(_, end)| end);
        let (text, after) = rest.split_at(length);
        match scanned {
            Ok((class, _)) => tokens.push(Token { class, text, offset }),
            Err(_) => {
                issues.add(offset, format!("Syntax error: token recognition error at: '{text}'"));
            }
        }
        rest = after;
    }
}

fn scan(input: &[u8]) -> Scan {
    match input {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Ok(scan_number(input)),
        [b'"' | b'\'', ..] => scan_string(input, 0, false).map(|end| (Class::String, end)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Ok(scan_word(input)),
        [b'`', ..] => {
            let end = run(input, 1, |b| b.is_ascii_alphanumeric() || b"_.-/ ".contains(b));
            let closed = end > 1 && input.get(end) == Some(&b'`');
            if closed { Ok((Class::QuotedName, end + 1)) } else { Err(end) }
        }
        _ => match SYMBOLS.iter().find(|symbol| input.starts_with(symbol.as_bytes())) {
            Some(symbol) => Ok((Class::Symbol, symbol.len())),
            None => Err(usize::from(matches!(input, [b'=' | b'&' | b'|', ..]))),
        },
    }
}

/// Where the run of bytes that starts at `from` and passes `test` ends.
fn run(input: &[u8], from: usize, test: impl Fn(&u8) -> bool) -> usize {
    from + input.iter().skip(from).take_while(|byte| test(byte)).count()
}

fn scan_word(input: &[u8]) -> (Class, usize) {
    let end = run(input, 0, |byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let (class, raw) = match input[..end] {
        [b'r' | b'R'] => (Class::String, true),
        [b'b' | b'B'] => (Class::Bytes, false),
        [b'b' | b'B', b'r' | b'R'] => (Class::Bytes, true),
        _ => {
            return match &input[..end] {
                b"true" | b"false" | b"null" => (Class::Constant, end),
                b"in" => (Class::Symbol, end),
                _ => (Class::Name, end),
            };
        }
    };
    scan_string(input, end, raw).map_or((Class::Name, end), |end| (class, end))
}

fn scan_number(input: &[u8]) -> (Class, usize) {
    let integer = |end: usize| match input.get(end) {
        Some(b'u' | b'U') => (Class::Uint, end + 1),
        _ => (Class::Int, end),
    };
    if matches!(input, [b'0', b'x', digit, ..] if digit.is_ascii_hexdigit()) {
        return integer(run(input, 2, u8::is_ascii_hexdigit));
    }
    let digits = |from| run(input, from, u8::is_ascii_digit);
    let whole = digits(0);
    let fraction = match input[whole..] {
        [b'.', b'0'..=b'9', ..] => digits(whole + 1),
        _ => whole,
    };
    let end = match input[fraction..] {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            digits(fraction + 2)
        }
        _ => fraction,
    };
    if end == whole { integer(end) } else { (Class::Double, end) }
}

/// The end of the string whose opening quote is at `start`.
fn scan_string(input: &[u8], start: usize, raw: bool) -> Result<usize, usize> {
    let Some(&quote @ (b'"' | b'\'')) = input.get(start) else { return Err(start) };
    let scan_to = |delimiter: &[u8]| {
        let mut at = start + delimiter.len();
        while !input[at..].starts_with(delimiter) {
            at += match input.get(at) {
                None => return Err(at),
                Some(b'\n' | b'\r') if delimiter.len() == 1 => return Err(at),
                Some(b'\\') if !raw => scan_escape(&input[at..]).map_err(|good| at + good)?,
                Some(_) => 1,
            };
        }
        Ok(at + delimiter.len())
    };
    if input[start..].starts_with(&[quote; 3]) {
        return scan_to(&[quote; 3]).or(Ok(start + 2));
    }
    scan_to(&[quote])
}

fn scan_escape(input: &[u8]) -> Result<usize, usize> {
    let (length, radix) = match input.get(1) {
        Some(byte) if b"abfnrtv\"'\\?`".contains(byte) => return Ok(2),
        Some(b'0'..=b'3') => (4, 8),
        Some(b'x' | b'X') => (4, 16),
        Some(b'u') => (6, 16),
        Some(b'U') => (10, 16),
        _ => return Err(1),
    };
    let end = run(&input[..input.len().min(length)], 2, |byte| char::from(*byte).is_digit(radix));
    if end == length { Ok(length) } else { Err(end) }
}

impl Token<'_> {
    /// The value of a literal token, with `sign` put before a number.
    pub fn literal(&self, sign: &str) -> Result<Literal, &'static str> {
        let digits = self.text.trim_end_matches(['u', 'U']);
        let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16));
        match self.class {
            Class::Int => i64::from_str_radix(&format!("{sign}{digits}"), radix)
                .map(Literal::Int)
                .or(Err("invalid int literal")),
            Class::Uint => u64::from_str_radix(digits, radix)
                .map(Literal::Uint)
                .or(Err("invalid uint literal")),
            Class::Double => match format!("{sign}{digits}").parse() {
                Ok(number) if f64::is_finite(number) => Ok(Literal::Double(number)),
                _ => Err("invalid double literal"),
            },
            Class::String => unquote(self.text, false)
                .map(|bytes| Literal::String(String::from_utf8_lossy(&bytes).into_owned())),
            Class::Bytes => unquote(&self.text[1..], true).map(Literal::Bytes),
            _ if self.text == "null" => Ok(Literal::Null),
            _ => Ok(Literal::Bool(self.text == "true")),
        }
    }
}

/// The content of a string token, whose form the scanner has checked.
fn unquote(token: &str, bytes: bool) -> Result<Vec<u8>, &'static str> {
    let quoted = token.trim_start_matches(['r', 'R']);
    let triple = quoted.starts_with("'''") || quoted.starts_with("\"\"\"");
    let quotes = if triple { 3 } else { 1 };
    let body = quoted[quotes..quoted.len() - quotes].replace("\r\n", "\n").replace('\r', "\n");
    if quoted.len() < token.len() {
        return Ok(body.into_bytes());
    }
    let mut content = Vec::with_capacity(body.len());
    let mut rest = body.as_str();
    while let Some(backslash) = rest.find('\\') {
        let (plain, escape) = rest.split_at(backslash);
        content.extend(plain.bytes());
        let length = scan_escape(escape.as_bytes()).or(Err("unable to unescape string"))?;
        let number = |from, radix| u32::from_str_radix(&escape[from..length], radix).ok();
        let code = match escape.as_bytes()[1] {
            b'u' | b'U' if bytes => return Err("unable to unescape string"),
            b'x' | b'X' | b'u' | b'U' => number(2, 16),
            b'0'..=b'3' => number(1, 8),
            letter => {
                let control = b"abtnvfr".iter().zip(7..).find(|(name, _)| **name == letter);
                Some(control.map_or(letter.into(), |(_, code)| code))
            }
        };
        match code.and_then(char::from_u32).ok_or("invalid unicode code point")? {
            byte if bytes => content.push(byte as u8),
            character => content.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
        rest = &escape[length..];
    }
    content.extend(rest.bytes());
    Ok(content)
}
