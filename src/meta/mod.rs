//! The vocabulary of the API. Nothing here does I/O.

pub mod selector;
