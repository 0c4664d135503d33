//! What a Pod asks for in all, and the QoS class that follows from it.

use std::collections::BTreeMap;

use apimachinery::Quantity;
use openapi::view::core_v1::{PodSpec, ResourceRequirements};
use openapi::view::prelude::*;

use super::parts::is_sidecar;
use crate::kinds::core::resources::is_huge_pages;

pub type Amounts = BTreeMap<String, Quantity>;

/// The requests or the limits.
type Side<'a> = fn(ResourceRequirements<'a>) -> Dict<'a, Amount<'a>>;

pub fn amounts<'a>(list: Dict<'a, Amount<'a>>) -> Amounts {
    list.iter().map(|(name, amount)| (name.to_owned(), amount.value())).collect()
}

/// Whether a Pod as a whole may ask for this resource.
pub fn is_pod_level(name: &str) -> bool {
    matches!(name, "cpu" | "memory") || is_huge_pages(name)
}

/// What the Pod needs of a node, with its overhead.
pub fn requests(spec: PodSpec<'_>) -> Amounts {
    let mut total = container_requests(spec);
    total.extend(amounts(spec.resources().or_zero().requests()));
    add(&mut total, spec.overhead());
    total
}

/// What the Pod may use. A resource without a limit gets none through the overhead.
pub fn limits(spec: PodSpec<'_>) -> Amounts {
    let mut total = container_limits(spec);
    total.extend(amounts(spec.resources().or_zero().limits()));
    for (name, overhead) in spec.overhead().iter() {
        if let Some(limit) = total.get_mut(name).filter(|limit| !limit.is_zero()) {
            *limit = *limit + overhead.value();
        }
    }
    total
}

pub fn container_requests(spec: PodSpec<'_>) -> Amounts {
    peak(spec, ResourceRequirements::requests)
}

pub fn container_limits(spec: PodSpec<'_>) -> Amounts {
    peak(spec, ResourceRequirements::limits)
}

/// The most that runs at once: an init container beside the sidecars before it, or all the others.
fn peak<'a>(spec: PodSpec<'a>, side: Side<'a>) -> Amounts {
    let (mut running, mut starting) = (Amounts::new(), Amounts::new());
    for container in spec.init_containers() {
        let own = side(container.resources());
        for (name, amount) in own.iter() {
            let beside = running.get(name).map_or(amount.value(), |sum| amount.value() + *sum);
            raise(&mut starting, name.to_owned(), beside);
        }
        if is_sidecar(container) {
            add(&mut running, own);
        }
    }
    spec.containers().iter().for_each(|container| add(&mut running, side(container.resources())));
    starting.into_iter().for_each(|(name, amount)| raise(&mut running, name, amount));
    running
}

fn add<'a>(total: &mut Amounts, list: Dict<'a, Amount<'a>>) {
    for (name, amount) in amounts(list) {
        total.entry(name).and_modify(|sum| *sum = *sum + amount).or_insert(amount);
    }
}

fn raise(peaks: &mut Amounts, name: String, amount: Quantity) {
    peaks.entry(name).and_modify(|peak| *peak = amount.max(*peak)).or_insert(amount);
}

pub fn qos_class(spec: PodSpec<'_>) -> &'static str {
    let containers = spec.containers().iter().chain(spec.init_containers());
    let all: Vec<_> = match spec.resources().get() {
        Some(own) => vec![own],
        None => containers.map(|container| container.resources()).collect(),
    };
    let (mut asks_for_any, mut is_guaranteed) = (false, true);
    for name in ["cpu", "memory"] {
        let [requests, limits] =
            [ResourceRequirements::requests as Side<'_>, ResourceRequirements::limits].map(
                |side| {
                    let given = all.iter().filter_map(|each| side(*each).entry(name).value());
                    given.filter(|amount| *amount > Quantity::ZERO).collect::<Vec<_>>()
                },
            );
        asks_for_any |= !requests.is_empty() || !limits.is_empty();
        is_guaranteed &= limits.len() == all.len()
            && requests.into_iter().sum::<Quantity>() == limits.into_iter().sum();
    }
    match (asks_for_any, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, false) => "Burstable",
        (true, true) => "Guaranteed",
    }
}
