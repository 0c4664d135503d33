//! The default roles and bindings, FlowSchemas, priority levels and APIServices.
//!
//! `cargo xtask` takes them from kube-apiserver. Each line of `objects.tsv` is a key and the bytes
//! to store under it, so a start neither parses nor validates them.

use serde_json::Value;

use crate::registry::parse;

const OBJECTS: &str = include_str!("objects.tsv");

fn objects() -> impl Iterator<Item = (&'static str, &'static str)> {
    OBJECTS.lines().filter_map(|line| line.split_once('\t'))
}

/// One of them, with placeholders for its uid and its times.
pub fn find(key: &str) -> Option<Value> {
    objects().find(|(each, _)| *each == key).map(|(_, json)| parse(json.as_bytes()))
}
