//! Who owns what after a write.

use std::collections::BTreeMap;

use apimachinery::{ApiError, Cause, Object};
use serde_json::{Value, json};

use super::check::{Duplicates, check};
use super::compare::Changes;
use super::conflict::{self, Conflict, Taken};
use super::entries::{
    self, Entries, Entry, Operation, Owner, managed_fields, set_managed_fields, take_managed_fields,
};
use super::field_type::FieldType;
use super::last_applied;
use super::merge::merge;
use super::prune::prune;
use super::set::FieldSet;
use super::value::equal;
use super::versions::{Definition, Lens, Versions};
use crate::builtin::{self, BuiltinType};
use crate::schema::Schema;

/// Owns the fields of an object that was untracked until its first apply.
pub const BEFORE_FIRST_APPLY: &str = "before-first-apply";

const NO_SUCH_VERSION: &str = "request to convert CR to an invalid group/version";

/// The fields that identify an object or that the server keeps. Nobody owns them.
const UNOWNED: &[&[&str]] = &[
    &["apiVersion"],
    &["kind"],
    &["metadata"],
    &["metadata", "name"],
    &["metadata", "namespace"],
    &["metadata", "creationTimestamp"],
    &["metadata", "selfLink"],
    &["metadata", "uid"],
    &["metadata", "generation"],
    &["metadata", "managedFields"],
    &["metadata", "resourceVersion"],
];

/// Tracks the owners of fields for one write to one endpoint.
#[derive(Clone, Copy)]
pub struct FieldManager<'a> {
    /// The schema of the kind, in the version of the request.
    pub schema: &'a Schema,
    /// The group and version of the request.
    pub api_version: &'a str,
    /// The subresource, or `""` for the object itself.
    pub subresource: &'a str,
    /// The paths that this endpoint never gives an owner: `status` for a kind that has that
    /// subresource, and `spec` for the subresource. Kubernetes 1.34 does not list `metadata` there.
    pub reset_fields: &'a [&'a [&'a str]],
    /// That of a custom kind.
    pub definition: Option<&'a dyn Definition>,
    /// Without them, every version of the kind has the same fields.
    pub versions: Option<&'a dyn Versions>,
    /// The time of the write, in RFC 3339.
    pub now: &'a str,
    /// The object is the `Scale` of a custom object, which Kubernetes 1.34 fails to convert. So an
    /// apply works only if it changes nothing, and somebody owns the replicas already.
    pub is_view_of_custom: bool,
}

/// Why an apply was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApplyError {
    /// The configuration is for another kind or version, or sets `managedFields`: a 400.
    #[error("{0}")]
    BadRequest(String),
    /// The configuration or the live object does not have the shape of the schema: a 500.
    #[error("{0}")]
    Untyped(String),
    /// The configuration changes fields that others own: a 409.
    #[error("{message}")]
    Conflicts {
        /// All the conflicts in one text.
        message: String,
        /// Each conflict.
        causes: Vec<Conflict>,
    },
}

impl<'a> FieldManager<'a> {
    /// Sets the `managedFields` of `new` for a write that is not an apply.
    ///
    /// On create, `live` is the kind's empty object. An object stops being tracked when its
    /// entries are reset, or when it does not have the shape of its schema or fails to convert.
    pub fn update(&self, live: &Value, new: &mut Value, manager: &str) {
        let supplied = take_managed_fields(new).filter(|_| self.subresource.is_empty());
        let mut entries = entries_to_update(live, supplied.as_ref());
        let creating = live.uid().is_empty();
        let tracked = creating || !entries.is_empty();
        self.drop_unconvertible(&mut entries, live);
        // Kubernetes cannot convert a list with duplicates to the version of another entry.
        let converts = self.has_other_versions(&entries);
        let duplicates = if converts { Duplicates::Refuse } else { Duplicates::Allow };
        let well_typed = |object| check(self.root(), object, duplicates).is_ok();
        if tracked
            && self.check_versions(&entries).is_ok()
            && well_typed(new)
            && well_typed(live)
            && self.record_update(&mut entries, live, new, manager).is_ok()
        {
            let encoded = entries::encode(&entries);
            set_managed_fields(new, encoded);
        }
    }

