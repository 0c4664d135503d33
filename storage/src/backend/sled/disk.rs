//! A data directory in use: opened only if it is whole, and marked with each commit.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc;
use std::{io, thread};

use super::directory::Directory;
use super::marker::Marker;
use super::records::{Change, Record, Records};
use super::{Fault, panics};
use crate::{Entry, Item, Snapshot};

pub(super) struct Disk {
    records: Records,
    marker_file: File,
    /// Last, so that the lock outlives the rest.
    directory: Directory,
}

impl Disk {
    pub(super) fn open<T: Item>(path: &Path) -> Result<(Self, Snapshot<T>), Fault> {
        let directory = Directory::lock(path)?;
        if directory.accepts_loss() {
            return Self::salvage(directory);
        }
        let Some(marker) = directory.read_marker()? else { return Self::create(directory) };
        let (records, snapshot) = load_or_restore(&directory, Some(marker))?;
        let mut disk = Self { records, marker_file: directory.open_marker()?, directory };
        if snapshot.revision > marker.revision {
            // The last commit was cut short after sled took it. It is about to become visible.
            disk.records.sync()?;
            disk.mark();
        }
        Ok((disk, snapshot))
    }

    fn create<T: Item>(directory: Directory) -> Result<(Self, Snapshot<T>), Fault> {
        let marker = Marker::of_new_store();
        let marker_file = directory.begin_store(marker)?;
        let (records, snapshot) = load(&directory, Some(marker))?;
        directory.finish_store()?;
        Ok((Self { records, marker_file, directory }, snapshot))
    }

    /// Opens the last consistent state that sled has, at a revision above the ones that were lost.
    fn salvage<T: Item>(directory: Directory) -> Result<(Self, Snapshot<T>), Fault> {
        let written = match directory.read_marker() {
            Err(Fault::Damaged(_)) => 0,
            marker => marker?.map_or(0, |marker| marker.revision),
        };
        let (mut records, mut snapshot) = load_or_restore(&directory, None)?;
        let found = snapshot.revision;
        snapshot.revision = found.max(written) + 1;
        records.skip_to(snapshot.revision)?;
        let disk = Self { records, marker_file: directory.open_marker()?, directory };
        disk.marker_file.set_len(0)?;
        disk.write_marker()?;
        disk.marker_file.sync_all()?;
        disk.directory.finish_accepting_loss()?;
        tracing::warn!("opened the store as it was at revision {found}; later writes are lost");
        Ok((disk, snapshot))
    }

    pub(super) fn commit(&mut self, changes: &[Change]) -> io::Result<()> {
        self.records.commit(changes)?;
        self.mark();
        Ok(())
    }

    /// The marker is not synced, and a failure to write it fails no commit: sled has the data,
    /// and a marker that is behind is still true.
    fn mark(&self) {
        if let Err(error) = self.write_marker() {
            tracing::warn!("cannot note the store's revision: {error}");
        }
    }

    fn write_marker(&self) -> io::Result<()> {
        self.marker_file.write_all_at(self.records.marker().encode().as_bytes(), 0)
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
    marker: Option<Marker>,
) -> Result<(Records, Snapshot<T>), Fault> {
    let original = directory.keep_original()?;
    let fault = match load(directory, marker) {
        Ok(loaded) => {
            original.discard();
            directory.sync_sled()?;
            return Ok(loaded);
        }
        // The disk is still full, and might not take the copy back. sled's files are as a crash
        // would have left them.
        Err(fault @ Fault::Io(_)) if !directory.contains(&original) => {
            original.discard();
            return Err(fault);
        }
        Err(fault) => fault,
    };
    Err(match directory.restore(&original) {
        Ok(()) => fault,
        Err(error) => Fault::Unusable(format!(
            "it {fault}; its files are in {}, since putting them back failed: {error}",
            original.0.display()
        )),
    })
}

/// Reads sled on this thread while another decodes, since the two take about as long.
fn load<T: Item>(
    directory: &Directory,
    marker: Option<Marker>,
) -> Result<(Records, Snapshot<T>), Fault> {
    thread::scope(|scope| {
        let (batches, to_decode) = mpsc::sync_channel::<Vec<Record>>(16);
        let decode = |Record { revision, key, value }| Entry::decode(key, &value, revision);
        let decoder = thread::Builder::new().name("storage-decoder".into());
        let decoder = decoder.spawn_scoped(scope, move || {
            to_decode.into_iter().flatten().map(decode).collect::<Result<Vec<_>, _>>()
        })?;
        // Sending fails only after the decoder has, and its error is reported below.
        let read =
            move || Records::open(&directory.sled(), marker, |batch| drop(batches.send(batch)));
        let records = panics::catch(read).map_err(Fault::unreadable).flatten();
        let entries = decoder.join().unwrap_or_else(|_| Err("decoding a value panicked".into()));
        let records = records?;
        let snapshot = Snapshot::new(records.marker().revision, entries.map_err(Fault::Unusable)?);
        Ok((records, snapshot))
    })
}
