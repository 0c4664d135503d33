//! Makes a CA and a serving certificate, and renews them.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::{DnsName, UnixTime};
use rustls::sign::CertifiedKey;
use serde::{Deserialize, Serialize};
use x509_parser::extensions::GeneralName;

use super::{Error, pem};

const CA_NAME: &str = "autoscaling-apiserver CA";
const DAY: u64 = 24 * 60 * 60;
const CA_LIFETIME: u64 = 20 * 365 * DAY;
/// Apple's verifier refuses a serving certificate that lasts more than 825 days.
const LEAF_LIFETIME: u64 = 820 * DAY;
/// Early, so that a renewal which keeps failing has been in the log for long before it matters.
const RENEW_WITHIN: u64 = 365 * DAY;
/// Allows for clients whose clocks are behind.
const BACKDATE: u64 = DAY;

/// A serving certificate, its key, and the CA that clients should trust.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The CA's certificate.
    pub ca_pem: String,
    /// The serving certificate.
    pub cert_pem: String,
    /// The serving certificate's private key.
    pub key_pem: String,
}

impl Identity {
    pub(super) fn key_pair(&self) -> Result<CertifiedKey, Error> {
        pem::key_pair(self.cert_pem.as_bytes(), self.key_pem.as_bytes())
            .map_err(|problem| Error::unusable("the serving certificate", problem))
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("cert_pem", &self.cert_pem).finish_non_exhaustive()
    }
}

/// An identity together with its CA's key: what has to be kept to renew it.
#[derive(Serialize, Deserialize)]
pub struct Issued {
    /// What is served.
    #[serde(flatten)]
    pub identity: Identity,
    /// The CA's private key.
    pub ca_key_pem: String,
}

impl Issued {
    /// Makes a new CA, and a serving certificate for these DNS names and IP addresses.
    pub fn generate(names: &[String]) -> Result<Self, Error> {
        Self::generate_at(&canonical(names)?, UnixTime::now().as_secs())
    }

    /// A replacement, if the certificate is for other names or nears expiry. The CA stays for as
    /// long as it can. `origin` says where `self` was kept, for errors.
    pub fn renewed(&self, names: &[String], origin: &str) -> Result<Option<Self>, Error> {
        self.renewed_at(&canonical(names)?, origin, UnixTime::now().as_secs())
    }

    pub(crate) fn generate_at(names: &BTreeSet<String>, now: u64) -> Result<Self, Error> {
        let ca_key = new_key()?;
        let ca_pem = ca_params(now).self_signed(&ca_key)?.pem();
        Self::issue(ca_pem, &ca_key, names, now)
    }

    fn renewed_at(
        &self,
        names: &BTreeSet<String>,
        origin: &str,
        now: u64,
    ) -> Result<Option<Self>, Error> {
        let Identity { ca_pem, cert_pem, key_pem } = &self.identity;
        let leaf = Facts::read(cert_pem, key_pem).map_err(|why| Error::unusable(origin, why))?;
        if leaf.names == *names && leaf.covers(now, RENEW_WITHIN) {
            return Ok(None);
        }
        let unusable_ca =
            |why: &dyn fmt::Display| Error::unusable(origin, format!("its CA: {why}"));
        let ca = Facts::read(ca_pem, &self.ca_key_pem).map_err(|why| unusable_ca(&why))?;
        if ca.subject.strip_prefix("CN=") != Some(CA_NAME) {
            return Err(unusable_ca(&"this server did not make it, and cannot renew with it"));
        }
        if !ca.covers(now, LEAF_LIFETIME) {
            return Self::generate_at(names, now).map(Some);
        }
        let ca_key = KeyPair::from_pem(&self.ca_key_pem)
            .map_err(|_| unusable_ca(&pem::Problem::UnsupportedKey))?;
        Self::issue(ca_pem.clone(), &ca_key, names, now).map(Some)
    }

    fn issue(
        ca_pem: String,
        ca_key: &KeyPair,
        names: &BTreeSet<String>,
        now: u64,
    ) -> Result<Self, Error> {
        let mut leaf = params("autoscaling-apiserver", now, LEAF_LIFETIME);
        leaf.subject_alt_names =
            CertificateParams::new(Vec::from_iter(names.iter().cloned()))?.subject_alt_names;
        leaf.is_ca = IsCa::ExplicitNoCa;
        leaf.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        leaf.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // OpenSSL's strict mode, the default since Python 3.13, insists on it.
        leaf.use_authority_key_identifier_extension = true;

        let key = new_key()?;
        let cert_pem = leaf.signed_by(&key, &Issuer::new(ca_params(now), ca_key))?.pem();
        let identity = Identity { ca_pem, cert_pem, key_pem: key.serialize_pem() };
        Ok(Self { identity, ca_key_pem: ca_key.serialize_pem() })
    }
}

/// rcgen's default, P-384, would be most of the time that a fixture takes to start.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn params(common_name: &str, now: u64, lifetime: u64) -> CertificateParams {
    let at = |seconds| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds);
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = at(now.saturating_sub(BACKDATE));
    params.not_after = at(now + lifetime);
    params
}

fn ca_params(now: u64) -> CertificateParams {
    let mut params = params(CA_NAME, now, CA_LIFETIME);
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
    params
}

