//! What an update keeps of a Service without naming it, and what it loses with a change of type.

use std::collections::{HashMap, HashSet};

use openapi::view::core_v1::{ServiceMut, ServiceSpec, ServiceSpecMut};
use openapi::view::prelude::*;

use super::shape::Shape;

/// Fills in what was allocated for `old` and is still needed, so that a manifest can be sent again.
pub fn keep_allocations(spec: &mut ServiceSpecMut, old: ServiceSpec) {
    if !old.is_alias() && !spec.view().is_alias() {
        spec.cluster_ip().set_default(old.cluster_ip());
        spec.cluster_ips().set_default(old.cluster_ips());
    }
    if old.needs_node_ports() && spec.view().needs_node_ports() {
        let named: HashSet<_> = spec.view().node_ports().collect();
        let unclaimed =
            old.ports().iter().filter(|port| !named.contains(&port.node_port().value()));
        let by_name: HashMap<_, _> =
            unclaimed.map(|port| (port.name().value(), port.node_port().value())).collect();
        for mut port in spec.ports().iter_mut() {
            let before = by_name.get(port.view().name().value()).copied();
            port.node_port().set_default(before);
        }
    }
    if old.needs_health_check() && spec.view().needs_health_check() {
        spec.health_check_node_port().set_default(old.health_check_node_port());
    }
}

/// Makes `clusterIPs` follow `clusterIP`, for clients that know only that.
pub fn follow_cluster_ip(spec: &mut ServiceSpecMut, old: ServiceSpec) {
    let ip = spec.view().cluster_ip().to_string();
    if old.cluster_ip() == &*ip {
        spec.cluster_ips().set_default(old.cluster_ips());
    } else if spec.view().cluster_ips().same_as(old.cluster_ips()) {
        spec.cluster_ips().set((!ip.is_empty()).then_some([ip]));
    }
}

/// Drops what the new type has no use for. What the client has changed stays, and is then refused.
pub fn drop_leftovers(mut service: ServiceMut, old: ServiceSpec) {
    let written = service.view().spec().into_json();
    let (new, mut spec) = (ServiceSpec::of(&written), service.spec());
    if new.is_alias() {
        if new.cluster_ip() == old.cluster_ip() && new.cluster_ips().same_as(old.cluster_ips()) {
            spec.cluster_ip().clear();
            spec.cluster_ips().clear();
        }
        clear_if_same(spec.ip_families(), new.ip_families(), old.ip_families());
        clear_if_same(spec.ip_family_policy(), new.ip_family_policy(), old.ip_family_policy());
    }
    if old.may_have_node_ports() && !new.may_have_node_ports() {
        let before: HashSet<_> = old.node_ports().collect();
        if new.node_ports().all(|number| before.contains(&number)) {
            spec.ports().iter_mut().for_each(|mut port| port.node_port().clear());
        }
    }
    if !new.needs_health_check() {
        let (now, before) = (new.health_check_node_port(), old.health_check_node_port());
        clear_if_same(spec.health_check_node_port(), now, before);
    }
    if !new.is_external() {
        let (now, before) = (new.external_traffic_policy(), old.external_traffic_policy());
        clear_if_same(spec.external_traffic_policy(), now, before);
    }
    if !new.is_load_balancer() {
        let [now, before] = [new, old].map(ServiceSpec::allocate_load_balancer_node_ports);
        clear_if_same(spec.allocate_load_balancer_node_ports(), now, before);
        let (now, before) = (new.load_balancer_class(), old.load_balancer_class());
        clear_if_same(spec.load_balancer_class(), now, before);
        service.status().load_balancer().clear();
    }
    drop_unused_policy(service.spec());
}

/// Upstream stores a valid internal traffic policy of an `ExternalName`, but never shows it.
pub fn drop_unused_policy(mut spec: ServiceSpecMut) {
    let is_valid =
        matches!(spec.view().internal_traffic_policy().value(), Some("Cluster" | "Local"));
    if spec.view().is_alias() && is_valid {
        spec.internal_traffic_policy().clear();
    }
}

fn clear_if_same<'m, 'a, T: View<'m>, V: View<'a>>(field: Slot<'m, T>, new: V, old: V) {
    if new.same_as(old) {
        field.clear();
    }
}
