//! Validation of `metadata` as a whole.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{NameRule, dns1123_label, label_value, qualified_name};
use crate::field::{ErrorKind, FieldError, FieldPath, MAX_ECHOES};
use crate::go;
use crate::meta::{ObjectMeta, OwnerReference};

const ROOT: &FieldPath = &FieldPath::Root("metadata");
const ANNOTATIONS_MAX_BYTES: usize = 256 * 1024;
const MANAGER_MAX_BYTES: usize = 128;
const SUBRESOURCE_MAX_BYTES: usize = 256;
const NEGATIVE: &str = "must be greater than or equal to 0";

/// The faults in an object's `metadata`.
pub fn metadata(metadata: &Value, namespaced: bool, name_rule: NameRule) -> Vec<FieldError> {
    metadata_at(ROOT, metadata, namespaced, name_rule)
}

/// The faults in the name of a field manager, which is at `field`.
pub fn field_manager(manager: &str, field: impl Into<String> + Copy) -> Vec<FieldError> {
    let too_long =
        (manager.len() > MANAGER_MAX_BYTES).then(|| FieldError::too_long(field, MANAGER_MAX_BYTES));
    let unprintable = manager.char_indices().filter(|(_, c)| !go::is_printable(*c));
    let invalid = unprintable.take(MAX_ECHOES).map(|(at, c)| {
        let detail = format!("invalid character U+{:04X} (at position {at})", u32::from(c));
        FieldError::invalid(field, manager, detail)
    });
    too_long.into_iter().chain(invalid).collect()
}

/// The faults in the `metadata` that lies at `path`.
pub fn metadata_at(
    path: &FieldPath<'_>,
    metadata: &Value,
    namespaced: bool,
    name_rule: NameRule,
) -> Vec<FieldError> {
    let metadata = ObjectMeta::of(metadata);
    let mut check = Check { path, metadata, errors: Vec::new() };
    check.names(name_rule);
    check.namespace(namespaced);
    if metadata.generation() < 0 {
        check.invalid("generation", metadata.generation(), NEGATIVE);
    }
    check.labels();
    check.annotations();
    check.owner_references();
    check.finalizers();
    check.managed_fields();
    check.errors
}

/// The faults in a change of an object's `metadata` from `old` to `new`.
pub fn metadata_update(new: &Value, old: &Value) -> Vec<FieldError> {
    let (new, old) = (ObjectMeta::of(new), ObjectMeta::of(old));
    let mut check = Check { path: ROOT, metadata: new, errors: Vec::new() };
    if old.deletion_timestamp().is_some() {
        check.no_new_finalizers(old);
    }
    if new.resource_version().is_empty() {
        check.invalid("resourceVersion", "", "must be specified for an update");
    }
    if new.generation() < old.generation() {
        check.invalid("generation", new.generation(), "must not be decremented");
    }
    check.immutable("name", old, ObjectMeta::name);
    check.immutable("namespace", old, ObjectMeta::namespace);
    check.immutable("uid", old, ObjectMeta::uid);
    check.immutable("creationTimestamp", old, ObjectMeta::creation_timestamp);
    check.immutable("deletionTimestamp", old, ObjectMeta::deletion_timestamp);
    check.immutable("deletionGracePeriodSeconds", old, ObjectMeta::deletion_grace_period_seconds);
    check.labels();
    check.annotations();
    check.owner_references();
    check.managed_fields();
    check.errors
}

/// The group and the version in an `apiVersion`, unless it has too many parts.
pub fn group_version(api_version: &str) -> Option<(&str, &str)> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    (!version.contains('/')).then_some((group, version))
}

struct Check<'a> {
    path: &'a FieldPath<'a>,
    metadata: ObjectMeta<'a>,
    errors: Vec<FieldError>,
}

