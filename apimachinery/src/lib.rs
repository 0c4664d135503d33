//! The vocabulary of the Kubernetes API: metadata, Status errors, field paths, quantities,
//! selectors, request options, and JSON and YAML as Go reads and writes them. Nothing here does I/O.
//!
//! This crate is a part of `autoscaling-apiserver` and makes no promise of a stable API.
#![allow(missing_docs, reason = "most items are named after what Kubernetes documents")]

pub mod codec;
pub mod field;
pub mod format;
pub mod go;
mod meta;
mod object;
pub mod options;
pub mod pem;
mod quantity;
pub mod selector;
mod status;
pub mod time;
mod user;
pub mod validation;
mod verb;

pub use meta::{ManagedFieldsEntry, ObjectMeta, OwnerReference};
pub use object::Object;
pub use quantity::Quantity;
pub use status::{ApiError, Cause, GroupName};
pub use user::User;
pub use verb::{Subresource, Verb};
