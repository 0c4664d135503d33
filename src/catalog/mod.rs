//! Which resources exist, and the traits through which they differ. A catalog never changes: a
//! change to a CRD makes a new one.

mod definition;
pub mod discovery;
pub mod documents;
mod field_label;
mod request;
mod resource;
mod schema;
mod strategy;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::definition::{Definition, Generation, Names};
pub use self::field_label::{json_at_label, value_at_label};
pub use self::request::{Request, Source, Target, Warnings};
pub use self::resource::{Origin, Resource, ServedSubresource, Storage};
pub use self::schema::{CustomSchema, ObjectSchema, Translator, VersionSchema};
pub use self::strategy::{Conversion, Strategy, Version, View};
pub use self::table::{Column, age_cell};

/// The resources at one revision.
#[derive(Clone, Default)]
pub struct Catalog {
    built_in: Arc<[Arc<Resource>]>,
    /// By group, then by plural.
    definitions: imbl::OrdMap<String, BTreeMap<String, Arc<Definition>>>,
    /// The groups that clients see, where that is not all of them.
    exposed: Option<Arc<[String]>>,
}

impl Catalog {
    pub fn new(mut built_in: Vec<Arc<Resource>>, exposed: Option<Arc<[String]>>) -> Self {
        built_in.sort_by_cached_key(|resource| {
            let place = openapi::builtin::resources().position(|each| {
                each.api_version() == resource.api_version && each.plural() == resource.plural
            });
            place.unwrap_or(usize::MAX)
        });
        Self { built_in: built_in.into(), exposed, ..Self::default() }
    }

    pub fn is_built_in(&self, group: &str) -> bool {
        self.built_in.iter().any(|resource| resource.group == group)
    }

    /// Sets or removes the definition of that name, such as `machinesets.machine.openshift.io`.
    pub fn set(&mut self, name: &str, definition: Option<Definition>) {
        let Some((plural, group)) = name.split_once('.') else { return };
        let members = self.definitions.entry(group.into()).or_default();
        match definition {
            Some(definition) => members.insert(plural.into(), Arc::new(definition)),
            None => members.remove(plural),
        };
        if members.is_empty() {
            self.definitions.remove(group);
        }
    }

    pub fn definition(&self, name: &str) -> Option<&Arc<Definition>> {
        let (plural, group) = name.split_once('.')?;
        self.definitions.get(group)?.get(plural)
    }

    pub fn definitions_in(&self, group: &str) -> impl Iterator<Item = &Arc<Definition>> + use<'_> {
        self.definitions.get(group).into_iter().flat_map(BTreeMap::values)
    }

    fn definitions(&self) -> impl Iterator<Item = &Arc<Definition>> {
        self.definitions.values().flat_map(BTreeMap::values)
    }

    pub fn exposes(&self, group: &str) -> bool {
        self.exposed.as_ref().is_none_or(|groups| groups.iter().any(|each| each == group))
    }

    /// Everything that clients can reach, with the resources of a group next to each other.
    pub fn served(&self) -> impl Iterator<Item = &Arc<Resource>> {
        let custom = self.definitions().flat_map(|definition| definition.served.as_slice());
        self.built_in.iter().chain(custom).filter(|resource| self.exposes(&resource.group))
    }

    /// What clients can reach in one group.
    pub fn served_in<'a>(&'a self, group: &str) -> impl Iterator<Item = &'a Arc<Resource>> {
        let custom = self.definitions_in(group).flat_map(|definition| definition.served.as_slice());
        let all =
            self.built_in.iter().filter(move |resource| resource.group == group).chain(custom);
        self.exposes(group).then_some(all).into_iter().flatten()
    }

    pub fn find(&self, group: &str, version: &str, plural: &str) -> Option<&Arc<Resource>> {
        let is_it = |each: &&Arc<Resource>| {
            each.plural == plural && each.version == version && each.group == group
        };
        let custom = || self.definitions.get(group)?.get(plural)?.served.iter().find(is_it);
        self.built_in.iter().find(is_it).or_else(custom).filter(|_| self.exposes(group))
    }

    pub fn find_kind(&self, api_version: &str, kind: &str) -> Option<&Arc<Resource>> {
        let (group, version) = split_api_version(api_version);
        self.served_in(group).find(|each| each.kind == kind && each.version == version)
    }

    /// One resource for each place in the store, in its stored version, served or not.
    pub fn stored(&self) -> impl Iterator<Item = &Arc<Resource>> {
        let built_in =
            self.built_in.iter().filter(|each| each.is_stored_version() && !each.is_action());
        built_in.chain(self.definitions().map(|definition| &definition.stored))
    }

    /// The resource whose objects are stored under `key`.
    pub fn owner_of_key(&self, key: &str) -> Option<&Arc<Resource>> {
        let mut parts = key.splitn(3, '/');
        let (group, plural) = (parts.next()?, parts.next()?);
        match self.definitions.get(group) {
            Some(members) => members.get(plural).map(|definition| &definition.stored),
            None => {
                let mut stored = self.built_in.iter().filter(|each| each.is_stored_version());
                stored.find(|each| key.starts_with(&each.storage.prefix))
            }
        }
    }

    /// What has become of `resource`, which came from an earlier catalog.
    pub fn successor(&self, resource: &Arc<Resource>) -> Option<Arc<Resource>> {
        if resource.definition.is_none() {
            return Some(resource.clone());
        }
        let definition = self.definitions.get(&resource.group)?.get(&resource.plural)?;
        let mut versions = definition.served.iter().chain([&definition.stored]);
        versions.find(|each| each.version == resource.version).cloned()
    }
}

/// `machine.openshift.io/v1beta1` into its group and version. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