    /// Applies the configuration `patch` to `live`, and returns the new object with its
    /// `managedFields`. With `force`, conflicting fields change hands.
    pub fn apply(
        &self,
        live: &Value,
        patch: &Value,
        manager: &str,
        force: bool,
    ) -> Result<Value, ApplyError> {
        let root = self.root();
        let mut entries = entries::decode(managed_fields(live))
            .map_err(|_| ApplyError::Untyped("failed to decode managed fields".to_owned()))?;
        let untracked = entries.is_empty();
        self.check_apply(live, patch, untracked)?;
        self.check_versions(&entries)?;
        self.drop_unconvertible(&mut entries, live);
        if self.has_other_versions(&entries) {
            check(root, live, Duplicates::Refuse)
                .map_err(|mismatches| ApplyError::Untyped(mismatches.to_string()))?;
        }

        let empty;
        if untracked {
            empty = self.empty_object(live);
            self.record_update(&mut entries, &empty, live, BEFORE_FIRST_APPLY)?;
        }
        self.follow_schema(&mut entries);

        let owner = self.owner(manager, Operation::Apply);
        let previous = entries.remove(&owner);
        let previous_time = previous.as_ref().and_then(|entry| entry.time);
        let mut fields = root.fields_of(patch);
        fields.member = false;
        self.reset_fields.iter().for_each(|path| fields.remove_tree(path));

        let mut object = live.clone();
        merge(root, &mut object, patch);
        if let Some(previous) = previous.filter(|entry| !entry.fields.is_empty()) {
            let owned = self.owned_by_version(&entries, &fields, previous.api_version);
            let lens = self.lens();
            object = prune(lens, &object, previous, owned).map_err(ApplyError::Untyped)?;
            if self.versions.is_some() {
                object = lens.show(&object, self.api_version).map_err(ApplyError::Untyped)?.clone();
            }
            // Pruning can take the key from an item that someone else keeps.
            check(root, &object, Duplicates::Allow).map_err(|mismatches| {
                ApplyError::Untyped(format!("failed to compare objects: {mismatches}"))
            })?;
        }

        let (mut taken, _) = self.take_from_owners(&mut entries, live, &object)?;
        if !force {
            if manager == last_applied::KUBECTL && !taken.is_empty() {
                last_applied::excuse(root, self.api_version, live, &mut taken);
            }
            conflict::refuse(taken)?;
        }

        let changed = !equal(live, &object);
        if changed && self.is_view_of_custom {
            return Err(unconvertible_scale("failed to convert new", patch));
        }

        UNOWNED.iter().for_each(|path| fields.remove(path));
        if !fields.is_empty() {
            let time = if changed { Some(self.now) } else { previous_time };
            entries.insert(owner, Entry { api_version: self.api_version, time, fields });
        }
        set_managed_fields(&mut object, entries::encode(&entries));
        if manager == last_applied::KUBECTL {
            last_applied::refresh(&mut object, patch);
        }
        Ok(object)
    }

