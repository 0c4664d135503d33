//! The model, driven as its two drivers drive it.
#![allow(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod autoscaler;
mod explain;
mod live;
mod machines;
mod manifests;
mod offline;
mod properties;
mod random;
mod scenarios;
mod scheduler;
mod store;
mod workloads;
