//! From an expression to its steps.

use serde_json::Value;

use super::Step;

/// How deep brackets may nest. Expressions that people write reach two or three levels.
const MAX_NESTING: usize = 16;
const OPERATOR: [char; 4] = ['!', '<', '>', '='];

/// A step, and the text after it.
type Parsed<'a> = Result<(Step, &'a str), String>;

pub(super) fn steps(mut text: &str, nesting: usize) -> Result<Vec<Step>, String> {
    if nesting > MAX_NESTING {
        return Err(format!("brackets may nest at most {MAX_NESTING} levels deep"));
    }
    let mut steps = Vec::new();
    loop {
        text = text.trim_start_matches([' ', '@', '$']);
        let Some(first) = text.chars().next().filter(|&first| first != '}') else {
            return Ok(steps);
        };
        let after_first = &text[first.len_utf8()..];
        let (step, rest) = match first {
            '.' => match after_first.strip_prefix('.') {
                Some(_) if steps.last() == Some(&Step::Descend) => {
                    return Err("invalid multiple recursive descent".to_owned());
                }
                Some(name) if name.starts_with(is_word) => {
                    steps.push(Step::Descend);
                    field(name)
                }
                Some(rest) => (Step::Descend, rest),
                None => field(after_first),
            },
            '[' => match after_first.strip_prefix("?(") {
                Some(condition) => filter(condition, nesting + 1)?,
                None => subscript(after_first, nesting + 1)?,
            },
            '"' | '\'' => quoted(after_first, first)?,
            '+' | '-' | '0'..='9' => number(text)?,
            '\r' | '\n' => return Err("unclosed action".to_owned()),
            _ if is_word(first) => word(text),
            _ => {
                let shown = if first.is_control() { String::new() } else { format!(" '{first}'") };
                let code = u32::from(first);
                return Err(format!("unrecognized character in action: U+{code:04X}{shown}"));
            }
        };
        steps.push(step);
        text = rest;
    }
}

fn is_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn ends_name(character: char) -> bool {
    " \t\r\n.,[]$@{}".contains(character)
}

/// Splits before the first character that `ends` and that no backslash protects.
fn split_unescaped(text: &str, ends: impl Fn(char) -> bool) -> (&str, &str) {
    let mut escaped = false;
    let end = text.find(|character| {
        let found = !escaped && ends(character);
        escaped = !escaped && character == '\\';
        found
    });
    text.split_at(end.unwrap_or(text.len()))
}

fn field(text: &str) -> (Step, &str) {
    match split_unescaped(text, ends_name) {
        ("*", rest) => (Step::Wildcard, rest),
        (name, rest) => (Step::Field(name.replace('\\', "")), rest),
    }
}

fn word(text: &str) -> (Step, &str) {
    let (word, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
    (word.parse().map_or(Step::Word, |boolean| Step::Literal(Value::Bool(boolean))), rest)
}

fn number(text: &str) -> Parsed<'_> {
    let digits = text.bytes().skip(1).take_while(|&byte| byte.is_ascii_digit() || byte == b'.');
    let (number, rest) = text.split_at(1 + digits.count());
    let value = number.parse::<i64>().map(Value::from).or(number.parse::<f64>().map(Value::from));
    Ok((Step::Literal(value.map_err(|_| format!("cannot parse number {number}"))?), rest))
}

fn quoted(text: &str, quote: char) -> Parsed<'_> {
    let (body, rest) = split_unescaped(text, |character| character == quote || character == '\n');
    let rest = rest.strip_prefix(quote).ok_or("unterminated quoted string")?;
    let text = unescape(body, quote)
        .ok_or_else(|| format!("unquote string {quote}{body}{quote} error invalid syntax"))?;
    Ok((Step::Literal(text.into()), rest))
}

