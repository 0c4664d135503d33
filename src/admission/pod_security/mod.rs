//! PodSecurity: holds Pods to the standard that their namespace's labels name.

mod checks;
mod findings;
mod policy;

use std::collections::BTreeMap;

use apimachinery::go::quote;
use apimachinery::{ApiError, Object, Subresource};
use openapi::view::batch_v1::CronJob;
use openapi::view::core_v1::{Namespace, Pod, PodTemplate, PodTemplateSpec, ReplicationController};
use openapi::view::prelude::*;
use serde_json::Value;

use self::checks::violations;
use self::policy::{Level, Policy, Standard};
use super::{PODS, stored_one};
use crate::kinds::core::pod::parts::all_containers;
use crate::registry::{Attributes, Operation, Plugin, parse};
use crate::runtime::MaybeReady;

const NAMESPACES: &str = "core/namespaces/";
/// How many Pods a change of a namespace's labels is tried on.
const MAX_CHECKED_PODS: usize = 3000;

pub struct PodSecurity;

impl Plugin for PodSecurity {
    fn handles(&self, attributes: &Attributes) -> bool {
        // What is restored may be older than its namespace's labels.
        attributes.operation != Operation::Delete
            && !attributes.request.is_restore()
            && matches!(
                attributes.request.subresource(),
                None | Some(Subresource::EphemeralContainers | Subresource::Resize)
            )
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let Some(new) = new else { return MaybeReady::ok(()) };
        let template = match &*attributes.request.target.resource.storage.prefix {
            NAMESPACES => return check_namespace(attributes, new).into(),
            PODS => return check_pod(attributes, Pod::of(new)).into(),
            "core/podtemplates/" => PodTemplate::of(new).template(),
            "batch/cronjobs/" => CronJob::of(new).spec().job_template().spec().template(),
            "core/replicationcontrollers/"
            | "apps/daemonsets/"
            | "apps/deployments/"
            | "apps/replicasets/"
            | "apps/statefulsets/"
            | "batch/jobs/" => ReplicationController::of(new).spec().template().or_zero(),
            _ => return MaybeReady::ok(()),
        };
        if let Some(policy) = policy_in_force(attributes) {
            warn(attributes, policy.warn, template);
        }
        MaybeReady::ok(())
    }
}

fn policy_of(namespace: &Value) -> Policy {
    Policy::of(Namespace::of(namespace).metadata().labels())
}

/// `None` if there is no such namespace.
fn policy_in_force(attributes: &Attributes) -> Option<Policy> {
    stored_one(attributes, NAMESPACES, &attributes.request.target.namespace)
        .as_deref()
        .map(policy_of)
}

/// `PodSecurity "STANDARD": …`, unless the Pod meets it.
fn verdict(standard: Standard, pod: PodTemplateSpec<'_>) -> Option<String> {
    let found = violations(standard, pod).into_iter();
    let found: Vec<_> = found.map(|(reason, detail)| format!("{reason} ({detail})")).collect();
    (!found.is_empty()).then(|| format!("PodSecurity {standard}: {}", found.join(", ")))
}

fn warn(attributes: &Attributes, standard: Standard, pod: PodTemplateSpec<'_>) {
    let warning = verdict(standard, pod).map(|verdict| format!("would violate {verdict}"));
    attributes.request.warnings.extend(warning);
}

fn check_pod(attributes: &Attributes, pod: Pod<'_>) -> Result<(), ApiError> {
    // A Pod that is older than the labels can still be managed, as long as it runs nothing new.
    let images = |pod| all_containers(Pod::spec(pod)).map(|each| each.image().value());
    if attributes.old.is_some_and(|old| images(Pod::of(old)).eq(images(pod))) {
        return Ok(());
    }
    let policy = policy_in_force(attributes).ok_or_else(|| {
        let namespace = quote(&attributes.request.target.namespace);
        ApiError::internal(format!("failed to lookup namespace {namespace}"))
    })?;
    if let Some(verdict) = verdict(policy.enforce, pod.cast()) {
        let pods = attributes.request.target.resource.group_resource();
        return Err(ApiError::forbidden(pods, pod.json().name(), format!("violates {verdict}")));
    }
    warn(attributes, policy.warn, pod.cast());
    Ok(())
}

fn check_namespace(attributes: &Attributes, new: &Value) -> Result<(), ApiError> {
    let (policy, before) = (policy_of(new), attributes.old.map(policy_of));
    if before.as_ref().is_none_or(|before| before.errors != policy.errors) {
        let kind = attributes.request.target.resource.group_kind();
        ApiError::check(kind, new.name(), &policy.errors)?;
    }
    let now = policy.enforce;
    if let Some(before) = before.map(|policy| policy.enforce)
        && now.level != Level::Privileged
        && (now.minor != before.minor || now.level > before.level)
    {
        attributes.request.warnings.extend(existing_violations(attributes, new.name(), now));
    }
    Ok(())
}

/// A warning for each set of reasons, with the first Pod that has it.
fn existing_violations(
    attributes: &Attributes,
    namespace: &str,
    standard: Standard,
) -> Vec<String> {
    let snapshot = attributes.registry.store().snapshot();
    let prefix = format!("{PODS}{namespace}/");
    let mut by_reasons = BTreeMap::<String, (String, usize)>::new();
    for entry in snapshot.scan(&prefix, None).take(MAX_CHECKED_PODS) {
        let pod = parse(entry.item.json());
        let found = violations(standard, Pod::of(&pod).cast());
        if !found.is_empty() {
            let reasons = Vec::from_iter(found.into_iter().map(|(reason, _)| reason)).join(", ");
            by_reasons.entry(reasons).or_insert_with(|| (pod.name().into(), 0)).1 += 1;
        }
    }
    let describe = |(reasons, (first, count)): (String, (String, usize))| match count - 1 {
        0 => format!("{first}: {reasons}"),
        1 => format!("{first} (and 1 other pod): {reasons}"),
        others => format!("{first} (and {others} other pods): {reasons}"),
    };
    let mut groups: Vec<_> = by_reasons.into_iter().map(describe).collect();
    groups.sort();

    let total = snapshot.scan(&prefix, None).count();
    let cut_short = (total > MAX_CHECKED_PODS).then(|| {
        format!(
            "new PodSecurity enforce level only checked against the first {MAX_CHECKED_PODS} of \
             {total} existing pods"
        )
    });
    let heading = (!groups.is_empty()).then(|| {
        let namespace = quote(namespace);
        format!("existing pods in namespace {namespace} violate the new PodSecurity enforce level {standard}")
    });
    cut_short.into_iter().chain(heading).chain(groups).collect()
}
