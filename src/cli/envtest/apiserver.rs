//! The stand-in for kube-apiserver: `serve`, with upstream's flags.

use std::env::{self, VarError};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use clap::Parser;
use storage::Location;

use super::arguments::{Arguments, parse_switch};
use super::upstream::APISERVER;
use super::{etcd, values};
use crate::BoxError;
use crate::cli::flags::ServerFlags;
use crate::cli::logging::Level;
use crate::cli::serve::write_kubeconfig;
use crate::cli::unix::raise_file_limit;
use crate::server::{Config, Server, Tls, write_private};
use crate::tls::Identity;

const VARIABLE_PREFIX: &str = "AUTOSCALING_APISERVER_";
/// The flags that `serve` has too, with the same meaning.
const SHARED: [&str; 7] = [
    "client-ca-file",
    "event-ttl",
    "service-account-signing-key-file",
    "service-cluster-ip-range",
    "tls-cert-file",
    "tls-private-key-file",
    "token-auth-file",
];

#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
struct Own {
    #[command(flatten)]
    server: ServerFlags,
}

pub async fn run(words: &[String]) -> Result<(), BoxError> {
    let Some(flags) = APISERVER.parse(words)? else { return Ok(()) };
    values::refuse_unsupported(&flags)?;
    let own = own_flags(&flags)?;
    own.logging.start(Level::Info);
    raise_file_limit();
    let server = Server::start(configure(&flags, own.config(0)).await?).await?;
    if let Some(path) = &own.kubeconfig_out {
        write_kubeconfig(&server, path)?;
    }
    tracing::info!("ready at {}", server.url);
    std::future::pending().await
}

/// The flags of `serve` that upstream's and the environment come to.
fn own_flags(flags: &Arguments) -> Result<ServerFlags, String> {
    let profile = variable("PROFILE")?.unwrap_or_else(|| "kubernetes".into());
    if profile != "kubernetes" && profile != "cluster" {
        return Err(format!(
            "{VARIABLE_PREFIX}PROFILE must be kubernetes or cluster, not {profile:?}"
        ));
    }
    let mut words = vec![format!("--profile={profile}")];
    words.extend(SHARED.iter().filter_map(|name| Some(format!("--{name}={}", flags.get(name)?))));
    let modes = flags.list("authorization-mode");
    if modes.contains(&"RBAC") && !modes.contains(&"AlwaysAllow") {
        words.push("--authorization-mode=RBAC".into());
    }
    words.extend(is_on("GARBAGE_COLLECTION")?.then(|| "--garbage-collection".into()));
    words.extend(variable("FLAGS")?.unwrap_or_default().split_whitespace().map(String::from));
    Own::try_parse_from(words).map(|own| own.server).map_err(|error| {
        // The rest is the usage of a command that the user never typed.
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Vec::from_iter(cause.split_whitespace()).join(" ")
    })
}

async fn configure(flags: &Arguments<'_>, mut config: Config) -> Result<Config, BoxError> {
    let (host, port) = (flags.get("bind-address").unwrap_or("127.0.0.1"), flags.get("secure-port"));
    let host =
        host.parse().map_err(|_| format!("--bind-address: {host:?} is not an IP address"))?;
    let port = port.unwrap_or("6443").parse().map_err(|_| "--secure-port is not a port")?;
    config.listen = SocketAddr::new(host, port);
    config.fixture = is_on("FIXTURE")?;
    config.disabled_plugins =
        Some(flags.list("disable-admission-plugins").into_iter().map(String::from).collect());
    config.access.is_kube_apiserver = true;
    config.access.refuses_anonymous = flags.switch("anonymous-auth")? == Some(false);
    config.access.issuers = flags.all("service-account-issuer").map(String::from).collect();
    config.access.audiences = flags.list("api-audiences").into_iter().map(String::from).collect();
    if config.tls.is_none() {
        config.tls = Some(serving_pair(Path::new(flags.require("cert-dir")?), host)?);
    }
    let etcd = flags.list("etcd-servers").first().copied().ok_or("--etcd-servers is required")?;
    let store = etcd::find_store(etcd).await.map_err(|why| format!("--etcd-servers: {why}"))?;
    config.location = Location::Sled(store);
    Ok(config)
}

/// The pair in the folder. As upstream does, it makes one if there is none.
fn serving_pair(folder: &Path, host: IpAddr) -> Result<Tls, BoxError> {
    let (certificate, key) = (folder.join("apiserver.crt"), folder.join("apiserver.key"));
    if !certificate.exists() && !key.exists() {
        let mut names = Vec::from(["localhost", "127.0.0.1", "::1"].map(String::from));
        names.extend(Some(host.to_string()).filter(|host| !names.contains(host)));
        let Identity { ca_pem, cert_pem, key_pem } = crate::tls::Issued::generate(&names)?.identity;
        write_private(&key, &key_pem)
            .and_then(|()| write_private(&certificate, &(cert_pem + &ca_pem)))
            .map_err(|error| format!("cannot write into {}: {error}", folder.display()))?;
    }
    Ok(Tls::Files { certificate, key })
}

fn variable(name: &str) -> Result<Option<String>, String> {
    match env::var(format!("{VARIABLE_PREFIX}{name}")) {
        Err(VarError::NotUnicode(_)) => Err(format!("{VARIABLE_PREFIX}{name} is not UTF-8")),
        found => Ok(found.ok().filter(|value| !value.is_empty())),
    }
}

fn is_on(name: &str) -> Result<bool, String> {
    variable(name)?.map_or(Ok(false), |it| parse_switch(&format!("{VARIABLE_PREFIX}{name}"), &it))
}
