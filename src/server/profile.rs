//! A profile: which kinds are served, which plugins and controllers run, and what exists at the start.

use std::collections::HashSet;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use apimachinery::ApiError;
use clap::ValueEnum;
use futures_util::future::{try_join, try_join_all, try_join4};

use super::Config;
use super::security::certificates_in;
use crate::admission::{self, BuiltInGroups, DefinitionLifecycle, Dynamic, NamespaceLifecycle};
use crate::auth::{Mode, NoEscalation};
use crate::autoscaling::bundled::Bundled;
use crate::autoscaling::live::Advice;
use crate::autoscaling::operator::Reconciler;
use crate::autoscaling::{self, bundled};
use crate::cluster;
use crate::controllers::{
    Controllers, Definitions, EventExpiry, GarbageCollector, NamespaceDeletion, RoleAggregation,
    ServiceAccounts, StorageProtection,
};
use crate::kinds::core::{component_status, service};
use crate::kinds::custom::CustomResources;
use crate::kinds::{self, initial, namespace};
use crate::registry::{self, Kind, Plugin, Registry, Store};
use crate::runtime::{Clock, Ids};

/// What sort of server to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Profile {
    /// The autoscaling API, the node pools and a few core kinds, with the operator.
    #[default]
    Autoscaling,
    /// A bare kube-apiserver: every built-in kind, no bundled CRDs and no controllers.
    Kubernetes,
    /// Both of those and Machines, in a simulated cluster that schedules and autoscales.
    Cluster,
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}

impl Profile {
    /// Whether it has OpenShift's kinds and operator.
    pub(crate) fn has_autoscaling(self) -> bool {
        self != Self::Kubernetes
    }

    pub(crate) fn kinds(self, config: &Config) -> Vec<Kind> {
        match self {
            Self::Autoscaling => kinds::essential(),
            Self::Kubernetes | Self::Cluster => {
                let mut all = kinds::all(&config.service_ranges);
                all.extend((self == Self::Cluster).then(kinds::project::kind));
                kinds::definition::with_cost_limits(all)
            }
        }
    }

