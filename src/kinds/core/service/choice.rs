//! Picks the addresses and node ports that a Service lacks, and checks those that it asks for.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;

use apimachinery::field::FieldError;
use apimachinery::go::{Cidr, parse_ip};
use apimachinery::{ApiError, Object};
use openapi::view::core_v1::{ServiceSpec, ServiceSpecMut};
use openapi::view::networking_v1::ServiceCIDR;
use openapi::view::prelude::*;

use super::holdings::Holding;
use super::ranges::{self, NODE_PORTS, ServiceRanges};
use super::records::Records;
use super::shape::Shape;
use crate::catalog::{Request, Source};
use crate::kinds::core::addresses;
use crate::registry::parse;
use crate::runtime::Draw;

/// A dry run counts its node ports from after this one, which no real Service can have.
const PRETENDED_PORTS: i64 = 32_768;
const FULL: &str = "range is full";

/// The choices for one attempt at a write.
pub struct Chooser<'a> {
    records: Records<'a>,
    configured: &'a ServiceRanges,
    request: &'a Request,
    name: &'a str,
    draw: Draw,
    /// Those that this write has taken so far.
    ports: BTreeSet<i64>,
}

impl<'a> Chooser<'a> {
    pub fn new(
        records: Records<'a>,
        configured: &'a ServiceRanges,
        request: &'a Request,
        name: &'a str,
    ) -> Self {
        let draw = records.registry.ids.draw(&["allocation", &request.target.namespace, name]);
        Self { records, configured, request, name, draw, ports: BTreeSet::new() }
    }

    /// Gives the Service an address for each family that `old` lacks.
    pub fn addresses(
        &mut self,
        spec: &mut ServiceSpecMut,
        old: ServiceSpec,
    ) -> Result<(), ApiError> {
        let view = spec.view();
        if view.is_alias() || view.is_headless() || old.is_headless() {
            return Ok(());
        }
        let mut ips: Vec<String> = view.cluster_ips().values().map(String::from).collect();
        for (index, family) in view.ip_families().values().enumerate().skip(old.ip_families().len())
        {
            let Some(asked) = ips.get(index) else {
                ips.push(self.pick_address(family)?.to_string());
                continue;
            };
            if let Some(why) = parse_ip(asked).and_then(|address| self.obstacle(address)) {
                let detail = format!("failed to allocate IP {asked}: {why}");
                return Err(self.invalid(FieldError::invalid("spec.clusterIPs", ips, detail)));
            }
        }
        spec.cluster_ip().set_default(ips.first().cloned());
        spec.cluster_ips().set(ips);
        Ok(())
    }

    /// Gives the Service its node ports, and the port for its health check.
    pub fn node_ports(
        &mut self,
        spec: &mut ServiceSpecMut,
        old: Option<ServiceSpec>,
    ) -> Result<(), ApiError> {
        if !spec.view().may_have_node_ports() {
            return Ok(());
        }
        let numbers = match old {
            None => self.first_ports(spec.view())?,
            Some(old) => self.changed_ports(spec.view(), old)?,
        };
        spec.ports()
            .iter_mut()
            .zip(numbers)
            .for_each(|(mut port, number)| port.node_port().set(number));
        if spec.view().needs_health_check() && !old.is_some_and(Shape::needs_health_check) {
            let number = match spec.view().health_check_node_port().value() {
                0 => self.pick_port().ok_or(format!("a HealthCheck NodePort 0: {FULL}")),
                asked => self
                    .take_port(asked)
                    .map_err(|why| format!("requested HealthCheck NodePort {asked}: {why}")),
            };
            let number =
                number.map_err(|what| ApiError::internal(format!("failed to allocate {what}")))?;
            spec.health_check_node_port().set(number);
        }
        Ok(())
    }

    /// In a new Service, the protocols of one port share a node port unless they ask for others.
    fn first_ports(&mut self, spec: ServiceSpec) -> Result<Vec<i64>, ApiError> {
        let requests =
            spec.ports().iter().rev().map(|port| (port.port().value(), port.node_port().value()));
        let first_asked: HashMap<_, _> = requests.filter(|(_, asked)| *asked != 0).collect();
        let (mut shared, mut numbers) = (HashMap::new(), Vec::new());
        for (index, port) in spec.ports().iter().enumerate() {
            let (number, asked) = (port.port().value(), port.node_port().value());
            numbers.push(match shared.get(&number) {
                _ if asked == 0 && !spec.needs_node_ports() => 0,
                Some(&given) if asked == 0 || asked == given => given,
                Some(_) => self.port_for(index, asked)?,
                None => {
                    let given =
                        self.port_for(index, first_asked.get(&number).copied().unwrap_or(0))?;
                    *shared.entry(number).or_insert(given)
                }
            });
        }
        Ok(numbers)
    }