impl<'a> Check<'a> {
    fn immutable<T>(&mut self, name: &str, old: ObjectMeta<'a>, read: fn(ObjectMeta<'a>) -> T)
    where
        T: PartialEq + Into<Value>,
    {
        if read(self.metadata) != read(old) {
            self.invalid(name, read(self.metadata), "field is immutable");
        }
    }

    fn invalid(&mut self, name: &str, value: impl Into<Value>, detail: impl Into<String>) {
        self.errors.push(FieldError::invalid(self.path.field(name), value, detail));
    }

    fn each_invalid(&mut self, name: &str, value: &str, details: Vec<String>) {
        details.into_iter().for_each(|detail| self.invalid(name, value, detail));
    }

    fn names(&mut self, rule: NameRule) {
        let prefix = self.metadata.generate_name();
        if !prefix.is_empty() {
            // A prefix may end in a dash. Kubernetes overlooks the character before it as well.
            let faults = match prefix.strip_suffix('-').filter(|stem| !stem.is_empty()) {
                Some(stem) => rule(&format!("{}a", String::from_utf8_lossy(without_last(stem)))),
                None => rule(prefix),
            };
            self.each_invalid("generateName", prefix, faults);
        }
        match self.metadata.name() {
            "" => self.errors.push(FieldError::required(
                self.path.field("name"),
                "name or generateName is required",
            )),
            name => self.each_invalid("name", name, rule(name)),
        }
    }

    fn namespace(&mut self, namespaced: bool) {
        match (namespaced, self.metadata.namespace()) {
            (true, "") => self.errors.push(FieldError::required(self.path.field("namespace"), "")),
            (true, namespace) => {
                self.each_invalid("namespace", namespace, dns1123_label(namespace))
            }
            (false, "") => {}
            (false, _) => self.errors.push(FieldError::forbidden(
                self.path.field("namespace"),
                "not allowed on this type",
            )),
        }
    }

    fn labels(&mut self) {
        for (key, value) in self.metadata.labels() {
            self.each_invalid("labels", key, qualified_name(key));
            self.each_invalid("labels", value, label_value(value));
        }
    }

    fn annotations(&mut self) {
        let mut size = 0;
        for (key, value) in self.metadata.annotations() {
            if !qualified_name(key).is_empty() {
                self.each_invalid("annotations", key, qualified_name(&key.to_lowercase()));
            }
            size += key.len() + value.len();
        }
        if size > ANNOTATIONS_MAX_BYTES {
            self.errors
                .push(FieldError::too_long(self.path.field("annotations"), ANNOTATIONS_MAX_BYTES));
        }
    }

    fn owner_references(&mut self) {
        let label = |owner: OwnerReference| format!("{}/{}", owner.kind(), owner.name());
        let mut controllers = Vec::new();
        for owner in self.metadata.owner_references() {
            self.owner_reference(owner);
            if owner.controller() != Some(true) || controllers.len() > MAX_ECHOES {
                continue;
            }
            if let Some(&first) = controllers.first() {
                let all: Vec<_> = self.metadata.owner_references().map(render_owner).collect();
                let detail = format!(
                    "Only one reference can have Controller set to true. \
                     Found \"true\" in references for {} and {}",
                    label(first),
                    label(owner)
                );
                self.invalid_owners(format!("[{}]", all.join(",")), detail);
            }
            controllers.push(owner);
        }
    }

    fn owner_reference(&mut self, owner: OwnerReference) {
        let api_version = owner.api_version();
        let (group, version) = group_version(api_version).unwrap_or_default();
        if version.is_empty() {
            self.invalid("ownerReferences.apiVersion", api_version, "version must not be empty");
        }
        for (name, value) in [("kind", owner.kind()), ("name", owner.name()), ("uid", owner.uid())]
        {
            if value.is_empty() {
                self.invalid(&format!("ownerReferences.{name}"), "", "must not be empty");
            }
        }
        if (group, version, owner.kind()) == ("", "v1", "Event") {
            let detail = "/v1, Kind=Event is disallowed from being an owner";
            self.invalid_owners(render_owner(owner), detail.into());
        }
    }

    fn invalid_owners(&mut self, rendered: String, detail: String) {
        let error = FieldError::new(ErrorKind::Invalid, self.path.field("ownerReferences"), detail);
        self.errors.push(error.with_rendered(rendered));
    }

    fn finalizers(&mut self) {
        let metadata = self.metadata;
        for name in metadata.finalizers() {
            self.each_invalid("finalizers", name, qualified_name(name));
        }
        let has = |wanted| metadata.finalizers().any(|name| name == wanted);
        if has("orphan") && has("foregroundDeletion") {
            let detail = "finalizer orphan and foregroundDeletion cannot be both set";
            self.invalid("finalizers", Vec::from_iter(metadata.finalizers()), detail);
        }
    }

    fn no_new_finalizers(&mut self, old: ObjectMeta) {
        let new: BTreeSet<_> = self.metadata.finalizers().collect();
        let added: Vec<_> =
            (&new - &old.finalizers().collect()).into_iter().map(go::quote).collect();
        if !added.is_empty() {
            let detail = format!(
                "no new finalizers can be added if the object is being deleted, \
                 found new finalizers []string{{{}}}",
                added.join(", ")
            );
            self.errors.push(FieldError::forbidden(self.path.field("finalizers"), detail));
        }
    }

    fn managed_fields(&mut self) {
        let entries = self.path.field("managedFields");
        for (index, entry) in self.metadata.managed_fields().enumerate() {
            let path = entries.index(index);
            if !matches!(entry.operation(), "Apply" | "Update") {
                let detail = "must be `Apply` or `Update`";
                self.errors.push(FieldError::invalid(
                    path.field("operation"),
                    entry.operation(),
                    detail,
                ));
            }
            if !matches!(entry.fields_type(), "" | "FieldsV1") {
                let (path, detail) = (path.field("fieldsType"), "must be `FieldsV1`");
                self.errors.push(FieldError::invalid(path, entry.fields_type(), detail));
            }
            self.errors.extend(field_manager(entry.manager(), path.field("manager")));
            if entry.subresource().len() > SUBRESOURCE_MAX_BYTES {
                let path = path.field("subresource");
                self.errors.push(FieldError::too_long(path, SUBRESOURCE_MAX_BYTES));
            }
        }
    }
}

