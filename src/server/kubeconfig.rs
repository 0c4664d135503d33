//! The kubeconfig that points clients at this server.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use apimachinery::Object;
use apimachinery::codec::yaml;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

const NAME: &str = "autoscaling-apiserver";

pub fn render(url: &str, ca_pem: Option<&str>, token: Option<&str>) -> String {
    let mut cluster = json!({"server": url});
    if let Some(pem) = ca_pem {
        cluster.set(&["certificate-authority-data"], BASE64_STANDARD.encode(pem));
    }
    yaml::encode(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": NAME,
        "clusters": [{"name": NAME, "cluster": cluster}],
        "users": [{"name": NAME, "user": token.map_or(json!({}), |token| json!({"token": token}))}],
        "contexts": [{"name": NAME, "context": {"cluster": NAME, "user": NAME}}],
    }))
}

/// Writes a file that only its owner can read, making its folder if need be.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(path)?;
    // The mode above applies only to a new file.
    #[cfg(unix)]
    if file.metadata()?.is_file() {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    file.write_all(text.as_bytes())
}
