//! What holds for a data directory.

mod child;
mod damage;
mod faults;
mod opening;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

/// Every file below a directory, by its relative path.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The error is the refusal, which must be one line that names the directory.
async fn open(directory: &Path) -> Result<Store, String> {
    let opened = Store::open(Location::Sled(directory.into()), Limits::default()).await;
    opened.map_err(|error| error.to_string()).inspect_err(|refusal| {
        assert_eq!(refusal.lines().count(), 1, "{refusal}");
        assert!(refusal.contains(directory.to_str().unwrap()), "{refusal}");
    })
}

/// Opens a directory that must be refused, and must stay as it was.
async fn refusal(directory: &Path) -> String {
    let before = read_files(directory);
    let refusal = open(directory).await.unwrap_err();
    assert!(read_files(directory) == before, "changed, though refused with: {refusal}");
    refusal
}

fn read_files(directory: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(directory).unwrap() {
        let entry = entry.unwrap();
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            let below = read_files(&entry.path());
            files.extend(below.into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn directory_of(files: &Files) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    directory
}

/// The files of a closed store that holds one key, `a`.
async fn small_store() -> Files {
    let directory = tempfile::tempdir().unwrap();
    put(&open(directory.path()).await.unwrap(), "a", "kept").await;
    read_files(directory.path())
}
