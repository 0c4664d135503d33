//! The resources of a bare kube-apiserver, as its discovery lists them.

use std::fmt;

use super::generated::RESOURCES;
use super::model::find;
use super::rows::{ApiResource, BuiltinType};

/// Every built-in resource, in discovery's order: by group, and with a group's preferred version
/// first.
pub fn resources() -> impl Iterator<Item = &'static ApiResource> {
    RESOURCES.iter().filter(|each| each.subresource().is_none())
}

/// The resource `plural`, or the subresource `plural/name`.
pub fn resource(api_version: &str, name: &str) -> Option<&'static ApiResource> {
    RESOURCES.iter().find(|each| each.name.is(name) && each.api_version.is(api_version))
}

impl ApiResource {
    /// The group version that serves it, such as `apps/v1`.
    pub fn api_version(&self) -> &'static str {
        self.api_version.text()
    }

    /// Its API group, which is empty for the core group.
    pub fn group(&self) -> &'static str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    /// Its version within that group.
    pub fn version(&self) -> &'static str {
        self.api_version().rsplit('/').next().unwrap_or_default()
    }

    /// Its name in paths. A subresource has that of its resource.
    pub fn plural(&self) -> &'static str {
        self.name.text().split('/').next().unwrap_or_default()
    }

    /// The last part of a subresource's path, such as `status`.
    pub fn subresource(&self) -> Option<&'static str> {
        self.name.text().split_once('/').map(|(_, name)| name)
    }

    /// Its subresources, by name.
    pub fn subresources(&self) -> impl Iterator<Item = &'static Self> + use<> {
        let (api_version, plural) = (self.api_version(), self.plural());
        RESOURCES.iter().filter(move |each| {
            each.api_version.is(api_version) && each.plural() == plural && !each.name.is(plural)
        })
    }

    /// The name of one object. It is empty for a subresource.
    pub fn singular(&self) -> &'static str {
        self.singular.text()
    }

    /// The kind that it takes and gives.
    pub fn kind(&self) -> &'static str {
        self.kind.text()
    }

    /// The `apiVersion` of that kind. A subresource's may be from another group.
    pub fn kind_api_version(&self) -> &'static str {
        self.kind_api_version.text()
    }

    /// The type of that kind. The options of `exec`, `proxy` and their like have none.
    pub fn r#type(&self) -> Option<&'static BuiltinType> {
        find(self.kind_api_version(), self.kind())
    }

    /// The verbs that it serves, such as `list` and `deletecollection`.
    pub fn verbs(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.verbs.text().split_ascii_whitespace()
    }

    /// The abbreviations that kubectl accepts.
    pub fn short_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.short_names.text().split_ascii_whitespace()
    }

    /// The names that fetch it along with other resources, such as `all`.
    pub fn categories(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.categories.text().split_ascii_whitespace()
    }

    /// The hash of the version in which it is stored. It is empty if it isn't stored.
    pub fn storage_version_hash(&self) -> &'static str {
        self.storage_version_hash.text()
    }
}

impl fmt::Debug for ApiResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.api_version(), self.name.text())
    }
}
