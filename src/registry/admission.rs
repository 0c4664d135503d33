//! The two phases in which plugins may change or refuse a write. The plugins live above.

use apimachinery::ApiError;
use apimachinery::options::DeleteOptions;
use parking_lot::Mutex;
use serde_json::Value;
use storage::Revision;

use super::candidate::{AFTER_ADMISSION, adopt_namespace, drop_repeated_owners};
use super::{Entry, Registry};
use crate::catalog::Request;
use crate::runtime::MaybeReady;

/// What a request comes to. A PUT or an apply of a missing object is a create.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Create,
    Update,
    Delete,
}

/// The keys and revisions that must still hold when a write is committed.
pub(super) type Guards = Mutex<Vec<(String, Revision)>>;

/// What a plugin knows of one attempt at a request, besides the new object.
pub struct Attributes<'a> {
    pub registry: &'a Registry,
    pub request: &'a Request,
    pub operation: Operation,
    /// What an update or a delete finds.
    pub old: Option<&'a Value>,
    pub delete_options: Option<&'a DeleteOptions>,
    /// The delete is one of many that the client has asked for without naming them.
    pub is_in_collection: bool,
    /// The mutating plugins are having their second turn.
    pub is_reinvocation: bool,
    pub(super) guards: &'a Guards,
}

impl Attributes<'_> {
    /// Lets the write land only while `entry` is unchanged. Otherwise it is tried again.
    pub fn depend_on(&self, entry: &Entry) {
        self.guards.lock().push((entry.key.to_string(), entry.revision));
    }

    /// Gives the mutating plugins a second turn, after a webhook has changed the object.
    pub async fn reinvoke(&self, new: &mut Value) -> Result<(), ApiError> {
        Attributes { is_reinvocation: true, ..*self }.mutate(Some(new)).await
    }

    /// Holds an object that a webhook has changed to what was asked of the client's.
    pub fn accept_changes(&self, new: &mut Value) -> Result<(), ApiError> {
        drop_repeated_owners(self.request, new, AFTER_ADMISSION);
        adopt_namespace(&self.request.target, new)
    }
}

/// An admission plugin. Objects have the kind of the request's body, and a delete has no new one.
pub trait Plugin: Send + Sync {
    /// Whether it has anything to say about such a request.
    fn handles(&self, attributes: &Attributes) -> bool;

    /// Runs before the kind's strategy and validation.
    fn mutate<'a>(&'a self, _: &'a Attributes, _new: Option<&'a mut Value>) -> MaybeReady<'a> {
        MaybeReady::ok(())
    }

    /// Runs on the object as it will be stored.
    fn validate<'a>(&'a self, _: &'a Attributes, _new: Option<&'a Value>) -> MaybeReady<'a> {
        MaybeReady::ok(())
    }
}

impl Attributes<'_> {
    pub(super) async fn mutate(&self, mut new: Option<&mut Value>) -> Result<(), ApiError> {
        for plugin in &self.registry.admission {
            if plugin.handles(self) {
                plugin.mutate(self, new.as_deref_mut()).await?;
            }
        }
        Ok(())
    }

    pub(super) fn run_hook(&self, new: &mut Value) -> Result<(), ApiError> {
        self.registry.hook_of(&self.request.target).map_or(Ok(()), |hook| hook.prepare(self, new))
    }

    pub(super) async fn validate(&self, new: Option<&Value>) -> Result<(), ApiError> {
        for plugin in &self.registry.admission {
            if plugin.handles(self) {
                plugin.validate(self, new).await?;
            }
        }
        Ok(())
    }
}
