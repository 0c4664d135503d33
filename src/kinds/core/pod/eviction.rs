//! Eviction: a delete that a Pod's disruption budget must allow.

use apimachinery::options::{DeleteOptions, ListOptions, SentDeleteOptions};
use apimachinery::{ApiError, Cause, GroupName, Object, Subresource};
use openapi::view::core_v1::{Pod, PodMut};
use openapi::view::policy_v1::{Eviction, PodDisruptionBudget, PodDisruptionBudgetMut};
use openapi::view::prelude::*;
use serde_json::Value;

use super::binding::success;
use super::parts::{Condition, has_condition, has_finished};
use crate::catalog::{Request, Target};
use crate::kinds::common::selector;
use crate::registry::{Action, Registry, check_preconditions, parse};
use crate::runtime::MaybeReady;

/// More evictions than this that the disruption controller hasn't seen mean that it is stuck.
const MAX_DISRUPTED_PODS: usize = 2000;
const MAX_ATTEMPTS: usize = 20;

const EVICTED: Condition = Condition {
    r#type: "DisruptionTarget",
    status: "True",
    reason: "EvictionByEvictionAPI",
    message: "Eviction API: evicting",
};

pub struct Evict;

impl Action for Evict {
    fn run<'a>(
        &'a self,
        registry: &'a Registry,
        request: &'a Request,
        body: Value,
    ) -> MaybeReady<'a, Value> {
        MaybeReady::later(async move {
            let (request, options) = as_delete(request, Eviction::of(&body))?;
            let mut attempts = 1;
            loop {
                match evict(registry, &request, &options).await {
                    Err(Failure::Outdated(_)) if attempts < MAX_ATTEMPTS => attempts += 1,
                    Err(Failure::Outdated(error) | Failure::Refused(error)) => return Err(error),
                    Ok(()) => return Ok(success()),
                }
            }
        })
    }
}

enum Failure {
    /// The Pod or its budget changed after it was judged.
    Outdated(ApiError),
    Refused(ApiError),
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        if error.code() == 409 { Self::Outdated(error) } else { Self::Refused(error) }
    }
}

fn as_delete(
    request: &Request,
    eviction: Eviction<'_>,
) -> Result<(Request, DeleteOptions), ApiError> {
    let name = &request.target.name;
    if eviction.metadata().name() != name.as_str() {
        return Err(ApiError::bad_request("name in URL does not match name in Eviction object"));
    }
    let given = eviction.delete_options();
    let forced = given.or_zero().ignore_store_read_error_with_cluster_breaking_potential();
    if forced.value() == Some(true) {
        let error =
            forced.invalid("can not be set for pod eviction, try after removing the option");
        return Err(ApiError::invalid(request.target.body_resource().group_kind(), name, &[error]));
    }
    let sent: Option<SentDeleteOptions> = serde_json::from_value(given.json().clone())
        .map_err(|why| ApiError::bad_request(why.to_string()))?;
    let sent = sent.unwrap_or_default();
    let mut request = request.retarget(Target { subresource: None, ..request.target.clone() });
    request.options.dry_run |= sent.is_dry_run();
    Ok((request, sent.check()?))
}

async fn evict(
    registry: &Registry,
    request: &Request,
    options: &DeleteOptions,
) -> Result<(), Failure> {
    let target = &request.target;
    let judged = registry.peek(target).ok_or_else(|| target.not_found())?;
    let pod = Pod::of(&judged);
    let is_leaving = has_finished(pod) || judged.is_deleting();
    let is_paid_for = !is_leaving
        && pod.status().phase() != "Pending"
        && charge_budget(registry, request, pod).await?;
    check_preconditions(request, &judged, &options.preconditions).map_err(Failure::Refused)?;

    let mark = |current: &mut Value| {
        // A Pod that was let go for not being ready may have become so.
        let is_as_judged = current.resource_version() == judged.resource_version();
        if current.uid() != judged.uid() || !(is_leaving || is_paid_for || is_as_judged) {
            return Err(ApiError::modified(target.resource.group_resource(), &target.name));
        }
        EVICTED.set(&mut PodMut::of(current), request.now);
        Ok(())
    };
    registry.amend(request, mark).await?;
    let mut options = options.clone();
    options.preconditions.resource_version = None;
    registry.delete_admitted(request, &options).await.map(drop).map_err(Failure::Refused)
}

