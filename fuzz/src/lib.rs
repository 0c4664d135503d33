//! The server's private parsers, compiled from its sources so that its API needn't expose them.
#![allow(dead_code, unused_imports)]

// All that `paging` takes from the storage crate is this type, which isn't worth building sled for.
extern crate self as storage;
pub type Revision = u64;

#[path = "../../src/codec"]
pub mod codec {
    pub mod json;
    pub mod yaml;
}
#[path = "../../src/registry/paging.rs"]
pub mod paging;
#[path = "../../src/meta/selector/mod.rs"]
pub mod selector;
