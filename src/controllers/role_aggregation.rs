//! Fills each ClusterRole that has an aggregation rule with the rules of those that it selects.

use std::collections::HashSet;

use apimachinery::{ApiError, Object};
use openapi::view::prelude::*;
use openapi::view::rbac_v1::ClusterRole;
use serde_json::{Value, json};

use super::{Client, Commit, Controller, ObjectKey, Queue};
use crate::kinds::common::selector;

const GROUP: &str = "rbac.authorization.k8s.io";
const PREFIX: &str = "rbac.authorization.k8s.io/clusterroles/";

pub struct RoleAggregation;

impl Controller for RoleAggregation {
    /// Any role may feed any other, so all are done at once.
    type Key = ();

    const MANAGER: &'static str = "clusterrole-aggregation-controller";

    fn observe(&self, _: &Client, commit: &Commit, queue: &mut Queue<()>) {
        if ObjectKey::under(PREFIX, commit).is_some() {
            queue.add(());
        }
    }

    async fn reconcile(&self, client: &Client, (): &()) -> Result<(), ApiError> {
        let catalog = client.catalog();
        let Some(resource) = catalog.find(GROUP, "v1", "clusterroles") else { return Ok(()) };
        let keys = client.keys(resource, "");
        let (targets, mut roles): (Vec<_>, Vec<_>) =
            keys.iter().filter_map(|key| client.get(key)).unzip();
        for (index, target) in targets.iter().enumerate() {
            if let Some(rules) = changed_rules(&roles[index], &roles) {
                let version = roles[index].resource_version();
                let patch = json!({"metadata": {"resourceVersion": version}, "rules": rules});
                roles[index] = client.merge(target, patch).await?;
            }
        }
        Ok(())
    }
}

/// The rules that `role` should have, unless it has them. Their order is not compared, since roles
/// that select each other might reorder them for ever.
fn changed_rules(role: &Value, all: &[Value]) -> Option<Vec<Value>> {
    let selectors = ClusterRole::of(role).aggregation_rule().get()?.cluster_role_selectors();
    let (mut rules, mut seen) = (Vec::new(), HashSet::new());
    for wanted in selectors {
        for other in all.iter().filter(|other| other.name() != role.name()).map(ClusterRole::of) {
            if selector::matches(wanted, other.metadata().labels()) {
                let own = other.rules().iter().map(|rule| rule.json());
                rules.extend(own.filter(|rule| seen.insert(*rule)).cloned());
            }
        }
    }
    let current: HashSet<_> = ClusterRole::of(role).rules().iter().map(|it| it.json()).collect();
    (current != seen).then_some(rules)
}
