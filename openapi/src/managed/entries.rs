//! The entries of `metadata.managedFields`.

use std::collections::BTreeMap;

use apimachinery::ManagedFieldsEntry;
use chrono::DateTime;
use serde::Serialize;
use serde_json::{Map, Value};

use super::element::Malformed;
use super::set::FieldSet;

const MAX_UPDATERS: usize = 10;
const MERGED_UPDATERS: &str = "ancient-changes";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Operation {
    Apply,
    Update,
}

/// Whose entry it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Owner<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub(super) manager: &'a str,
    pub(super) operation: Operation,
    /// Empty for an applier, which is one owner in all versions.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub(super) api_version: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub(super) subresource: &'a str,
}

impl<'a> Owner<'a> {
    pub(super) fn new(
        manager: &'a str,
        operation: Operation,
        api_version: &'a str,
        subresource: &'a str,
    ) -> Self {
        let api_version = if operation == Operation::Apply { "" } else { api_version };
        Self { manager, operation, api_version, subresource }
    }

    /// Kubernetes ranks owners by their JSON text, in conflicts and when it merges updaters.
    pub(super) fn rank(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub(super) struct Entry<'a> {
    pub(super) api_version: &'a str,
    pub(super) time: Option<&'a str>,
    pub(super) fields: FieldSet<'a>,
}

impl Entry<'_> {
    fn seconds(&self) -> i64 {
        let time = self.time.and_then(|time| DateTime::parse_from_rfc3339(time).ok());
        time.map_or(0, |time| time.timestamp())
    }
}

pub(super) type Entries<'a> = BTreeMap<Owner<'a>, Entry<'a>>;

/// The `managedFields` of `object`, or null.
pub(super) fn managed_fields(object: &Value) -> &Value {
    &object["metadata"]["managedFields"]
}

pub(super) fn take_managed_fields(object: &mut Value) -> Option<Value> {
    object.get_mut("metadata")?.as_object_mut()?.remove("managedFields")
}

/// Replaces the `managedFields` of `object`. `None` removes them.
pub(super) fn set_managed_fields(object: &mut Value, list: Option<Value>) {
    let Some(list) = list else {
        take_managed_fields(object);
        return;
    };
    let Value::Object(object) = object else { return };
    match object.get_mut("metadata") {
        Some(Value::Object(metadata)) => {
            metadata.insert("managedFields".to_owned(), list);
        }
        None | Some(Value::Null) => {
            let metadata = Map::from_iter([("managedFields".to_owned(), list)]);
            object.insert("metadata".to_owned(), Value::Object(metadata));
        }
        Some(_) => {}
    }
}

/// Reads a list of entries. Of two with one owner, the last counts.
pub(super) fn decode(list: &Value) -> Result<Entries<'_>, Malformed> {
    let mut entries = Entries::new();
    for entry in list.as_array().into_iter().flatten().map(ManagedFieldsEntry::of) {
        let operation = match entry.operation() {
            "Apply" => Operation::Apply,
            "Update" => Operation::Update,
            _ => return Err(Malformed),
        };
        let api_version = entry.api_version();
        if api_version.is_empty() || entry.fields_type() != "FieldsV1" {
            return Err(Malformed);
        }
        let owner = Owner::new(entry.manager(), operation, api_version, entry.subresource());
        let fields = FieldSet::decode(entry.fields_v1())?;
        entries.insert(owner, Entry { api_version, time: entry.time(), fields });
    }
    Ok(entries)
}

/// Writes the list: appliers before updaters, and each oldest first. No entries give no list.
pub(super) fn encode(entries: &Entries<'_>) -> Option<Value> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_cached_key(|(owner, entry)| {
        (owner.operation, entry.seconds(), owner.manager, entry.api_version, owner.subresource)
    });
    (!entries.is_empty())
        .then(|| entries.into_iter().map(|(owner, entry)| encode_entry(owner, entry)).collect())
}

fn encode_entry(owner: &Owner<'_>, entry: &Entry<'_>) -> Value {
    let operation = match owner.operation {
        Operation::Apply => "Apply",
        Operation::Update => "Update",
    };
    let mut encoded = Map::new();
    for (name, text) in [
        ("manager", owner.manager),
        ("operation", operation),
        ("apiVersion", entry.api_version),
        ("time", entry.time.unwrap_or_default()),
        ("fieldsType", "FieldsV1"),
        ("subresource", owner.subresource),
    ] {
        if !text.is_empty() {
            encoded.insert(name.to_owned(), text.into());
        }
    }
    encoded.insert("fieldsV1".to_owned(), entry.fields.encode());
    Value::Object(encoded)
}

/// Bounds the number of updaters by merging the oldest into one entry for each API version.
pub(super) fn cap_updaters(entries: &mut Entries<'_>) {
    let updaters = entries.iter().filter(|(owner, _)| owner.operation == Operation::Update);
    let mut excess = updaters.clone().count().saturating_sub(MAX_UPDATERS);
    if excess == 0 {
        return;
    }
    let mut by_age: Vec<_> = updaters.map(|(o, entry)| (entry.seconds(), o.rank(), *o)).collect();
    by_age.sort_unstable();

    let mut oldest_of_version = BTreeMap::new();
    for (_, _, owner) in by_age {
        let oldest = *oldest_of_version.entry(owner.api_version).or_insert(owner);
        if oldest == owner {
            continue;
        }
        let bucket = Owner::new(MERGED_UPDATERS, Operation::Update, owner.api_version, "");
        let earlier = entries.remove(&bucket).or_else(|| entries.remove(&oldest));
        // When the bucket's own turn comes and it is not the oldest, Kubernetes drops it.
        if let Some(mut entry) = entries.remove(&owner) {
            entry.fields.unite(earlier.map(|earlier| earlier.fields).unwrap_or_default());
            entries.insert(bucket, entry);
        }
        excess -= 1;
        if excess == 0 {
            break;
        }
    }
}
