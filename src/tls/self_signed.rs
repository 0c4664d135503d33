//! The CA, certificate and token that `--tls` makes, and their place on disk.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::{self, SystemRandom};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{Error, Identity, Issued};

/// Everything is in one file, so that one rename replaces it all or nothing.
const FILE_NAME: &str = "credentials.json";

/// All that a server needs to serve TLS and recognise its administrator, with no setup.
pub struct SelfSigned {
    kept: Kept,
    dir: Option<PathBuf>,
    names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    #[serde(flatten)]
    issued: Issued,
    token: String,
}

impl SelfSigned {
    /// Reads the credentials kept in `dir`, or makes and keeps them. Without a `dir` they are new
    /// each time. The CA and the token outlast a certificate that nears expiry or has other names.
    pub fn load_or_create(dir: Option<&Path>, names: &[String]) -> Result<Self, Error> {
        let found = dir.map(|dir| read(&dir.join(FILE_NAME))).transpose()?.flatten();
        let is_old = found.is_some();
        let kept = match found {
            Some(kept) => kept,
            None => keep(dir, Kept { issued: Issued::generate(names)?, token: new_token()? })?,
        };
        let mut credentials = Self { kept, dir: dir.map(Path::to_owned), names: names.to_vec() };
        if is_old {
            credentials.renew()?;
        }
        Ok(credentials)
    }

    /// Replaces the certificate if that is due.
    pub fn renew(&mut self) -> Result<(), Error> {
        let origin = self.dir.clone().unwrap_or_default().join(FILE_NAME);
        if let Some(issued) = self.kept.issued.renewed(&self.names, &origin.to_string_lossy())? {
            self.kept = keep(self.dir.as_deref(), Kept { issued, token: self.kept.token.clone() })?;
        }
        Ok(())
    }

    /// The CA and the serving certificate.
    pub fn identity(&self) -> &Identity {
        &self.kept.issued.identity
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> &str {
        &self.kept.token
    }
}

fn keep(dir: Option<&Path>, kept: Kept) -> Result<Kept, Error> {
    if let Some(dir) = dir {
        write(dir, &kept).map_err(Error::io("write", &dir.join(FILE_NAME)))?;
    }
    Ok(kept)
}

fn new_token() -> Result<String, Error> {
    let random = rand::generate::<[u8; 32]>(&SystemRandom::new())
        .map_err(|_| Error::Generate("the system gives no random numbers".into()))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random.expose()))
}

fn read(path: &Path) -> Result<Option<Kept>, Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        result => result.map_err(Error::io("read", path))?,
    };
    match serde_json::from_slice::<Kept>(&bytes) {
        Ok(kept) if !kept.token.is_empty() => Ok(Some(kept)),
        _ => Err(Error::unusable(path.display(), "damaged; delete it to get a new CA and token")),
    }
}

fn write(dir: &Path, kept: &Kept) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)?;

    // A temporary file has mode 0600 from the start.
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(&serde_json::to_vec_pretty(kept)?)?;
    file.as_file().sync_data()?;
    file.persist(dir.join(FILE_NAME))?;
    #[cfg(unix)]
    fs::File::open(dir)?.sync_all()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(dir: Option<&Path>, name: &str) -> SelfSigned {
        SelfSigned::load_or_create(dir, &[name.into()]).unwrap()
    }

    #[test]
    fn keeps_the_ca_and_the_token_across_restarts() {
        let dir = tempfile::tempdir().unwrap();
        let [first, same, renamed, again] =
            ["a", "a", "b", "b"].map(|name| load(Some(dir.path()), name));
        assert_eq!(same.identity().cert_pem, first.identity().cert_pem);
        assert_ne!(renamed.identity().cert_pem, first.identity().cert_pem);
        assert_eq!(again.identity().cert_pem, renamed.identity().cert_pem);
        assert_eq!(
            (&again.identity().ca_pem, again.token()),
            (&first.identity().ca_pem, first.token())
        );
    }

    #[test]
    fn renews_in_memory_under_the_same_ca() {
        let mut credentials = load(None, "a");
        let two_years_ago = rustls::pki_types::UnixTime::now().as_secs() - 730 * 86_400;
        credentials.kept.issued = Issued::generate_at(&["a".into()].into(), two_years_ago).unwrap();
        let old = credentials.identity().clone();
        credentials.renew().unwrap();
        assert_eq!(credentials.identity().ca_pem, old.ca_pem);
        assert_ne!(credentials.identity().cert_pem, old.cert_pem);
    }

    #[test]
    fn is_new_each_time_in_memory() {
        assert_ne!(load(None, "a").token(), load(None, "a").token());
    }

    #[cfg(unix)]
    #[test]
    fn only_its_owner_can_read_it() {
        use std::os::unix::fs::PermissionsExt;
        let parent = tempfile::tempdir().unwrap();
        let dir = parent.path().join("data/tls");
        load(Some(&dir), "a");
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&dir), mode(&dir.join(FILE_NAME))), (0o700, 0o600));
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    }

    #[test]
    fn reports_a_damaged_file_and_leaves_it() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join(FILE_NAME);
        fs::write(&path, r#""secret""#).unwrap();
        let error = SelfSigned::load_or_create(Some(dir.path()), &["a".into()]).err().unwrap();
        let expected = format!("{}: damaged; delete it to get a new CA and token", path.display());
        assert_eq!(error.to_string(), expected);
        assert_eq!(fs::read_to_string(&path).unwrap(), r#""secret""#);
    }
}
