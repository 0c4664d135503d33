//! Where a Service or an Ingress is reached from outside, as its status says.

use std::collections::BTreeSet;

use apimachinery::field::FieldError;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::LoadBalancerStatus;
use openapi::view::prelude::*;

use super::{addresses, checks};
use crate::catalog::Request;

/// The faults in a status that `request` writes. If there are none, it may get warnings.
pub fn check(request: &Request, status: LoadBalancerStatus) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for point in status.ingress() {
        errors.extend(addresses::legacy_ip(point.ip()).filter(|_| !point.ip().is_empty()));
        errors.extend(point.ip_mode().get().and_then(|mode| match point.ip().is_empty() {
            true => Some(mode.forbidden("may not be specified when `ip` is not set")),
            false => mode.one_of(&["Proxy", "VIP"]),
        }));
        errors.extend(checks::optional(point.hostname(), dns1123_subdomain));
        errors.extend(addresses::not_an_ip(point.hostname()));
    }
    if errors.is_empty() {
        let ips = status.ingress().iter().map(|point| point.ip().at(point.trail()));
        request.warnings.extend(ips.filter_map(addresses::ip_warning));
    }
    errors
}

/// The address, or else the host name, of each point of entry.
pub fn hosts(status: LoadBalancerStatus<'_>) -> BTreeSet<&str> {
    let hosts = status.ingress().iter().filter_map(|point| {
        [point.ip().value(), point.hostname().value()].into_iter().find(|host| !host.is_empty())
    });
    hosts.collect()
}
