//! Data directories to work on, and the committed one that every later version must open.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Exit, Process, run};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1");
pub const FILES: [&str; 3] = ["STORE", "sled/conf", "sled/db"];

/// A data directory that is removed when it is dropped.
pub struct Directory(TempDir);

impl Directory {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A copy of the committed directory, which has an object of every kind.
    pub fn sample() -> Self {
        let copy = Self::empty();
        fs::create_dir(copy.file("sled")).unwrap();
        for name in FILES {
            fs::copy(Path::new(FORMAT_1).join(name), copy.file(name)).unwrap();
        }
        copy
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn is_empty(&self) -> bool {
        fs::read_dir(self.path()).unwrap().next().is_none()
    }

    /// Serves it, and keeps Events however old they are.
    pub async fn serve(&self, flags: &[&str]) -> Process {
        Process::start(&[&["--data-dir", self.path(), "--event-ttl", "0"], flags].concat()).await
    }

    pub async fn export(&self) -> Exit {
        run(&["export", "--data-dir", self.path()], b"").await
    }

    pub async fn import(&self, export: &str) -> Exit {
        run(&["import", "-", "--data-dir", self.path()], export.as_bytes()).await
    }
}

/// The objects of the sample by their paths, as the version that wrote them served them.
pub fn objects() -> BTreeMap<String, Value> {
    serde_json::from_slice(&fs::read(Path::new(FORMAT_1).join("objects.json")).unwrap()).unwrap()
}

#[tokio::test]
async fn a_directory_of_format_1_opens_whole() {
    let directory = Directory::sample();
    let server = directory.serve(&[]).await;
    let objects = objects();
    assert_eq!(objects.len(), 12);
    for (path, object) in objects {
        assert_eq!(server.client.get(&path).await.expect(200), object, "{path}");
    }
}