    fn changed_ports(&mut self, spec: ServiceSpec, old: ServiceSpec) -> Result<Vec<i64>, ApiError> {
        let own: HashSet<_> = old.node_ports().collect();
        let (mut seen, mut numbers) = (HashSet::new(), Vec::new());
        for (index, port) in spec.ports().iter().enumerate() {
            let number = match port.node_port().value() {
                0 if !spec.needs_node_ports() => 0,
                asked if own.contains(&asked) || self.ports.contains(&asked) => asked,
                asked => self.port_for(index, asked)?,
            };
            if number != 0 && !seen.insert((port.protocol().value(), number)) {
                let protocol = port.protocol();
                return Err(ApiError::unclassified(format!(
                    "duplicate nodePort: {{{protocol} {number}}}"
                )));
            }
            numbers.push(number);
        }
        Ok(numbers)
    }

    /// The node port that the port at `index` asks for, or any if that is 0.
    fn port_for(&mut self, index: usize, asked: i64) -> Result<i64, ApiError> {
        if asked == 0 {
            let full = || ApiError::internal(format!("failed to allocate a nodePort: {FULL}"));
            return self.pick_port().ok_or_else(full);
        }
        self.take_port(asked).map_err(|why| {
            self.invalid(FieldError::invalid(format!("spec.ports[{index}].nodePort"), asked, why))
        })
    }

    fn take_port(&mut self, port: i64) -> Result<i64, String> {
        if !NODE_PORTS.contains(&port) && self.request.source == Source::Api && !self.is_dry_run() {
            let (first, last) = NODE_PORTS.into_inner();
            return Err(format!(
                "provided port is not in the valid range. The range of valid ports is {first}-{last}"
            ));
        }
        match self.records.is_taken(Holding::Port(port)) || !self.ports.insert(port) {
            true => Err("provided port is already allocated".into()),
            false => Ok(port),
        }
    }

    fn pick_port(&mut self) -> Option<i64> {
        let port = match self.is_dry_run() {
            true => self.ports.last().unwrap_or(&PRETENDED_PORTS).max(&0) + 1,
            false => ranges::port_candidates(&mut self.draw).find(|port| {
                !self.ports.contains(port) && self.records.is_untouched(Holding::Port(*port))
            })?,
        };
        self.ports.insert(port);
        Some(port)
    }

    /// Why the Service can't have an address that it asks for.
    fn obstacle(&self, address: IpAddr) -> Option<String> {
        let ranges = self.ranges(addresses::family(address));
        if self.request.source == Source::Api
            && !ranges.iter().any(|&each| ranges::offers(each, address))
        {
            return Some(match ranges.first().filter(|_| self.is_dry_run()) {
                Some(range) => format!(
                    "the provided IP ({address}) is not in the valid range. The range of valid IPs is {range}"
                ),
                None => "the provided network does not match the current range".into(),
            });
        }
        let is_own = (&*self.request.target.namespace, self.name) == ("default", "kubernetes");
        let is_reserved =
            address == self.configured.first_address() && !is_own && !self.request.is_restore();
        let is_taken = is_reserved || self.records.is_taken(Holding::Address(address));
        (is_taken && !self.is_dry_run()).then(|| "provided IP is already allocated".into())
    }

    fn pick_address(&mut self, family: &str) -> Result<IpAddr, ApiError> {
        let mut ranges = self.ranges(family).into_iter();
        let found = match self.is_dry_run() {
            // It gets the one address of a range that no real Service can have.
            true => ranges.next().map(|range| range.address),
            false => ranges
                .flat_map(|range| ranges::address_candidates(range, &mut self.draw))
                .find(|&each| {
                    each != self.configured.first_address()
                        && self.records.is_untouched(Holding::Address(each))
                }),
        };
        found.ok_or_else(|| ApiError::internal(format!("failed to allocate a serviceIP: {FULL}")))
    }

    /// The configured range of a family, and those that ServiceCIDRs add unless they aren't ready.
    fn ranges(&self, family: &str) -> Vec<Cidr> {
        let mut ranges: Vec<_> = self.configured.iter().collect();
        for entry in
            self.records.registry.store().snapshot().scan("networking.k8s.io/servicecidrs/", None)
        {
            let object = parse(entry.item.json());
            let added = ServiceCIDR::of(&object);
            let ready = added.status().conditions().iter().find(|each| each.r#type() == "Ready");
            if !object.is_deleting() && ready.is_none_or(|ready| ready.status() == "True") {
                ranges.extend(added.spec().cidrs().values().filter_map(Cidr::parse));
            }
        }
        ranges.retain(|range| addresses::family(range.address) == family);
        ranges.dedup();
        ranges
    }

    fn is_dry_run(&self) -> bool {
        self.request.options.dry_run
    }

    fn invalid(&self, error: FieldError) -> ApiError {
        ApiError::invalid(self.request.target.resource.group_kind(), self.name, &[error])
    }
}
