//! NetworkPolicy.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::go::Cidr;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::networking_v1::{
    IPBlock, NetworkPolicy, NetworkPolicyMut, NetworkPolicyPeer, NetworkPolicyPort,
    NetworkPolicySpec,
};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::{metadata, selector, status};
use crate::kinds::core::{addresses, checks};
use crate::registry::Kind;

pub fn kind() -> Kind {
    Resource::built_in("networking.k8s.io/v1", "networkpolicies", NetworkPolicies).into()
}

struct NetworkPolicies;

impl Strategy for NetworkPolicies {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        let mut policy = NetworkPolicyMut::of(object);
        let mut spec = policy.spec();
        for mut rule in spec.ingress().iter_mut() {
            rule.ports().iter_mut().for_each(|mut port| port.protocol().set_default("TCP"));
        }
        let mut types = vec!["Ingress"];
        for mut rule in spec.egress().iter_mut() {
            rule.ports().iter_mut().for_each(|mut port| port.protocol().set_default("TCP"));
            types = vec!["Ingress", "Egress"];
        }
        spec.policy_types().set_default(types);
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<NetworkPolicy>(object);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::prepare_for_update(request, new, old);
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let spec = NetworkPolicy::of(object).spec();
        [metadata::errors(object, true, dns1123_subdomain), spec_errors(spec)].concat()
    }

    fn validate_update(&self, _: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        // Upstream reports each fault twice.
        [
            self.validate(new),
            metadata::update_errors(new, old),
            spec_errors(NetworkPolicy::of(new).spec()),
        ]
        .concat()
    }

    fn warnings(&self, new: &Value, _: Option<&Value>) -> Vec<String> {
        let peers = rules(NetworkPolicy::of(new).spec()).flat_map(|(_, peers)| peers);
        let blocks = peers.flat_map(|peer| peer.ip_block());
        let ranges = blocks.flat_map(|block| [block.cidr()].into_iter().chain(block.except()));
        ranges.flat_map(addresses::cidr_warnings).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Pod-Selector", "The Pods that it is for."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let pods = selector::cell(NetworkPolicy::of(object).spec().pod_selector());
        vec![object.name().into(), pods, age_cell(object, now)]
    }
}

type Rule<'a> = (List<'a, NetworkPolicyPort<'a>>, List<'a, NetworkPolicyPeer<'a>>);

fn rules(spec: NetworkPolicySpec<'_>) -> impl Iterator<Item = Rule<'_>> {
    let ingress = spec.ingress().iter().map(|rule| (rule.ports(), rule.from()));
    ingress.chain(spec.egress().iter().map(|rule| (rule.ports(), rule.to())))
}

fn spec_errors(spec: NetworkPolicySpec) -> Vec<FieldError> {
    let mut errors = selector::errors(spec.pod_selector());
    for (ports, peers) in rules(spec) {
        errors.extend(ports.iter().flat_map(port_errors));
        errors.extend(peers.iter().flat_map(peer_errors));
    }
    match spec.policy_types() {
        types if types.len() > 2 => {
            errors.push(types.invalid("may not specify more than two policyTypes"));
        }
        types => errors.extend(types.iter().filter_map(|each| each.one_of(&["Ingress", "Egress"]))),
    }
    errors
}

fn port_errors(rule: NetworkPolicyPort) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(rule.protocol().or_zero().one_of(&["TCP", "UDP", "SCTP"]));
    let of_port = rule.port().into_iter().flat_map(checks::port_or_name);
    let Some(end) = rule.end_port().get() else {
        return errors.into_iter().chain(of_port).collect();
    };
    match rule.port().value() {
        None => errors.push(end.invalid("may not be specified when `port` is not specified")),
        Some(Err(_)) => {
            errors.push(end.invalid("may not be specified when `port` is non-numeric"));
            errors.extend(of_port);
        }
        Some(Ok(start)) => {
            errors.extend(of_port);
            let detail = "must be greater than or equal to `port`";
            errors.extend((end < start).then(|| FieldError::invalid(end.trail(), start, detail)));
            errors.extend(checks::port(end));
        }
    }
    errors
}

fn peer_errors(peer: NetworkPolicyPeer) -> Vec<FieldError> {
    let selectors = peer.pod_selector().into_iter().chain(peer.namespace_selector());
    let mut errors: Vec<_> = selectors.flat_map(selector::errors).collect();
    errors.extend(peer.ip_block().into_iter().flat_map(block_errors));
    match peer.set_fields().count() {
        0 => errors.push(peer.required("must specify a peer")),
        2.. if peer.ip_block().is_some() => {
            errors.push(peer.forbidden("may not specify both ipBlock and another peer"));
        }
        _ => {}
    }
    errors
}

fn block_errors(block: IPBlock) -> Vec<FieldError> {
    let Some(range) = Cidr::parse(&block.cidr()) else {
        return Vec::from_iter(block.cidr().non_empty().or(addresses::legacy_cidr(block.cidr())));
    };
    let exception_error = |except: Text| match Cidr::parse(&except) {
        Some(part) if range.covers(part) && part.bits > range.bits => None,
        Some(_) => Some(except.invalid("must be a strict subset of `cidr`")),
        None => addresses::legacy_cidr(except),
    };
    block.except().iter().filter_map(exception_error).collect()
}
