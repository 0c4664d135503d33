//! The store's tests, in one binary.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

#[cfg(feature = "etcd")]
#[path = "../../../tests/ca/mod.rs"]
mod ca;
mod disk;
#[cfg(feature = "etcd")]
mod etcd;
mod suite;
mod support;
