//! An object as the store holds it.
//!
//! On disk it is compact JSON without a resourceVersion, since the backend assigns that. In memory
//! the version is spliced in, so that the usual read copies bytes and parses nothing.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use apimachinery::time::Time;
use apimachinery::{ApiError, Object};
use bytes::Bytes;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use serde::ser::SerializeMap;
use serde::{Deserialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use storage::Revision;

use super::labels::Labels;
use crate::catalog::{ObjectSchema, Resource, Version, json_at_label, value_at_label};

pub type Entry = storage::Entry<Stored>;

/// An object's JSON, beside what selectors and controllers ask of every object.
pub struct Stored {
    json: Bytes,
    revision: Revision,
    /// Where `"resourceVersion":"…",` is. The uid follows it.
    version: Range<usize>,
    pub(super) labels: Labels,
    owners: Box<[Owner]>,
    deleting: bool,
    /// It is in no store, but was made for one reader by a remote conversion.
    converted: bool,
    /// What field selectors have asked for, so that a thousand watchers parse it once.
    fields: Mutex<Box<[SelectedField]>>,
    /// Made when a client first asks for it.
    pub(super) protobuf: OnceLock<Arc<[u8]>>,
    /// Made when an admission plugin first consults it.
    parsed: OnceLock<Arc<Value>>,
    /// Its bytes on disk end in [`COERCED`].
    coerced: bool,
}

/// A label of a field selector, on one version of one schema.
#[derive(PartialEq)]
pub(super) struct FieldLabel {
    pub label: String,
    pub api_version: String,
    pub schema_revision: Revision,
}

type SelectedField = (Arc<FieldLabel>, Box<str>);

#[derive(Deserialize)]
struct Owner {
    uid: Box<str>,
}

#[derive(Deserialize)]
struct Head<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    uid: &'a RawValue,
    #[serde(default)]
    labels: BTreeMap<Box<str>, Box<str>>,
    #[serde(default)]
    owner_references: Box<[Owner]>,
    deletion_timestamp: Option<IgnoredAny>,
}

pub(super) const VERSION: &[&str] = &["metadata", "resourceVersion"];
/// Follows the JSON on disk if an apply left more than that, such as `labels: {}`. Upstream stores
/// such leftovers and drops them on each read, so neither that write nor the next one finds the same
/// bytes, and each gets a new resourceVersion. This has that effect and keeps reads a plain copy.
pub(super) const COERCED: &[u8] = b"\n";
const UID_KEY: &[u8] = b"\"uid\":";

impl storage::Item for Stored {
    fn decode(_key: &str, bytes: &[u8], revision: Revision) -> Result<Self, String> {
        let (bytes, coerced) =
            bytes.strip_suffix(COERCED).map_or((bytes, false), |json| (json, true));
        let Head { metadata } = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
        let uid_at = metadata.uid.get().as_ptr().addr() - bytes.as_ptr().addr();
        let head = bytes[..uid_at].strip_suffix(UID_KEY).ok_or("the JSON is not compact")?;
        let (json, version) = splice(head, revision, &bytes[head.len()..]);
        Ok(Self {
            json,
            revision,
            version,
            labels: Labels::new(metadata.labels),
            owners: metadata.owner_references,
            deleting: metadata.deletion_timestamp.is_some(),
            converted: false,
            fields: Mutex::default(),
            protobuf: OnceLock::new(),
            parsed: OnceLock::new(),
            coerced,
        })
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.json.len() + self.labels.heap_bytes()
    }

    fn marks(&self) -> u64 {
        self.labels.summary.0
    }
}

fn splice(head: &[u8], revision: Revision, tail: &[u8]) -> (Bytes, Range<usize>) {
    let field = format!("\"resourceVersion\":\"{revision}\",");
    ([head, field.as_bytes(), tail].concat().into(), head.len()..head.len() + field.len())
}

impl Stored {
    pub fn json(&self) -> &Bytes {
        &self.json
    }

    /// Kept from now on, so it is only for the few objects that many writes consult.
    pub fn parsed(&self) -> Arc<Value> {
        self.parsed.get_or_init(|| parse(&self.json).into()).clone()
    }

