//! The values of variables.

use std::cell::RefCell;
use std::collections::HashMap;

use apimachinery::go::quote;

use super::{Budget, Program};
use crate::value::{Outcome, Value};

/// The values of the variables for any number of runs.
#[derive(Default)]
pub struct Bindings<'a> {
    pub(super) values: Vec<(&'a str, Outcome<'a>)>,
    lazy: HashMap<&'a str, RefCell<Lazy<'a>>>,
}

enum Lazy<'a> {
    Pending(&'a Program),
    Running,
    Known(Outcome<'a>),
}

impl<'a> Bindings<'a> {
    /// Binds a variable. If its value could not be read, only a run that uses it fails.
    pub fn with(mut self, name: &'a str, value: Outcome<'a>) -> Self {
        self.values.push((name, value));
        self
    }

    /// Binds the one variable whose fields are lazy, as `variables` is in an admission policy. Each
    /// field is a program, or the reason why it did not compile. It runs with these bindings when it
    /// is first used, within a call limit of its own, and its outcome is kept.
    pub fn with_lazy(
        mut self,
        name: &'a str,
        fields: impl IntoIterator<Item = (&'a str, Result<&'a Program, &'a str>)>,
    ) -> Self {
        let lazy = |(field, program): (&'a str, Result<_, &str>)| {
            let broken = |error| Lazy::Known(failure(field, "compile", error));
            (field, RefCell::new(program.map_or_else(broken, Lazy::Pending)))
        };
        self.lazy = fields.into_iter().map(lazy).collect();
        self.with(name, Ok(Value::Lazy))
    }

    /// The outcome of a lazy field, if there is one of that name.
    pub(super) fn resolve(
        &self,
        field: &str,
        budget: &mut Budget,
        nesting: usize,
    ) -> Option<Outcome<'a>> {
        let state = self.lazy.get(field)?;
        let outcome = match state.replace(Lazy::Running) {
            Lazy::Known(outcome) => outcome,
            Lazy::Running => return Some(failure(field, "evaluate", "it depends on itself")),
            Lazy::Pending(program) => program
                .run_within(self, budget, nesting)
                .or_else(|fault| failure(field, "evaluate", &fault.to_string())),
        };
        state.replace(Lazy::Known(outcome.clone()));
        Some(outcome)
    }
}

fn failure<'a>(field: &str, stage: &str, cause: &str) -> Outcome<'a> {
    Err(format!("composited variable {} fails to {stage}: {cause}", quote(field)).into())
}
