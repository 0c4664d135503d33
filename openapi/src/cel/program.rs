//! Compiles one expression: parses it, checks it and prepares its constants.

use super::checker::{self, Checked};
use super::eval;
use super::library::regex::{Patterns, takes_pattern};
use super::literals;
use super::meter::Meter;
use super::syntax::{self, Expr, Issues, Kind, Prepared};
use super::types::{BOOL, STRING, Type};

/// An expression that is ready to run.
pub struct Program {
    pub tree: Expr,
    pub uses_old_self: bool,
}

/// What an expression is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Rule,
    Message,
}

impl Program {
    /// Compiles `source` for the given types of `self` and `oldSelf`.
    pub fn compile(
        source: &str,
        purpose: Purpose,
        (new, old): (&Type, &Type),
        patterns: &mut Patterns,
    ) -> Result<Self, String> {
        let (wanted, other_type, check_stage, plan_stage) = match purpose {
            Purpose::Rule => (BOOL, "cel expression must evaluate to a bool", "", "program"),
            Purpose::Message => (
                STRING,
                "messageExpression must evaluate to a string",
                "messageExpression ",
                "messageExpression",
            ),
        };
        let report =
            |issues: Issues| format!("{check_stage}compilation failed: {}", issues.render(source));
        let tree = syntax::parse(source).map_err(report)?;
        let checked = checker::check(&tree, new.clone(), old.clone()).map_err(report)?;
        let issues = literals::check(&tree, &checked, patterns);
        if !issues.is_empty() {
            return Err(report(issues));
        }
        if checked.type_of(&tree) != wanted {
            return Err(other_type.to_owned());
        }
        prepare(&tree, &checked, patterns)
            .map_err(|message| format!("{plan_stage} instantiation failed: {message}"))?;
        let uses_old_self = checked.uses_old_self;
        Ok(Self { tree, uses_old_self })
    }
}

/// Tries the conversions of constants, and gives calls what can be [`Prepared`] for them.
fn prepare(expr: &Expr, checked: &Checked, patterns: &mut Patterns) -> Result<(), String> {
    for child in expr.kind.children() {
        prepare(child, checked, patterns)?;
    }
    let Kind::Call(call) = &expr.kind else { return Ok(()) };
    if expr.constant {
        eval::evaluate(expr, Vec::new(), &mut Meter::default()).map_err(|e| e.to_string())?;
    }
    if takes_pattern(&call.name)
        && let Some(text) = call.args.get(1).and_then(Expr::as_text)
    {
        let pattern = patterns.get(text)?;
        call.prepared.get_or_init(|| Prepared::Pattern(pattern));
    } else if call.name == "sum"
        && let Type::Plain(name) = checked.type_of(expr)
    {
        call.prepared.get_or_init(|| Prepared::Sum(name));
    }
    Ok(())
}
