//! The model, driven as its two drivers drive it.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod live;
mod scenarios;
mod store;
