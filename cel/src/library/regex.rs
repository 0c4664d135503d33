//! Regular expressions.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use apimachinery::go::{self, Regex};

use super::strings::at_most;
use crate::meter::{Fault, Meter, NO_OVERLOAD};
use crate::value::Value::*;
use crate::value::{Outcome, Value};

overloads! { _meter;
    // The evaluator runs these itself, with a `Pattern`.
    "matches(string, string) bool" | "string::matches(string) bool" | "string::find(string) string"
        | "string::findAll(string) list<string>" | "string::findAll(string, int) list<string>",
        [] => Null;
}

/// The most patterns that are kept of those that expressions work out as they run.
const MAX_COMPUTED: usize = 64;

/// Whether the second argument of the function called `name` is a pattern.
pub fn takes_pattern(name: &str) -> bool {
    matches!(name, "matches" | "find" | "findAll")
}

/// Regular expressions by their text, so that each is compiled once.
#[derive(Default)]
pub struct Patterns(HashMap<String, Arc<Pattern>>);

impl Patterns {
    /// The pattern that an expression spells out, if its syntax is right.
    pub(crate) fn literal(&mut self, text: &str) -> Result<Arc<Pattern>, String> {
        if let Some(known) = self.0.get(text) {
            return Ok(Arc::clone(known));
        }
        go::check_regex(text)?;
        Ok(self.add(text))
    }

    /// The pattern that a run has worked out. The first run to need it pays for compiling it.
    pub(crate) fn computed(
        &mut self,
        text: &str,
        meter: &mut Meter,
    ) -> Result<Arc<Pattern>, Fault> {
        if let Some(known) = self.0.get(text) {
            return meter.work(text.len()).map(|()| Arc::clone(known));
        }
        meter.work(4096 + 64 * text.len())?;
        if self.0.len() == MAX_COMPUTED {
            self.0.clear();
        }
        let pattern = self.add(text);
        meter.work(pattern.compiled().as_ref().map_or(0, Regex::memory_usage) / 4)?;
        Ok(pattern)
    }

    fn add(&mut self, text: &str) -> Arc<Pattern> {
        let pattern = Arc::new(Pattern { text: text.to_owned(), compiled: OnceLock::new() });
        self.0.insert(text.to_owned(), Arc::clone(&pattern));
        pattern
    }
}

/// A regular expression that is compiled when it is first used.
pub struct Pattern {
    text: String,
    compiled: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    fn compiled(&self) -> &Result<Regex, String> {
        self.compiled.get_or_init(|| Regex::new(&self.text))
    }

    /// Calls the function `name` with this as its pattern.
    pub fn apply<'a>(&self, name: &str, args: &[Value<'a>], meter: &mut Meter) -> Outcome<'a> {
        let (text, limit) = match args {
            [Str(text), _] => (text, -1),
            [Str(text), _, Int(limit)] => (text, *limit),
            _ => return Err(NO_OVERLOAD),
        };
        meter.charge((text.len() + 1).div_ceil(10).saturating_mul(self.text.len().div_ceil(4)))?;
        let regex = match self.compiled() {
            Ok(regex) => regex,
            Err(error) if name == "matches" => return Err(error.clone().into()),
            Err(error) => return Err(format!("Illegal regex: {error}").into()),
        };
        match name {
            "matches" => Ok(regex.is_match(text).into()),
            "find" => Ok(regex.find_all(text, 1).concat().into()),
            _ => {
                let found = regex.find_all(text, at_most(limit));
                meter.build(2 * found.len())?;
                Ok(Vec::from_iter(found.into_iter().map(|it| Value::from(it.to_owned()))).into())
            }
        }
    }
}
