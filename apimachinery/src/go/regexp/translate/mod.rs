//! Reads a pattern by Go's rules, and writes it out again in the `regex` crate's syntax, in a form
//! that leaves nothing to interpretation.

mod class;

use std::mem;

const MAX_REPEAT: u32 = 1000;
const MAX_DEPTH: usize = 1000;

pub const TOO_DEEP: &str = "expression nests too deeply";
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

pub fn fault(what: &str, text: &str) -> String {
    format!("error parsing regexp: {what}: `{text}`")
}

pub fn translate(pattern: &str) -> Result<String, String> {
    let mut translator = Translator { pattern, rest: pattern, ..Translator::default() };
    while translator.step()? {}
    if !translator.outer.is_empty() {
        return Err(fault("missing closing )", pattern));
    }
    Ok(translator.out)
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
    ungreedy: bool,
}

/// A stretch of the output that a repetition can apply to.
#[derive(Clone, Copy, Default)]
struct Operand {
    start: usize,
    /// The largest product of nested repeat counts inside.
    copies: u32,
}

#[derive(Default)]
struct Translator<'a> {
    pattern: &'a str,
    rest: &'a str,
    out: String,
    flags: Flags,
    group: Operand,
    outer: Vec<(Operand, Flags)>,
    operand: Option<Operand>,
    /// How many repetitions apply to the operand. There are several in `a*(?i)+`.
    repetitions: usize,
    /// The input from the previous token on, if that was a repetition.
    last_repeat: Option<&'a str>,
    /// A search for `:]` has failed, and need not be repeated.
    has_no_more_posix_classes: bool,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// A fault in the input that was read since `start`.
    fn fault_since(&self, what: &str, start: &str) -> String {
        fault(what, &start[..start.len() - self.rest.len()])
    }

    /// Translates one token, and tells whether there was one.
    fn step(&mut self) -> Result<bool, String> {
        let start = self.rest;
        let last_repeat = self.last_repeat.take();
        let Some(c) = self.next() else { return Ok(false) };
        match c {
            '(' => self.open_group(start)?,
            ')' => self.close_group()?,
            '|' => {
                self.out.push('|');
                self.end_operand();
            }
            '^' => self.atom(if self.flags.multi_line { "(?m:^)" } else { "^" }),
            '$' => self.atom(if self.flags.multi_line { "(?m:$)" } else { "$" }),
            '.' => self.atom(if self.flags.dot_matches_newline { "(?s:.)" } else { "." }),
            '[' => self.class(start)?,
            '*' => self.repeat(0, None, start, last_repeat)?,
            '+' => self.repeat(1, None, start, last_repeat)?,
            '?' => self.repeat(0, Some(1), start, last_repeat)?,
            '{' => match self.counts() {
                Some((min, max)) if max.unwrap_or(min) > MAX_REPEAT || max.unwrap_or(min) < min => {
                    return Err(self.fault_since("invalid repeat count", start));
                }
                Some((min, max)) => self.repeat(min, max, start, last_repeat)?,
                None => self.literal(c.into()),
            },
            '\\' => self.escape(start)?,
            _ => self.literal(c.into()),
        }
        Ok(true)
    }

    /// Counts the last operand towards its group, now that no repetition can follow it.
    fn end_operand(&mut self) {
        let copies = self.operand.take().map_or(1, |operand| operand.copies);
        self.group.copies = self.group.copies.max(copies);
        self.repetitions = 0;
    }

    fn atom(&mut self, text: &str) {
        self.end_operand();
        self.operand = Some(Operand { start: self.out.len(), copies: 1 });
        if self.flags.ignore_case {
            self.out.extend(["(?i:", text, ")"]);
        } else {
            self.out += text;
        }
    }

    fn literal(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(c) if c.is_alphanumeric() => self.atom(c.encode_utf8(&mut [0; 4])),
            Some(_) => self.atom(&format!(r"\x{{{code:x}}}")),
            None => self.atom(NOTHING),
        }
    }

    fn open_group(&mut self, start: &'a str) -> Result<(), String> {
        let outer_flags = self.flags;
        let named = ["?P<", "?<"].iter().find_map(|prefix| self.rest.strip_prefix(prefix));
        let mut opening = "(";
        if let Some(named) = named.filter(|named| !named.is_empty()) {
            let (name, rest) = named.split_once('>').unwrap_or_default();
            self.rest = rest;
            if name.is_empty() || !name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric()) {
                return Err(self.fault_since("invalid named capture", start));
            }
        } else if self.eat("?") {
            if self.read_flags(start)? == ')' {
                return Ok(());
            }
            opening = "(?:";
        }
        if self.outer.len() == MAX_DEPTH {
            return Err(fault(TOO_DEEP, self.pattern));
        }
        self.end_operand();
        let group = Operand { start: self.out.len(), copies: 1 };
        self.outer.push((mem::replace(&mut self.group, group), outer_flags));
        self.out += opening;
        Ok(())
    }

    /// Reads flags up to the `:` or `)` that ends them, and returns that.
    fn read_flags(&mut self, start: &str) -> Result<char, String> {
        let (mut on, mut previous) = (true, None);
        loop {
            let next = self.next();
            match next {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_matches_newline = on,
                Some('U') => self.flags.ungreedy = on,
                Some('-') if on => on = false,
                Some(end @ (':' | ')')) if previous != Some('-') => return Ok(end),
                _ => return Err(self.fault_since("invalid or unsupported Perl syntax", start)),
            }
            previous = next;
        }
    }

    fn close_group(&mut self) -> Result<(), String> {
        let (outer, flags) = self.outer.pop().ok_or_else(|| fault("unexpected )", self.pattern))?;
        self.out.push(')');
        self.flags = flags;
        self.end_operand();
        self.operand = Some(mem::replace(&mut self.group, outer));
        Ok(())
    }

    /// Reads the rest of `{n}`, `{n,}` or `{n,m}`. Anything else leaves the brace a literal.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let count = |digits: &str| {
            let plain = digits == "0" || digits.starts_with(|c| matches!(c, '1'..='9'));
            (plain && !digits.contains(',')).then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (inside, rest) = self.rest.split_at(self.rest.find(|c| !matches!(c, '0'..='9' | ','))?);
        let counts = match inside.split_once(',') {
            None => (count(inside)?, count(inside)),
            Some((min, "")) => (count(min)?, None),
            Some((min, max)) => (count(min)?, Some(count(max)?)),
        };
        self.rest = rest.strip_prefix('}')?;
        Some(counts)
    }

    fn repeat(
        &mut self,
        min: u32,
        max: Option<u32>,
        start: &'a str,
        last_repeat: Option<&str>,
    ) -> Result<(), String> {
        let lazy = self.eat("?") != self.flags.ungreedy;
        if let Some(last_repeat) = last_repeat {
            return Err(self.fault_since("invalid nested repetition operator", last_repeat));
        }
        let Some(mut operand) = self.operand else {
            return Err(self.fault_since("missing argument to repetition operator", start));
        };
        operand.copies = (operand.copies * max.unwrap_or(min.max(1))).max(1);
        if operand.copies > MAX_REPEAT {
            return Err(self.fault_since("invalid repeat count", start));
        }
        self.repetitions += 1;
        if self.repetitions > MAX_DEPTH {
            return Err(fault(TOO_DEEP, self.pattern));
        } else if self.repetitions > 1 {
            self.out.insert_str(operand.start, "(?:");
            self.out.push(')');
        }
        let max = max.map(|max| max.to_string()).unwrap_or_default();
        self.out += &format!("{{{min},{max}}}{}", if lazy { "?" } else { "" });
        self.operand = Some(operand);
        self.last_repeat = Some(start);
        Ok(())
    }

    fn escape(&mut self, start: &'a str) -> Result<(), String> {
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, assertion)) = assertions.iter().find(|(letter, _)| self.eat(letter)) {
            self.atom(assertion);
        } else if self.eat("Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            quoted.chars().for_each(|c| self.literal(c.into()));
        } else {
            self.rest = start;
            match self.escaped_class()? {
                Some(class) => self.atom(&class),
                None => self.character(start).map(|code| self.literal(code))?,
            }
        }
        Ok(())
    }
}