/// Takes one disruption from the Pod's budget, and says whether it had to.
async fn charge_budget(
    registry: &Registry,
    request: &Request,
    pod: Pod<'_>,
) -> Result<bool, ApiError> {
    let Some(budgets) = registry.catalog().find("policy", "v1", "poddisruptionbudgets").cloned()
    else {
        return Ok(false);
    };
    // A drain evicts many Pods at once, which would otherwise undo each other's attempts.
    let _turn = registry.take_turn("evictions").await;
    let in_namespace = Target::new(&budgets, &request.target.namespace, "");
    let listed = registry.list(&in_namespace, &ListOptions::default()).await?;
    let mut covering: Vec<_> = listed.objects().map(|it| parse(&it.json())).collect();
    covering.retain(|each| {
        let selector = PodDisruptionBudget::of(each).spec().selector().get();
        selector.is_some_and(|selector| selector::matches(selector, pod.metadata().labels()))
    });
    let mut budget = match covering.pop() {
        None => return Ok(false),
        Some(only) if covering.is_empty() => only,
        Some(_) => {
            return Err(ApiError::unclassified(
                "This pod has more than one PodDisruptionBudget, which the eviction subresource \
                 does not support.",
            ));
        }
    };
    if !has_condition(pod, "Ready") && spares_unready(PodDisruptionBudget::of(&budget)) {
        return Ok(false);
    }
    check_allowance(PodDisruptionBudget::of(&budget))?;
    if !request.options.dry_run {
        record(&mut budget, request);
        let target = Target::new(&budgets, budget.namespace(), budget.name());
        let target = target.subresource(Subresource::Status);
        registry.replace("kube-apiserver", &target, budget).await?;
    }
    Ok(true)
}

/// Whether a Pod that isn't ready may go at no cost.
fn spares_unready(budget: PodDisruptionBudget<'_>) -> bool {
    let (healthy, wanted) = (budget.status().current_healthy(), budget.status().desired_healthy());
    budget.spec().unhealthy_pod_eviction_policy().value() == Some("AlwaysAllow")
        || (wanted > 0 && healthy >= wanted.value())
}

fn check_allowance(budget: PodDisruptionBudget<'_>) -> Result<(), ApiError> {
    let (name, status) = (budget.metadata().name(), budget.status());
    let violation = |why: String| {
        let message = format!("The disruption budget {name} {why}");
        ApiError::new(429, "Cannot evict pod as it would violate the pod's disruption budget.")
            .with_causes([Cause { reason: "DisruptionBudget", message, field: String::new() }])
    };
    if status.observed_generation() < budget.metadata().generation().value() {
        Err(violation("is still being processed by the server.".into()).with_retry_after(10))
    } else if status.disrupted_pods().len() > MAX_DISRUPTED_PODS {
        let why = "DisruptedPods map too big - too many evictions not confirmed by PDB controller";
        Err(ApiError::forbidden(
            GroupName { group: "policy", name: "poddisruptionbudget" },
            &name,
            why,
        ))
    } else if status.disruptions_allowed() <= 0 {
        let (wanted, healthy) = (status.desired_healthy(), status.current_healthy());
        Err(violation(format!("needs {wanted} healthy pods and has {healthy} currently")))
    } else {
        Ok(())
    }
}

/// Tells the disruption controller not to count on this Pod, though it still sees it.
fn record(budget: &mut Value, request: &Request) {
    const ALLOWED: &str = "DisruptionAllowed";
    let before = PodDisruptionBudget::of(budget).status();
    let (left, generation) =
        (before.disruptions_allowed().value() - 1, before.observed_generation().value());
    if left == 0 {
        budget.set_condition(ALLOWED, false, "InsufficientPods", "", request.now);
    }
    let mut budget = PodDisruptionBudgetMut::of(budget);
    let mut status = budget.status();
    status.disruptions_allowed().set(left);
    status.disrupted_pods().insert(&request.target.name, request.now);
    for mut condition in status.conditions().iter_mut() {
        if left == 0 && condition.view().r#type() == ALLOWED {
            condition.observed_generation().set(generation);
        }
    }
}
