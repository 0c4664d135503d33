//! Structural schemas, and what they do to an object.

mod model;

pub use model::{Additional, ListType, MapType, Rule, Schema, Type};