    fn halves(&self) -> (&[u8], &[u8]) {
        (&self.json[..self.version.start], &self.json[self.version.end..])
    }

    /// The bytes that were committed.
    pub fn on_disk(&self) -> Bytes {
        let (head, tail) = self.halves();
        [head, tail, if self.coerced { COERCED } else { b"" }].concat().into()
    }

    pub(super) fn is_on_disk_as(&self, bytes: &[u8]) -> bool {
        let (head, tail) = self.halves();
        !self.coerced && bytes.strip_prefix(head) == Some(tail)
    }

    pub(super) fn was_coerced(&self) -> bool {
        self.coerced
    }

    pub fn uid(&self) -> String {
        let mut rest = serde_json::Deserializer::from_slice(&self.halves().1[UID_KEY.len()..]);
        String::deserialize(&mut rest).unwrap_or_default()
    }

    pub fn created(&self) -> Option<Time> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Created,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            creation_timestamp: String,
        }
        serde_json::from_slice::<Object>(&self.json).ok()?.metadata.creation_timestamp.parse().ok()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.labels.get(key)
    }

    pub fn owner_uids(&self) -> impl Iterator<Item = &str> {
        self.owners.iter().map(|owner| &*owner.uid)
    }

    pub fn is_deleting(&self) -> bool {
        self.deleting
    }

    /// Whether a create may take this object's place.
    pub fn is_placeholder(&self, resource: &Resource) -> bool {
        resource.strategy.is_placeholder(&parse(&self.json))
    }

    /// What a field selector sees for `field`.
    pub(super) fn field(&self, resource: &Resource, field: &Arc<FieldLabel>) -> String {
        let mut known = self.fields.lock();
        if let Some((_, text)) = known.iter().find(|(each, _)| each == field) {
            return text.to_string();
        }
        let text = match resource.strategy.derived_field(&field.label) {
            Some(derive) => derive(&value(resource, self)),
            None if self.needs_conversion(resource) => {
                value_at_label(&value(resource, self), &field.label)
            }
            None => json_at_label(&self.json, &field.label),
        };
        let current = std::mem::take(&mut *known)
            .into_iter()
            .filter(|(each, _)| each.schema_revision == field.schema_revision);
        *known = current.chain([(field.clone(), text.as_str().into())]).collect();
        text
    }

    pub(super) fn needs_conversion(&self, resource: &Resource) -> bool {
        // An import can't call a webhook, so even a new object may be in an earlier version.
        !self.converted
            && (!resource.is_stored_version()
                || self.revision < resource.storage.schema_revision
                || (resource.conversion.is_remote() && !self.starts_with(&resource.api_version)))
    }

    /// Whether it opens with this apiVersion, as nearly every custom object of that version does.
    fn starts_with(&self, api_version: &str) -> bool {
        let rest = self.json.strip_prefix(br#"{"apiVersion":""#).unwrap_or_default();
        rest.strip_prefix(api_version.as_bytes()).is_some_and(|rest| rest.starts_with(b"\""))
    }

    /// Whether it must be `resolve`d before it is read.
    pub(super) fn is_unresolved(&self, resource: &Resource) -> bool {
        resource.conversion.is_remote() && self.needs_conversion(resource)
    }
}

/// The namespace and the name in a store key.
pub fn name_in_key(key: &str) -> (&str, &str) {
    let rest = key.splitn(3, '/').nth(2).unwrap_or_default();
    rest.split_once('/').unwrap_or(("", rest))
}

/// Parses JSON that this server wrote.
pub fn parse(json: &[u8]) -> Value {
    // One check of the whole text is quicker than one for each string.
    serde_json::from_str(str::from_utf8(json).unwrap_or_default()).unwrap_or_default()
}

/// Converts the entries if that may wait or fail. The functions below can then read them.
pub async fn resolve(resource: &Resource, entries: &mut [Arc<Entry>]) -> Result<(), ApiError> {
    if !resource.conversion.is_remote() {
        return Ok(());
    }
    let entries: Vec<_> = entries.iter_mut().filter(|it| it.item.is_unresolved(resource)).collect();
    let mut objects: Vec<_> = entries.iter().map(|entry| parse(entry.item.json())).collect();
    resource.conversion.convert(&mut objects, Version::Served).await?;
    for (mut object, entry) in objects.into_iter().zip(entries) {
        object.unset(VERSION);
        let (key, revision) = (entry.key.clone(), entry.revision);
        let item = storage::Item::decode(&key, &encode(resource, &mut object), revision)
            .map_err(ApiError::internal)?;
        *entry = Arc::new(Entry { key, revision, item: Stored { converted: true, ..item } });
    }
    Ok(())
}

