//! What a request is about, and all that a write carries through the pipeline.

use std::sync::{Arc, LazyLock};

use apimachinery::go::quote;
use apimachinery::options::WriteOptions;
use apimachinery::selector::FieldSelector;
use apimachinery::time::Time;
use apimachinery::{ApiError, Subresource, User, validation};
use parking_lot::Mutex;

use super::{Resource, ServedSubresource, View};

/// A resource, or an object of it. `name` is empty for a collection, `namespace` for all or none.
#[derive(Clone)]
pub struct Target {
    pub resource: Arc<Resource>,
    pub namespace: String,
    pub name: String,
    pub subresource: Option<Subresource>,
}

impl Target {
    pub fn new(resource: &Arc<Resource>, namespace: &str, name: &str) -> Self {
        let namespace = if resource.namespaced { namespace } else { "" };
        Self {
            resource: resource.clone(),
            namespace: namespace.into(),
            name: name.into(),
            subresource: None,
        }
    }

    pub fn subresource(self, subresource: Subresource) -> Self {
        Self { subresource: Some(subresource), ..self }
    }

    pub fn key(&self) -> String {
        self.resource.key(&self.namespace, &self.name)
    }

    fn served_subresource(&self) -> Option<&ServedSubresource> {
        self.resource.subresource(self.subresource?.as_str())
    }

    /// The resource whose kind its bodies have.
    pub fn body_resource(&self) -> &Arc<Resource> {
        self.served_subresource().and_then(|each| each.body.as_ref()).unwrap_or(&self.resource)
    }

    /// How it shows the stored object, unless it shows it as it is.
    pub fn view(&self) -> Option<&dyn View> {
        self.served_subresource()?.view.as_deref()
    }

    /// Refuses a selector on a field that this kind can't be selected by.
    pub fn check_fields(&self, selector: &FieldSelector) -> Result<(), ApiError> {
        let strategy = &self.resource.strategy;
        let checked = selector.fields().try_for_each(|label| strategy.check_field_label(label));
        checked.map_err(ApiError::bad_request)
    }

    pub fn not_found(&self) -> ApiError {
        ApiError::not_found(self.resource.group_resource(), &self.name)
    }

    /// Refuses a name that could be taken for a path.
    pub fn check_name(&self) -> Result<(), ApiError> {
        let faults = validation::path_segment(&self.name);
        if faults.is_empty() {
            return Ok(());
        }
        Err(ApiError::bad_request(format!(
            "Name parameter invalid: {}: {}",
            quote(&self.name),
            faults.join(";")
        )))
    }
}

/// Where a write comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A client or a controller.
    Api,
    /// A file. Its objects keep what only a server can set, such as the uid and the status.
    Load,
    /// A backup. Its objects were once accepted, though today's rules may not allow them.
    Import,
    /// A file whose objects are only judged.
    Check,
}

static SERVER: LazyLock<Arc<User>> = LazyLock::new(|| User::api_server().into());

/// One write or delete.
#[derive(Clone)]
pub struct Request {
    pub user: Arc<User>,
    pub target: Target,
    pub options: WriteOptions,
    pub source: Source,
    pub now: Time,
    pub warnings: Warnings,
}

impl Request {
    /// A request that the server makes itself, under the name of a field manager.
    pub fn internal(manager: &str, target: Target, now: Time) -> Self {
        let (user, options) = (SERVER.clone(), WriteOptions::by(manager));
        Self { user, target, options, source: Source::Api, now, warnings: Warnings::default() }
    }

    pub fn is_internal(&self) -> bool {
        Arc::ptr_eq(&self.user, &SERVER)
    }

    /// The same request, for something else.
    pub fn retarget(&self, target: Target) -> Self {
        Self { target, ..self.clone() }
    }

    pub fn subresource(&self) -> Option<Subresource> {
        self.target.subresource
    }

    pub fn is_restore(&self) -> bool {
        matches!(self.source, Source::Load | Source::Import)
    }
}

/// What the client is told besides the answer, whether or not that is a success. Clones share it.
#[derive(Clone, Default)]
pub struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    pub fn push(&self, warning: impl Into<String>) {
        self.0.lock().push(warning.into());
    }

    pub fn extend(&self, warnings: impl IntoIterator<Item = String>) {
        warnings.into_iter().for_each(|warning| self.push(warning));
    }

    pub fn count(&self) -> usize {
        self.0.lock().len()
    }

    pub fn truncate(&self, count: usize) {
        self.0.lock().truncate(count);
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock())
    }
}
