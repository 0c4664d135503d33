//! The Service `kubernetes`, through which a cluster names its own API server, and all that goes
//! with it.

use std::net::SocketAddr;

use apimachinery::{ApiError, time};
use futures_util::future::try_join;
use openapi::view::core_v1::Service;
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::holdings::{Holding, Holdings};
use super::ranges::ServiceRanges;
use super::records::{self, Records};
use crate::kinds::core::addresses;
use crate::registry::{Registry, parse};

const KEY: &str = "core/services/default/kubernetes";

/// Makes them say that the server listens on `address`.
pub async fn publish(
    registry: &Registry,
    ranges: &ServiceRanges,
    address: SocketAddr,
) -> Result<(), ApiError> {
    let records = Records { registry, holdings: &Holdings::default() };
    registry.barrier().await?;
    records.settle_all().await?;

    // It keeps its address even if the range has changed.
    let known = registry.store().get(KEY).map(|entry| parse(entry.item.json()));
    let known = known.and_then(|service| Service::of(&service).spec().cluster_ip().parse().ok());
    let first = Some(ranges.first_address()).filter(|&ip| !records.is_taken(Holding::Address(ip)));
    let mut current = vec![endpoints(address), endpoint_slice(address)];
    let mut lasting = Vec::new();
    if let Some(ip) = known.or(first) {
        current.push(service(&ip.to_string(), addresses::family(ip), address.port()));
        lasting.push(records::record(Holding::Address(ip), KEY));
    }
    current.push(service_cidr(registry, ranges));
    try_join(registry.seed(lasting), registry.reseed(current)).await.map(drop)
}

fn metadata(labels: Value) -> Value {
    json!({"namespace": "default", "name": "kubernetes", "labels": labels})
}

fn service(ip: &str, family: &str, port: u16) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata(json!({"component": "apiserver", "provider": "kubernetes"})),
        "spec": {
            "clusterIP": ip,
            "clusterIPs": [ip],
            "ipFamilies": [family],
            "ipFamilyPolicy": "SingleStack",
            "ports": [{"name": "https", "port": 443, "targetPort": port}],
        },
    })
}

fn endpoints(address: SocketAddr) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Endpoints",
        "metadata": metadata(json!({"endpointslice.kubernetes.io/skip-mirror": "true"})),
        "subsets": [{
            "addresses": [{"ip": address.ip()}],
            "ports": [{"name": "https", "port": address.port()}],
        }],
    })
}

fn endpoint_slice(address: SocketAddr) -> Value {
    let mut metadata = metadata(json!({"kubernetes.io/service-name": "kubernetes"}));
    metadata["generation"] = 1.into();
    json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": metadata,
        "addressType": addresses::family(address.ip()),
        "endpoints": [{"addresses": [address.ip()], "conditions": {"ready": true}}],
        "ports": [{"name": "https", "port": address.port()}],
    })
}

fn service_cidr(registry: &Registry, ranges: &ServiceRanges) -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "ServiceCIDR",
        "metadata": {"name": "kubernetes"},
        "spec": {"cidrs": Vec::from_iter(ranges.iter().map(|range| range.to_string()))},
        "status": {"conditions": [{
            "type": "Ready",
            "status": "True",
            "message": "Kubernetes default Service CIDR is ready",
            "lastTransitionTime": time::format(registry.clock.now()),
        }]},
    })
}
