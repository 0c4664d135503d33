//! Regular expressions.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use apimachinery::go;
use regex::Regex;

use super::strings::at_most;
use crate::cel::meter::{Fault, Meter, NO_OVERLOAD};
use crate::cel::value::Value::*;
use crate::cel::value::{Outcome, Value};

overloads! { meter;
    "matches(string, string) bool" | "string::matches(string) bool", args @ [Str(_), Str(text)] =>
        Pattern::computed(text, meter)?.apply("matches", args, meter)?;
    "string::find(string) string", args @ [Str(_), Str(text)] =>
        Pattern::computed(text, meter)?.apply("find", args, meter)?;
    "string::findAll(string) list<string>" | "string::findAll(string, int) list<string>",
        args @ ([Str(_), Str(text)] | [Str(_), Str(text), Int(_)]) =>
        Pattern::computed(text, meter)?.apply("findAll", args, meter)?;
}

/// Whether the second argument of the function called `name` is a pattern.
pub fn takes_pattern(name: &str) -> bool {
    matches!(name, "matches" | "find" | "findAll")
}

/// The literal patterns of one schema, so that rules which repeat one share it.
#[derive(Default)]
pub struct Patterns(HashMap<String, Arc<Pattern>>);

impl Patterns {
    /// The pattern `text`, if its syntax is right.
    pub fn get(&mut self, text: &str) -> Result<Arc<Pattern>, String> {
        if let Some(known) = self.0.get(text) {
            return Ok(Arc::clone(known));
        }
        go::check_regex(text)?;
        Ok(Arc::clone(self.0.entry(text.to_owned()).or_insert(Arc::new(Pattern::new(text)))))
    }
}

/// A regular expression that is compiled when it is first used.
pub struct Pattern {
    text: String,
    compiled: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), compiled: OnceLock::new() }
    }

    /// A pattern that a rule works out as it runs, and so must compile each time.
    fn computed(text: &str, meter: &mut Meter) -> Result<Self, Fault> {
        meter.work(4096 + 64 * text.len())?;
        Ok(Self::new(text))
    }

    /// Calls the function `name` with this as its pattern.
    pub fn apply<'a>(&self, name: &str, args: &[Value<'a>], meter: &mut Meter) -> Outcome<'a> {
        let (text, limit) = match args {
            [Str(text), _] => (text, -1),
            [Str(text), _, Int(limit)] => (text, *limit),
            _ => return Err(NO_OVERLOAD),
        };
        meter.charge((text.len() + 1).div_ceil(10).saturating_mul(self.text.len().div_ceil(4)))?;
        let regex = match self.compiled.get_or_init(|| go::compile_regex(&self.text)) {
            Ok(regex) => regex,
            Err(error) if name == "matches" => return Err(error.clone().into()),
            Err(error) => return Err(format!("Illegal regex: {error}").into()),
        };
        match name {
            "matches" => Ok(regex.is_match(text).into()),
            "find" => Ok(regex.find(text).map_or("", |found| found.as_str()).to_owned().into()),
            _ => {
                let matches = regex.find_iter(text).take(at_most(limit));
                let texts =
                    matches.map(|found| meter.build(2).map(|()| found.as_str().to_owned().into()));
                texts.collect::<Result<Vec<Value>, _>>().map(Value::from)
            }
        }
    }
}