/// An owner reference in the order of its Go struct's fields.
fn render_owner(owner: OwnerReference) -> String {
    let fields = [
        ("apiVersion", owner.api_version().into()),
        ("kind", owner.kind().into()),
        ("name", owner.name().into()),
        ("uid", owner.uid().into()),
        ("controller", owner.controller().into()),
        ("blockOwnerDeletion", Value::from(owner.block_owner_deletion())),
    ];
    let set = fields.iter().filter(|(_, value)| !value.is_null());
    let set: Vec<_> = set.map(|(name, value)| format!("\"{name}\":{}", go::json(value))).collect();
    format!("{{{}}}", set.join(","))
}

fn without_last(text: &str) -> &[u8] {
    text.as_bytes().split_last().map_or(&[], |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::validation::dns1123_subdomain;

    fn check(errors: Vec<FieldError>, expected: &[&str]) {
        assert_eq!(errors.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn creation() {
        let event = json!({"apiVersion": "v1", "kind": "Event", "name": "n", "uid": "3"});
        let metadata = json!({
            "generateName": "a.-",
            "annotations": {"A.B/C": "x".repeat(300_000)},
            "ownerReferences": [event, {"apiVersion": "a/b/c", "kind": "K", "uid": "4"}],
        });
        check(
            super::metadata(&metadata, true, dns1123_subdomain),
            &[
                "metadata.name: Required value: name or generateName is required",
                "metadata.namespace: Required value",
                "metadata.annotations: Too long: may not be more than 262144 bytes",
                r#"metadata.ownerReferences: Invalid value: {"apiVersion":"v1","kind":"Event","name":"n","uid":"3"}: /v1, Kind=Event is disallowed from being an owner"#,
                r#"metadata.ownerReferences.apiVersion: Invalid value: "a/b/c": version must not be empty"#,
                r#"metadata.ownerReferences.name: Invalid value: "": must not be empty"#,
            ],
        );
    }

    #[test]
    fn update() {
        let at = "2020-01-01T00:00:00Z";
        let old = json!({"uid": "u", "deletionTimestamp": at, "finalizers": ["a/b"]});
        let new = json!({
            "uid": "x",
            "resourceVersion": "1",
            "deletionTimestamp": at,
            "deletionGracePeriodSeconds": 3,
            "finalizers": ["z/z", "a/b", "c/d"],
        });
        check(
            metadata_update(&new, &old),
            &[
                r#"metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted, found new finalizers []string{"c/d", "z/z"}"#,
                r#"metadata.uid: Invalid value: "x": field is immutable"#,
                "metadata.deletionGracePeriodSeconds: Invalid value: 3: field is immutable",
            ],
        );
    }
}
