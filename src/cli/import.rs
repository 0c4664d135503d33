//! `import`: restores an export into an empty store.

use std::path::PathBuf;
use std::process::ExitCode;

use futures_util::{StreamExt, TryStreamExt, stream};
use storage::{Location, Write};

use super::flags::StoreFlags;
use crate::kinds::definition;
use crate::load::{self, Mode};
use crate::registry::Store;
use crate::{BoxError, manifest, server};

/// Enough writes at once to fill a group commit.
const CONCURRENT_WRITES: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// The export, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    store: StoreFlags,
}

pub async fn run(args: Args) -> Result<ExitCode, BoxError> {
    super::logging::start(false, super::logging::Level::Warn);
    let location = args.store.location()?;
    let documents = manifest::read(&args.paths).into_iter().collect::<Result<Vec<_>, _>>()?;

    // Everything goes into memory first, so that a bad file leaves the real store empty.
    let rehearsal = server::open_registry(Location::Memory, false).await?;
    let (foundations, others) = documents.into_iter().partition(load::is_foundation);
    let mut count = load::strictly(&rehearsal, foundations, Mode::Import).await?;
    rehearsal.seed().await?;
    count += load::strictly(&rehearsal, others, Mode::Import).await?;

    let registry = server::open_registry(location, false).await?;
    let copied = copy(rehearsal.store(), registry.store()).await;
    registry.store().close().await;
    copied?;
    super::tell(format_args!("imported {count} objects"));
    Ok(ExitCode::SUCCESS)
}

async fn copy(from: &Store, to: &Store) -> Result<(), BoxError> {
    match to.snapshot().count("", None) {
        0 => {}
        count => {
            return Err(format!(
                "the store is not empty: it holds {count} objects, and import needs a new one"
            )
            .into());
        }
    }
    let snapshot = from.snapshot();
    // An object that is older than its definition is converted on every read, so those go first.
    let (definitions, objects) = snapshot
        .scan("", None)
        .partition::<Vec<_>, _>(|entry| entry.key.starts_with(definition::PREFIX));
    for entries in [definitions, objects] {
        let writes = entries.iter().map(|entry| Write {
            key: entry.key.to_string(),
            expected: None,
            value: Some(entry.item.on_disk()),
            guards: Vec::new(),
        });
        stream::iter(writes)
            .map(|write| to.commit(write))
            .buffered(CONCURRENT_WRITES)
            .map_ok(drop)
            .try_collect::<()>()
            .await?;
    }
    Ok(())
}
