//! Client certificates: who vouches for them, and whom they name.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use x509_parser::x509::AttributeTypeAndValue;

use super::User;
use super::cache::Digest;
use crate::tls::{self, pem};

/// How long a verdict stands at most, in seconds. Verifying costs more than most requests do.
const VERDICT_LIFETIME: u64 = 10;
const CREDENTIAL_ID: &str = "authentication.kubernetes.io/credential-id";
/// The attribute of a subject in which Kubernetes puts a user's uid.
const UID_ATTRIBUTE: &str = "1.3.6.1.4.1.57683.2";

/// A bundle of CAs that vouch for clients.
pub struct Authority(Arc<dyn ClientCertVerifier>);

impl Authority {
    pub fn from_pem(bundle: &[u8]) -> Result<Arc<Self>, String> {
        let roots = pem::roots(bundle).map_err(|problem| problem.to_string())?;
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), tls::provider());
        Ok(Arc::new(Self(verifier.build().map_err(|error| error.to_string())?)))
    }

    fn verify(&self, chain: &[CertificateDer<'_>], now: u64) -> Option<User> {
        let (leaf, intermediates) = chain.split_first()?;
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now));
        self.0
            .verify_client_cert(leaf, intermediates, now)
            .inspect_err(|error| tracing::debug!(%error, "a client certificate did not verify"))
            .ok()?;
        subject(leaf)
    }
}

/// The certificates that a connection's client has proved to be its own, if any.
#[derive(Clone, Default)]
pub struct Peer(Option<Arc<Presented>>);

struct Presented {
    chain: Vec<CertificateDer<'static>>,
    verdicts: Mutex<Vec<Verdict>>,
}

struct Verdict {
    /// A changed CA is another `Authority`, so no verdict outlives its grounds.
    authority: Arc<Authority>,
    last_second: u64,
    subject: Option<Arc<User>>,
}

impl Peer {
    /// The peer of a finished handshake, in which it showed that it has the key of `chain[0]`.
    pub(crate) fn new(chain: &[CertificateDer<'static>]) -> Self {
        let presented =
            || Arc::new(Presented { chain: chain.to_vec(), verdicts: Mutex::default() });
        Self((!chain.is_empty()).then(presented))
    }

    pub(super) fn has_certificate(&self) -> bool {
        self.0.is_some()
    }

    /// The certificate's subject, if `authority` vouches for it.
    pub(super) fn verified_by(&self, authority: &Arc<Authority>) -> Option<Arc<User>> {
        self.0.as_ref()?.verified_by(authority, UnixTime::now().as_secs())
    }
}

impl Presented {
    fn verified_by(&self, authority: &Arc<Authority>, now: u64) -> Option<Arc<User>> {
        let mut verdicts = self.verdicts.lock();
        verdicts.retain(|verdict| now <= verdict.last_second);
        if let Some(verdict) = verdicts.iter().find(|each| Arc::ptr_eq(&each.authority, authority))
        {
            return verdict.subject.clone();
        }
        let subject = authority.verify(&self.chain, now).map(Arc::new);
        let expiries = self.chain.iter().filter_map(not_after).filter(|expiry| now <= *expiry);
        verdicts.push(Verdict {
            authority: authority.clone(),
            last_second: expiries.fold(now + VERDICT_LIFETIME, u64::min),
            subject: subject.clone(),
        });
        subject
    }
}

fn not_after(der: &CertificateDer<'_>) -> Option<u64> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    certificate.validity().not_after.timestamp().try_into().ok()
}

/// The common name is the user, and the organizations are the groups.
fn subject(der: &CertificateDer<'_>) -> Option<User> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
    let subject = certificate.subject();
    let text = |attribute: &AttributeTypeAndValue<'_>| attribute.as_str().ok().map(String::from);
    let uid =
        subject.iter_attributes().find(|each| each.attr_type().to_id_string() == UID_ATTRIBUTE);
    let credential = format!("X509SHA256={}", Digest::of(der).to_hex());
    let user = User {
        name: subject.iter_common_name().last().and_then(text).unwrap_or_default(),
        uid: uid.and_then(text).unwrap_or_default(),
        groups: subject.iter_organization().filter_map(text).collect(),
        extra: BTreeMap::from([(CREDENTIAL_ID.into(), vec![credential])]),
    };
    Some(user.authenticated())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tls::testing::TestCa;

    #[test]
    fn a_connection_does_not_outlive_its_certificate() {
        let (ca, expiry) = (TestCa::new(), rcgen::date_time_ymd(2030, 1, 1));
        let authority = Authority::from_pem(ca.pem().as_bytes()).unwrap();
        let peer = ca.issue_with("alice", |params| params.not_after = expiry).peer().0.unwrap();
        let expiry = u64::try_from(expiry.unix_timestamp()).unwrap();
        let [first, second, late] =
            [expiry - 1, expiry, expiry + 1].map(|now| peer.verified_by(&authority, now));
        assert!(Arc::ptr_eq(&first.unwrap(), &second.unwrap()), "verified twice");
        assert_eq!(late, None);
    }
}
