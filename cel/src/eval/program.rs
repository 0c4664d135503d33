//! An expression that is ready to run, and what it may spend.

use super::{Bindings, Evaluator};
use crate::library::{Patterns, takes_pattern};
use crate::meter::Fault;
use crate::syntax::{Expr, Kind};
use crate::value::Outcome;

/// How deep a program and the lazy variables that it waits for may nest together.
const MAX_NESTING: usize = 300;

/// An expression that is ready to run.
pub struct Program {
    tree: Expr,
}

impl Program {
    pub(crate) fn new(tree: Expr) -> Self {
        Self { tree }
    }

    /// Whether its work grows only in step with its text and its variables: it has no loop, pairs no
    /// items or characters, and compiles no pattern as it runs.
    pub fn is_linear(&self) -> bool {
        !self.tree.contains(&|expr| match &expr.kind {
            Kind::Loop(_) => true,
            Kind::Call(call) if takes_pattern(&call.name) => call.prepared.get().is_none(),
            Kind::Call(call) => {
                call.name.starts_with("sets.") || matches!(&*call.name, "replace" | "join")
            }
            _ => false,
        })
    }

    /// The expression's value. A run stops at a cost of 1,000,000, and `budget` pays for it.
    pub fn run<'a>(&'a self, bindings: &Bindings<'a>, budget: &mut Budget) -> Outcome<'a> {
        self.run_within(bindings, budget, 0)
    }

    pub(super) fn run_within<'a>(
        &'a self,
        bindings: &Bindings<'a>,
        budget: &mut Budget,
        outer_nesting: usize,
    ) -> Outcome<'a> {
        let nesting = outer_nesting + self.tree.height + 1;
        if nesting > MAX_NESTING {
            return Err(format!("variables are nested more than {MAX_NESTING} deep").into());
        }
        budget.left.ok_or(Fault::OutOfBudget)?;
        let mut evaluator = Evaluator::new(bindings, budget, nesting);
        let outcome = evaluator.eval(&self.tree);
        let (price, spent) = (evaluator.meter.price(), evaluator.meter.spent());
        budget.price = budget.price.saturating_add(price);
        budget.left = budget.left.and_then(|left| left.checked_sub(spent));
        budget.left.map_or(Err(Fault::OutOfBudget), |_| outcome)
    }
}

/// What the runs for one request may cost together. Once it is overdrawn, every run fails.
pub struct Budget {
    left: Option<u64>,
    price: u64,
    /// The patterns that runs have worked out, and paid to compile.
    pub(super) patterns: Patterns,
}

impl Budget {
    /// A budget of `limit` units.
    pub fn new(limit: u64) -> Self {
        Self { left: Some(limit), price: 0, patterns: Patterns::default() }
    }

    /// What the runs so far have cost at Kubernetes' prices.
    pub fn price(&self) -> u64 {
        self.price
    }
}
