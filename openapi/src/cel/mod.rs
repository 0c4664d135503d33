//! The rules of `x-kubernetes-validations`, which are written in the Common Expression Language.
//!
//! A rule's text is parsed (`syntax`), checked against the types that its schema gives (`checker`)
//! and then run over borrowed JSON (`eval`), with the functions of `library`.
//!
//! The `cel` crate is not used. It has no type checker and no cost budget, and it words run-time
//! errors its own way, which leaves its parser. That one keeps its prediction tables in
//! process-wide mutable state and brings a parser generator's runtime for a one-page grammar.

mod check;
mod checker;
mod compare;
mod eval;
mod field_path;
mod fields;
mod inference;
mod library;
mod literals;
mod lookup;
mod meter;
mod program;
mod rules;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod validate;
mod value;

pub use check::{check, check_default};
pub use rules::Rules;
pub use validate::Verdict;