    fn definitions(self) -> Vec<&'static Bundled> {
        match self {
            Self::Autoscaling => bundled::AUTOSCALING.iter().collect(),
            Self::Kubernetes => Vec::new(),
            Self::Cluster => bundled::AUTOSCALING.iter().chain(&*bundled::CLUSTER).collect(),
        }
    }

    /// The group and the name of each kind that it has from the start.
    pub(super) fn group_kinds(self, config: &Config) -> HashSet<(String, String)> {
        let built_in = self
            .kinds(config)
            .into_iter()
            .map(|it| (it.resource.group.clone(), it.resource.kind.clone()));
        built_in.chain(self.definitions().into_iter().map(Bundled::group_kind)).collect()
    }

    pub(super) fn collects_garbage(self, config: &Config) -> bool {
        self.has_autoscaling() || config.garbage_collection
    }

    /// How its cluster is simulated, if it is.
    pub(crate) fn simulation(self, config: &Config) -> Option<simulation::Config> {
        let own = config.operator.as_ref().map(|operator| &*operator.namespace);
        (self == Self::Cluster).then(|| simulation::Config {
            seed: config.seed,
            disabled: config.disabled.clone(),
            namespace: own.filter(|name| *name != "*").unwrap_or(autoscaling::NAMESPACE).into(),
            ..simulation::Config::default()
        })
    }

    fn admission(self, config: &Config, dynamic: Option<&Arc<Dynamic>>) -> Vec<Box<dyn Plugin>> {
        let remote = config.cluster.clone().map(cluster::Namespaces::new);
        let enabled = |named: Vec<admission::NamedPlugin>| {
            named.into_iter().filter(|(name, _)| self.runs(name, config)).map(|(_, plugin)| plugin)
        };
        let mut plugins: Vec<_> =
            enabled(vec![("NamespaceLifecycle", Box::new(NamespaceLifecycle { remote }))])
                .collect();
        plugins.push(Box::new(DefinitionLifecycle));
        plugins.push(Box::new(BuiltInGroups));
        if self != Self::Autoscaling {
            plugins.extend(enabled(admission::for_built_in_kinds(self == Self::Cluster)));
            plugins.push(Box::new(admission::DeviceAdminAccess));
        }
        if let Some(simulation) = self.simulation(config) {
            plugins.push(Box::new(Advice(simulation)));
        }
        if self.has_autoscaling() && config.operator.is_some() {
            plugins.extend(autoscaling::admission::plugins());
        }
        if let Some(dynamic) = dynamic.filter(|_| self != Self::Autoscaling) {
            plugins.extend(enabled(admission::configured_by_objects(dynamic)));
        }
        if config.access.mode == Mode::Rbac {
            plugins.push(Box::new(NoEscalation));
        }
        if self != Self::Autoscaling {
            // Last, since it counts a write as done.
            plugins.extend(enabled(vec![("ResourceQuota", Box::new(admission::Quota))]));
        }
        plugins
    }

    fn runs(self, plugin: &str, config: &Config) -> bool {
        match &config.disabled_plugins {
            Some(disabled) => !disabled.iter().any(|each| each == plugin),
            // Only a live cluster makes the accounts that it asks for.
            None => plugin != "ServiceAccount" || self == Self::Cluster,
        }
    }

    /// Without `dynamic` it calls no webhook and runs no policy.
    pub(crate) fn registry(
        self,
        store: Store,
        config: &Config,
        clock: Clock,
        ids: Ids,
        dynamic: Option<&Arc<Dynamic>>,
    ) -> Arc<Registry> {
        let settings = registry::Settings {
            kinds: self.kinds(config),
            definer: Box::new(CustomResources { dialer: dynamic.map(|it| it.dialer.clone()) }),
            groups: config.groups.clone(),
            admission: self.admission(config, dynamic),
            clock,
            ids,
        };
        Registry::new(store, settings)
    }

    pub(crate) fn controllers(self, registry: &Arc<Registry>, config: &Config) -> Controllers {
        let mut controllers = Controllers::new(registry.clone());
        controllers.add(Definitions::default);
        // A host cluster collects garbage, empties namespaces and keeps Events in our stead.
        if config.cluster.is_none() {
            if self.collects_garbage(config) {
                controllers.add(GarbageCollector::default);
                controllers.add(NamespaceDeletion::default);
            }
            if let Some(ttl) = Some(config.event_ttl).filter(|ttl| !ttl.is_zero()) {
                controllers.add(move || EventExpiry { ttl });
            }
        }
        if self.has_autoscaling() {
            let (registry, cluster) = (registry.clone(), config.cluster.clone());
            controllers.add(move || bundled::Restorer(registry.clone(), self.definitions()));
            if let Some(operator) = config.operator.clone() {
                controllers.add(move || Reconciler::new(operator.clone(), cluster.clone()));
            }
        }
        if self == Self::Cluster {
            controllers.add(|| ServiceAccounts);
            controllers.add(|| StorageProtection);
            if config.access.mode == Mode::Rbac {
                controllers.add(|| RoleAggregation);
            }
        }
        controllers
    }

    /// Stores what a server says of itself. It is no part of `bootstrap`, since a backup has its own.
    pub(crate) async fn announce(
        self,
        registry: &Registry,
        config: &Config,
        address: SocketAddr,
    ) -> Result<(), ApiError> {
        if self == Self::Autoscaling {
            return Ok(());
        }
        let priorities = registry.seed(kinds::scheduling::priority_class::initial().into());
        let service = service::initial::publish(registry, &config.service_ranges, address);
        let components = registry.reseed(component_status::initial(self == Self::Cluster));
        // A file that can't be read stops the start where authentication is set up.
        let client_ca = config.client_ca_file.as_deref().and_then(certificates_in);
        try_join4(service, components, priorities, initial::install(registry, client_ca.as_deref()))
            .await
            .map(drop)
    }

    /// Adds what is missing of what exists at the start. Replicas may do so at the same time.
    pub(crate) async fn bootstrap(self, registry: &Registry) -> Result<(), ApiError> {
        registry.barrier().await?;
        let own = self.has_autoscaling().then_some(autoscaling::NAMESPACE);
        let namespaces = namespace::INITIAL.into_iter().chain(own);
        let namespaces = try_join_all(namespaces.map(|name| namespace::ensure(registry, name)));
        try_join(namespaces, bundled::install(registry, &self.definitions())).await.map(drop)
    }
}
