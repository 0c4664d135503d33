//! Replacing a generated certificate while the server runs.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use super::Acceptor;
use crate::tls::Identity;

impl Acceptor {
    /// Asks `current` for the certificate after each `interval`, and serves it. Never returns.
    ///
    /// Clients were told to trust `ca_pem`, so a certificate of another CA waits for a restart.
    pub async fn keep_renewed<F, E: Display>(
        self,
        ca_pem: String,
        interval: Duration,
        mut current: impl FnMut() -> F,
    ) where
        F: Future<Output = Result<Identity, E>>,
    {
        loop {
            tokio::time::sleep(interval).await;
            let pair = match current().await {
                Ok(identity) if identity.ca_pem == ca_pem => {
                    identity.key_pair().map_err(|error| error.to_string())
                }
                Ok(_) => Err("it has a new CA, which takes a restart".into()),
                Err(error) => Err(error.to_string()),
            };
            match pair {
                Ok(pair) if pair.cert == self.serving.0.load().cert => {}
                Ok(pair) => {
                    self.serving.0.store(Arc::new(pair));
                    tracing::info!("serving a renewed certificate");
                }
                Err(error) => tracing::warn!(error, "cannot renew the certificate"),
            }
        }
    }
}
