//! Gives a Service its addresses and node ports, and takes them back.

use std::collections::BTreeSet;
use std::sync::Arc;

use apimachinery::options::DeleteOptions;
use apimachinery::{ApiError, Object};
use futures_util::future::{BoxFuture, join_all};
use openapi::view::core_v1::{Service, ServiceMut};
use openapi::view::prelude::*;
use serde_json::Value;
use storage::Write;

use super::choice::Chooser;
use super::holdings::{Holding, Holdings, held_by};
use super::ranges::ServiceRanges;
use super::records::{self, Records};
use super::{carry_over, families};
use crate::catalog::{Request, Source, Target};
use crate::registry::{Attributes, Commit, Hook, Registry, name_in_key, parse};

pub struct Allocator {
    ranges: ServiceRanges,
    holdings: Holdings,
}

impl Allocator {
    pub fn new(ranges: &ServiceRanges) -> Self {
        Self { ranges: ranges.clone(), holdings: Holdings::default() }
    }
}

impl Hook for Allocator {
    // A choice reserves nothing, so a write that is refused later has nothing to give back.
    fn prepare(&self, attributes: &Attributes, new: &mut Value) -> Result<(), ApiError> {
        let Attributes { registry, request, old, .. } = *attributes;
        if request.subresource().is_some() {
            return Ok(());
        }
        let (name, old) = (new.name().to_owned(), old.unwrap_or(&Value::Null));
        let (mut service, before) = (ServiceMut::of(new), Service::of(old).spec());
        let mut spec = service.spec();
        if !old.is_null() {
            carry_over::keep_allocations(&mut spec, before);
        }
        carry_over::follow_cluster_ip(&mut spec, before);

        // A file may have been written for a cluster with other ranges.
        let is_foreign = request.source != Source::Api;
        let mut offered = self.ranges.families();
        if is_foreign && spec.view().cluster_ips().len() >= spec.view().ip_families().len().max(1) {
            offered = families::with_those_in_use(offered, spec.view());
        }
        let kind = request.target.resource.group_kind();
        families::settle(&mut spec, before, &offered)
            .map_err(|errors| ApiError::invalid(kind, &name, &errors))?;

        let records = Records { registry, holdings: &self.holdings };
        let mut chooser = Chooser::new(records, &self.ranges, request, &name);
        chooser.addresses(&mut spec, before)?;
        chooser.node_ports(&mut spec, (!old.is_null()).then_some(before))
    }

    fn commit<'a>(
        &'a self,
        registry: &'a Registry,
        write: Write,
    ) -> BoxFuture<'a, Result<Option<Arc<Commit>>, ApiError>> {
        Box::pin(commit(Records { registry, holdings: &self.holdings }, write))
    }

    fn after_commit<'a>(
        &'a self,
        registry: &'a Registry,
        _: &'a Request,
        commit: &'a Commit,
    ) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            if commit.after.is_none() {
                delete_endpoints(registry, &commit.key).await;
            }
        })
    }
}

/// Commits a Service if what it gains is still free.
async fn commit(records: Records<'_>, mut write: Write) -> Result<Option<Arc<Commit>>, ApiError> {
    let current = records.registry.store().get(&write.key);
    if current.as_ref().map(|entry| entry.revision) != write.expected {
        return Ok(None);
    }
    let [before, after] = [current.as_ref().map(|entry| entry.item.json()), write.value.as_ref()]
        .map(|json| json.map_or_else(BTreeSet::new, |json| held_by(&parse(json))));
    let gained: Vec<Holding> = after.difference(&before).copied().collect();

    let attempts = join_all(gained.iter().map(|&each| records.claim(each, &write.key))).await;
    let claims = gained.iter().zip(&attempts);
    let claims: Vec<_> =
        claims.filter_map(|(&each, claim)| Some((each, claim.clone().ok()??))).collect();
    write.guards.extend(claims.iter().map(|&(each, revision)| (records::key(each), revision)));
    let are_free =
        claims.len() == gained.len() && gained.iter().all(|&each| records.holder(each).is_none());
    let outcome = match attempts.into_iter().find_map(Result::err) {
        Some(error) => Err(error),
        None if are_free => records.registry.swap(write).await,
        None => Ok(None),
    };

    // A record that stays behind holds nothing, and the next start removes it.
    match outcome {
        Ok(Some(_)) => {
            join_all(after.symmetric_difference(&before).map(|&each| records.settle(each))).await
        }
        _ => join_all(claims.into_iter().map(|(each, claim)| records.withdraw(each, claim))).await,
    };
    outcome
}

/// Endpoints have no owner, and go with the Service of their name.
async fn delete_endpoints(registry: &Registry, service: &str) {
    let ((namespace, name), catalog) = (name_in_key(service), registry.catalog());
    let Some(resource) = catalog.find("", "v1", "endpoints") else { return };
    let request = registry.request("kube-apiserver", &Target::new(resource, namespace, name));
    if let Err(error) = registry.delete_admitted(&request, &DeleteOptions::default()).await
        && !error.is_not_found()
    {
        tracing::warn!(service, %error, "cannot delete the Endpoints of a deleted Service");
    }
}