/// `resolve` and `value`, for one object.
pub async fn read(resource: &Resource, mut entry: Arc<Entry>) -> Result<Value, ApiError> {
    resolve(resource, std::slice::from_mut(&mut entry)).await?;
    Ok(value(resource, &entry.item))
}

/// `resolve` and `json`, for one object.
pub async fn read_json(resource: &Resource, mut entry: Arc<Entry>) -> Result<Bytes, ApiError> {
    resolve(resource, std::slice::from_mut(&mut entry)).await?;
    Ok(json(resource, &entry.item))
}

/// The object as `resource` serves it, as far as that takes no waiting.
pub fn value(resource: &Resource, stored: &Stored) -> Value {
    let mut object = parse(&stored.json);
    if stored.needs_conversion(resource) {
        let _ = resource.conversion.convert(std::slice::from_mut(&mut object), Version::Served);
    }
    object
}

/// Converts one object that is not in the store.
pub async fn convert(resource: &Resource, object: &mut Value, to: Version) -> Result<(), ApiError> {
    if let (Version::Stored, ObjectSchema::Builtin(r#type)) = (to, &resource.schema) {
        r#type.pass_through_storage(object);
    }
    resource.conversion.convert(std::slice::from_mut(object), to).await
}

/// `value`, encoded.
pub fn json(resource: &Resource, stored: &Stored) -> Bytes {
    if stored.needs_conversion(resource) {
        encode(resource, &mut value(resource, stored))
    } else {
        stored.json.clone()
    }
}

/// `json` under a later resourceVersion, as a DELETED event shows it.
pub fn json_at(resource: &Resource, stored: &Stored, revision: Revision) -> Bytes {
    if stored.needs_conversion(resource) {
        let mut object = value(resource, stored);
        object.set(VERSION, revision.to_string());
        return encode(resource, &mut object);
    }
    let (head, tail) = stored.halves();
    splice(head, revision, tail).0
}

/// Encodes an object so that equal objects give equal bytes. As upstream, a built-in kind starts
/// with its kind and apiVersion, which lets a list cut them off.
pub fn encode(resource: &Resource, object: &mut Value) -> Bytes {
    const FIRST: [&str; 3] = ["kind", "apiVersion", "metadata"];
    // This does nothing unless another crate has switched on serde_json's `preserve_order`.
    object.sort_all_objects();
    let first = if resource.is_custom() { &FIRST[..0] } else { &FIRST[..] };
    let mut out = Vec::with_capacity(1024);
    let mut serializer = serde_json::Serializer::new(&mut out);
    let mut write = || {
        let mut map = serializer.serialize_map(None)?;
        let leading = first.iter().filter_map(|key| object.as_object()?.get_key_value(*key));
        let others = object
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| !first.contains(&key.as_str()));
        leading.chain(others).try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.end()
    };
    write().expect("a Value always serializes into memory");
    out.into()
}

#[cfg(test)]
mod tests {
    use storage::Item;

    use super::*;

    #[test]
    fn the_version_goes_into_the_metadata_and_nowhere_else() {
        let on_disk = br#"{"data":{"uid":"x"},"metadata":{"labels":{"uid":"a"},"ownerReferences":[{"uid":"o"}],"uid":"u\"1"}}"#;
        let stored = Stored::decode("", on_disk, 42).unwrap();
        let mut expected = parse(on_disk);
        expected["metadata"]["resourceVersion"] = "42".into();
        assert_eq!(parse(stored.json()), expected);
        assert_eq!(stored.on_disk(), on_disk[..]);
        assert_eq!((stored.uid().as_str(), stored.label("uid")), ("u\"1", Some("a")));
        assert_eq!(stored.owner_uids().collect::<Vec<_>>(), ["o"]);
    }
}
