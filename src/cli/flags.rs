//! The flags that several subcommands share.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use storage::Location;

use super::logging;
use crate::auth::{Access, Mode};
use crate::autoscaling::operator::Operator;
use crate::dialer::ServiceAddress;
use crate::kinds::core::service::ServiceRanges;
use crate::runtime::ClockMode;
use crate::server::{Config, Profile, Tls};
use crate::{BoxError, manifest};

const DEFAULT_DATA_DIR: &str = "./autoscaling-data";

/// Where the objects are kept.
#[derive(clap::Args)]
#[command(next_help_heading = "Storage")]
pub struct StoreFlags {
    /// The directory of the sled store [default: ./autoscaling-data]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Keep objects in etcd, which replicas can share (needs the cargo feature `etcd`)
    #[arg(long, value_name = "URL,...", value_delimiter = ',', conflicts_with = "data_dir")]
    etcd_servers: Vec<String>,
    /// The CA of etcd's certificate
    #[arg(long, value_name = "FILE", requires = "etcd_servers")]
    etcd_cafile: Option<PathBuf>,
    /// A client certificate for etcd
    #[arg(long, value_name = "FILE", requires_all = ["etcd_servers", "etcd_keyfile"])]
    etcd_certfile: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, value_name = "FILE", requires = "etcd_certfile")]
    etcd_keyfile: Option<PathBuf>,
    /// What every key in etcd starts with
    #[arg(long, value_name = "PREFIX", default_value = "/autoscaling-apiserver")]
    etcd_prefix: String,
    /// How often a server compacts all of etcd; 0 leaves that to others
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration)]
    etcd_compaction_interval: Duration,
}

impl StoreFlags {
    pub fn location(self) -> Result<Location, BoxError> {
        if self.etcd_servers.is_empty() {
            return Ok(Location::Sled(self.data_dir.unwrap_or_else(|| DEFAULT_DATA_DIR.into())));
        }
        #[cfg(feature = "etcd")]
        return Ok(Location::Etcd(storage::EtcdOptions {
            servers: self.etcd_servers,
            ca_file: self.etcd_cafile,
            cert_file: self.etcd_certfile,
            key_file: self.etcd_keyfile,
            prefix: self.etcd_prefix,
            compaction_interval: self.etcd_compaction_interval,
        }));
        #[cfg(not(feature = "etcd"))]
        Err("--etcd-servers needs a build with the cargo feature `etcd`: cargo install --features etcd".into())
    }
}

/// Whether a directory has a store, or what is left of one.
pub fn holds_store(directory: &Path) -> bool {
    ["STORE", "sled"].iter().any(|name| directory.join(name).exists())
}

/// The profile, for every subcommand that has one.
#[derive(clap::Args)]
pub struct ProfileFlag {
    /// What sort of server to be
    #[arg(long, value_enum, default_value_t)]
    pub profile: Profile,
}

/// What to leave out of folders of manifests.
#[derive(clap::Args)]
pub struct ExcludeFlag {
    /// Leave out the files and folders that match, in a folder of manifests; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<manifest::Glob>,
}

/// How the operator is set up.
#[derive(clap::Args)]
pub struct OperatorFlags {
    /// Switch off the admission rules and the MachineAutoscaler reconciler
    #[arg(long, help_heading = "Operator")]
    no_operator: bool,
    /// The namespace that the reconciler works in, or * for all
    #[arg(long, value_name = "NAMESPACE", default_value_t = Operator::default().namespace, value_parser = parse_scope, help_heading = "Operator")]
    operator_namespace: String,
    /// Let a MachineAutoscaler also target a GCPManagedMachinePool or an AutoscalingGroup
    #[arg(long, help_heading = "Operator")]
    extra_scale_targets: bool,
}

impl OperatorFlags {
    pub fn settings(&self) -> Operator {
        Operator {
            namespace: self.operator_namespace.clone(),
            extra_targets: self.extra_scale_targets,
        }
    }

    /// Its settings, unless it is switched off.
    pub fn running(&self) -> Option<Operator> {
        (!self.no_operator).then(|| self.settings())
    }
}

/// The flags of both `serve` and `run`.
#[derive(clap::Args)]
pub struct ServerFlags {
    #[command(flatten)]
    profile: ProfileFlag,
    /// The address to listen on; port 0 picks a free one [default: 127.0.0.1:8080, or a free port under `run`]
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    listen: Option<SocketAddr>,
    /// Write a kubeconfig for this server
    #[arg(long, value_name = "FILE")]
    pub kubeconfig_out: Option<PathBuf>,
    /// Create the objects in a file or a folder of manifests, or on standard input (-)
    #[arg(long, value_name = "PATH")]
    load: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeFlag,
    /// Under --profile kubernetes, collect garbage and empty deleted namespaces
    #[arg(long)]
    garbage_collection: bool,
    /// Where Services get their addresses: one range, or one for IPv4 and one for IPv6 [default: 10.0.0.0/24]
    #[arg(long, value_name = "CIDR[,CIDR]")]
    service_cluster_ip_range: Option<ServiceRanges>,
    /// How long an Event lives after its last write; 0 keeps them
    #[arg(long, value_name = "DURATION", default_value = "1h", value_parser = parse_duration)]
    event_ttl: Duration,
    /// Answer 429 beyond this many requests at once, watches aside; 0 sets no limit
    #[arg(long, value_name = "COUNT", default_value_t = Config::default().max_requests_in_flight)]
    max_requests_inflight: usize,
    /// Call the webhooks that name this Service at this address; may be repeated
    #[arg(long, value_name = "NAMESPACE/NAME[:PORT]=HOST:PORT")]
    webhook_service: Vec<ServiceAddress>,

