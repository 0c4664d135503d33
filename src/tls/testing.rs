//! Certificates for tests.

use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair,
};
use rustls::sign::CertifiedKey;

use super::{Identity, pem};
use crate::auth::Peer;

pub fn localhost() -> Identity {
    Identity::generate(&["localhost".into(), "127.0.0.1".into()]).unwrap()
}

/// Waits for background work. The limit only turns a hang into a failure.
pub async fn eventually(mut done: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("it never happened");
}

/// A CA for client certificates. All of them have the same name, so only signatures tell them apart.
pub struct TestCa(CertifiedIssuer<'static, KeyPair>);

pub struct ClientCertificate {
    pub cert_pem: String,
    pub key_pem: String,
}

impl TestCa {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn key_pem(&self) -> String {
        self.0.key().serialize_pem()
    }

    pub fn client(&self, name: &str) -> ClientCertificate {
        self.client_with(name, |_| {})
    }

    pub fn client_with(
        &self,
        name: &str,
        adjust: impl FnOnce(&mut CertificateParams),
    ) -> ClientCertificate {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, name);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        adjust(&mut params);
        let key = KeyPair::generate().unwrap();
        let cert_pem = params.signed_by(&key, &self.0).unwrap().pem();
        ClientCertificate { cert_pem, key_pem: key.serialize_pem() }
    }
}

impl ClientCertificate {
    pub fn pair(&self) -> CertifiedKey {
        pem::key_pair(self.cert_pem.as_bytes(), self.key_pem.as_bytes()).unwrap()
    }

    pub fn peer(&self) -> Peer {
        Peer::new(&self.pair().cert)
    }
}
