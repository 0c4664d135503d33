//! How keys and values are laid out in sled.
//!
//! Each version of a key is a record, filed under its revision. A commit inserts its records and
//! then the [`Head`], which names the records that count. sled recovers its operations in order,
//! so a commit is atomic without sled's batches, which cost a second write and a global lock.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use bytes::{Buf, BufMut, Bytes, BytesMut};

use super::Fault;
use super::directory::DATA;
use super::marker::Marker;
use crate::entry::FIRST_REVISION;
use crate::{Revision, Write};

/// Records are cut into chunks of this size. Even a full page of them stays below the size at
/// which sled moves a page to a file of its own, which it never syncs.
const CHUNK: usize = 4096;
/// The most changes in one commit. It keeps the head within a chunk.
pub(super) const MAX_CHANGES: usize = 256;
/// sled reuses a segment two segments after it was emptied, and takes for granted that what
/// replaced it is durable by then. Syncing after this many bytes makes that so.
const MAX_UNSYNCED: usize = 128 << 10;
/// The values are in our memory already.
const CACHE: u64 = 1 << 20;
const READ_BATCH: usize = 128;
const READ_BUFFER: usize = 64 << 10;
const HEAD: &[u8] = b"head";

/// A write that has its revision.
pub(super) struct Change<'a> {
    pub(super) revision: Revision,
    pub(super) write: &'a Write,
}

/// A version of a key, as read back.
pub(super) struct Record {
    pub(super) revision: Revision,
    pub(super) key: Arc<str>,
    pub(super) value: Bytes,
}

/// What the last commit left. Records above its revision, or superseded by it, are garbage.
#[derive(Debug)]
struct Head {
    id: u64,
    revision: Revision,
    live: Tally,
    /// The next commit removes these, so that the head is the last thing that a commit writes.
    superseded: Vec<Revision>,
}

/// The count and an order-free checksum of a set of records.
#[derive(Debug, Default, PartialEq)]
struct Tally {
    count: u64,
    checksum: u64,
}

pub(super) struct Records {
    /// Holds only the head, so that rewriting its page is cheap.
    db: sled::Db,
    chunks: sled::Tree,
    /// Last, so that it is dropped after sled.
    file: DataFile,
    head: Head,
    unsynced: usize,
}

impl Records {
    /// Opens sled, hands the live records to `visit` in batches, and checks that none is missing.
    /// Without a marker, any consistent state will do, however old.
    pub(super) fn open(
        path: &Path,
        marker: Option<Marker>,
        visit: impl FnMut(Vec<Record>),
    ) -> Result<Self, Fault> {
        remove_unfinished_files(path)?;
        let file = DataFile::open(path)?;
        let db =
            sled::Config::new().path(path).cache_capacity(CACHE).flush_every_ms(None).open()?;
        let head = match db.get(HEAD)? {
            Some(bytes) => Head::decode(&bytes).ok_or_else(|| damaged("its head is malformed"))?,
            None => Head::empty(marker.unwrap_or_else(Marker::of_new_store).id),
        };
        marker.map_or(Ok(()), |marker| head.check(marker))?;
        let chunks = db.open_tree("records")?;
        let mut records = Self { db, chunks, file, head, unsynced: 0 };
        for garbage in records.read(visit)? {
            records.remove_chunk(&garbage)?;
        }
        records.head.superseded.clear();
        Ok(records)
    }

    pub(super) fn marker(&self) -> Marker {
        Marker { id: self.head.id, revision: self.head.revision }
    }

    /// Moves on to a later revision without changing any record.
    pub(super) fn skip_to(&mut self, revision: Revision) -> io::Result<()> {
        self.head.revision = revision;
        self.commit(&[])
    }

