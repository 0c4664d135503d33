//! From an expression's text to a program.

use crate::checker::{self, Typing};
use crate::declaration::Declaration;
use crate::eval::{self, Program};
use crate::library::{Patterns, takes_pattern};
use crate::syntax::{self, Expr, Issues, Kind, Prepared};
use crate::types::Type;
use crate::{estimate, literals};

/// The variables that expressions may use.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: Vec<(&'static str, Type)>,
}

impl Environment {
    /// Declares a variable. It hides an earlier one of that name.
    pub fn with(mut self, name: &'static str, of: Type) -> Self {
        self.variables.push((name, of));
        self
    }

    /// Parses an expression and checks its types and its literals. The error is the report that
    /// Kubernetes puts after `compilation failed: `.
    pub fn check(&self, source: &str) -> Result<Checked, String> {
        let report = |issues: Issues| issues.render(source);
        let names: Vec<_> = self.variables.iter().map(|(name, _)| *name).collect();
        let tree = syntax::parse(source, &names).map_err(report)?;
        let typing = checker::check(&tree, self.variables.clone()).map_err(report)?;
        let issues = literals::check(&tree, &typing);
        if issues.is_empty() { Ok(Checked { tree, typing }) } else { Err(report(issues)) }
    }
}

/// An expression whose types are right.
pub struct Checked {
    tree: Expr,
    typing: Typing,
}

impl Checked {
    /// The type of its value.
    pub fn result(&self) -> Type {
        self.typing.type_of(&self.tree)
    }

    /// Whether it names `variable` anywhere.
    pub fn mentions(&self, variable: &str) -> bool {
        self.tree.contains(&|expr| matches!(&expr.kind, Kind::Name(name) if name == variable))
    }

    /// The most that Kubernetes expects one run to cost, if every variable is a `subject`.
    pub fn estimated_cost(&self, subject: &Declaration) -> u64 {
        estimate::cost(&self.tree, &self.typing, subject)
    }

    /// Makes it ready to run. Programs that are planned with the same `patterns` compile a regular
    /// expression once between them. The error is what Kubernetes puts after
    /// `program instantiation failed: `.
    pub fn plan(self, patterns: &mut Patterns) -> Result<Program, String> {
        self.prepare(&self.tree, patterns)?;
        Ok(Program::new(self.tree))
    }

    /// Tries the conversions of constants, and gives calls what can be [`Prepared`] for them.
    fn prepare(&self, expr: &Expr, patterns: &mut Patterns) -> Result<(), String> {
        for child in expr.kind.children() {
            self.prepare(child, patterns)?;
        }
        let Kind::Call(call) = &expr.kind else { return Ok(()) };
        if expr.constant {
            eval::constant(expr).map_err(|fault| fault.to_string())?;
        }
        if takes_pattern(&call.name)
            && let Some(text) = call.args.get(1).and_then(Expr::as_text)
        {
            let pattern = patterns.literal(text)?;
            call.prepared.get_or_init(|| Prepared::Pattern(pattern));
        } else if call.name == "sum"
            && let Type::Plain(name) = self.typing.type_of(expr)
        {
            call.prepared.get_or_init(|| Prepared::Sum(name));
        }
        Ok(())
    }
}
