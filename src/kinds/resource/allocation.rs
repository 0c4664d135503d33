//! A claim's status: which devices it got, who uses it, and what the drivers say.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::go::Cidr;
use apimachinery::validation::dns1123_label;
use openapi::view::prelude::*;
use openapi::view::resource_v1::{
    AllocatedDeviceStatus, AllocationResult, NetworkDeviceData, ResourceClaim, ResourceClaimStatus,
    ResourceClaimStatusMut,
};

use super::devices::RequestNames;
use super::rules::{self, MAX_ITEMS, list_errors, set_errors};
use crate::kinds::common::conditions;
use crate::kinds::core::{checks, node_selector};

const MAX_CONSUMERS: usize = 256;
const MAX_CONDITIONS: usize = 8;
const MAX_ADDRESSES: usize = 16;
/// Upstream's identifier of a device has no field that JSON can show.
const SHOWN_ID: &str = r#"{"Driver":{},"Pool":{},"Device":{},"ShareID":{}}"#;

fn id(device: AllocatedDeviceStatus<'_>) -> [&str; 3] {
    [device.driver(), device.pool(), device.device()].map(Text::value)
}

fn allocated(status: ResourceClaimStatus<'_>) -> HashSet<[&str; 3]> {
    status
        .allocation()
        .or_zero()
        .devices()
        .results()
        .iter()
        .map(|result| id(result.cast()))
        .collect()
}

/// Drops the disabled fields, and the status of the devices that have just been given back.
pub fn prepare(mut status: ResourceClaimStatusMut, old: ResourceClaimStatus) {
    if let Some(mut allocation) = status.allocation().get_mut() {
        allocation.allocation_timestamp().clear();
        for mut result in allocation.devices().results().iter_mut() {
            result.tolerations().iter_mut().for_each(|mut it| it.operator().set_default("Equal"));
            result.binding_conditions().clear();
            result.binding_failure_conditions().clear();
            result.share_id().clear();
            result.consumed_capacity().clear();
        }
    }
    status.devices().iter_mut().for_each(|mut device| device.share_id().clear());
    let mut returned = allocated(old);
    let kept = allocated(status.view());
    returned.retain(|device| !kept.contains(device));
    status.devices().retain(|device| !returned.contains(&id(device)));
}

pub fn errors(claim: ResourceClaim, old: ResourceClaimStatus) -> Vec<FieldError> {
    let status = claim.status();
    let consumers = status.reserved_for();
    let mut errors = set_errors(
        consumers,
        MAX_CONSUMERS,
        |each| each.uid(),
        |each| {
            [each.resource(), each.name(), each.uid()]
                .into_iter()
                .filter_map(Text::non_empty)
                .collect()
        },
    );
    let (allocated, mut seen) = (allocated(status), HashSet::new());
    for device in status.devices() {
        errors.extend(device_errors(device));
        if !allocated.contains(&id(device)) {
            errors.push(
                device.invalid("must be an allocated device in the claim").with_rendered(SHOWN_ID),
            );
        }
        if !seen.insert(id(device)) {
            errors.push(
                device.at(device.trail().field("deviceID")).duplicate().with_rendered(SHOWN_ID),
            );
        }
        errors.extend(report_errors(device));
    }
    let is_new =
        |each| !old.reserved_for().iter().take(MAX_CONSUMERS).any(|known| known.same_as(each));
    if !consumers.is_empty() && status.allocation().is_none() {
        errors.push(consumers.forbidden("may not be specified when `allocated` is not set"));
    } else if claim.metadata().deletion_timestamp().is_some() && consumers.iter().any(is_new) {
        errors.push(consumers.forbidden(
            "new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set",
        ));
    }
    match (status.allocation().get(), old.allocation().get()) {
        (Some(new), Some(old)) => errors.extend(new.immutable(old)),
        (Some(new), None) => {
            errors.extend(result_errors(new, &RequestNames::of(claim.spec().devices())))
        }
        (None, _) => {}
    }
    errors
}

fn device_errors(device: AllocatedDeviceStatus) -> Vec<FieldError> {
    let driver = checks::driver_name(device.driver().trail(), &device.driver());
    [driver, rules::pool_errors(device.pool()), device.device().check(dns1123_label)].concat()
}

fn report_errors(device: AllocatedDeviceStatus) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(device.conditions().at_most(MAX_CONDITIONS));
    errors.extend(conditions::errors(device.conditions()));
    errors.extend(device.data().get().and_then(rules::object_error));
    errors.extend(network_errors(device.network_data().or_zero()));
    errors
}

fn network_errors(network: NetworkDeviceData) -> Vec<FieldError> {
    let texts = [(network.interface_name(), 256), (network.hardware_address(), 128)].into_iter();
    let mut errors = Vec::from_iter(
        texts.filter(|(text, max)| text.len() > *max).map(|(text, max)| text.too_long(max)),
    );
    errors.extend(set_errors(
        network.ips(),
        MAX_ADDRESSES,
        |address| address,
        |address| {
            let detail =
                "must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)";
            Vec::from_iter(Cidr::parse(&address).is_none().then(|| address.invalid(detail)))
        },
    ));
    errors
}

fn result_errors(allocation: AllocationResult, names: &RequestNames) -> Vec<FieldError> {
    let mut errors = list_errors(allocation.devices().results(), MAX_ITEMS, |result| {
        [names.errors(result.request()), device_errors(result.cast())].concat()
    });
    // Those of the classes, and those of the claim.
    errors.extend(list_errors(allocation.devices().config(), 2 * MAX_ITEMS, |config| {
        let source = checks::required_one_of(config.source(), &["FromClaim", "FromClass"]);
        [
            Vec::from_iter(source),
            names.list_errors(config.requests()),
            rules::opaque_errors(config.opaque()),
        ]
        .concat()
    }));
    allocation.node_selector().into_iter().for_each(|it| node_selector::validate(it, &mut errors));
    errors
}