    /// Visits the live records, and returns the keys of the chunks that are garbage.
    fn read(&self, mut visit: impl FnMut(Vec<Record>)) -> Result<Vec<sled::IVec>, Fault> {
        let (mut found, mut garbage, mut batch) = (Tally::default(), Vec::new(), Vec::new());
        // Records share large buffers, as freeing each on the decoder's thread would hold up this one.
        let mut buffer = BytesMut::new();
        for chunk in &self.chunks {
            let (id, bytes) = chunk?;
            let revision = id.as_ref().try_get_u64().map_err(|_| damaged("a key is malformed"))?;
            if revision > self.head.revision || self.head.superseded.contains(&revision) {
                garbage.push(id);
                continue;
            }
            if buffer.capacity() - buffer.len() < bytes.len() {
                buffer.reserve(READ_BUFFER.max(buffer.len()));
            }
            buffer.extend_from_slice(&bytes);
            if bytes.len() < CHUNK {
                let record = buffer.split().freeze();
                let (key, value) = decode_record(revision, &record).ok_or_else(|| {
                    damaged(format!("the record of revision {revision} fails its checksum"))
                })?;
                batch.push(Record { revision, key: key.into(), value: record.slice_ref(value) });
                found.add(revision);
            }
            if batch.len() == READ_BATCH {
                visit(mem::take(&mut batch));
            }
        }
        visit(batch);
        if found != self.head.live {
            let (found, written) = (found.count, self.head.live.count);
            return Err(damaged(format!("its {found} records are not the {written} written")));
        }
        Ok(garbage)
    }

    /// Makes `changes` durable, all or none. After an error, nothing more may be committed.
    pub(super) fn commit(&mut self, changes: &[Change]) -> io::Result<()> {
        for revision in mem::take(&mut self.head.superseded) {
            let mut number = 0;
            while self.remove_chunk(&chunk_id(revision, number))? == CHUNK {
                number += 1;
            }
        }
        for &Change { revision, write } in changes {
            if let Some(replaced) = write.expected {
                self.head.live.remove(replaced);
                self.head.superseded.push(replaced);
            }
            if let Some(value) = &write.value {
                self.head.live.add(revision);
                self.insert(revision, &encode_record(revision, &write.key, value))?;
            }
            self.head.revision = revision;
        }
        self.db.insert(HEAD, self.head.encode()).map_err(io_error)?;
        self.sync()
    }

    /// A record ends with its first chunk that is not full, which may be an empty one.
    fn insert(&mut self, revision: Revision, record: &[u8]) -> io::Result<()> {
        let (full, last) = record.as_chunks::<CHUNK>();
        for (number, chunk) in (0..).zip(full.iter().map(|chunk| &chunk[..]).chain([last])) {
            self.chunks.insert(chunk_id(revision, number), chunk).map_err(io_error)?;
            self.wrote(chunk.len())?;
        }
        Ok(())
    }

    /// Returns the length of the chunk.
    fn remove_chunk(&mut self, id: &[u8]) -> io::Result<usize> {
        let len = self.chunks.remove(id).map_err(io_error)?.map_or(0, |chunk| chunk.len());
        // Removing makes sled rewrite pages too.
        self.wrote(len)?;
        Ok(len)
    }

    fn wrote(&mut self, bytes: usize) -> io::Result<()> {
        self.unsynced += bytes;
        if self.unsynced < MAX_UNSYNCED { Ok(()) } else { self.sync() }
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        self.unsynced = 0;
        self.db.flush().map_err(io_error)?;
        // On Linux, sled's flush reaches neither the file's length nor past the drive's cache.
        self.file.0.sync_data()
    }
}

/// Our own handle on sled's data file.
struct DataFile(File);

impl DataFile {
    fn open(sled: &Path) -> io::Result<Self> {
        File::options().append(true).create(true).open(sled.join(DATA)).map(Self)
    }
}

impl Drop for DataFile {
    /// sled's I/O threads may use the file a moment longer than its handles live. It holds a
    /// lock on the file until they are done.
    fn drop(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(10);
        while self.0.try_lock().is_err() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        let _ = self.0.unlock();
    }
}

