//! The files of a data directory. Names other than the ones here are never touched.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::Fault;
use super::marker::{self, Marker};

const SLED: &str = "sled";
/// The file in which sled keeps its log.
pub(super) const DATA: &str = "db";
/// The marker of a store that is being made. Until it is renamed, nothing was acknowledged.
const UNFINISHED_MARKER: &str = "STORE.new";
/// A copy of `sled` that exists while sled opens, since sled rewrites what it can't read.
const ORIGINAL: &str = "STORE.original";
/// Made by the user, to have a refused store opened once with what is left of it.
const ACCEPT_LOSS: &str = "STORE.accept-loss";
const SLOW_TO_FREE: u64 = 16 << 20;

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
    pub(super) fn read_marker(&self) -> Result<Option<Marker>, Fault> {
        let mut bytes = Vec::new();
        match File::open(self.path.join(marker::FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?.take(4096).read_to_end(&mut bytes)?,
        };
        Marker::decode(&bytes).map(Some)
    }

    pub(super) fn open_marker(&self) -> io::Result<File> {
        open_private(&self.path.join(marker::FILE))
    }

    pub(super) fn accepts_loss(&self) -> bool {
        self.path.join(ACCEPT_LOSS).exists()
    }

    pub(super) fn finish_accepting_loss(&self) -> io::Result<()> {
        fs::remove_file(self.path.join(ACCEPT_LOSS))?;
        self.handle.sync_all()
    }

    /// sled renames its snapshot into place as it opens, and doesn't sync that.
    pub(super) fn sync_sled(&self) -> io::Result<()> {
        sync(&self.sled())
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
        let file = open_private(&unfinished)?;
        file.set_len(0)?;
        file.write_all_at(marker.encode().as_bytes(), 0)?;
        file.sync_all()?;
        make_private(&self.sled())?;
        Ok(file)
    }

    pub(super) fn finish_store(&self) -> io::Result<()> {
        self.sync_sled()?;
        fs::rename(self.path.join(UNFINISHED_MARKER), self.path.join(marker::FILE))?;
        self.handle.sync_all()
    }

    /// Copies sled's files, so that they can be put back if it turns out that they are damaged.
    pub(super) fn keep_original(&self) -> Result<Original, Fault> {
        let (sled, beside) = (self.sled(), self.path.join(ORIGINAL));
        if !sled.join(DATA).exists() {
            if !beside.join(DATA).exists() {
                return Err(Fault::Damaged(format!("the file {SLED}/{DATA} is missing")));
            }
            // Putting it back was cut short.
            remove_tree(&sled)?;
            fs::rename(&beside, &sled)?;
        }
        remove_tree(&beside)?;
        let Err(error) = copy_tree(&sled, &beside) else { return Ok(Original(beside)) };

        // A disk that was full a moment ago may have room to go on, but not for a copy.
        remove_tree(&beside)?;
        let private = Permissions::from_mode(0o700);
        let elsewhere = tempfile::Builder::new().prefix(ORIGINAL).permissions(private).tempdir();
        elsewhere
            .and_then(|copy| copy_tree(&sled, copy.path()).map(|()| Original(copy.keep())))
            .map_err(|_| Fault::Unusable(format!("opening it takes a copy of {SLED}: {error}")))
    }

    pub(super) fn contains(&self, Original(copy): &Original) -> bool {
        *copy == self.path.join(ORIGINAL)
    }

    pub(super) fn restore(&self, Original(copy): &Original) -> io::Result<()> {
        let sled = self.sled();
        sync_tree(copy)?;
        // First, since its absence tells the next start that the copy is the one to keep.
        fs::remove_file(sled.join(DATA))?;
        remove_tree(&sled)?;
        if fs::rename(copy, &sled).is_err() {
            copy_tree(copy, &sled)?;
            sync_tree(&sled)?;
        }
        self.handle.sync_all()?;
        remove_tree(copy)
    }
}

/// Where the copy of sled's files is. It stays there unless it is discarded or restored.
pub(super) struct Original(pub(super) PathBuf);

impl Original {
    pub(super) fn discard(self) {
        // Freeing a large file is slow, and happens at its last close, which the start needn't await.
        let is_large = |file: &File| file.metadata().is_ok_and(|it| it.len() > SLOW_TO_FREE);
        let held = File::open(self.0.join(DATA)).ok().filter(is_large);
        if let Err(error) = remove_tree(&self.0) {
            tracing::warn!("cannot remove {}: {error}", self.0.display());
        }
        if let Some(file) = held {
            let _ = std::thread::Builder::new().spawn(move || drop(file));
        }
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

fn open_private(file: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).mode(0o600).open(file)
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
