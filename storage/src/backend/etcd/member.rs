//! Talking to one member of etcd.
//!
//! Each member has a client of its own. A client of several would go on sending a share of its
//! requests to one that is down.

use std::error::Error as _;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, iter};

use etcd_client::{
    Certificate, Client, ConnectOptions, Identity, KvClient, LeaseClient, MaintenanceClient,
    ResponseHeader, TlsOptions, WatchClient,
};
use tokio::time::timeout;

use super::layout::EtcdRevision;
use crate::{Error, EtcdOptions, OpenError};

/// How long etcd gets for one small request.
pub(super) const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(super) struct Member {
    pub(super) url: Arc<str>,
    pub(super) kv: KvClient,
    pub(super) watch: WatchClient,
    pub(super) lease: LeaseClient,
    pub(super) maintenance: MaintenanceClient,
}

impl Member {
    /// One for each server, and at least one. None connects before it is used.
    pub(super) async fn all(options: &EtcdOptions) -> Result<Vec<Self>, OpenError> {
        let mut connect = ConnectOptions::new()
            .with_connect_timeout(TIMEOUT)
            .with_keep_alive(Duration::from_secs(10), TIMEOUT)
            .with_keep_alive_while_idle(false)
            .with_require_leader(true);
        if let Some(tls) = tls(options)? {
            connect = connect.with_tls(tls);
        }
        let mut members = Vec::new();
        for url in &options.servers {
            let client = Client::connect([url], Some(connect.clone())).await.map_err(|error| {
                OpenError::new(format!("cannot use etcd at {url}: {}", describe(&error)))
            })?;
            members.push(Self {
                url: url.as_str().into(),
                kv: client.kv_client().max_decoding_message_size(usize::MAX),
                watch: client.watch_client().max_decoding_message_size(usize::MAX),
                lease: client.lease_client(),
                maintenance: client.maintenance_client(),
            });
        }
        if members.is_empty() {
            return Err(OpenError::new("no etcd server was given"));
        }
        Ok(members)
    }

    /// Describes `error` as this member's fault.
    pub(super) fn blame(&self, error: Error) -> String {
        match error {
            Error::Unavailable(reason) | Error::Rejected(reason) => {
                format!("etcd at {}: {reason}", self.url)
            }
            other => format!("etcd at {}: {other}", self.url),
        }
    }
}

fn tls(options: &EtcdOptions) -> Result<Option<TlsOptions>, OpenError> {
    let read = |path: &Path| {
        fs::read(path)
            .map_err(|error| OpenError::new(format!("cannot read {}: {error}", path.display())))
    };
    let mut tls = None::<TlsOptions>;
    if let Some(ca) = &options.ca_file {
        tls = Some(TlsOptions::new().ca_certificate(Certificate::from_pem(read(ca)?)));
    } else if options.servers.iter().any(|url| url.starts_with("https://")) {
        return Err(OpenError::new("etcd over https needs the file of its certificate authority"));
    }
    match (&options.cert_file, &options.key_file) {
        (None, None) => Ok(tls),
        (Some(certificate), Some(key)) => {
            let identity = Identity::from_pem(read(certificate)?, read(key)?);
            Ok(Some(tls.unwrap_or_default().identity(identity)))
        }
        _ => Err(OpenError::new("a client certificate for etcd needs both its file and its key")),
    }
}

/// Awaits a small request.
pub(super) async fn call<R>(
    request: impl Future<Output = Result<R, etcd_client::Error>>,
) -> Result<R, Error> {
    call_within(TIMEOUT, request).await
}

pub(super) async fn call_within<R>(
    limit: Duration,
    request: impl Future<Output = Result<R, etcd_client::Error>>,
) -> Result<R, Error> {
    let silent = |_| Error::Unavailable(format!("etcd did not answer within {limit:?}"));
    timeout(limit, request).await.map_err(silent)?.map_err(failure)
}

pub(super) fn failure(error: etcd_client::Error) -> Error {
    // The gRPC codes of these are shared with faults that pass, such as a full database.
    const TOO_LARGE: [&str; 3] = ["request is too large", "larger than max", "too many operations"];
    let reason = describe(&error);
    if TOO_LARGE.iter().any(|text| reason.contains(text)) {
        Error::Rejected(reason)
    } else {
        Error::Unavailable(reason)
    }
}

pub(super) fn is_compacted(error: &Error) -> bool {
    error.to_string().ends_with("required revision has been compacted")
}

/// Whether etcd is between two leaders.
pub(super) fn is_electing(error: &Error) -> bool {
    let reason = error.to_string();
    ["etcdserver: no leader", "etcdserver: leader changed"].iter().any(|text| reason.contains(text))
}

/// The innermost cause, which says "connection refused" where the outer ones say "error".
fn describe(error: &etcd_client::Error) -> String {
    let (message, source) = match error {
        etcd_client::Error::GRpcStatus(status) => (status.message().to_owned(), status.source()),
        etcd_client::Error::TransportError(error) => (error.to_string(), error.source()),
        other => (other.to_string(), None),
    };
    iter::successors(source, |&cause| cause.source()).last().map_or(message, ToString::to_string)
}

pub(super) fn revision(header: Option<&ResponseHeader>) -> EtcdRevision {
    header.map_or(0, ResponseHeader::revision)
}
