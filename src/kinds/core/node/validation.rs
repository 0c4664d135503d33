//! What makes a Node, or a change to one, invalid.

use std::collections::HashSet;

use apimachinery::field::{ErrorKind, FieldError};
use apimachinery::go::Cidr;
use apimachinery::validation::{dns1123_subdomain, label_value, qualified_name};
use openapi::view::core_v1::{Node, NodeSpec, Taint};
use openapi::view::prelude::*;

use crate::kinds::common::metadata;
use crate::kinds::core::{addresses, checks, resources};

pub const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];

pub fn node(node: Node) -> Vec<FieldError> {
    let mut errors = metadata::errors(node.json(), false, dns1123_subdomain);
    errors.extend(taints(node.spec().taints()));
    errors.extend(amounts(node));
    let swap = node.status().node_info().swap().or_zero().capacity();
    let swap = swap.at("metadata.nodeSwapStatus.capacity").get().filter(|bytes| *bytes <= 0);
    errors.extend(swap.map(|bytes| bytes.invalid("must be greater than zero")));
    errors.extend(pod_cidrs(node.spec().pod_cidrs()));
    errors
}

pub fn update(new: Node, old: Node) -> Vec<FieldError> {
    let mut errors = metadata::update_errors(new.json(), old.json());
    errors.extend(amounts(new));
    let mut seen = HashSet::new();
    let addresses = new.status().addresses().iter();
    let repeated =
        addresses.filter(|each| !seen.insert((each.r#type().value(), each.address().value())));
    errors.extend(repeated.map(View::duplicate));
    errors.extend(set_once(new.spec(), old.spec()));
    errors.extend(taints(new.spec().taints()));
    if new.spec().external_id() != old.spec().external_id() {
        errors.push(new.spec().external_id().forbidden("may not be updated"));
    }
    errors
}

fn taints<'a>(taints: List<'a, Taint<'a>>) -> Vec<FieldError> {
    let (mut errors, mut seen) = (Vec::new(), HashSet::new());
    for taint in taints.at("metadata.taints") {
        errors.extend(taint.key().check(qualified_name));
        let faults = label_value(&taint.value());
        if !faults.is_empty() {
            errors.push(taint.value().invalid(faults.join(";")));
        }
        errors.extend(checks::required_one_of(taint.effect(), TAINT_EFFECTS));
        if !seen.insert((taint.key().value(), taint.effect().value())) {
            let detail = "taints must be unique by key and effect pair".into();
            errors.push(FieldError { detail, ..taint.duplicate() });
        }
    }
    errors
}

fn amounts(node: Node) -> impl Iterator<Item = FieldError> {
    [node.status().capacity(), node.status().allocatable()].into_iter().flat_map(|list| {
        list.iter().flat_map(move |(name, amount)| {
            resources::quantity_errors(name, amount.at(list.trail().field(name)))
        })
    })
}

fn pod_cidrs<'a>(ranges: List<'a, Text<'a>>) -> Vec<FieldError> {
    let mut errors: Vec<_> = ranges.iter().filter_map(addresses::legacy_cidr).collect();
    if ranges.len() < 2 {
        return errors;
    }
    let unreadable = ranges.iter().enumerate().find(|(_, range)| Cidr::parse(range).is_none());
    if let Some((index, range)) = unreadable {
        let detail = format!(
            "invalid PodCIDRs. failed to check with dual stack with error:invalid CIDR[{index}]: <nil> (invalid CIDR address: {range})"
        );
        errors.push(FieldError::new(ErrorKind::Internal, ranges.trail(), detail));
    }
    let bases = ranges.values().filter_map(Cidr::parse).map(|range| range.address);
    if ranges.len() > 2 || !addresses::is_dual_stack(bases) {
        errors.push(ranges.invalid("may specify no more than one CIDR for each IP family"));
    }
    errors
}

fn set_once(new: NodeSpec, old: NodeSpec) -> Vec<FieldError> {
    let detail = |field| format!("node updates may not change {field} except from \"\" to valid");
    let (ranges, old_ranges) = (new.pod_cidrs(), old.pod_cidrs());
    let changes = match old_ranges.len() {
        0 => 0,
        count if count != ranges.len() => 1,
        _ => ranges.iter().zip(old_ranges).filter(|(new, old)| new != old).count(),
    };
    let mut errors = vec![ranges.forbidden(detail("podCIDR")); changes];
    if !old.provider_id().is_empty() && old.provider_id() != new.provider_id() {
        errors.push(new.provider_id().forbidden(detail("providerID")));
    }
    errors
}
