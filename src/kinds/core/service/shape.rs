//! What follows from the type of a Service.

use openapi::view::core_v1::ServiceSpec;
use openapi::view::prelude::*;

pub trait Shape: Copy {
    /// Whether it is an `ExternalName`, which has no address of its own.
    fn is_alias(self) -> bool;
    fn is_load_balancer(self) -> bool;
    fn is_headless(self) -> bool;
    /// Whether traffic from outside the cluster reaches it.
    fn is_external(self) -> bool;
    fn may_have_node_ports(self) -> bool;
    /// Whether it is given the node ports that it doesn't ask for.
    fn needs_node_ports(self) -> bool;
    fn needs_health_check(self) -> bool;
    /// The node ports of its ports, without that of its health check.
    fn node_ports(self) -> impl Iterator<Item = i64>;
}

impl Shape for ServiceSpec<'_> {
    fn is_alias(self) -> bool {
        self.r#type() == "ExternalName"
    }

    fn is_load_balancer(self) -> bool {
        self.r#type() == "LoadBalancer"
    }

    fn is_headless(self) -> bool {
        self.cluster_ips().values().eq(["None"])
    }

    fn is_external(self) -> bool {
        self.may_have_node_ports()
            || self.r#type() == "ClusterIP" && !self.external_ips().is_empty()
    }

    fn may_have_node_ports(self) -> bool {
        self.r#type() == "NodePort" || self.is_load_balancer()
    }

    fn needs_node_ports(self) -> bool {
        let declines = self.allocate_load_balancer_node_ports().value() == Some(false);
        self.r#type() == "NodePort" || self.is_load_balancer() && !declines
    }

    fn needs_health_check(self) -> bool {
        self.is_load_balancer() && self.external_traffic_policy() == "Local"
    }

    fn node_ports(self) -> impl Iterator<Item = i64> {
        self.ports().iter().map(|port| port.node_port().value()).filter(|&number| number != 0)
    }
}
