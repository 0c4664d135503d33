//! A request as webhooks and policies are shown it, in the version that each has asked for.

use std::slice;
use std::sync::Arc;

use apimachinery::{ApiError, GroupName, Object, Subresource, User};
use cel::{Decision, Question};
use serde_json::{Value, json};

use crate::catalog::{Resource, Version, split_api_version};
use crate::kinds::namespace;
use crate::registry::{Attributes, Entry, Operation};

/// Answers `authorizer` in an expression, for the user who makes the request.
pub type Authorizer = Arc<dyn Fn(&User, &Question) -> Decision + Send + Sync>;

/// One phase of one request.
pub struct Subject<'a> {
    pub attributes: &'a Attributes<'a>,
    authorizer: &'a Authorizer,
    /// Empty until a name has been generated, and in a delete of a collection.
    pub name: String,
    /// A namespace is its own.
    pub namespace: String,
}

/// The request in one version. It borrows nothing, so that another thread can judge it.
pub struct Input {
    pub object: Value,
    pub old_object: Value,
    /// An `AdmissionRequest` without its uid and its objects.
    pub request: Value,
    pub(super) user: Arc<User>,
    pub(super) authorizer: Authorizer,
    /// What `authorizer.requestResource` is about.
    pub(super) question: Question,
}

impl<'a> Subject<'a> {
    pub fn new(
        attributes: &'a Attributes,
        authorizer: &'a Authorizer,
        new: Option<&Value>,
    ) -> Self {
        let target = &attributes.request.target;
        let name = match new {
            _ if attributes.is_in_collection => "",
            Some(new) if target.name.is_empty() => new.name(),
            _ => &target.name,
        };
        let is_namespace = target.resource.storage.prefix == namespace::PREFIX;
        let namespace = if is_namespace { name } else { &target.namespace };
        Self { attributes, authorizer, name: name.into(), namespace: namespace.into() }
    }

