//! `import`: restores an export into an empty store.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use storage::{Limits, Location, Snapshot, Write};

use super::export::{HEADER, TRAILER};
use super::flags::{ProfileFlag, StoreFlags, holds_store};
use crate::kinds::definition;
use crate::load::{self, Mode};
use crate::manifest::{self, Document, ReadError, Text};
use crate::registry::{Store, Stored};
use crate::server::Config;
use crate::{BoxError, server};

/// Enough writes at once to fill a group commit.
const CONCURRENT_WRITES: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// The export, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    profile: ProfileFlag,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    super::logging::start(false, super::logging::Level::Warn);
    let location = args.store.location()?;
    let documents = read(&args.file)?;

    // Everything goes into memory first, so that a bad file leaves the real store empty.
    let profile = args.profile.profile;
    let rehearsal =
        server::open_registry(&Config { profile, operator: None, ..Config::default() }).await?;
    let (foundations, others): (Vec<_>, Vec<_>) =
        documents.into_iter().partition(load::is_foundation);
    let mut count = load::strictly(&rehearsal, foundations.into(), Mode::Import).await?;
    profile.bootstrap(&rehearsal).await?;
    count += load::strictly(&rehearsal, others.into(), Mode::Import).await?;

    match location {
        Location::Sled(directory) => fill_directory(rehearsal.store(), &directory).await?,
        #[cfg(feature = "etcd")]
        Location::Etcd(options) => {
            storage::import_into_etcd(&options, stages(&rehearsal.store().snapshot())).await?;
        }
        Location::Memory => {}
    }
    super::tell(format_args!("imported {}", super::count(count, "object")));
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<Vec<Document>, ReadError> {
    let Text { name, text } = manifest::read_text(path)?;
    let has = |mark| text.lines().any(|line| line.trim_end() == mark);
    if has(HEADER) && !has(TRAILER) {
        let message = format!("the export is cut short: its last line should be \"{TRAILER}\"");
        return Err(ReadError::new(&name, None, message));
    }
    match manifest::parse(&name, &text) {
        documents if documents.is_empty() => Err(ReadError::new(&name, None, "it has no objects")),
        documents => documents.into_iter().collect(),
    }
}

/// Builds the store in a folder of its own and then moves it up, so that a full disk or a kill
/// can't leave a store that opens with a part of the objects.
async fn fill_directory(from: &Store, directory: &Path) -> Result<(), BoxError> {
    if holds_store(directory) {
        let directory = directory.display();
        return Err(format!("the store in {directory} is not empty: import needs a new one").into());
    }
    let failed = |error: io::Error| format!("cannot write to {}: {error}", directory.display());
    DirBuilder::new().recursive(true).mode(0o700).create(directory).map_err(failed)?;
    let draft = tempfile::Builder::new().prefix("import-").tempdir_in(directory).map_err(failed)?;
    let to = Store::open(Location::Sled(draft.path().into()), Limits::default()).await?;
    let copied = copy(from, &to).await;
    to.close().await;
    copied?;
    Ok(move_contents(draft.path(), directory).map_err(failed)?)
}

fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    // Moving a folder fails if a server has just made its own, so folders go first.
    entries.sort_by_key(|entry| !entry.path().is_dir());
    entries.iter().try_for_each(|entry| fs::rename(entry.path(), to.join(entry.file_name())))?;
    File::open(to)?.sync_all()?;
    File::open(to.join(".."))?.sync_all()
}

async fn copy(from: &Store, to: &Store) -> Result<(), storage::Error> {
    for stage in stages(&from.snapshot()) {
        let commit = |(key, value)| {
            to.commit(Write { key, expected: None, value: Some(value), guards: Vec::new() })
        };
        let commits = stream::iter(stage).map(commit).buffered(CONCURRENT_WRITES);
        commits.map_ok(drop).try_collect::<()>().await?;
    }
    Ok(())
}

/// An object that is older than its definition is converted on every read, so definitions go first.
fn stages(snapshot: &Snapshot<Stored>) -> [impl Iterator<Item = (String, Bytes)>; 2] {
    [true, false].map(|definitions| {
        let entries = snapshot.scan("", None);
        entries
            .filter(move |entry| entry.key.starts_with(definition::PREFIX) == definitions)
            .map(|entry| (entry.key.to_string(), entry.item.on_disk()))
    })
}
