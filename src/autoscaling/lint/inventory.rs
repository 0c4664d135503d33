//! Which objects the files define, and which of those they settle.

use std::collections::BTreeMap;

use apimachinery::Object;
use simulation::Kind;

use crate::autoscaling::NAMESPACE;
use crate::autoscaling::operator::Operator;
use crate::load::{self, Accepted, Checked};
use crate::manifest::Document;

/// An object's namespace and name.
pub type Key<'a> = (&'a str, &'a str);

/// The kinds that the operator and the autoscaler read only in their own namespace.
const OF_OPERATOR: [&str; 5] =
    ["MachineAutoscaler", "MachineSet", "GCPManagedMachinePool", "AutoscalingGroup", "ConfigMap"];

/// All the documents that define one object.
#[derive(Default)]
pub struct Definitions<'a> {
    accepted: Vec<&'a Accepted>,
    /// Whether one is doubtful, patched, or unlike the first.
    is_open: bool,
}

impl<'a> Definitions<'a> {
    /// The object, if every file agrees on it and none changes it.
    pub fn settled(&self) -> Option<&'a Accepted> {
        self.accepted.first().copied().filter(|_| !self.is_open)
    }
}

pub struct Inventory<'a> {
    pub checked: &'a Checked,
    pub operator: &'a Operator,
    kinds: BTreeMap<&'a str, BTreeMap<Key<'a>, Definitions<'a>>>,
}

impl<'a> Inventory<'a> {
    pub fn new(checked: &'a Checked, operator: &'a Operator) -> Self {
        let mut this = Self { checked, operator, kinds: BTreeMap::new() };
        for object in &checked.accepted {
            let document = &object.document;
            let Some(entry) = this.entry(document) else { continue };
            let differs =
                entry.accepted.first().is_some_and(|it| it.document.value != document.value);
            entry.is_open |= differs || document.caveats.is_patched();
            entry.accepted.push(object);
        }
        for document in &checked.doubtful {
            this.entry(document).into_iter().for_each(|entry| entry.is_open = true);
        }
        this
    }

    fn entry(&mut self, document: &'a Document) -> Option<&mut Definitions<'a>> {
        let (api_version, kind) = (document.value.api_version(), document.value.kind());
        // Cluster API has a MachineSet too.
        if Kind::ALL.iter().any(|it| it.name() == kind) && Kind::of(api_version, kind).is_none() {
            return None;
        }
        let key = self.key(document);
        Some(self.kinds.entry(kind).or_default().entry(key).or_default())
    }

    /// The namespace in which autoscalers and pools work.
    pub fn home(&self) -> &'a str {
        if self.operator.namespace == "*" { NAMESPACE } else { &self.operator.namespace }
    }

    /// Where the namespace is left to kubectl or kustomize, it is taken to be the one that works.
    pub fn key(&self, document: &'a Document) -> Key<'a> {
        let is_open = document.value.namespace().is_empty() || document.caveats.relocated;
        let namespace = match document.value.kind() {
            "ClusterAutoscaler" => "",
            kind if is_open && OF_OPERATOR.contains(&kind) => self.home(),
            _ => load::namespace_of(document),
        };
        (namespace, document.value.name())
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = (Key<'a>, &Definitions<'a>)> {
        self.kinds.get(kind).into_iter().flatten().map(|(key, definitions)| (*key, definitions))
    }

    pub fn get<'s>(&'s self, kind: &str, key: Key<'s>) -> Option<&'s Definitions<'s>> {
        let objects: &'s BTreeMap<Key<'s>, Definitions<'s>> = self.kinds.get(kind)?;
        objects.get(&key)
    }

    /// A settled object.
    pub fn find<'s>(&'s self, kind: &str, key: Key<'s>) -> Option<&'s Accepted> {
        self.get(kind, key)?.settled()
    }

    /// Every accepted document of a kind, settled or not.
    pub fn accepted(&self, kind: &str) -> impl Iterator<Item = &'a Accepted> {
        self.all(kind).flat_map(|(_, definitions)| definitions.accepted.iter().copied())
    }

    pub fn settled(&self, kind: &str) -> impl Iterator<Item = (Key<'a>, &'a Accepted)> {
        self.all(kind).filter_map(|(key, definitions)| Some((key, definitions.settled()?)))
    }

    pub fn settles_all(&self, kind: &str) -> bool {
        self.all(kind).all(|(_, definitions)| definitions.settled().is_some())
    }

    /// Whether there is an object of this kind, be it only in a Helm chart or a broken file.
    pub fn may_have(&self, kind: &str) -> bool {
        self.kinds.contains_key(kind) || self.checked.generated.kinds.contains(kind)
    }

    /// Whether a Template has a MachineSet whose name is open, which could be any pool.
    pub fn has_nameless_pool(&self) -> bool {
        let mut sets = self.checked.doubtful.iter().filter(|it| it.value.kind() == "MachineSet");
        sets.any(|set| set.caveats.is_unknown("metadata.name"))
    }

    /// The ClusterAutoscaler, if the files count as a whole cluster: they have one, and a MachineSet.
    pub fn cluster_autoscaler(&self) -> Option<&'a Accepted> {
        let mut all = self.all("ClusterAutoscaler");
        let (_, only) = all.next().filter(|_| all.next().is_none())?;
        only.settled().filter(|_| self.kinds.contains_key("MachineSet"))
    }
}
