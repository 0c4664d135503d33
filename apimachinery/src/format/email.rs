//! The format `email`: one address of RFC 5322, as far as Go's `net/mail` reads it.
//!
//! Each function takes its part off the start of the text, and returns the rest.

use std::net::IpAddr;

pub(super) fn is_address(text: &str) -> bool {
    let rest = mailbox(text).or_else(|| group_of_one(text));
    rest.and_then(comments) == Some("")
}

/// `a@example.com`, or `Name <a@example.com>`.
fn mailbox(text: &str) -> Option<&str> {
    addr_spec(text).or_else(|| {
        let rest = phrase(text).unwrap_or(spaces(text));
        addr_spec(rest.strip_prefix('<')?)?.strip_prefix('>')
    })
}

/// `Name: a@example.com;`
fn group_of_one(text: &str) -> Option<&str> {
    comments(mailbox(phrase(text)?.strip_prefix(':')?)?)?.strip_prefix(';')
}

fn addr_spec(text: &str) -> Option<&str> {
    let text = spaces(text);
    let rest = dot_atom(text).or_else(|| quoted(text).filter(|_| !text.starts_with("\"\"")))?;
    let domain = spaces(rest.strip_prefix('@')?);
    match domain.strip_prefix('[') {
        Some(literal) => {
            let (address, rest) = literal.split_once(']')?;
            address.parse::<IpAddr>().ok().map(|_| rest)
        }
        None => dot_atom(domain),
    }
}

/// One word or more, with the comments between and after them.
fn phrase(text: &str) -> Option<&str> {
    let word = |text| atom(text).or_else(|| quoted(text));
    let mut rest = comments(word(spaces(text))?)?;
    while let Some(after) = word(rest) {
        rest = comments(after)?;
    }
    Some(rest)
}

fn atom(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c| is_visible(c) && !r#"()<>[]:;@\,""#.contains(c));
    (rest.len() < text.len()).then_some(rest)
}

fn dot_atom(text: &str) -> Option<&str> {
    let rest = atom(text)?;
    text.strip_suffix(rest)?.split('.').all(|part| !part.is_empty()).then_some(rest)
}

fn quoted(text: &str) -> Option<&str> {
    let mut chars = text.strip_prefix('"')?.chars();
    loop {
        let c = match chars.next()? {
            '"' => return Some(chars.as_str()),
            '\\' => chars.next()?,
            c => c,
        };
        if !is_visible(c) && !matches!(c, ' ' | '\t') {
            return None;
        }
    }
}

/// Any spaces and `(comments)`, which may nest.
fn comments(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    let mut depth = 0;
    loop {
        let rest = chars.as_str();
        match (chars.next(), depth) {
            (Some('('), _) => depth += 1,
            (Some(' ' | '\t'), _) => {}
            (_, 0) => return Some(rest),
            (None, _) => return None,
            (Some(')'), _) => depth -= 1,
            (Some('\\'), _) => drop(chars.next()),
            (Some(_), _) => {}
        }
    }
}

fn spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_visible(c: char) -> bool {
    c.is_ascii_graphic() || !c.is_ascii()
}
