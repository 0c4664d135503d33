//! Service.

mod allocation;
mod carry_over;
mod choice;
mod families;
mod holdings;
pub mod initial;
mod ranges;
mod records;
mod shape;
mod table;
mod validation;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1035_label;
use apimachinery::{Object, Subresource};
use openapi::view::core_v1::{Service, ServiceMut, ServiceSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use self::allocation::Allocator;
pub use self::ranges::ServiceRanges;
pub use self::shape::Shape;
use super::{addresses, load_balancer};
use crate::catalog::{Column, Request, Resource, Strategy};
use crate::kinds::common::{metadata, status, supports_label};
use crate::registry::Kind;

pub fn kind(ranges: &ServiceRanges) -> Kind {
    Kind::from(Resource::built_in("v1", "services", Services)).with_hook(Allocator::new(ranges))
}

/// Whether a Service asks for a certain address or node port.
pub fn names_allocations(service: &Value) -> bool {
    let spec = Service::of(service).spec();
    !spec.cluster_ip().is_empty() || spec.node_ports().next().is_some()
}

struct Services;

impl Strategy for Services {
    fn allows_create_on_update(&self) -> bool {
        true
    }

    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut service = ServiceMut::of(object);
        let mut spec = service.spec();
        spec.r#type().set_default("ClusterIP");
        spec.session_affinity().set_default("None");
        match spec.view().session_affinity().value() {
            "None" => spec.session_affinity_config().clear(),
            "ClientIP" => {
                let mut config = spec.session_affinity_config().get_or_insert();
                config.client_ip().get_or_insert().timeout_seconds().set_default(10_800);
            }
            _ => {}
        }
        for mut port in spec.ports().iter_mut() {
            port.protocol().set_default("TCP");
            if matches!(port.view().target_port().value(), Ok(0) | Err("")) {
                let number = port.view().port().value();
                port.target_port().set(number);
            }
        }
        if spec.view().is_external() {
            spec.external_traffic_policy().set_default("Cluster");
        }
        if spec.view().r#type() == "ClusterIP" || spec.view().may_have_node_ports() {
            spec.internal_traffic_policy().set_default("Cluster");
        }
        if spec.view().is_load_balancer() {
            spec.allocate_load_balancer_node_ports().set_default(true);
            for mut point in service.status().load_balancer().ingress().iter_mut() {
                if !point.view().ip().is_empty() {
                    point.ip_mode().set_default("VIP");
                }
            }
        }
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        ServiceMut::of(object).status().clear();
        carry_over::drop_unused_policy(ServiceMut::of(object).spec());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        if request.subresource().is_none() {
            carry_over::drop_leftovers(ServiceMut::of(new), Service::of(old).spec());
        }
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let own = validation::service(Service::of(object));
        [metadata::errors(object, true, dns1035_label), own].concat()
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        let [now, before] = [new, old].map(Service::of);
        let balancer = now.status().load_balancer();
        let own = match request.subresource() {
            None => {
                [validation::update(now.spec(), before.spec()), validation::service(now)].concat()
            }
            Some(_) if !now.spec().is_load_balancer() && !balancer.ingress().is_empty() => {
                vec![
                    balancer
                        .ingress()
                        .forbidden("may only be used when `spec.type` is 'LoadBalancer'"),
                ]
            }
            Some(_) => load_balancer::check(request, balancer),
        };
        [metadata::update_errors(new, old), own].concat()
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let hints = new.annotation(validation::HINTS).map(|_| {
            let (old, new) = (validation::HINTS, validation::TOPOLOGY_MODE);
            format!("annotation {old} is deprecated, please use {new} instead")
        });
        hints.into_iter().chain(spec_warnings(Service::of(new).spec())).collect()
    }

    fn check_field_label(&self, label: &str) -> Result<(), String> {
        supports_label(
            label,
            &["metadata.name", "metadata.namespace", "spec.clusterIP", "spec.type"],
        )
    }

    fn columns(&self) -> Vec<Column> {
        table::columns()
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        table::cells(Service::of(object), now)
    }
}

fn spec_warnings(spec: ServiceSpec) -> Vec<String> {
    let mut warnings: Vec<_> =
        spec.cluster_ips().iter().filter_map(addresses::ip_warning).collect();
    let has_external_ips = !spec.external_ips().is_empty();
    if spec.is_headless() {
        let fields = [
            ("loadBalancerIP", !spec.load_balancer_ip().is_empty()),
            ("externalIPs", has_external_ips),
            ("SessionAffinity", spec.session_affinity() != "None"),
        ];
        let set = fields.into_iter().filter(|(_, is_set)| *is_set);
        warnings
            .extend(set.map(|(field, _)| format!("spec.{field} is ignored for headless services")));
    }
    let ips = spec.external_ips().iter().chain([spec.load_balancer_ip()]);
    warnings.extend(ips.filter_map(addresses::ip_warning));
    warnings.extend(spec.load_balancer_source_ranges().iter().flat_map(addresses::cidr_warnings));
    if spec.is_alias() && has_external_ips {
        warnings.push(r#"spec.externalIPs is ignored when spec.type is "ExternalName""#.into());
    } else if !spec.is_alias() && !spec.external_name().is_empty() {
        warnings
            .push(r#"spec.externalName is ignored when spec.type is not "ExternalName""#.into());
    }
    warnings
}
