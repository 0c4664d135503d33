//! The group `networking.k8s.io`.

pub mod ingress;
pub mod ingress_class;
mod ip_address;
mod network_policy;
mod service_cidr;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![
        ingress::kind(),
        ingress_class::kind(),
        ip_address::kind(),
        network_policy::kind(),
        service_cidr::kind(),
    ]
}
