//! Carries the ownership of an object's replica count to its `Scale` and back.

use std::borrow::Cow;

use apimachinery::Object;
use serde_json::Value;

use super::entries::{self, Entries, Entry, managed_fields, set_managed_fields};
use super::set::FieldSet;
use super::versions::Definition;

const SCALE_VERSION: &str = "autoscaling/v1";
const SCALE_REPLICAS: &[&str] = &["spec", "replicas"];

/// A custom object as a write to its `Scale` finds it: without the managers of versions that are gone.
pub fn parent_of_scale<'a>(object: &'a Value, definition: &dyn Definition) -> Cow<'a, Value> {
    let mut entries = entries::decode(managed_fields(object)).unwrap_or_default();
    let before = entries.len();
    entries.retain(|_, entry| definition.has_version(entry.api_version));
    let mut parent = Cow::Borrowed(object);
    if entries.len() < before {
        set_managed_fields(parent.to_mut(), entries::encode(&entries));
    }
    parent
}

/// The `managedFields` of the `Scale` of `parent`, whose replica count is at `replicas_path`.
pub fn entries_for_scale(parent: &Value, replicas_path: &[&str]) -> Option<Value> {
    let mut entries = entries::decode(managed_fields(parent)).ok()?;
    entries.retain(|_, entry| entry.fields.contains(replicas_path));
    for entry in entries.values_mut() {
        entry.api_version = SCALE_VERSION;
        entry.fields = FieldSet::of_path(SCALE_REPLICAS);
    }
    entries::encode(&entries)
}

/// Makes the owners of the replicas in `scale` the owners of `replicas_path` in `parent`.
pub fn merge_scale_entries(parent: &mut Value, scale: &Value, replicas_path: &[&str]) {
    let (Ok(mut entries), Ok(mut scalers)) =
        (entries::decode(managed_fields(parent)), entries::decode(managed_fields(scale)))
    else {
        return;
    };
    // An updater's version is a part of its identity, so only appliers are found on both sides.
    // As in Kubernetes, an updater gets a second entry for the replicas, and it has no time.
    entries.retain(|owner, entry| {
        if !entry.fields.contains(replicas_path) || scalers.remove(owner).is_some() {
            return true;
        }
        entry.fields.remove(replicas_path);
        !entry.fields.is_empty()
    });
    let api_version = parent.api_version();
    let newcomers: Entries<'_> = scalers
        .into_iter()
        .filter(|(_, entry)| entry.fields.contains(SCALE_REPLICAS))
        .map(|(owner, _)| {
            let time = entries.get(&owner).and_then(|entry| entry.time);
            (owner, Entry { api_version, time, fields: FieldSet::of_path(replicas_path) })
        })
        .collect();
    entries.extend(newcomers);
    let encoded = entries::encode(&entries);
    set_managed_fields(parent, encoded);
}