    /// How time passes: real, a speed such as 60x, or manual, which implies --fixture
    #[arg(long, value_name = "MODE", default_value_t, help_heading = "Simulation")]
    clock: ClockMode,
    /// With --clock manual, the same seed and requests give the same names, uids and decisions
    #[arg(long, value_name = "NUMBER", default_value_t = 0, help_heading = "Simulation")]
    seed: u64,
    /// Turn off parts of --profile cluster: autoscaler, scheduler, workloads, machines, kubelet
    #[arg(long, value_name = "PART,...", value_delimiter = ',', help_heading = "Simulation")]
    disable: Vec<simulation::Part>,

    #[command(flatten)]
    operator: OperatorFlags,

    /// Make a CA, a certificate and a token, and put them into the kubeconfig
    #[arg(long, conflicts_with = "tls_cert_file", help_heading = "Security")]
    tls: bool,
    /// Serve this certificate chain, and pick up a rotated one
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file", help_heading = "Security")]
    tls_cert_file: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long, value_name = "FILE", requires = "tls_cert_file", help_heading = "Security")]
    tls_private_key_file: Option<PathBuf>,
    /// Accept the bearer tokens in this CSV file: token,user,uid,"group,..."
    #[arg(long, value_name = "FILE", help_heading = "Security")]
    token_auth_file: Option<PathBuf>,
    /// Accept client certificates from these CAs
    #[arg(long, value_name = "FILE", help_heading = "Security")]
    client_ca_file: Option<PathBuf>,
    /// Who may do what; RBAC needs --profile kubernetes or cluster
    #[arg(
        long,
        value_name = "MODE",
        value_enum,
        ignore_case = true,
        default_value_t,
        help_heading = "Security"
    )]
    authorization_mode: Mode,
    /// Sign service accounts' tokens with this key [default: under RBAC, one kept with the data]
    #[arg(long, value_name = "FILE", help_heading = "Security")]
    service_account_signing_key_file: Option<PathBuf>,
    /// Listen beyond loopback without TLS and authentication
    #[arg(long, help_heading = "Security")]
    insecure_allow_remote: bool,

    #[command(flatten)]
    pub logging: logging::Flags,
}

impl ServerFlags {
    /// A server in memory, on `default_port` unless the flags say otherwise.
    pub fn config(&self, default_port: u16) -> Config {
        let defaults = Config::default();
        let files = self.tls_cert_file.clone().zip(self.tls_private_key_file.clone());
        Config {
            profile: self.profile.profile,
            listen: self.listen.unwrap_or(SocketAddr::new(defaults.listen.ip(), default_port)),
            manifests: manifest::read(&self.load, &self.exclude.exclude),
            operator: self.operator.running(),
            garbage_collection: self.garbage_collection,
            service_ranges: self.service_cluster_ip_range.clone().unwrap_or_default(),
            event_ttl: self.event_ttl,
            clock: self.clock,
            seed: self.seed,
            disabled: self.disable.clone(),
            max_requests_in_flight: self.max_requests_inflight,
            webhook_services: self.webhook_service.clone(),
            tls: files
                .map(|(certificate, key)| Tls::Files { certificate, key })
                .or(self.tls.then_some(Tls::SelfSigned)),
            token_file: self.token_auth_file.clone(),
            client_ca_file: self.client_ca_file.clone(),
            access: Access {
                mode: self.authorization_mode,
                signing_key_file: self.service_account_signing_key_file.clone(),
                ..Access::default()
            },
            allow_insecure_remote: self.insecure_allow_remote,
            ..defaults
        }
    }
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let addresses =
        text.to_socket_addrs().map_err(|error| format!("{error}; write it like 127.0.0.1:8080"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".into())
}

fn parse_duration(text: &str) -> Result<Duration, String> {
    let nanoseconds =
        apimachinery::go::parse_duration(text)?.try_into().map_err(|_| "must not be negative")?;
    Ok(Duration::from_nanos(nanoseconds))
}

fn parse_scope(text: &str) -> Result<String, String> {
    match apimachinery::validation::dns1123_label(text).pop().filter(|_| text != "*") {
        Some(fault) => Err(fault),
        None => Ok(text.into()),
    }
}
