//! The usual division of an object: users write its spec, controllers write its status through the
//! subresource, and the generation counts the changes of the spec.
//!
//! `K` is the kind's view, as in `status::prepare_for_create::<Deployment>(object)`.

use apimachinery::{Object, Subresource};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::catalog::Request;

/// Empties the status, and starts the generation.
pub fn prepare_for_create<'a, K: Struct<'a>>(object: &mut Value) {
    clear::<K>(object);
    object.set(&["metadata", "generation"], 1);
}

/// Empties the status, down to the fields that Go always writes.
pub fn clear<'a, K: Struct<'a>>(object: &mut Value) {
    let mut empty = json!({});
    // There is nothing in it to refuse.
    let _ = K::builtin().normalize(&mut empty);
    object.copy_from(&empty, &["status"]);
}

/// `keep_other_part`, and a new generation if the spec has changed.
pub fn prepare_for_update(request: &Request, new: &mut Value, old: &Value) {
    keep_other_part(request, new, old);
    // Both are normalized and have their defaults, so they differ only where their meanings do.
    if new["spec"] != old["spec"] {
        new.bump_generation();
    }
}

/// A write to `status` leaves the spec as it is, and any other write the status.
pub fn keep_other_part(request: &Request, new: &mut Value, old: &Value) {
    new.copy_from(old, reset_fields(request.subresource())[0]);
}

/// `Strategy::reset_fields` to go with `keep_other_part`.
pub fn reset_fields(subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
    if subresource == Some(Subresource::Status) { &[&["spec"]] } else { &[&["status"]] }
}

/// Undoes changes to the metadata, for the kinds whose `status` refuses them too.
pub fn keep_metadata(new: &mut Value, old: &Value) {
    for field in ["deletionTimestamp", "labels", "annotations", "finalizers", "ownerReferences"] {
        new.copy_from(old, &["metadata", field]);
    }
}

/// `keep_metadata`, if this is a write to the status.
pub fn keep_metadata_on_status(request: &Request, new: &mut Value, old: &Value) {
    if request.subresource() == Some(Subresource::Status) {
        keep_metadata(new, old);
    }
}

/// `Strategy::reset_fields` to go with `keep_other_part` and `keep_metadata_on_status`.
pub fn reset_fields_and_metadata(
    subresource: Option<Subresource>,
) -> &'static [&'static [&'static str]] {
    if subresource == Some(Subresource::Status) {
        &[&["metadata"], &["spec"]]
    } else {
        &[&["status"]]
    }
}
