//! The [`Controller`] trait, its runner, and Kubernetes' own controllers.
//!
//! One loop shows each commit to every controller, which may queue keys, and reconciles the keys
//! side by side. Starting is a resync: every object is shown as if it had just been made, which also
//! picks up unfinished work.

mod client;
mod definitions;
mod event_expiry;
mod garbage;
mod leftovers;
mod namespaces;
mod queue;
mod recorder;
mod role_aggregation;
mod runner;
mod service_accounts;
mod storage_protection;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::hash::Hash;

use apimachinery::ApiError;
use apimachinery::time::Time;
use futures_util::future::BoxFuture;

pub use self::client::{Client, ObjectKey};
pub use self::definitions::Definitions;
pub use self::event_expiry::EventExpiry;
pub use self::garbage::GarbageCollector;
pub use self::namespaces::NamespaceDeletion;
pub use self::queue::Queue;
pub use self::recorder::{Note, Recorder, Reference};
pub use self::role_aggregation::RoleAggregation;
pub use self::runner::Controllers;
pub use self::service_accounts::ServiceAccounts;
pub use self::storage_protection::StorageProtection;
pub use crate::registry::Commit;

/// The field manager of the controllers that are Kubernetes' own.
const MANAGER: &str = "kube-controller-manager";

/// Keeps something true of the objects. It is made anew at each resync, so it may remember only
/// what the commits tell it.
pub trait Controller: Send + Sync + 'static {
    /// What it reconciles, one at a time.
    type Key: Clone + Debug + Hash + Ord + Send + Sync;

    /// The field manager of its writes.
    const MANAGER: &'static str = MANAGER;

    /// Queues the keys that a commit concerns. It sees every commit, so it must be quick.
    fn observe(&self, client: &Client, commit: &Commit, queue: &mut Queue<Self::Key>);

    /// Acts on the current state, so it is safe to run again. After an error it is, with back-off.
    fn reconcile(
        &self,
        client: &Client,
        key: &Self::Key,
    ) -> impl Future<Output = Result<(), ApiError>> + Send;
}

/// Works on all objects at once. It takes a step only when it has seen every commit and no
/// controller has anything to do, and none starts meanwhile, so that what it finds is not left to
/// a race.
pub trait Stepper: Send + Sync {
    /// It sees every commit, so it must be quick.
    fn observe(&self, commit: &Commit);

    /// When it next wants a step, which may be in the past.
    fn next_due(&self) -> Option<Time>;

    /// Does a bounded part of what is due. Dropping the future asks it to stop.
    fn step(&self) -> BoxFuture<'_, ()>;

    /// Waits until the last step has stopped, and forgets all, since a resync comes next.
    fn forget(&self) -> BoxFuture<'_, ()>;
}