    pub fn resource(&self) -> &'a Arc<Resource> {
        &self.attributes.request.target.resource
    }

    pub fn subresource(&self) -> &'static str {
        self.attributes.request.subresource().map_or("", Subresource::as_str)
    }

    pub fn operation(&self) -> &'static str {
        match self.attributes.operation {
            Operation::Create => "CREATE",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
        }
    }

    pub fn is_namespace(&self) -> bool {
        self.resource().storage.prefix == namespace::PREFIX
    }

    pub fn namespace_entry(&self) -> Result<Arc<Entry>, ApiError> {
        let key = [namespace::PREFIX, &self.namespace].concat();
        self.attributes.registry.store().get(&key).ok_or_else(|| {
            ApiError::not_found(GroupName { group: "", name: "namespaces" }, &self.namespace)
        })
    }

    /// Every apiVersion under which the same objects can be written.
    pub(super) fn equivalents(&self) -> Vec<String> {
        match self.resource().custom() {
            Some(custom) => custom.versions.iter().map(|it| it.api_version.clone()).collect(),
            None => self.twins().iter().map(|it| it.api_version.clone()).collect(),
        }
    }

    /// The built-in resources that share this one's place in the store, itself included.
    fn twins(&self) -> Vec<Arc<Resource>> {
        let catalog = self.attributes.registry.catalog();
        let is_twin = |each: &&Arc<Resource>| each.storage.prefix == self.resource().storage.prefix;
        catalog.served().filter(is_twin).cloned().collect()
    }

    /// The kind of its bodies if that is the same in every version, as Scale is.
    fn fixed_kind(&self) -> Option<&'a Arc<Resource>> {
        let body = self.attributes.request.target.body_resource();
        (!Arc::ptr_eq(body, self.resource())).then_some(body)
    }

    /// The built-in resource that describes its bodies in a version.
    fn built_in(&self, api_version: &str) -> Arc<Resource> {
        match self.fixed_kind() {
            Some(body) => body.clone(),
            None if self.resource().api_version == api_version => self.resource().clone(),
            None => {
                let twin = self.twins().into_iter().find(|each| each.api_version == api_version);
                twin.unwrap_or_else(|| self.resource().clone())
            }
        }
    }

    /// Converts one of the request's objects between two of its equivalents.
    pub async fn convert(&self, object: &mut Value, from: &str, to: &str) -> Result<(), ApiError> {
        if from == to || object.is_null() || self.fixed_kind().is_some() {
            return Ok(());
        }
        if let Some(custom) = self.resource().custom() {
            return custom.translator.translate(object, to).await;
        }
        let (from, to) = (self.built_in(from), self.built_in(to));
        from.conversion.convert(slice::from_mut(object), Version::Stored).await?;
        to.conversion.convert(slice::from_mut(object), Version::Served).await
    }

    /// Decodes a patched object. As upstream, a custom one is pruned only when it is stored.
    pub fn decode(&self, object: &mut Value, api_version: &str) -> Result<(), String> {
        if object.kind().is_empty() {
            return Err(format!("Object 'Kind' is missing in '{object}'"));
        }
        if self.attributes.request.target.body_resource().is_custom() {
            let metadata = openapi::builtin::object_meta().normalize(&mut object["metadata"]);
            return metadata.map(drop).map_err(|error| error.to_string());
        }
        let resource = self.built_in(api_version);
        if (object.api_version(), object.kind()) != (&*resource.api_version, &*resource.kind) {
            return Err("a patch may not change the apiVersion or the kind".into());
        }
        resource.schema.coerce(object).map(drop)
    }

    pub fn apply_defaults(&self, object: &mut Value, api_version: &str) {
        let custom = self.attributes.request.target.body_resource().custom();
        match custom.and_then(|custom| custom.version(api_version)) {
            Some(version) => version.schema().apply_defaults(object),
            None => self.built_in(api_version).strategy.apply_defaults(object),
        }
    }

    pub async fn input(&self, new: Option<&Value>, api_version: &str) -> Result<Input, ApiError> {
        let (mut object, mut old_object) =
            (new.cloned().unwrap_or_default(), self.attributes.old.cloned().unwrap_or_default());
        let resource = self.resource();
        self.convert(&mut object, &resource.api_version, api_version).await?;
        self.convert(&mut old_object, &resource.api_version, api_version).await?;
        let question = Question {
            group: resource.group.clone(),
            resource: resource.plural.clone(),
            subresource: self.subresource().into(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            ..Question::default()
        };
        let (user, authorizer) = (self.attributes.request.user.clone(), self.authorizer.clone());
        let request = self.request(api_version);
        Ok(Input { object, old_object, request, user, authorizer, question })
    }

    fn request(&self, api_version: &str) -> Value {
        let (request, resource) = (self.attributes.request, self.resource());
        let kind_in = |api_version: &str| {
            let fixed = self.fixed_kind().map(|body| (&*body.api_version, &body.kind));
            let (api_version, kind) = fixed.unwrap_or((api_version, &resource.kind));
            let (group, version) = split_api_version(api_version);
            json!({"group": group, "version": version, "kind": kind})
        };
        let resource_in = |api_version: &str| {
            let (group, version) = split_api_version(api_version);
            json!({"group": group, "version": version, "resource": resource.plural})
        };
        let mut described = json!({
            "kind": kind_in(api_version),
            "resource": resource_in(api_version),
            "requestKind": kind_in(&resource.api_version),
            "requestResource": resource_in(&resource.api_version),
            "operation": self.operation(),
            "userInfo": request.user.to_json(),
            "dryRun": request.options.dry_run,
            "options": self.options(),
        });
        let texts = [
            ("subResource", self.subresource()),
            ("requestSubResource", self.subresource()),
            ("name", &self.name),
            ("namespace", &self.namespace),
        ];
        for (field, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
            described[field] = text.into();
        }
        described
    }

    fn options(&self) -> Value {
        let mut options = json!(self.attributes.delete_options);
        options["apiVersion"] = "meta.k8s.io/v1".into();
        options["kind"] = format!("{:?}Options", self.attributes.operation).into();
        let common = &self.attributes.request.options;
        if common.dry_run {
            options["dryRun"] = json!(["All"]);
        }
        for (field, text) in &common.named {
            options[*field] = text.as_str().into();
        }
        options
    }
}
