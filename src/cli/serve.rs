//! `serve`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use storage::Location;

use super::flags::{ServerFlags, StoreFlags};
use super::logging::Level;
use super::unix::{Signals, raise_file_limit};
use crate::server::{Config, Profile, Server, Tls, write_private};
use crate::{BoxError, cluster};

/// How long requests in flight get to finish when the server stops.
pub const GRACE: Duration = Duration::from_secs(2);
const CLUSTER_GROUPS: [&str; 2] = ["autoscaling.openshift.io", "machine.openshift.io"];

#[derive(clap::Args)]
pub struct Args {
    /// Keep nothing on disk
    #[arg(long, conflicts_with_all = ["data_dir", "etcd_servers"], help_heading = "Storage")]
    in_memory: bool,
    /// Serve the controls for tests under /fixture
    #[arg(long, conflicts_with_all = ["kubeconfig", "in_cluster", "etcd_servers"], help_heading = "Testing")]
    fixture: bool,
    /// Stop when standard input closes, as it does when the parent process dies
    #[arg(long, help_heading = "Testing")]
    exit_on_stdin_close: bool,

    /// Serve as an APIService of the cluster in this kubeconfig
    #[arg(long, value_name = "FILE", group = "cluster", help_heading = "In a cluster")]
    kubeconfig: Option<PathBuf>,
    /// Serve as an APIService of the cluster that this Pod runs in
    #[arg(long, group = "cluster", help_heading = "In a cluster")]
    in_cluster: bool,
    /// With --tls, make the certificate for this Service and fill its APIServices' caBundle
    #[arg(long, value_name = "NAMESPACE/NAME", requires_all = ["tls", "cluster"], help_heading = "In a cluster")]
    service: Option<cluster::Service>,
    /// The groups to serve [default: autoscaling.openshift.io,machine.openshift.io]
    #[arg(
        long,
        value_name = "GROUP,...",
        value_delimiter = ',',
        requires = "cluster",
        help_heading = "In a cluster"
    )]
    groups: Option<Vec<String>>,

    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    store: StoreFlags,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    args.server.logging.start(Level::Info);
    raise_file_limit();
    let (exit_on_stdin_close, kubeconfig_out) =
        (args.exit_on_stdin_close, args.server.kubeconfig_out.clone());
    let config = configure(args)?;
    let has_own_token = matches!(config.tls, Some(Tls::SelfSigned));
    // Without a kubeconfig there would be no way to learn the token.
    let kubeconfig_out = kubeconfig_out.or_else(|| match &config.location {
        Location::Sled(directory) if has_own_token => Some(directory.join("kubeconfig")),
        _ => None,
    });

    let mut signals = Signals::that_end_the_server()?;
    let server = tokio::select! {
        started = Server::start(config) => started?,
        _ = signals.next() => return Ok(ExitCode::SUCCESS),
    };
    match &kubeconfig_out {
        Some(path) => {
            write_kubeconfig(&server, path)?;
            tracing::info!(
                "ready: kubectl --kubeconfig {} get machineautoscalers -A",
                shell_word(&path.to_string_lossy())
            );
        }
        None if has_own_token => tracing::warn!(
            "ready, but only --kubeconfig-out would tell the CA and the token of --tls"
        ),
        None => tracing::info!("ready: kubectl --server {} get machineautoscalers -A", server.url),
    }
    // A script that has stopped reading is no reason to stop serving.
    let _ = writeln!(std::io::stdout(), "{}", server.url);

    let stdin_closed =
        async { tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await };
    tokio::select! {
        _ = signals.next() => {}
        _ = stdin_closed, if exit_on_stdin_close => {}
    }
    server.stop(GRACE).await;
    Ok(ExitCode::SUCCESS)
}

fn configure(args: Args) -> Result<Config, BoxError> {
    let in_a_cluster = args.in_cluster || args.kubeconfig.is_some();
    if in_a_cluster && args.in_memory {
        return Err("--in-memory can't be used in a cluster: after a restart its garbage collector would find our \
                    objects gone, and delete everything that they own"
            .into());
    }
    let mut config = args.server.config(8080);
    config.fixture = args.fixture;
    if !args.in_memory {
        config.location = args.store.location()?;
    }
    if in_a_cluster {
        let groups = args.groups.unwrap_or_else(|| CLUSTER_GROUPS.map(String::from).into());
        if config.profile != Profile::Autoscaling {
            return Err("only --profile autoscaling can serve in a cluster".into());
        }
        let kinds = config.profile.kinds(&config);
        if let Some(group) =
            groups.iter().find(|group| kinds.iter().any(|kind| kind.resource.group == **group))
        {
            return Err(format!("--groups: {group:?} is the cluster's own").into());
        }
        config.groups = Some(groups);
        config.cluster =
            Some(args.kubeconfig.map_or_else(cluster::Client::in_cluster, |path| {
                cluster::Client::from_kubeconfig(&path)
            })?);
        config.tls = args.service.map(Tls::Service).or(config.tls);
    }
    Ok(config)
}

pub fn write_kubeconfig(server: &Server, path: &Path) -> Result<(), String> {
    write_private(path, &server.kubeconfig)
        .map_err(|error| format!("cannot write the kubeconfig {}: {error}", path.display()))
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain {
        text.into()
    } else {
        format!("'{}'", super::one_line(text).replace('\'', r"'\''"))
    }
}
