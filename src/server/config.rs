//! All that a server can be told, and which combinations make sense.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use storage::Location;

use super::Profile;
use crate::auth::{Access, Mode};
use crate::autoscaling::operator::Operator;
use crate::cluster;
use crate::dialer::ServiceAddress;
use crate::kinds::core::service::ServiceRanges;
use crate::manifest::Manifests;
use crate::runtime::ClockMode;

/// Where the serving certificate comes from.
pub enum Tls {
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    /// Made here, with a token, and kept with the data.
    SelfSigned,
    /// Made for a Service, and kept in the cluster.
    Service(cluster::Service),
}

pub struct Config {
    pub profile: Profile,
    pub listen: SocketAddr,
    pub location: Location,
    pub manifests: Manifests,
    /// Without one there is no admission and no reconciler.
    pub operator: Option<Operator>,
    /// Collect garbage and empty namespaces even in a profile that has no controllers.
    pub garbage_collection: bool,
    pub service_ranges: ServiceRanges,
    pub event_ttl: Duration,
    pub fixture: bool,
    pub clock: ClockMode,
    pub seed: u64,
    /// The parts of a live cluster that don't run.
    pub disabled: Vec<simulation::Part>,
    pub max_requests_in_flight: usize,
    /// Where the webhooks listen that name a Service.
    pub webhook_services: Vec<ServiceAddress>,
    pub tls: Option<Tls>,
    pub token_file: Option<PathBuf>,
    pub client_ca_file: Option<PathBuf>,
    pub access: Access,
    /// Upstream's names of the admission plugins that don't run, unless that is left to the profile.
    pub disabled_plugins: Option<Vec<String>>,
    pub allow_insecure_remote: bool,
    pub cluster: Option<cluster::Client>,
    /// The only groups to serve.
    pub groups: Option<Vec<String>>,
}

impl Default for Config {
    /// A private server: in memory, on a free loopback port.
    fn default() -> Self {
        Self {
            profile: Profile::default(),
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            location: Location::Memory,
            manifests: Manifests::default(),
            operator: Some(Operator::default()),
            garbage_collection: false,
            service_ranges: ServiceRanges::default(),
            event_ttl: Duration::from_secs(3600),
            fixture: false,
            clock: ClockMode::Real,
            seed: 0,
            disabled: Vec::new(),
            max_requests_in_flight: 600,
            webhook_services: Vec::new(),
            tls: None,
            token_file: None,
            client_ca_file: None,
            access: Access::default(),
            disabled_plugins: None,
            allow_insecure_remote: false,
            cluster: None,
            groups: None,
        }
    }
}

impl Config {
    pub(super) fn is_local(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }

    /// The data directory.
    pub(super) fn directory(&self) -> Option<&Path> {
        if let Location::Sled(directory) = &self.location { Some(directory) } else { None }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_alone =
            self.cluster.is_none() && matches!(self.location, Location::Memory | Location::Sled(_));
        if self.clock.check()? != ClockMode::Real && !is_alone {
            return Err(format!(
                "--clock {} can't be shared with etcd's replicas or a host cluster",
                self.clock
            ));
        }
        if !self.disabled.is_empty() && self.profile != Profile::Cluster {
            return Err(
                "--disable needs --profile cluster, the only one that has those parts".into()
            );
        }
        if self.profile == Profile::Autoscaling
            && (self.access.mode == Mode::Rbac || self.access.signing_key_file.is_some())
        {
            return Err("RBAC and service accounts need --profile kubernetes or cluster".into());
        }
        let authenticates = self.token_file.is_some()
            || self.access.is_kube_apiserver
            || self.client_ca_file.is_some()
            || self.cluster.is_some()
            || matches!(self.tls, Some(Tls::SelfSigned));
        if !self.is_local() && (self.tls.is_none() || !authenticates) {
            if !self.allow_insecure_remote {
                return Err(format!(
                    "{} is not a loopback address, so it needs TLS and authentication (try --tls), or --insecure-allow-remote",
                    self.listen
                ));
            }
            tracing::warn!(
                "--insecure-allow-remote: serving on {} without both TLS and authentication",
                self.listen
            );
        }
        if self.client_ca_file.is_some() && self.tls.is_none() {
            return Err("--client-ca-file needs TLS: add --tls, or --tls-cert-file and --tls-private-key-file".into());
        }
        Ok(())
    }
}
