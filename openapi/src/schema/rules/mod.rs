//! The rules of `x-kubernetes-validations`: what CEL makes of a schema, and what a rule's failure
//! means for an object.

mod check;
mod compile;
mod cost;
mod declare;
mod field_path;
#[cfg(test)]
mod tests;
mod validate;

pub use check::{Scope, check, check_default};
pub use compile::Rules;
pub use validate::Verdict;
