//! JSON Web Tokens that the server signs and checks with one key.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, KeyPair, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;

use crate::tls::pem::Problem;

pub enum Key {
    Es256(EcdsaKeyPair),
    Rs256(RsaKeyPair),
}

impl Key {
    pub fn from_pem(pem: &[u8]) -> Result<Self, String> {
        let key = PrivateKeyDer::from_pem_slice(pem).map_err(|_| Problem::NoKey.to_string())?;
        let (der, curve) = (key.secret_der(), &signature::ECDSA_P256_SHA256_FIXED_SIGNING);
        let key = match key {
            PrivateKeyDer::Pkcs1(_) => RsaKeyPair::from_der(der).map(Self::Rs256),
            _ => EcdsaKeyPair::from_pkcs8(curve, der, &SystemRandom::new())
                .map(Self::Es256)
                .or_else(|_| RsaKeyPair::from_pkcs8(der).map(Self::Rs256)),
        };
        key.map_err(|_| {
            "the private key is neither RSA (2048 to 4096 bits) nor ECDSA P-256 in PKCS #8".into()
        })
    }

    /// `None` if the system gives no random numbers.
    pub fn sign(&self, claims: &[u8]) -> Option<String> {
        let algorithm = if matches!(self, Self::Es256(_)) { "ES256" } else { "RS256" };
        let header = format!(r#"{{"alg":"{algorithm}"}}"#);
        let signed = format!("{}.{}", BASE64.encode(header), BASE64.encode(claims));
        let (message, random) = (signed.as_bytes(), SystemRandom::new());
        let signature = match self {
            Self::Es256(key) => key.sign(&random, message).ok()?.as_ref().to_vec(),
            Self::Rs256(key) => {
                let mut bytes = vec![0; key.public().modulus_len()];
                key.sign(&signature::RSA_PKCS1_SHA256, &random, message, &mut bytes).ok()?;
                bytes
            }
        };
        Some(format!("{signed}.{}", BASE64.encode(signature)))
    }

    /// The claims of a token that this key signed. The key decides the algorithm, not the token.
    pub fn verify(&self, token: &str) -> Option<Vec<u8>> {
        let (signed, signature) = token.rsplit_once('.')?;
        let public = match self {
            Self::Es256(key) => UnparsedPublicKey::new(
                &signature::ECDSA_P256_SHA256_FIXED,
                key.public_key().as_ref(),
            ),
            Self::Rs256(key) => UnparsedPublicKey::new(
                &signature::RSA_PKCS1_2048_8192_SHA256,
                key.public().as_ref(),
            ),
        };
        public.verify(signed.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
        BASE64.decode(signed.split_once('.')?.1).ok()
    }
}
