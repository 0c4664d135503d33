//! One kind in one version.

use std::sync::Arc;

use apimachinery::{GroupName, Subresource, Verb};
use openapi::builtin::ApiResource;
use serde_json::{Value, json};
use storage::Revision;
use tokio_util::sync::CancellationToken;

use super::{Conversion, CustomSchema, ObjectSchema, Strategy, Version, View};

/// Where and how the objects of a resource are kept.
#[derive(Clone)]
pub struct Storage {
    /// `group/plural/`, with `core` for the core group.
    pub prefix: String,
    pub api_version: String,
    /// Objects written before this revision may predate the schema.
    pub schema_revision: Revision,
}

impl Storage {
    pub fn prefix_of(group: &str, plural: &str) -> String {
        format!("{}/{plural}/", if group.is_empty() { "core" } else { group })
    }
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
    /// The definition lists this version among those that objects may be stored in.
    pub was_stored: bool,
}

/// One subresource of one resource.
#[derive(Clone)]
pub struct ServedSubresource {
    pub name: Subresource,
    /// The kind of its bodies, where that is not the parent's.
    pub body: Option<Arc<Resource>>,
    pub view: Option<Arc<dyn View>>,
}

impl From<Subresource> for ServedSubresource {
    /// It takes the whole object, and the parent's strategy says which fields a write may change.
    fn from(name: Subresource) -> Self {
        Self { name, body: None, view: None }
    }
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
    pub verbs: Vec<Verb>,
    pub subresources: Vec<ServedSubresource>,
    pub storage: Storage,
    pub schema: ObjectSchema,
    pub strategy: Arc<dyn Strategy>,
    pub conversion: Arc<dyn Conversion>,
    pub definition: Option<Origin>,
}

impl Resource {
    /// A resource with the names, scope and verbs that kube-apiserver gives it, and with those of
    /// its subresources that take the whole object.
    pub fn built_in(api_version: &str, plural: &str, strategy: impl Strategy + 'static) -> Self {
        Self::from_facts(api_version, plural, Arc::new(strategy))
    }

    /// Not generic, or it would be compiled for each of sixty strategies.
    fn from_facts(api_version: &str, plural: &str, strategy: Arc<dyn Strategy>) -> Self {
        let facts = openapi::builtin::resource(api_version, plural)
            .expect("each built-in resource is in the table");
        let whole = |name| Subresource::WHOLE.into_iter().find(|each| each.as_str() == name);
        let subresources = facts.subresources().filter_map(|each| whole(each.subresource()?));
        let prefix = Storage::prefix_of(facts.group(), plural);
        Self {
            plural: plural.into(),
            singular: facts.singular().into(),
            short_names: facts.short_names().map(String::from).collect(),
            categories: facts.categories().map(String::from).collect(),
            namespaced: facts.namespaced,
            verbs: facts.verbs().filter_map(Verb::from_name).collect(),
            subresources: subresources.map(ServedSubresource::from).collect(),
            storage: Storage { prefix, api_version: api_version.into(), schema_revision: 0 },
            ..Self::without_path(api_version, facts.kind(), strategy)
        }
    }

    /// A built-in kind that has no path of its own, such as Scale.
    pub fn body(api_version: &str, kind: &str, strategy: impl Strategy + 'static) -> Self {
        Self::without_path(api_version, kind, Arc::new(strategy))
    }

    fn without_path(api_version: &str, kind: &str, strategy: Arc<dyn Strategy>) -> Self {
        let (group, version) = super::split_api_version(api_version);
        let r#type =
            openapi::builtin::find(api_version, kind).expect("each built-in kind has a type");
        Self {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: kind.into(),
            list_kind: format!("{kind}List"),
            plural: String::new(),
            singular: String::new(),
            short_names: Vec::new(),
            categories: Vec::new(),
            namespaced: true,
            verbs: Vec::new(),
            subresources: Vec::new(),
            storage: Storage {
                prefix: String::new(),
                api_version: api_version.into(),
                schema_revision: 0,
            },
            schema: ObjectSchema::Builtin(r#type),
            strategy,
            conversion: Arc::new(|_: &mut Value, _: Version| {}),
            definition: None,
        }
    }

    pub fn custom(&self) -> Option<&CustomSchema> {
        match &self.schema {
            ObjectSchema::Builtin(_) => None,
            ObjectSchema::Custom(custom) => Some(custom),
        }
    }

    /// What kube-apiserver's discovery says of it, if it is built in.
    pub fn facts(&self) -> Option<&'static ApiResource> {
        (!self.is_custom()).then(|| openapi::builtin::resource(&self.api_version, &self.plural))?
    }

    pub fn is_custom(&self) -> bool {
        self.custom().is_some()
    }

    pub fn subresource(&self, name: &str) -> Option<&ServedSubresource> {
        self.subresources.iter().find(|each| each.name.as_str() == name)
    }

    /// Whether it only answers creates, and stores nothing.
    pub fn is_action(&self) -> bool {
        self.verbs == [Verb::Create]
    }

    /// Whether a delete answers with the object, and not with a Status.
    pub fn returns_deleted_object(&self) -> bool {
        let facts = || openapi::builtin::resource(&self.api_version, &self.plural);
        !self.is_custom() && facts().is_some_and(|facts| facts.returns_deleted_object)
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
        if let ObjectSchema::Builtin(r#type) = self.schema {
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