/// Resolves the escapes of a Go string.
fn unescape(mut body: &str, quote: char) -> Option<String> {
    let mut text = String::new();
    while let Some((before, escape)) = body.split_once('\\') {
        let code = |digits: std::ops::Range<usize>, radix| {
            let code = u32::from_str_radix(escape.get(digits.clone())?, radix).ok()?;
            Some((char::from_u32(code)?, digits.end))
        };
        let (character, length) = match escape.chars().next()? {
            'a' => ('\u{7}', 1),
            'b' => ('\u{8}', 1),
            'f' => ('\u{c}', 1),
            'n' => ('\n', 1),
            'r' => ('\r', 1),
            't' => ('\t', 1),
            'v' => ('\u{b}', 1),
            'x' => code(1..3, 16)?,
            'u' => code(1..5, 16)?,
            'U' => code(1..9, 16)?,
            '0'..='3' => code(0..3, 8)?,
            same if same == '\\' || same == quote => (same, 1),
            _ => return None,
        };
        text.push_str(before);
        text.push(character);
        body = &escape[length..];
    }
    Some(text + body)
}

/// What follows `[`: an index, a slice, a quoted key, or several of them.
fn subscript(text: &str, nesting: usize) -> Parsed<'_> {
    let (inside, rest) = text
        .split_once(']')
        .filter(|(inside, _)| !inside.contains('\n'))
        .ok_or("unterminated array")?;
    let key = inside.strip_prefix('\'').and_then(|key| key.strip_suffix('\''));
    let step = if inside.contains(',') {
        let branch = |part: &str| steps(&format!("[{}]", part.trim_matches(' ')), nesting);
        Step::Union(inside.split(',').map(branch).collect::<Result<_, _>>()?)
    } else if let Some(key) = key.filter(|key| !key.contains('\'')) {
        // A quoted key is read as a path, so its dots need backslashes too.
        Step::Union(vec![steps(&format!(".{key}"), nesting)?])
    } else {
        slice(if inside == "*" { ":" } else { inside })?
    };
    Ok((step, rest))
}

fn slice(text: &str) -> Result<Step, String> {
    let parts: Vec<_> = text.split(':').collect();
    let is_index = |part: &&str| {
        part.strip_prefix('-').unwrap_or(part).bytes().all(|byte| byte.is_ascii_digit())
    };
    if parts.len() > 3 || !parts.iter().all(is_index) {
        return Err(format!("invalid array index {text}"));
    }
    let bound = |position: usize| {
        let part = parts.get(position).filter(|part| !part.is_empty());
        part.map(|part| part.parse().map_err(|_| format!("array index {part} is not a number")))
            .transpose()
    };
    Ok(match parts.len() {
        1 => Step::Index(bound(0)?.unwrap_or(0)),
        _ => Step::Slice { start: bound(0)?, end: bound(1)?, stride: bound(2)? },
    })
}

/// What follows `[?(`.
fn filter(text: &str, nesting: usize) -> Parsed<'_> {
    let (condition, rest) = split_condition(text).ok_or("unterminated filter")?;
    let rest = rest.strip_prefix(']').ok_or("unclosed array expect ]")?;
    let step = match split_comparison(condition) {
        Some((left, operator, right)) => Step::Compare {
            left: steps(left, nesting)?,
            operator: operator.to_owned(),
            right: steps(right, nesting)?,
        },
        None => Step::Exists(steps(condition, nesting)?),
    };
    Ok((step, rest))
}

/// Splits at the closing parenthesis. Only the first quoted string can hide one.
fn split_condition(text: &str) -> Option<(&str, &str)> {
    let mut from = text.find([')', '"', '\''])?;
    if let Some(quote) = text[from..].chars().next().filter(|&found| found != ')') {
        let (_, closing) = split_unescaped(&text[from + 1..], |character| character == quote);
        from = text.len() - closing.len();
    }
    let end = from + text[from..].find(')')?;
    Some((&text[..end], &text[end + 1..])).filter(|(condition, _)| !condition.contains('\n'))
}

fn split_comparison(condition: &str) -> Option<(&str, &str, &str)> {
    let (left, rest) = condition.split_at(condition.find(OPERATOR).filter(|&at| at > 0)?);
    // The right side is never empty: it takes the operator's last character if it must.
    let length = rest.find(|character| !OPERATOR.contains(&character)).unwrap_or(rest.len() - 1);
    let (operator, right) = rest.split_at(length);
    (length > 0).then_some((left, operator, right))
}
