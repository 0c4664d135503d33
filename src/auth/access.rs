//! What a server needs to judge its callers as a cluster does, and not only to recognise them.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::jwt::Key;
use super::{Error, load};

const KEY_FILE: &str = "service-account.key";

/// How callers are authorized, under kube-apiserver's names.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Every user may do everything
    #[default]
    #[value(name = "AlwaysAllow")]
    AlwaysAllow,
    /// Roles and their bindings decide
    #[value(name = "RBAC")]
    Rbac,
}

#[derive(Default)]
pub struct Access {
    pub mode: Mode,
    /// It stands in for kube-apiserver, which is never open.
    pub is_kube_apiserver: bool,
    /// Under RBAC, a caller without credentials is otherwise `system:anonymous`.
    pub refuses_anonymous: bool,
    /// Signs the tokens of service accounts.
    pub signing_key_file: Option<PathBuf>,
    /// The first is named in new tokens.
    pub issuers: Vec<String>,
    /// Those that stand for this server. Without any, the issuers do.
    pub audiences: Vec<String>,
}

impl Access {
    /// Whether callers may impersonate, and service accounts get real tokens.
    pub(super) fn is_complete(&self) -> bool {
        self.mode == Mode::Rbac || self.is_kube_apiserver || self.signing_key_file.is_some()
    }

    /// The key that was given, or else one that lasts as long as the objects in `directory` do.
    pub(super) fn signing_key(&self, directory: Option<&Path>) -> Result<Key, Error> {
        let kept = directory.map(|directory| directory.join(KEY_FILE));
        let file = self.signing_key_file.as_deref().or(kept.as_deref().filter(|it| it.exists()));
        if let Some(key) = load(file, Key::from_pem)? {
            return Ok(key);
        }
        let invalid =
            |problem| Error::Invalid { origin: "cannot make a signing key".into(), problem };
        let pem = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
            .map_err(|it| invalid(it.to_string()))?
            .serialize_pem();
        if let Some(directory) = directory {
            keep(directory, &pem)
                .map_err(|it| invalid(format!("{}: {it}", directory.display())))?;
        }
        Key::from_pem(pem.as_bytes()).map_err(invalid)
    }
}

/// Whole or not at all, and for its owner only.
fn keep(directory: &Path, pem: &str) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(directory)?;
    file.write_all(pem.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.persist(directory.join(KEY_FILE)).map(drop)?)
}
