//! The files of a data directory. Names other than the ones here are never touched.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::Fault;
use super::marker::{self, Marker};

const SLED: &str = "sled";
/// The marker of a store that is being made. Until it is renamed, nothing was acknowledged.
const UNFINISHED_MARKER: &str = "STORE.new";
/// A copy of `sled` that exists while sled opens, since sled rewrites what it can't read.
const ORIGINAL: &str = "STORE.original";

/// A locked data directory.
pub(super) struct Directory {
    path: PathBuf,
    handle: File,
}

impl Directory {
    pub(super) fn lock(path: &Path) -> Result<Self, Fault> {
        let path = std::path::absolute(path)?;
        let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
        if missing == 0 && !path.is_dir() {
            return Err(Fault::Unusable("it is not a directory".into()));
        }
        make_private(&path)?;
        path.ancestors().skip(1).take(missing).try_for_each(sync)?;
        let handle = File::open(&path)?;
        match handle.try_lock() {
            Ok(()) => Ok(Self { path, handle }),
            Err(TryLockError::WouldBlock) => Err(Fault::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub(super) fn sled(&self) -> PathBuf {
        self.path.join(SLED)
    }

    /// The marker, or `None` if there is no store here yet.
    pub(super) fn read_marker(&self) -> Result<Option<(File, Marker)>, Fault> {
        let file = match File::options().read(true).write(true).open(self.path.join(marker::FILE)) {
            Ok(file) => file,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let mut bytes = Vec::new();
        (&file).take(4096).read_to_end(&mut bytes)?;
        Ok(Some((file, Marker::decode(&bytes)?)))
    }

    /// Writes the marker of a new store under its unfinished name, and makes room for sled.
    pub(super) fn begin_store(&self, marker: Marker) -> Result<File, Fault> {
        let unfinished = self.path.join(UNFINISHED_MARKER);
        if unfinished.exists() {
            remove_tree(&self.sled())?;
        } else if self.sled().symlink_metadata().is_ok() {
            return Err(Fault::Unusable(format!(
                "it holds {SLED} but no file {}, so it is another program's or is damaged",
                marker::FILE
            )));
        }
        let file =
            File::options().write(true).create(true).truncate(true).mode(0o600).open(unfinished)?;
        file.write_all_at(marker.encode().as_bytes(), 0)?;
        file.sync_all()?;
        make_private(&self.sled())?;
        Ok(file)
    }

    pub(super) fn finish_store(&self) -> io::Result<()> {
        sync(&self.sled())?;
        fs::rename(self.path.join(UNFINISHED_MARKER), self.path.join(marker::FILE))?;
        self.handle.sync_all()
    }

    /// Copies sled's files, so that they can be put back if it turns out that they are damaged.
    pub(super) fn keep_original(&self) -> Result<(), Fault> {
        let original = self.path.join(ORIGINAL);
        if !self.sled().exists() && original.exists() {
            // Putting it back was cut short.
            fs::rename(&original, self.sled())?;
        }
        if !self.sled().join("db").exists() {
            return Err(Fault::Damaged(format!("the file {SLED}/db is missing")));
        }
        remove_tree(&original)?;
        copy_tree(&self.sled(), &original).map_err(|error| {
            let _ = remove_tree(&original);
            Fault::Unusable(format!("opening it needs room for a copy of {SLED}: {error}"))
        })
    }

    pub(super) fn discard_original(&self) -> io::Result<()> {
        remove_tree(&self.path.join(ORIGINAL))
    }

    pub(super) fn restore_original(&self) -> io::Result<()> {
        let original = self.path.join(ORIGINAL);
        sync_tree(&original)?;
        remove_tree(&self.sled())?;
        fs::rename(original, self.sled())?;
        self.handle.sync_all()
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        // Closing is not enough while a child process, between fork and exec, shares the handle.
        let _ = self.handle.unlock();
    }
}

fn make_private(directory: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn sync_tree(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync_tree(&entry?.path()))?;
    }
    sync(path)
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    make_private(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_tree(&from.join(&name), &to.join(&name))
    })
}

fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
