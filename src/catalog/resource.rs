//! One kind in one version.

use std::sync::Arc;

use apimachinery::{GroupName, Subresource, Verb};
use openapi::builtin::BuiltinType;
use serde_json::{Value, json};
use storage::Revision;
use tokio_util::sync::CancellationToken;

use crate::kinds::custom::Custom;
use crate::kinds::scale::ScalePaths;
use crate::kinds::{Shape, Strategy};

/// Where and how the objects of a resource are kept.
#[derive(Clone)]
pub struct Storage {
    /// `group/plural/`, with `core` for the core group.
    pub prefix: String,
    pub api_version: String,
    /// Objects written before this revision may predate the schema.
    pub schema_revision: Revision,
}

/// What a custom resource needs to know of its CRD.
#[derive(Clone)]
pub struct Origin {
    /// The CRD's key and revision. A write holds only while they do.
    pub guard: (String, Revision),
    pub terminating: bool,
    /// Cancelled when the CRD's spec changes or the CRD goes.
    pub retired: CancellationToken,
    pub deprecation: Option<String>,
    /// This version can be had only through a conversion webhook.
    pub needs_webhook: bool,
}

#[derive(Clone)]
pub enum Behaviour {
    Builtin(&'static BuiltinType, Arc<dyn Strategy>),
    Custom(Arc<Custom>),
}

/// One kind in one version: its names, its verbs and its strategy.
#[derive(Clone)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub api_version: String,
    pub kind: String,
    pub list_kind: String,
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
    pub namespaced: bool,
    pub verbs: &'static [Verb],
    pub subresources: Vec<Subresource>,
    pub storage: Storage,
    pub behaviour: Behaviour,
    pub definition: Option<Origin>,
}

impl Resource {
    /// A namespaced resource with every verb.
    pub fn built_in(
        api_version: &str,
        kind: &str,
        plural: &str,
        strategy: impl Strategy + 'static,
    ) -> Self {
        use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch};
        let (group, version) = super::split_api_version(api_version);
        let r#type =
            openapi::builtin::find(api_version, kind).expect("each built-in kind has a type");
        let prefix = format!("{}/{plural}/", if group.is_empty() { "core" } else { group });
        Self {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: kind.into(),
            list_kind: format!("{kind}List"),
            plural: plural.into(),
            singular: kind.to_lowercase(),
            short_names: Vec::new(),
            categories: Vec::new(),
            namespaced: true,
            verbs: &[Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch],
            subresources: Vec::new(),
            storage: Storage { prefix, api_version: api_version.into(), schema_revision: 0 },
            behaviour: Behaviour::Builtin(r#type, Arc::new(strategy)),
            definition: None,
        }
    }

    pub fn strategy(&self) -> &dyn Strategy {
        match &self.behaviour {
            Behaviour::Builtin(_, strategy) => &**strategy,
            Behaviour::Custom(custom) => &**custom,
        }
    }

    pub fn shape(&self) -> Shape<'_> {
        match &self.behaviour {
            Behaviour::Builtin(r#type, _) => Shape::Builtin(r#type),
            Behaviour::Custom(custom) => Shape::Custom(&custom.served),
        }
    }

    pub fn custom(&self) -> Option<&Custom> {
        match &self.behaviour {
            Behaviour::Builtin(..) => None,
            Behaviour::Custom(custom) => Some(custom),
        }
    }

    pub fn is_custom(&self) -> bool {
        self.custom().is_some()
    }

    pub fn scale(&self) -> Option<&ScalePaths> {
        self.custom()?.scale.as_ref()
    }

    pub fn is_review(&self) -> bool {
        self.verbs == [Verb::Create]
    }

    pub fn is_stored_version(&self) -> bool {
        self.api_version == self.storage.api_version
    }

    pub fn group_resource(&self) -> GroupName<'_> {
        GroupName { group: &self.group, name: &self.plural }
    }

    /// The group and kind that validation errors name. Both APIs of Event name the core one.
    pub fn group_kind(&self) -> GroupName<'_> {
        GroupName { group: super::split_api_version(&self.storage.api_version).0, name: &self.kind }
    }

    /// The object that a create starts from.
    pub fn empty_object(&self) -> Value {
        let mut object = json!({"apiVersion": self.api_version, "kind": self.kind});
        if let Shape::Builtin(r#type) = self.shape() {
            // Gains the fields that Go always writes. There is nothing in it to refuse.
            let _ = r#type.normalize(&mut object);
        }
        object
    }

    /// The start of the keys in `namespace`, or of all keys if that is empty.
    pub fn prefix_in(&self, namespace: &str) -> String {
        self.key(namespace, "")
    }

    pub fn key(&self, namespace: &str, name: &str) -> String {
        match namespace {
            _ if namespace.is_empty() || !self.namespaced => [&self.storage.prefix, name].concat(),
            _ => [&self.storage.prefix, namespace, "/", name].concat(),
        }
    }
}
