//! What is left in a terminating namespace, and the conditions that say so.

use std::collections::{BTreeMap, HashMap};

use apimachinery::Object;
use apimachinery::time::Time;
use serde_json::Value;

use super::{Client, ObjectKey};

/// The conditions about failures that can't happen here: type, reason and message.
const ALWAYS_WELL: [[&str; 3]; 3] = [
    [
        "NamespaceDeletionDiscoveryFailure",
        "ResourcesDiscovered",
        "All resources successfully discovered",
    ],
    [
        "NamespaceDeletionGroupVersionParsingFailure",
        "ParsedGroupVersions",
        "All legacy kube types successfully parsed",
    ],
    [
        "NamespaceDeletionContentFailure",
        "ContentDeleted",
        "All content successfully deleted, may be waiting on finalization",
    ],
];

/// Counted object by object, so that a change costs the same however much is left.
#[derive(Default)]
pub struct Leftovers {
    namespace_uid: String,
    /// Each object's resource and finalizers, by its key.
    objects: HashMap<ObjectKey, (String, Vec<String>)>,
    resources: Tally,
    finalizers: Tally,
}

impl Leftovers {
    pub fn new(namespace_uid: &str) -> Self {
        Self { namespace_uid: namespace_uid.into(), ..Self::default() }
    }

    /// Whether they are this namespace's, rather than those of an earlier one of the same name.
    pub fn belong_to(&self, namespace_uid: &str) -> bool {
        self.namespace_uid == namespace_uid
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Counts the object under `key` as it is now.
    pub fn update(&mut self, client: &Client, key: ObjectKey) {
        if let Some((resource, finalizers)) = self.objects.remove(&key) {
            self.resources.subtract(&resource);
            finalizers.iter().for_each(|finalizer| self.finalizers.subtract(finalizer));
        }
        let Some((target, object)) = client.get_metadata(&key) else { return };
        let resource = format!("{}.{}", target.resource.plural, target.resource.group);
        let finalizers: Vec<_> = object.finalizers().into_iter().map(String::from).collect();
        self.resources.add(&resource);
        finalizers.iter().for_each(|finalizer| self.finalizers.add(finalizer));
        self.objects.insert(key, (resource, finalizers));
    }

    /// Sets the conditions that tell a user why the namespace is still there.
    pub fn describe(&self, namespace: &mut Value, now: Time) {
        for [r#type, reason, message] in ALWAYS_WELL {
            namespace.set_condition(r#type, false, reason, message, now);
        }
        let mut report = |r#type, list: Option<String>, some: [&str; 2], none: [&str; 2]| match list
        {
            Some(list) => {
                namespace.set_condition(
                    r#type,
                    true,
                    some[0],
                    &format!("{}: {list}", some[1]),
                    now,
                );
            }
            None => namespace.set_condition(r#type, false, none[0], none[1], now),
        };
        report(
            "NamespaceContentRemaining",
            self.resources.list("has"),
            ["SomeResourcesRemain", "Some resources are remaining"],
            ["ContentRemoved", "All content successfully removed"],
        );
        report(
            "NamespaceFinalizersRemaining",
            self.finalizers.list("in"),
            ["SomeFinalizersRemain", "Some content in the namespace has finalizers remaining"],
            ["ContentHasNoFinalizers", "All content-preserving finalizers finished"],
        );
    }
}

/// How many objects there are of each name.
#[derive(Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    /// A message that named every finalizer could outgrow the namespace's size limit.
    const MAX_LISTED: usize = 100;

    fn add(&mut self, name: &str) {
        *self.0.entry(name.into()).or_default() += 1;
    }

    fn subtract(&mut self, name: &str) {
        match self.0.get_mut(name) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(self.0.remove(name)),
        }
    }

    fn list(&self, link: &str) -> Option<String> {
        let describe = |(name, count)| format!("{name} {link} {count} resource instances");
        let items: Vec<_> = self.0.iter().take(Self::MAX_LISTED).map(describe).collect();
        (!items.is_empty()).then(|| items.join(", "))
    }
}
