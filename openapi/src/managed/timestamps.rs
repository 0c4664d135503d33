//! Keeps a write that only moves the times in `managedFields` from counting as a change.

use serde_json::Value;

use super::entries::{managed_fields, set_managed_fields};

/// If `new` differs from `live` only in the times of its `managedFields` entries, restores
/// `live`'s times, so that the write changes nothing.
pub fn ignore_timestamp_changes(live: &Value, new: &mut Value) {
    let (Value::Array(before), Value::Array(after)) = (managed_fields(live), managed_fields(new))
    else {
        return;
    };
    let only_times_differ = before.len() == after.len()
        && before.iter().zip(after).any(|(before, after)| before["time"] != after["time"])
        && before.iter().zip(after).all(|(before, after)| equal_except("time", before, after))
        && equal_except("managedFields", &live["metadata"], &new["metadata"])
        && equal_except("metadata", live, new);
    if only_times_differ {
        set_managed_fields(new, Some(Value::Array(before.clone())));
    }
}

fn equal_except(ignored: &str, left: &Value, right: &Value) -> bool {
    let (Value::Object(left), Value::Object(right)) = (left, right) else { return false };
    left.iter().all(|(name, value)| name == ignored || right.get(name) == Some(value))
        && right.keys().all(|name| name == ignored || left.contains_key(name))
}