/// Removes what a crash may have left half written, which sled would trip over: a snapshot in
/// the making, and `conf`, which sled never syncs and writes anew from our fixed settings.
fn remove_unfinished_files(sled: &Path) -> io::Result<()> {
    for entry in fs::read_dir(sled)? {
        let path = entry?.path();
        if path.ends_with("conf") || path.extension().is_some_and(|end| end == "generating") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

fn damaged(reason: impl Into<String>) -> Fault {
    Fault::Damaged(reason.into())
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Self {
        let error = io_error(error);
        if error.raw_os_error().is_some() { Self::Io(error) } else { Self::unreadable(error) }
    }
}

/// sled hands an error from thread to thread as its debug text. This gets the error back.
fn io_error(error: sled::Error) -> io::Error {
    let error = io::Error::from(error);
    let text = error.to_string();
    let code = text.split_once("Os { code: ").and_then(|(_, rest)| rest.split(',').next());
    code.and_then(|code| code.parse().ok()).map_or(error, io::Error::from_raw_os_error)
}

fn chunk_id(revision: Revision, number: u32) -> [u8; 12] {
    let mut id = [0; 12];
    id[..8].copy_from_slice(&revision.to_be_bytes());
    id[8..].copy_from_slice(&number.to_be_bytes());
    id
}

fn encode_record(revision: Revision, key: &str, value: &[u8]) -> Vec<u8> {
    let mut record = Vec::with_capacity(key.len() + value.len() + 12);
    record.put_u64(key.len() as u64);
    record.put_slice(key.as_bytes());
    record.put_slice(value);
    record.put_u32(record_checksum(revision, &record));
    record
}

fn decode_record(revision: Revision, record: &[u8]) -> Option<(&str, &[u8])> {
    let (mut body, checksum) = record.split_last_chunk()?;
    if record_checksum(revision, body) != u32::from_be_bytes(*checksum) {
        return None;
    }
    let key_len = usize::try_from(body.try_get_u64().ok()?).ok()?;
    let (key, value) = body.split_at_checked(key_len)?;
    Some((str::from_utf8(key).ok()?, value))
}

fn record_checksum(revision: Revision, body: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&revision.to_be_bytes());
    hasher.update(body);
    hasher.finalize()
}

impl Head {
    fn empty(id: u64) -> Self {
        Self { id, revision: FIRST_REVISION, live: Tally::default(), superseded: Vec::new() }
    }

    fn check(&self, marker: Marker) -> Result<(), Fault> {
        let (found, written) = (self.revision, marker.revision);
        if self.id != marker.id {
            Err(damaged("its sled files are those of another store"))
        } else if found < written {
            Err(damaged(format!("it ends at revision {found}, but {written} was written")))
        } else {
            Ok(())
        }
    }

    fn encode(&self) -> Vec<u8> {
        let fixed = [self.id, self.revision, self.live.count, self.live.checksum];
        fixed.iter().chain(&self.superseded).flat_map(|number| number.to_be_bytes()).collect()
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let (numbers, []) = bytes.as_chunks() else { return None };
        let mut numbers = numbers.iter().copied().map(u64::from_be_bytes);
        Some(Self {
            id: numbers.next()?,
            revision: numbers.next()?,
            live: Tally { count: numbers.next()?, checksum: numbers.next()? },
            superseded: numbers.collect(),
        })
    }
}

impl Tally {
    fn add(&mut self, revision: Revision) {
        self.count += 1;
        self.checksum = self.checksum.wrapping_add(Self::hash(revision));
    }

    fn remove(&mut self, revision: Revision) {
        self.count -= 1;
        self.checksum = self.checksum.wrapping_sub(Self::hash(revision));
    }

    fn hash(revision: Revision) -> u64 {
        crc32fast::hash(&revision.to_be_bytes()).into()
    }
}
