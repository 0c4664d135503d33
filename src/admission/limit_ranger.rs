//! LimitRanger: a namespace's LimitRanges fill in what containers ask for, and bound what Pods,
//! containers and claims may.

use std::sync::Arc;

use apimachinery::{Object, Quantity, Subresource, go};
use openapi::view::core_v1::{
    ContainerMut, LimitRange, LimitRangeItem, PersistentVolumeClaim, Pod, PodMut, PodSpec,
};
use openapi::view::prelude::*;
use serde_json::Value;

use super::{CLAIMS, PODS, creates, forbidden, is_about, stored, unless_exported};
use crate::kinds::core::pod::resources::{Amounts, amounts, container_limits, container_requests};
use crate::kinds::core::resources::{self, ResourceList};
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

pub struct LimitRanger;

impl Plugin for LimitRanger {
    fn handles(&self, attributes: &Attributes) -> bool {
        let is_bounded = creates(attributes, PODS)
            || attributes.request.subresource() == Some(Subresource::Resize)
            || is_about(attributes, CLAIMS) && attributes.operation != Operation::Delete;
        // What is being deleted must be able to shed its finalizers.
        is_bounded && !attributes.old.is_some_and(Value::is_deleting)
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        let new = if attributes.old.is_some() { new } else { unless_exported(new) };
        if let Some(pod) = new.filter(|_| !is_about(attributes, CLAIMS)) {
            for range in ranges(attributes) {
                let mut items = LimitRange::of(&range).spec().limits().iter();
                if let Some(defaults) = items.find(|item| item.r#type() == "Container") {
                    fill_in(PodMut::of(pod), defaults);
                }
            }
        }
        MaybeReady::ok(())
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        // What is restored may be older than the LimitRange.
        let Some(object) = new.filter(|_| !attributes.request.is_restore()) else {
            return MaybeReady::ok(());
        };
        for range in ranges(attributes) {
            let items = LimitRange::of(&range).spec().limits().iter();
            let faults: Vec<_> = match is_about(attributes, CLAIMS) {
                true => items
                    .flat_map(|item| claim_faults(PersistentVolumeClaim::of(object), item))
                    .collect(),
                false => items.flat_map(|item| pod_faults(Pod::of(object).spec(), item)).collect(),
            };
            if !faults.is_empty() {
                return Err(forbidden(attributes, new, go::aggregate(&faults))).into();
            }
        }
        MaybeReady::ok(())
    }
}

fn ranges(attributes: &Attributes) -> Vec<Arc<Value>> {
    stored(attributes, &["core/limitranges/", &attributes.request.target.namespace, "/"].concat())
}

fn fill_in(mut pod: PodMut, defaults: LimitRangeItem) {
    let mut notes = Vec::new();
    let mut fill = |mut container: ContainerMut, sort: &str| {
        let (name, own) = (container.view().name().to_string(), container.view().resources());
        let requests = lacking(own.requests(), defaults.default_request());
        let limits = lacking(own.limits(), defaults.default());
        for (set, side) in [(&requests, "request"), (&limits, "limit")] {
            let names = Vec::from_iter(set.iter().map(|(name, _)| *name)).join(", ");
            notes.extend((!set.is_empty()).then(|| format!("{names} {side} for {sort} {name}")));
        }
        requests
            .into_iter()
            .for_each(|(name, amount)| container.resources().requests().insert(name, amount));
        limits
            .into_iter()
            .for_each(|(name, amount)| container.resources().limits().insert(name, amount));
    };
    pod.spec().containers().iter_mut().for_each(|each| fill(each, "container"));
    pod.spec().init_containers().iter_mut().for_each(|each| fill(each, "init container"));
    if !notes.is_empty() {
        let note = format!("LimitRanger plugin set: {}", notes.join("; "));
        pod.metadata().annotations().insert("kubernetes.io/limit-ranger", note);
    }
}

fn lacking<'a>(own: ResourceList, defaults: ResourceList<'a>) -> Vec<(&'a str, Amount<'a>)> {
    defaults.iter().filter(|(name, _)| !own.contains_key(name)).collect()
}

fn claim_faults(claim: PersistentVolumeClaim, item: LimitRangeItem) -> Vec<String> {
    if item.r#type() != "PersistentVolumeClaim" {
        return Vec::new();
    }
    let requests = amounts(claim.spec().resources().requests());
    let bounds = [("minimum", item.min()), ("maximum", item.max())];
    bounds
        .into_iter()
        .flat_map(|(end, list)| beyond(item, end, list, &[("request", &requests)]))
        .collect()
}

fn pod_faults(spec: PodSpec, item: LimitRangeItem) -> Vec<String> {
    match item.r#type().value() {
        "Container" => {
            let all =
                spec.containers().iter().chain(spec.init_containers()).map(|each| each.resources());
            all.flat_map(|own| faults(item, &amounts(own.requests()), &amounts(own.limits())))
                .collect()
        }
        "Pod" => {
            let (mut requests, mut limits) = (container_requests(spec), container_limits(spec));
            requests.extend(amounts(spec.resources().or_zero().requests()));
            limits.extend(amounts(spec.resources().or_zero().limits()));
            faults(item, &requests, &limits)
        }
        _ => Vec::new(),
    }
}

fn faults(item: LimitRangeItem, requests: &Amounts, limits: &Amounts) -> Vec<String> {
    let mut faults =
        beyond(item, "minimum", item.min(), &[("request", requests), ("limit", limits)]);
    faults.extend(beyond(item, "maximum", item.max(), &[("limit", limits), ("request", requests)]));
    for (name, most) in item.max_limit_request_ratio().iter() {
        let given = |side: &Amounts| side.get(name).copied().filter(|amount| !amount.is_zero());
        let why = match (given(requests), given(limits)) {
            (None, _) => "no request is specified or request is 0".into(),
            (_, None) => "no limit is specified or limit is 0".into(),
            (Some(request), Some(limit)) => match resources::ratio(limit, request) {
                ratio if ratio <= resources::ratio(most.value(), Quantity::from(1)) => continue,
                ratio => format!("provided ratio is {ratio:.6}"),
            },
        };
        let scope = item.r#type();
        faults.push(format!("{name} max limit to request ratio per {scope} is {most}, but {why}"));
    }
    faults
}

/// What lies beyond `bounds`, which are one `end` of what is allowed. The first side must be given.
fn beyond(
    item: LimitRangeItem,
    end: &str,
    bounds: ResourceList,
    sides: &[(&str, &Amounts)],
) -> Vec<String> {
    let fault = |(name, bound): (&str, Amount)| {
        let is_beyond =
            |amount| if end == "minimum" { amount < bound.value() } else { amount > bound.value() };
        let why =
            sides.iter().enumerate().find_map(|(index, (side, given))| match given.get(name) {
                None => (index == 0).then(|| format!(".  No {side} is specified")),
                Some(&amount) => is_beyond(amount).then(|| format!(", but {side} is {amount}")),
            })?;
        Some(format!("{end} {name} usage per {} is {bound}{why}", item.r#type()))
    };
    bounds.iter().filter_map(fault).collect()
}
