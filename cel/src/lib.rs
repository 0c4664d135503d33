//! The Common Expression Language, with the libraries, prices and messages that Kubernetes gives it.
//!
//! An [`Environment`] declares variables and checks an expression against them. What is [`Checked`]
//! has a type and an estimated cost, and is planned into a [`Program`]. That runs over borrowed JSON,
//! which [`Bindings`] hold, and pays from a [`Budget`].
//!
//! ```
//! use cel::{Bindings, Budget, Environment, Patterns, Type, Value};
//!
//! let environment = Environment::default().with("object", Type::Dyn);
//! let checked = environment.check("object.spec.replicas <= 5")?;
//! assert_eq!(checked.result(), Type::BOOL);
//! let program = checked.plan(&mut Patterns::default())?;
//!
//! let object = serde_json::json!({"spec": {"replicas": 7}});
//! let bindings = Bindings::default().with("object", Value::dynamic(&object));
//! let outcome = program.run(&bindings, &mut Budget::new(10_000_000));
//! assert!(matches!(outcome, Ok(Value::Bool(false))));
//! # Ok::<(), String>(())
//! ```
//!
//! The crate of the same name on crates.io has no type checker and no cost budget, and it words
//! run-time errors its own way, which leaves its parser. That one keeps its prediction tables in
//! process-wide mutable state and brings a parser generator's runtime for a one-page grammar.
//!
//! This crate is a part of `autoscaling-apiserver` and makes no promise of a stable API.

// Each module imports only those above it.
mod escape;

mod declaration;
mod meter;

mod value;

mod types;

mod library;

mod syntax;

mod checker;
mod eval;

mod estimate;
mod literals;

mod environment;

#[cfg(test)]
mod tests;

pub use declaration::{Declaration, Identity, Layout};
pub use environment::{Checked, Environment};
pub use eval::{Bindings, Budget, Program};
pub use library::Patterns;
pub use meter::Fault;
pub use types::Type;
pub use value::authorizer::{Authorize, Decision, Question};
pub use value::{Outcome, Value};

/// Whether `text` is a semantic version, as the function `isSemver` has it.
pub fn is_semver(text: &str) -> bool {
    value::Semver::read(text, false).is_ok()
}
