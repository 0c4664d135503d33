//! A Service in `kubectl get`.

use apimachinery::time::Time;
use openapi::view::core_v1::Service;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, age_cell};
use crate::kinds::common::cells;
use crate::kinds::core::load_balancer;

pub fn columns() -> Vec<Column> {
    vec![
        Column::name(),
        Column::text("Type", "How it is reached."),
        Column::text("Cluster-IP", "Its address within the cluster."),
        Column::text("External-IP", "Its addresses outside the cluster."),
        Column::text("Port(s)", "Its ports, with their node ports."),
        Column::age(),
        Column::text("Selector", "The labels of its Pods.").wide(),
    ]
}

pub fn cells(service: Service, now: Time) -> Vec<Value> {
    let spec = service.spec();
    let ports = spec.ports().iter().map(|port| match port.node_port().value() {
        node_port @ 1.. => format!("{}:{node_port}/{}", port.port(), port.protocol()),
        _ => format!("{}/{}", port.port(), port.protocol()),
    });
    vec![
        service.metadata().name().value().into(),
        spec.r#type().value().into(),
        cells::or_none(&spec.cluster_ip()),
        external(service),
        cells::or_none(&cells::joined(ports)),
        age_cell(service.json(), now),
        cells::labels(spec.selector()),
    ]
}

fn external(service: Service) -> Value {
    let spec = service.spec();
    let balancer = load_balancer::hosts(service.status().load_balancer());
    let hosts = cells::joined(balancer.into_iter().chain(spec.external_ips().values()));
    match spec.r#type().value() {
        "ExternalName" => spec.external_name().value().into(),
        "LoadBalancer" if hosts.is_empty() => "<pending>".into(),
        _ => cells::or_none(&hosts),
    }
}
