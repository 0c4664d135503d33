//! Certificates for tests.

#[path = "../../tests/ca/mod.rs"]
mod ca;

use std::time::Duration;

use rustls::sign::CertifiedKey;

pub use self::ca::{Pair, TestCa};
use super::{Identity, Issued, pem};

pub fn localhost() -> Identity {
    Issued::generate(&["localhost".into(), "127.0.0.1".into()]).unwrap().identity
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

impl Pair {
    pub fn pair(&self) -> CertifiedKey {
        pem::key_pair(self.certificate.as_bytes(), self.key.as_bytes()).unwrap()
    }
}