/// The names in the one spelling in which they are read back from a certificate.
fn canonical(names: &[String]) -> Result<BTreeSet<String>, Error> {
    if names.is_empty() {
        return Err(Error::NoNames);
    }
    let spell = |name: &String| match name.parse::<IpAddr>() {
        Ok(address) => Ok(address.to_string()),
        Err(_) if DnsName::try_from(name.strip_prefix("*.").unwrap_or(name)).is_ok() => {
            Ok(name.trim_end_matches('.').to_ascii_lowercase())
        }
        Err(_) => Err(Error::Name(name.clone())),
    };
    names.iter().map(spell).collect()
}

/// What decides whether a kept certificate is still good.
struct Facts {
    subject: String,
    names: BTreeSet<String>,
    not_before: u64,
    not_after: u64,
}

impl Facts {
    fn read(cert_pem: &str, key_pem: &str) -> Result<Self, pem::Problem> {
        let pair = pem::key_pair(cert_pem.as_bytes(), key_pem.as_bytes())?;
        let der = pair.cert.first().ok_or(pem::Problem::NoCertificate)?;
        let (_, certificate) =
            x509_parser::parse_x509_certificate(der).map_err(|_| pem::Problem::BadCertificate)?;
        let alternatives = certificate.subject_alternative_name().ok().flatten();
        let names = alternatives.iter().flat_map(|extension| &extension.value.general_names);
        let validity = certificate.validity();
        Ok(Self {
            subject: certificate.subject().to_string(),
            names: names.filter_map(spell_name).collect(),
            not_before: validity.not_before.timestamp().try_into().unwrap_or(0),
            not_after: validity.not_after.timestamp().try_into().unwrap_or(0),
        })
    }

    fn covers(&self, now: u64, span: u64) -> bool {
        self.not_before <= now && now + span <= self.not_after
    }
}

fn spell_name(name: &GeneralName<'_>) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;

    use super::*;
    use crate::tls::testing::TestCa;

    const START: u64 = 1_800_000_000;

    fn names(list: &str) -> BTreeSet<String> {
        canonical(&list.split(' ').map(String::from).collect::<Vec<_>>()).unwrap()
    }

    fn verifies(identity: &Identity, name: &str, now: u64) -> bool {
        let roots = pem::roots(identity.ca_pem.as_bytes()).unwrap();
        let leaf = pem::certificates(identity.cert_pem.as_bytes()).unwrap().remove(0);
        let now = UnixTime::since_unix_epoch(Duration::from_secs(now));
        WebPkiServerVerifier::builder_with_provider(roots.into(), crate::tls::provider())
            .build()
            .unwrap()
            .verify_server_cert(&leaf, &[], &name.try_into().unwrap(), &[], now)
            .is_ok()
    }

    #[test]
    fn is_valid_for_its_names_alone() {
        let issued =
            Issued::generate_at(&names("localhost 127.0.0.1 ::1 *.a.test"), START).unwrap();
        for (name, valid) in [
            ("localhost", true),
            ("127.0.0.1", true),
            ("::1", true),
            ("b.a.test", true),
            ("a.test", false),
            ("127.0.0.2", false),
        ] {
            assert_eq!(verifies(&issued.identity, name, START), valid, "{name}");
        }
    }

    #[test]
    fn renews_no_more_than_it_must() {
        let issued = Issued::generate_at(&names("localhost ::1"), START).unwrap();
        let (nothing, leaf, both) = (None, Some(true), Some(false));
        for (list, now, expected) in [
            ("localhost ::1", START, nothing),
            ("0:0::1 LocalHost. localhost", START + 400 * DAY, nothing),
            ("localhost", START, leaf),
            ("localhost ::1 10.0.0.1", START, leaf),
            ("localhost ::1", START + 500 * DAY, leaf),
            ("localhost ::1", START + 2000 * DAY, leaf),
            ("localhost ::1", START + CA_LIFETIME - 100 * DAY, both),
            ("localhost ::1", START - 10 * DAY, both),
        ] {
            let renewed = issued.renewed_at(&names(list), "test", now).unwrap();
            let same_ca = renewed.as_ref().map(|new| new.identity.ca_pem == issued.identity.ca_pem);
            assert_eq!(same_ca, expected, "{list} at {now}");
            assert!(verifies(&renewed.as_ref().unwrap_or(&issued).identity, "localhost", now));
        }
    }

    #[test]
    fn does_not_renew_with_a_foreign_ca() {
        let ca = TestCa::new();
        let mut issued = Issued::generate_at(&names("a"), START).unwrap();
        (issued.identity.ca_pem, issued.ca_key_pem) = (ca.pem(), ca.key_pem());
        assert_eq!(
            issued.renewed_at(&names("b"), "here", START).err().unwrap().to_string(),
            "here: its CA: this server did not make it, and cannot renew with it"
        );
    }

    #[test]
    fn refuses_what_is_no_name() {
        assert!(matches!(Issued::generate(&[]), Err(Error::NoNames)));
        for name in ["", "a b", "bücher.test", "localhost:8443", "[::1]"] {
            assert!(matches!(Issued::generate(&[name.into()]), Err(Error::Name(_))), "{name}");
        }
    }
}
