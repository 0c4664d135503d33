//! TLS, authentication, logs and metrics.

mod authentication;
mod envtest;
mod https;
mod observability;
mod rbac;
mod serving;

use std::fs;

use tempfile::TempDir;

/// Files for a server's flags, which are removed when this is dropped.
struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    fn write(&self, name: &str, text: &str) -> String {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }
}