    fn root(&self) -> FieldType<'a> {
        FieldType::root(self.schema)
    }

    fn lens(&self) -> Lens<'a> {
        Lens { root: self.root(), versions: self.versions }
    }

    fn owner(&self, manager: &'a str, operation: Operation) -> Owner<'a> {
        let manager = if manager.is_empty() { "unknown" } else { manager };
        Owner::new(manager, operation, self.api_version, self.subresource)
    }

    /// What an untracked object is taken to have started as.
    fn empty_object(&self, live: &Value) -> Value {
        let mut empty = json!({"apiVersion": self.api_version, "kind": live["kind"]});
        if let Some(builtin) = self.builtin(live) {
            // Adds the fields that Go always writes. There is nothing in `empty` to refuse.
            let _ = builtin.normalize(&mut empty);
        }
        empty
    }

    fn check_apply(&self, live: &Value, patch: &Value, untracked: bool) -> Result<(), ApplyError> {
        let other_kind = live.get("kind").is_some_and(|kind| patch["kind"] != *kind);
        if other_kind || patch.api_version() != self.api_version {
            return Err(ApplyError::BadRequest(format!("invalid object type: {}", kind_of(patch))));
        }
        let typed = |object, duplicates, attempt: &str, outcome: &str| {
            check(self.root(), object, duplicates).map_err(|mismatches| {
                let object = describe(object);
                ApplyError::Untyped(format!("{attempt} object ({object}){outcome}: {mismatches}"))
            })
        };
        if untracked && self.is_view_of_custom {
            let attempt = "failed to create manager for existing fields: failed to convert live";
            return Err(unconvertible_scale(attempt, &self.empty_object(live)));
        } else if untracked {
            let attempt = "failed to create manager for existing fields: failed to convert new";
            typed(live, Duplicates::Allow, attempt, " to smd typed")?;
        }
        if managed_fields(patch).is_array() {
            return Err(ApplyError::BadRequest("metadata.managedFields must be nil".to_owned()));
        }
        typed(patch, Duplicates::Refuse, "failed to create typed patch", "")?;
        typed(live, Duplicates::Allow, "failed to create typed live", "")
    }

    fn has_other_versions(&self, entries: &Entries<'_>) -> bool {
        entries.values().any(|entry| entry.api_version != self.api_version)
    }

    /// A custom object can't be shown to a manager whose version has left the definition.
    fn check_versions(&self, entries: &Entries<'_>) -> Result<(), ApplyError> {
        let mut versions = entries.values().map(|entry| entry.api_version);
        match self.definition.and_then(|kind| versions.find(|it| !kind.has_version(it))) {
            Some(gone) => Err(ApplyError::Untyped(format!("{NO_SUCH_VERSION}: {gone}"))),
            None => Ok(()),
        }
    }

    /// A built-in kind keeps no entries of other versions, not even those of an Event's other API.
    fn drop_unconvertible(&self, entries: &mut Entries<'_>, live: &Value) {
        if self.has_other_versions(entries) && self.builtin(live).is_some() {
            entries.retain(|_, entry| entry.api_version == self.api_version);
        }
    }

    fn builtin(&self, live: &Value) -> Option<&'static BuiltinType> {
        builtin::find(self.api_version, live.kind())
    }

    fn follow_schema(&self, entries: &mut Entries<'_>) {
        for entry in entries.values_mut() {
            self.lens().type_in(entry.api_version).collapse_atomic_parts(&mut entry.fields);
        }
    }

    /// Gives `manager` the fields that differ between `old` and `new`.
    fn record_update(
        &self,
        entries: &mut Entries<'a>,
        old: &'a Value,
        new: &'a Value,
        manager: &'a str,
    ) -> Result<(), ApplyError> {
        self.follow_schema(entries);
        let (_, mut fields) = self.take_from_owners(entries, old, new)?;
        UNOWNED.iter().for_each(|path| fields.remove(path));
        if !fields.is_empty() {
            let owner = self.owner(manager, Operation::Update);
            if let Some(earlier) = entries.remove(&owner) {
                fields.unite(earlier.fields);
            }
            let time = Some(self.now);
            entries.insert(owner, Entry { api_version: self.api_version, time, fields });
        }
        entries::cap_updaters(entries);
        Ok(())
    }

    /// Takes from `entries` the fields that a change from `old` to `new` writes or removes.
    /// Returns the written fields that each owner loses, and all the written fields.
    fn take_from_owners<'e, 'o>(
        &self,
        entries: &mut Entries<'e>,
        old: &'o Value,
        new: &'o Value,
    ) -> Result<(Taken<'e>, FieldSet<'o>), ApplyError>
    where
        'a: 'o,
    {
        let changes = Changes::between(self.root(), old, new);
        // Kubernetes knows the reset fields only in the version of the request.
        let mut elsewhere = BTreeMap::new();
        for version in entries.values().map(|entry| entry.api_version) {
            if version != self.api_version && !elsewhere.contains_key(version) {
                let show =
                    |it: &'o Value| self.lens().show(it, version).map_err(ApplyError::Untyped);
                let there = match self.lens().own_type(version) {
                    Some(r#type) => Changes::between(r#type, show(old)?, show(new)?),
                    None => changes.clone(),
                };
                elsewhere.insert(version, there);
            }
        }
        let changes = changes.ignoring(self.reset_fields);

        let mut taken = Taken::new();
        entries.retain(|owner, entry| {
            let changes = elsewhere.get(entry.api_version).unwrap_or(&changes);
            let lost = entry.fields.intersection(&changes.written);
            if !lost.is_empty() {
                entry.fields.subtract(&lost);
                taken.push((*owner, lost));
            }
            entry.fields.subtract(&changes.removed);
            !entry.fields.is_empty()
        });
        Ok((taken, changes.written))
    }

    /// Everyone's fields by the version that they were written in, with `version` first.
    fn owned_by_version(
        &self,
        others: &Entries<'a>,
        applied: &FieldSet<'a>,
        version: &str,
    ) -> Vec<(&'a str, FieldSet<'a>)> {
        let mut owned = BTreeMap::<_, FieldSet<'a>>::new();
        let others = others.values().map(|entry| (entry.api_version, &entry.fields));
        for (written_in, fields) in others.chain([(self.api_version, applied)]) {
            owned.entry((written_in != version, written_in)).or_default().unite(fields.clone());
        }
        owned.into_iter().map(|((_, written_in), fields)| (written_in, fields)).collect()
    }
}

