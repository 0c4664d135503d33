//! Puts a server together, and takes it apart again.

mod batching;
mod chain;
mod config;
mod handover;
mod host;
mod kubeconfig;
mod listener;
mod metrics;
mod overdue;
mod profile;
mod security;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use storage::{Limits, Location};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::chain::Chain;
pub use self::config::{Config, Tls};
pub use self::kubeconfig::write_private;
pub use self::profile::Profile;
use self::security::Security;
use crate::admission::{self, Dynamic};
use crate::autoscaling::live::Live;
use crate::controls::{ClockControl, Controls};
use crate::dialer::Dialer;
use crate::endpoints::Api;
use crate::registry::{Registry, Store};
use crate::runtime::{Clock, ClockMode, Ids, Timekeeper};
use crate::{BoxError, load};

/// A running server. Dropping it ends its tasks at once; [`Server::stop`] is the gentle way.
pub struct Server {
    pub url: String,
    /// A kubeconfig for this server, as YAML.
    pub kubeconfig: String,
    pub controls: Option<Arc<Controls>>,
    registry: Arc<Registry>,
    timekeeper: Arc<Timekeeper>,
    stopping: CancellationToken,
    /// One task, which hands over the open connections when it ends.
    listener: JoinSet<JoinSet<()>>,
    background: JoinSet<()>,
}

impl Server {
    /// Returns once the server answers requests.
    pub async fn start(mut config: Config) -> Result<Self, BoxError> {
        config.check()?;
        if !config.manifests.faults.is_empty() {
            // The start is lost, and goes on only to list the other faults. That needs no disk.
            config.location = Location::Memory;
        }
        // The port comes first: if it is busy, no data directory has been made for nothing.
        let socket = listener::bind(config.listen)
            .map_err(|error| format!("cannot listen on {}: {error}", config.listen))?;
        let store = Store::open(config.location.clone(), Limits::default()).await?;
        let started = Self::assemble(config, socket, store.clone()).await;
        if started.is_err() {
            store.close().await;
        }
        started
    }

    async fn assemble(
        mut config: Config,
        socket: tokio::net::TcpListener,
        store: Store,
    ) -> Result<Self, BoxError> {
        let address = reachable(socket.local_addr()?);
        let timekeeper = Arc::new(keep_time(&config, &store).await?);
        let (clock, ids) = (timekeeper.clock.clone(), timekeeper.ids(config.seed));
        let dynamic = Dynamic::new(Dialer::for_server(&socket, &config.webhook_services));
        let registry = config.profile.registry(store, &config, clock, ids, Some(&dynamic));
        handover::check(&registry, &config).await?;
        let mut background = JoinSet::new();
        let manifests = std::mem::take(&mut config.manifests);
        let fill = async {
            let profile = config.profile;
            tokio::try_join!(
                profile.bootstrap(&registry),
                profile.announce(&registry, &config, address)
            )?;
            Ok(load::strictly(&registry, manifests, load::Mode::Load).await?)
        };
        let (_, security) =
            tokio::try_join!(fill, Security::new(&config, &registry, address, &mut background))?;
        registry.set_authority(security.auth.clone());
        dynamic.begin(admission::authorizer(&registry));
        let url =
            format!("{}://{address}", if security.acceptor.is_some() { "https" } else { "http" });
        let kubeconfig =
            kubeconfig::render(&url, security.ca_pem.as_deref(), security.token.as_deref());

        let stopping = CancellationToken::new();
        let api = Arc::new(Api::new(registry.clone(), address.to_string(), stopping.clone()));
        let simulation = config.profile.simulation(&config);
        let live = simulation.map(|simulation| Arc::new(Live::new(registry.clone(), simulation)));
        let mut controllers = config.profile.controllers(&registry, &config);
        live.iter().for_each(|live| controllers.set_stepper(live.clone()));
        let controllers = Arc::new(controllers);
        let is_manual = config.clock == ClockMode::Manual;
        let controls = (config.fixture || is_manual).then(|| {
            let clock = ClockControl::new(timekeeper.clone(), &registry.ids, stopping.clone());
            Arc::new(Controls::new(api.clone(), controllers.clone(), clock))
        });
        // Background tasks are boxed, so that a task's code is compiled once.
        let follower = registry.clone();
        background.spawn(async move { follower.follow_definitions().await }.boxed());
        let runner = controllers.clone();
        background.spawn(async move { runner.run().await }.boxed());
        if is_manual {
            controllers.settle().await;
        }

        let live = live.map(|live| (live, controllers));
        let chain = Arc::new(Chain::new(&config, api, security.auth, controls.clone(), live));
        let mut listener = JoinSet::new();
        listener.spawn(listener::serve(socket, security.acceptor, chain, stopping.clone()));
        Ok(Self { url, kubeconfig, controls, registry, timekeeper, stopping, listener, background })
    }

    /// Ends the watches, gives other requests `grace` to finish, and releases the port and the store.
    pub async fn stop(mut self, grace: Duration) {
        self.stopping.cancel();
        if let Some(Ok(mut connections)) = self.listener.join_next().await {
            let _ = tokio::time::timeout(grace, async {
                while connections.join_next().await.is_some() {}
            })
            .await;
            connections.shutdown().await;
        }
        self.background.shutdown().await;
        self.timekeeper.close().await;
        self.registry.store().close().await;
    }
}

async fn keep_time(config: &Config, store: &Store) -> Result<Timekeeper, String> {
    // An import may have brought objects from a clock that ran ahead. Where nothing waits for their
    // times, it isn't worth a look at every object.
    let matters = config.clock != ClockMode::Real || config.profile.simulation(config).is_some();
    let newest = || {
        let snapshot = matters.then(|| store.snapshot())?;
        snapshot.scan("", None).filter_map(|entry| entry.item.created()).max()
    };
    Timekeeper::open(config.clock, config.directory(), newest).await
}

/// An address to give to clients on this machine.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    address
}

/// A registry with no server around it, for the commands that work on a store directly. It has
/// no way to call a webhook.
pub async fn open_registry(config: &Config) -> Result<Arc<Registry>, BoxError> {
    let store = Store::open(config.location.clone(), Limits::default()).await?;
    Ok(config.profile.registry(store, config, Clock::default(), Ids::default(), None))
}
