//! Deletes each Event a while after its last write.

use std::time::Duration;

use apimachinery::ApiError;
use apimachinery::options::{DeleteOptions, Preconditions};
use chrono::TimeDelta;
use storage::Revision;

use super::recorder::EVENTS;
use super::{Client, Commit, Controller, ObjectKey, Queue};

pub struct EventExpiry {
    pub ttl: Duration,
}

impl Controller for EventExpiry {
    /// An Event, unless it was written again after this revision.
    type Key = (ObjectKey, Revision);

    fn observe(&self, client: &Client, commit: &Commit, queue: &mut Queue<Self::Key>) {
        let Some(key) = ObjectKey::under(EVENTS, commit) else { return };
        if let Some(before) = &commit.before {
            queue.unschedule(&(key.clone(), before.revision));
        }
        let ttl = TimeDelta::from_std(self.ttl).ok();
        let due = ttl.and_then(|ttl| client.now().checked_add_signed(ttl));
        if let Some((after, due)) = commit.after.as_ref().zip(due) {
            queue.schedule((key, after.revision), due);
        }
    }

    async fn reconcile(
        &self,
        client: &Client,
        (key, revision): &Self::Key,
    ) -> Result<(), ApiError> {
        let unchanged = client.entry(key).is_some_and(|entry| entry.revision == *revision);
        let Some(target) = client.target(key).filter(|_| unchanged) else { return Ok(()) };
        let preconditions =
            Preconditions { uid: None, resource_version: Some(revision.to_string()) };
        client.delete(&target, &DeleteOptions { preconditions, ..DeleteOptions::default() }).await
    }
}
