//! Single characters and classes of them.

use super::{NOTHING, Translator, fault};

const BAD_CLASS: &str = "invalid character class range";
const FOUR_LETTER_SCRIPTS: [&str; 9] =
    ["ahom", "cham", "kawi", "lisu", "miao", "modi", "newa", "thai", "toto"];
const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

impl<'a> Translator<'a> {
    /// Reads `\d`, `\pL` and their like.
    pub(super) fn escaped_class(&mut self) -> Result<Option<String>, String> {
        let start = self.rest;
        let Some(&[b'\\', letter]) = start.as_bytes().first_chunk() else { return Ok(None) };
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            b'd' => Some("0-9"),
            b's' => Some(r"\t\n\f\r "),
            b'w' => Some("0-9A-Za-z_"),
            b'p' => None,
            _ => return Ok(None),
        };
        self.rest = &start[2..];
        let members = match members {
            Some(members) => members.to_owned(),
            None => {
                let (name, rest) = match self.rest.strip_prefix('{') {
                    Some(braced) => braced.split_once('}').unwrap_or_default(),
                    None => self.rest.split_at(self.rest.ceil_char_boundary(1)),
                };
                self.rest = rest;
                negated ^= name.starts_with('^');
                unicode_class(name.strip_prefix('^').unwrap_or(name))
                    .ok_or_else(|| self.fault_since(BAD_CLASS, start))?
            }
        };
        Ok(Some(format!("[{}{members}]", if negated { "^" } else { "" })))
    }

    /// Reads one character, plain or escaped. Only inside `class` can the input end here.
    pub(super) fn character(&mut self, class: &str) -> Result<u32, String> {
        let start = self.rest;
        let first = self.next().ok_or_else(|| fault("missing closing ]", class))?;
        if first != '\\' {
            return Ok(first.into());
        }
        let c = self.next().ok_or_else(|| fault("trailing backslash at end of expression", ""))?;
        let octal_digit = |text: &str| text.chars().next()?.to_digit(8);
        let code = match c {
            '0'..='7' if c == '0' || octal_digit(self.rest).is_some() => {
                let mut code = u32::from(c) - u32::from('0');
                for _ in 0..2 {
                    let Some(digit) = octal_digit(self.rest) else { break };
                    code = code * 8 + digit;
                    self.next();
                }
                Some(code)
            }
            'x' => self.hex_code(),
            'a' => Some(0x07),
            't' => Some(0x09),
            'n' => Some(0x0a),
            'v' => Some(0x0b),
            'f' => Some(0x0c),
            'r' => Some(0x0d),
            _ => (c.is_ascii() && !c.is_ascii_alphanumeric()).then_some(c.into()),
        };
        code.ok_or_else(|| self.fault_since("invalid escape sequence", start))
    }

    fn hex_code(&mut self) -> Option<u32> {
        if !self.eat("{") {
            let (high, low) = (self.next(), self.next());
            return Some(high?.to_digit(16)? * 16 + low?.to_digit(16)?);
        }
        let mut code = self.next()?.to_digit(16)?;
        while !self.eat("}") {
            code = code * 16 + self.next()?.to_digit(16)?;
            if code > u32::from(char::MAX) {
                return None;
            }
        }
        Some(code)
    }

    pub(super) fn class(&mut self, start: &str) -> Result<(), String> {
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        loop {
            class += &self.class_member(start)?;
            if self.eat("]") {
                self.atom(&(class + "]"));
                return Ok(());
            }
        }
    }

    /// The name in a leading `[:name:]`, and what follows it.
    fn posix_class(&mut self) -> Option<(&'a str, &'a str)> {
        let inside = self.rest.strip_prefix("[:").filter(|_| !self.has_no_more_posix_classes)?;
        let found = inside.split_once(":]");
        self.has_no_more_posix_classes = found.is_none();
        found
    }

    fn class_member(&mut self, class: &str) -> Result<String, String> {
        let start = self.rest;
        if let Some((name, rest)) = self.posix_class() {
            self.rest = rest;
            let plain = name.strip_prefix('^').unwrap_or(name);
            if !POSIX_CLASSES.split(' ').any(|known| known == plain) {
                return Err(self.fault_since(BAD_CLASS, start));
            }
            return Ok(format!("[:{name}:]"));
        }
        if let Some(members) = self.escaped_class()? {
            return Ok(members);
        }
        let low = self.character(class)?;
        let is_range = self.rest.len() > 1 && !self.rest.starts_with("-]") && self.eat("-");
        let high = if is_range { self.character(class)? } else { low };
        if high < low {
            return Err(self.fault_since(BAD_CLASS, start));
        }
        // Surrogates never occur in text, and the crate refuses to name them.
        let low = char::from_u32(low).map_or(0xe000, u32::from);
        let high = char::from_u32(high).map_or(0xd7ff, u32::from);
        Ok(if low > high { NOTHING.into() } else { format!(r"\x{{{low:x}}}-\x{{{high:x}}}") })
    }
}

/// The members of a general category or a script. Case, spaces, `_` and `-` in `name` don't count.
fn unicode_class(name: &str) -> Option<String> {
    let name = name.replace([' ', '_', '-'], "").to_ascii_lowercase();
    if matches!(&*name, "cs" | "surrogate") {
        return Some(NOTHING.into());
    }
    // The crate also takes a prefix `is`, and the four-letter codes of scripts.
    if name.starts_with("is") || !name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    let may_be_script = name.len() != 4 || FOUR_LETTER_SCRIPTS.contains(&&*name);
    let properties = ["gc", "sc"].into_iter().take(1 + usize::from(may_be_script));
    let mut classes = properties.map(|property| format!(r"\p{{{property}={name}}}"));
    classes.find(|class| regex_syntax::parse(class).is_ok())
}