/// The entries that an update starts from. A client may replace them, or reset them with `[]` or
/// `[{}]`. One that leaves them out or garbles them gets the live ones.
fn entries_to_update<'a>(live: &'a Value, supplied: Option<&'a Value>) -> Entries<'a> {
    let is_blank = |entry: &Value| {
        entry.as_object().into_iter().flatten().all(|(_, value)| value.is_null() || value == "")
    };
    let replacement = supplied.and_then(|list| match list.as_array()?.as_slice() {
        [only] if is_blank(only) => Some(Entries::new()),
        _ => entries::decode(list).ok(),
    });
    replacement.or_else(|| entries::decode(managed_fields(live)).ok()).unwrap_or_default()
}

fn unconvertible_scale(attempt: &str, scale: &Value) -> ApplyError {
    ApplyError::Untyped(format!(
        "{attempt} object ({}) to proper version: {NO_SUCH_VERSION}: autoscaling/v1",
        describe(scale)
    ))
}

/// Such as `apps/v1, Kind=Deployment` or `/v1, Kind=Secret`.
fn kind_of(object: &Value) -> String {
    let (api_version, kind) = (object.api_version(), object.kind());
    match api_version.matches('/').count() {
        0 => format!("/{api_version}, Kind={kind}"),
        1 => format!("{api_version}, Kind={kind}"),
        _ => "/, Kind=".to_owned(),
    }
}

fn describe(object: &Value) -> String {
    format!("{}/{}; {}", object.namespace(), object.name(), kind_of(object))
}

impl From<ApplyError> for ApiError {
    fn from(error: ApplyError) -> Self {
        match error {
            ApplyError::BadRequest(message) => Self::bad_request(message),
            ApplyError::Untyped(message) => Self::unclassified(message),
            ApplyError::Conflicts { message, causes } => {
                let cause = |super::Conflict { field, message }| Cause {
                    reason: "FieldManagerConflict",
                    message,
                    field,
                };
                Self::new(409, message).with_causes(causes.into_iter().map(cause))
            }
        }
    }
}
