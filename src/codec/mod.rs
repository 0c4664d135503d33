//! Bytes to values and back.

pub mod json;
pub mod yaml;
