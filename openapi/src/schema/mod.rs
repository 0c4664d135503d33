//! Structural schemas, and what they do to an object.
//!
//! A decoded object goes through [`Schema::prune`], [`Schema::coerce_embedded`] and
//! [`Schema::apply_defaults`], and then to a [`Validator`].

mod defaults;
mod embedded;
mod format;
mod keywords;
mod model;
mod number;
mod parse;
mod patterns;
mod prune;
mod ratchet;
#[cfg(test)]
pub(crate) mod tests;
mod unique;
mod validator;
mod walk;

pub use crate::cel::Verdict;
pub use model::{Additional, ListType, MapType, Rule, Schema, Type};
pub use validator::Validator;

pub(crate) use format::{check_format, is_enforced, parse_duration};
pub(crate) use keywords::Keywords;
pub(crate) use patterns::Patterns;
pub(crate) use ratchet::{OldItems, Pair};

/// The fields that every resource has, whatever its schema says.
pub(crate) const RESOURCE_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];
