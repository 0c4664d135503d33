//! What every object has: metadata and conditions.

use serde::{Deserialize, Serialize};

use crate::kind::Kind;
use crate::names::{Labels, Name, fingerprint};
use crate::time::Time;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Meta {
    pub name: Name,
    pub namespace: Name,
    pub uid: Name,
    pub generation: i64,
    creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<Time>,
    pub deletion_grace_period_seconds: Option<i64>,
    pub labels: Labels,
    pub annotations: Labels,
    pub finalizers: Vec<Name>,
    pub owner_references: Vec<OwnerReference>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OwnerReference {
    pub api_version: Name,
    pub kind: Name,
    pub name: Name,
    pub uid: Name,
    pub controller: bool,
    pub block_owner_deletion: bool,
}

/// Stands for one controlling object, or for the lack of one in a namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct OwnerKey(u64);

impl OwnerKey {
    fn new(kind: &str, namespace: &str, name: &str, uid: &str) -> Self {
        Self(fingerprint(&(kind, namespace, name, uid)))
    }

    pub fn orphans(namespace: &str) -> Self {
        Self::new("", namespace, "", "")
    }
}

impl Meta {
    pub fn named(namespace: Name, name: Name) -> Self {
        Self { namespace, name, ..Self::default() }
    }

    /// The metadata of an object that this one, of `kind`, makes and controls. It has no name yet.
    pub fn child(&self, kind: Kind) -> Self {
        let owner_references = vec![self.reference(kind)];
        Self { namespace: self.namespace.clone(), owner_references, ..Self::default() }
    }

    pub fn reference(&self, kind: Kind) -> OwnerReference {
        OwnerReference {
            api_version: kind.api_version().into(),
            kind: kind.name().into(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            controller: true,
            block_owner_deletion: true,
        }
    }

    pub fn created(&self) -> Time {
        self.creation_timestamp.unwrap_or_default()
    }

    pub fn set_created(&mut self, time: Time) {
        self.creation_timestamp = Some(time);
    }

    pub fn has_creation_time(&self) -> bool {
        self.creation_timestamp.is_some()
    }

    pub fn is_deleted(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(|value| &**value)
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// The kind of its controller, if the model knows it. Other projects reuse the kinds' names.
    pub fn controller_kind(&self) -> Option<Kind> {
        self.controller().and_then(|owner| Kind::of(&owner.api_version, &owner.kind))
    }

    /// The key under which this object is found among its controller's.
    pub fn controller_key(&self) -> OwnerKey {
        match self.controller() {
            Some(owner) => OwnerKey::new(&owner.kind, &self.namespace, &owner.name, &owner.uid),
            None => OwnerKey::orphans(&self.namespace),
        }
    }

    /// The key under which the objects are found that this one, of `kind`, controls.
    pub fn owner_key(&self, kind: Kind) -> OwnerKey {
        OwnerKey::new(kind.name(), &self.namespace, &self.name, &self.uid)
    }

    /// `namespace/name`, or the name alone.
    pub fn full_name(&self) -> String {
        if self.namespace.is_empty() {
            self.name.to_string()
        } else {
            format!("{}/{}", self.namespace, self.name)
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Condition {
    #[serde(rename = "type")]
    pub kind: Name,
    pub status: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_time: Option<Time>,
}

impl Condition {
    pub fn new(kind: &str, holds: bool) -> Self {
        let status = if holds { "True" } else { "False" };
        Self { kind: kind.into(), status: status.into(), ..Self::default() }
    }

    pub fn because(self, reason: &str, message: &str) -> Self {
        Self { reason: Some(reason.into()), message: Some(message.into()), ..self }
    }

    pub fn holds(&self) -> bool {
        &*self.status == "True"
    }

    pub fn has_reason(&self, reason: &str) -> bool {
        self.reason.as_deref() == Some(reason)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(from = "Option<Vec<Condition>>")]
pub(crate) struct Conditions(Vec<Condition>);

impl From<Option<Vec<Condition>>> for Conditions {
    fn from(conditions: Option<Vec<Condition>>) -> Self {
        Self(conditions.unwrap_or_default())
    }
}

impl Conditions {
    pub fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| &*condition.kind == kind)
    }

    pub fn holds(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(Condition::holds)
    }

    /// Adds or replaces a condition. Its time of transition moves only if its status does.
    pub fn set(&mut self, mut new: Condition, now: Time) {
        new.last_transition_time = Some(now);
        match self.0.iter_mut().find(|old| old.kind == new.kind) {
            Some(old) if old.status == new.status => {
                *old = Condition { last_transition_time: old.last_transition_time, ..new };
            }
            Some(old) => *old = new,
            None => self.0.push(new),
        }
    }

    pub fn remove(&mut self, kind: &str) {
        self.0.retain(|condition| &*condition.kind != kind);
    }
}

/// A count, or a percentage of some total.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub(crate) enum IntOrPercent {
    Count(i32),
    Percent(Name),
}

impl IntOrPercent {
    pub fn rounded_up(&self, total: i32) -> i32 {
        self.of(total, 99)
    }

    pub fn rounded_down(&self, total: i32) -> i32 {
        self.of(total, 0)
    }

    fn of(&self, total: i32, rounding: i64) -> i32 {
        match self {
            Self::Count(count) => (*count).max(0),
            Self::Percent(text) => {
                let percent: u16 = text.trim_end_matches('%').parse().unwrap_or(0);
                let share = (i64::from(total) * i64::from(percent) + rounding) / 100;
                i32::try_from(share).unwrap_or(i32::MAX)
            }
        }
    }
}

/// The length of a collection, as the API counts.
pub(crate) fn count(length: usize) -> i32 {
    i32::try_from(length).unwrap_or(i32::MAX)
}
