//! Gives each namespace its service account `default`.

use apimachinery::ApiError;
use serde_json::json;

use super::{Client, Commit, Controller, ObjectKey, Queue};
use crate::kinds::namespace;

const PREFIX: &str = "core/serviceaccounts/";
const DEFAULT: &str = "default";

pub struct ServiceAccounts;

impl Controller for ServiceAccounts {
    /// The account.
    type Key = ObjectKey;

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<ObjectKey>) {
        if let Some(namespace) = ObjectKey::under(namespace::PREFIX, commit) {
            queue.add(ObjectKey::new(PREFIX, namespace.name(), DEFAULT));
        } else if let Some(account) = ObjectKey::under(PREFIX, commit)
            && commit.after.is_none()
            && account.name() == DEFAULT
        {
            queue.add(account);
        }
    }

    async fn reconcile(&self, client: &Client, account: &ObjectKey) -> Result<(), ApiError> {
        let namespace = client.entry(&ObjectKey::new(namespace::PREFIX, "", account.namespace()));
        let is_active = namespace.is_some_and(|entry| !entry.item.is_deleting());
        match client.target(account).filter(|_| is_active && client.entry(account).is_none()) {
            Some(target) => {
                client.create(&target, json!({"metadata": {"name": DEFAULT}})).await.map(drop)
            }
            None => Ok(()),
        }
    }
}
