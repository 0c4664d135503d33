//! Structural schemas, and what they do to an object.
//!
//! A decoded object goes through [`Schema::prune`], [`Schema::coerce_embedded`] and
//! [`Schema::apply_defaults`], and then to a [`Validator`].

mod defaults;
mod embedded;
mod keywords;
mod model;
mod number;
mod parse;
mod patterns;
mod prune;
mod ratchet;
pub(crate) mod rules;
#[cfg(test)]
pub(crate) mod tests;
mod unique;
mod validator;
mod walk;

pub(crate) use keywords::Keywords;
pub use model::{Additional, ListType, MapType, Rule, Schema, Type};
pub(crate) use patterns::Patterns;
pub use rules::Verdict;
pub use validator::Validator;

/// The fields that every resource has, whatever its schema says.
pub(crate) const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];
