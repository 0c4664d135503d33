//! A data directory in use: opened only if it is whole, and marked with each commit.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::directory::Directory;
use super::marker::Marker;
use super::records::{Change, Records};
use super::{Fault, panics};
use crate::{Entry, Item, Snapshot};

pub(super) struct Disk {
    records: Records,
    marker: Marker,
    marker_file: File,
    /// Last, so that the lock outlives the rest.
    _directory: Directory,
}

impl Disk {
    pub(super) fn open<T: Item>(path: &Path) -> Result<(Self, Snapshot<T>), Fault> {
        let directory = Directory::lock(path)?;
        let (marker_file, marker, (records, snapshot)) = match directory.read_marker()? {
            Some((file, marker)) => (file, marker, load_or_restore(&directory, marker)?),
            None => {
                let marker = Marker::of_new_store();
                let file = directory.begin_store(marker)?;
                let loaded = load(&directory, marker)?;
                directory.finish_store()?;
                (file, marker, loaded)
            }
        };
        let mut disk = Self { records, marker, marker_file, _directory: directory };
        if snapshot.revision > marker.revision {
            // The last commit was cut short after sled took it. It is about to become visible.
            disk.records.sync()?;
            disk.mark();
        }
        Ok((disk, snapshot))
    }

    pub(super) fn commit(&mut self, changes: &[Change]) -> io::Result<()> {
        self.records.commit(changes)?;
        self.mark();
        Ok(())
    }

    /// The marker is not synced, and a failure to write it fails no commit: sled has the data,
    /// and a marker that is behind is still true.
    fn mark(&mut self) {
        self.marker.revision = self.records.revision();
        if let Err(error) = self.marker_file.write_all_at(self.marker.encode().as_bytes(), 0) {
            tracing::warn!("cannot note the store's revision: {error}");
        }
    }

    pub(super) fn close(self) {
        if let Err(error) = self.marker_file.sync_data() {
            tracing::warn!("cannot note the store's revision: {error}");
        }
        if let Err(reason) = panics::catch(|| drop(self.records)) {
            tracing::warn!("sled did not close cleanly: {reason}");
        }
    }
}

/// Loads an existing store, and leaves its files as they were if it must be refused.
fn load_or_restore<T: Item>(
    directory: &Directory,
    marker: Marker,
) -> Result<(Records, Snapshot<T>), Fault> {
    directory.keep_original()?;
    let loaded = load(directory, marker);
    match &loaded {
        Ok(_) => directory.discard_original()?,
        Err(fault) => directory.restore_original().map_err(|error| {
            Fault::Unusable(format!("it {fault}, and its files were not put back: {error}"))
        })?,
    }
    loaded
}

fn load<T: Item>(directory: &Directory, marker: Marker) -> Result<(Records, Snapshot<T>), Fault> {
    let read = || {
        let mut entries = Vec::new();
        let records = Records::open(&directory.sled(), marker, |revision, key, value| {
            entries.push(Entry::decode(key.into(), value, revision).map_err(Fault::Unusable)?);
            Ok(())
        })?;
        let snapshot = Snapshot::new(records.revision(), entries);
        Ok((records, snapshot))
    };
    panics::catch(read).unwrap_or_else(|message| {
        tracing::debug!("sled gave up: {message}");
        Err(Fault::Damaged("sled cannot read its files".into()))
    })
}
