//! Sets up TLS and authentication from the configuration.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use apimachinery::pem;
use futures_util::FutureExt;
use parking_lot::Mutex;
use storage::Location;
use tokio::task::JoinSet;

use super::{Config, Tls};
use crate::auth::{self, Auth};
use crate::registry::Registry;
use crate::tls::{Acceptor, Identity, SelfSigned};
use crate::{BoxError, cluster};

const DAILY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Security {
    pub auth: Arc<Auth>,
    pub acceptor: Option<Acceptor>,
    /// What a client should trust.
    pub ca_pem: Option<String>,
    /// The token that `--tls` made.
    pub token: Option<String>,
}

impl Security {
    /// Whatever has to keep certificates and trust current goes into `background`.
    pub async fn new(
        config: &Config,
        registry: &Registry,
        address: SocketAddr,
        background: &mut JoinSet<()>,
    ) -> Result<Self, BoxError> {
        let generated = generate(config, address).await?;
        let token = generated.as_ref().and_then(|(_, issuer)| issuer.token());
        let auth = Arc::new(
            Auth::new(auth::Options {
                token_file: config.token_file.clone(),
                admin_token: token.clone(),
                client_ca_file: config.client_ca_file.clone(),
                cluster: config.cluster.clone(),
            })
            .await?
            .with_access(&config.access, registry, config.directory())?,
        );
        let ask = auth.wants_client_certificates();
        let (acceptor, ca_pem) = match (&config.tls, generated) {
            (Some(Tls::Files { certificate, key }), _) => {
                let acceptor = Acceptor::from_files(certificate, key, ask)?;
                background.spawn(acceptor.clone().follow_files().boxed());
                (Some(acceptor), certificates_in(certificate))
            }
            (_, Some((identity, issuer))) => {
                let (acceptor, ca_pem) =
                    (Acceptor::from_identity(&identity, ask)?, identity.ca_pem);
                if let Issuer::Service(service, client) = issuer.clone() {
                    background.spawn(service.keep_ca_bundles(client, ca_pem.clone()).boxed());
                }
                let current = move || issuer.clone().current();
                background
                    .spawn(acceptor.clone().keep_renewed(ca_pem.clone(), DAILY, current).boxed());
                (Some(acceptor), Some(ca_pem))
            }
            (_, None) => (None, None),
        };
        let follower = auth.clone();
        background.spawn(async move { follower.follow().await }.boxed());
        Ok(Self { auth, acceptor, ca_pem, token })
    }
}

/// Who makes and renews a certificate that the server wasn't given.
#[derive(Clone)]
enum Issuer {
    SelfSigned(Arc<Mutex<SelfSigned>>),
    Service(cluster::Service, cluster::Client),
}

impl Issuer {
    fn token(&self) -> Option<String> {
        match self {
            Self::SelfSigned(credentials) => Some(credentials.lock().token().into()),
            Self::Service(..) => None,
        }
    }

    /// The certificate to serve now, which is renewed first if that is due.
    async fn current(self) -> Result<Identity, BoxError> {
        match self {
            Self::SelfSigned(credentials) => {
                let renew = move || {
                    let mut credentials = credentials.lock();
                    credentials.renew().map(|()| credentials.identity().clone())
                };
                Ok(tokio::task::spawn_blocking(renew).await??)
            }
            Self::Service(service, client) => Ok(service.identity(&client).await?),
        }
    }
}

/// The certificate that the server makes itself, if it does.
async fn generate(
    config: &Config,
    address: SocketAddr,
) -> Result<Option<(Identity, Issuer)>, BoxError> {
    match (&config.tls, &config.cluster) {
        (Some(Tls::Service(service)), Some(client)) => {
            let issuer = Issuer::Service(service.clone(), client.clone());
            Ok(Some((service.identity(client).await?, issuer)))
        }
        (Some(Tls::Service(_)), None) => Err("--service needs --kubeconfig or --in-cluster".into()),
        (Some(Tls::SelfSigned), _) => {
            let directory = match &config.location {
                Location::Sled(data) => Some(data.join("tls")),
                _ => None,
            };
            let mut names = Vec::from(["localhost", "127.0.0.1", "::1"].map(String::from));
            names.extend(Some(address.ip().to_string()).filter(|ip| !names.contains(ip)));
            // Its syncs then overlap with those of the first objects.
            let load = move || SelfSigned::load_or_create(directory.as_deref(), &names);
            let credentials = tokio::task::spawn_blocking(load).await??;
            let identity = credentials.identity().clone();
            Ok(Some((identity, Issuer::SelfSigned(Arc::new(Mutex::new(credentials))))))
        }
        (Some(Tls::Files { .. }) | None, _) => Ok(None),
    }
}

/// The certificates in a PEM file, without the key that it may also hold.
pub fn certificates_in(path: &std::path::Path) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let certificates = pem::blocks(&text).filter(|block| block.label == "CERTIFICATE");
    Some(certificates.flat_map(|block| [block.text, "\n"]).collect())
}
