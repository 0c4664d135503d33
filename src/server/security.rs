//! Sets up TLS and authentication from the configuration.

use std::net::SocketAddr;
use std::sync::Arc;

use storage::Location;
use tokio::task::JoinSet;

use super::{Config, Tls};
use crate::BoxError;
use crate::auth::{self, Auth};
use crate::tls::{Acceptor, Identity, SelfSigned};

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
        address: SocketAddr,
        background: &mut JoinSet<()>,
    ) -> Result<Self, BoxError> {
        let (identity, token) = own_identity(config, address, background).await?;
        let auth = Arc::new(
            Auth::new(auth::Options {
                token_file: config.token_file.clone(),
                admin_token: token.clone(),
                client_ca_file: config.client_ca_file.clone(),
                cluster: config.cluster.clone(),
            })
            .await?,
        );
        let ask = auth.wants_client_certificates();
        let (acceptor, ca_pem) = match (&config.tls, identity) {
            (Some(Tls::Files { certificate, key }), _) => {
                (Some(Acceptor::from_files(certificate, key, ask)?), certificates_in(certificate))
            }
            (_, Some(identity)) => {
                (Some(Acceptor::from_identity(&identity, ask)?), Some(identity.ca_pem))
            }
            (_, None) => (None, None),
        };
        if let Some(acceptor) = acceptor.clone() {
            background.spawn(acceptor.follow_files());
        }
        let follower = auth.clone();
        background.spawn(async move { follower.follow().await });
        Ok(Self { auth, acceptor, ca_pem, token })
    }
}

/// The certificate and the token that the server makes itself, if it does.
async fn own_identity(
    config: &Config,
    address: SocketAddr,
    background: &mut JoinSet<()>,
) -> Result<(Option<Identity>, Option<String>), BoxError> {
    match (&config.tls, &config.cluster) {
        (Some(Tls::Service(service)), Some(client)) => {
            let identity = service.identity(client).await?;
            background
                .spawn(service.clone().keep_ca_bundles(client.clone(), identity.ca_pem.clone()));
            Ok((Some(identity), None))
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
            let SelfSigned { identity, token } = tokio::task::spawn_blocking(load).await??;
            Ok((Some(identity), Some(token)))
        }
        (Some(Tls::Files { .. }) | None, _) => Ok((None, None)),
    }
}

/// The certificates in a PEM file, without the key that it may also hold.
fn certificates_in(path: &std::path::Path) -> Option<String> {
    const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
    const END: &str = "-----END CERTIFICATE-----";
    let text = std::fs::read_to_string(path).ok()?;
    let bodies = text.split(BEGIN).skip(1).filter_map(|rest| rest.split_once(END));
    Some(bodies.map(|(body, _)| format!("{BEGIN}{body}{END}\n")).collect())
}
