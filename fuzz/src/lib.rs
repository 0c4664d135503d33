//! The one private parser of the server, compiled from its source so that its API needn't expose it.
#![allow(dead_code)]

// All that `paging` takes from the storage crate is this type, which isn't worth building sled for.
extern crate self as storage;
pub type Revision = u64;

#[path = "../../src/registry/paging.rs"]
pub mod paging;
