//! `export`: every object as YAML, for `import` or `--load` to read.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::Value;
use storage::Location;

use super::flags::StoreFlags;
use crate::cluster::Client;
use crate::codec::yaml;
use crate::meta::Object;
use crate::meta::options::ListOptions;
use crate::registry::Target;
use crate::{BoxError, server};

const PAGE_SIZE: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// Read the running server at this URL
    #[arg(long, value_name = "URL", conflicts_with_all = ["data_dir", "etcd_servers", "kubeconfig"])]
    server: Option<String>,
    /// Read the running server in this kubeconfig
    #[arg(long, value_name = "FILE", conflicts_with_all = ["data_dir", "etcd_servers"])]
    kubeconfig: Option<PathBuf>,
    /// Write to this file, which is replaced only when the export is whole [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlags,
}

pub async fn run(mut args: Args) -> Result<ExitCode, BoxError> {
    super::logging::start(false, super::logging::Level::Warn);
    let count = match args.output.take().filter(|path| path != Path::new("-")) {
        None => export(args, io::stdout()).await?,
        Some(path) => {
            let failed = |error: io::Error| format!("cannot write {}: {error}", path.display());
            let folder = std::path::absolute(&path).map_err(failed)?.with_file_name("");
            let draft = tempfile::NamedTempFile::new_in(folder).map_err(failed)?;
            let count = export(args, draft.as_file()).await?;
            draft
                .as_file()
                .sync_all()
                .and_then(|()| Ok::<File, _>(draft.persist(&path)?))
                .map_err(failed)?;
            count
        }
    };
    super::tell(format_args!("exported {count} objects"));
    Ok(ExitCode::SUCCESS)
}

async fn export(args: Args, out: impl Write) -> Result<usize, BoxError> {
    let (mut out, mut count) = (BufWriter::new(out), 0);
    let write = |object: &Value| {
        count += 1;
        write!(out, "---\n{}", yaml::encode(object))
    };
    match (args.server, args.kubeconfig) {
        (Some(url), _) => from_server(&Client::anonymous(&url)?, write).await?,
        (_, Some(path)) => from_server(&Client::from_kubeconfig(&path)?, write).await?,
        _ => from_store(args.store.location()?, write).await?,
    }
    out.flush()?;
    Ok(count)
}

async fn from_store(
    location: Location,
    mut write: impl FnMut(&Value) -> io::Result<()>,
) -> Result<(), BoxError> {
    // Opening would make an empty store there, and its export would look like a backup.
    if let Location::Sled(directory) = &location
        && directory.read_dir().map_or(true, |mut entries| entries.next().is_none())
    {
        return Err(format!("there is no data in {}", directory.display()).into());
    }
    let registry = server::open_registry(location, false).await?;
    let options = ListOptions {
        resource_version: registry.store().revision().to_string(),
        exact: Some(true),
        ..ListOptions::default()
    };
    for resource in registry.catalog().stored() {
        for json in registry.list(&Target::new(resource, "", ""), &options).await?.into_objects() {
            write(&serde_json::from_slice(&json)?)?;
        }
    }
    registry.store().close().await;
    Ok(())
}

async fn from_server(
    client: &Client,
    mut write: impl FnMut(&Value) -> io::Result<()>,
) -> Result<(), BoxError> {
    // Every list is read at the version of the first, so that owners and dependents agree.
    let mut version = None;
    for collection in collections(client).await? {
        let mut position = version.as_ref().map_or(String::new(), |version| {
            format!("resourceVersionMatch=Exact&resourceVersion={version}")
        });
        loop {
            let mut list =
                get(client, &format!("{collection}?limit={PAGE_SIZE}&{position}")).await?;
            version.get_or_insert_with(|| list.resource_version().to_owned());
            let Some(Value::Array(items)) = list.unset(&["items"]) else {
                return Err(format!("{collection} is not a list").into());
            };
            for mut item in items {
                if item.kind().is_empty() {
                    item.set(&["kind"], list.kind().trim_end_matches("List"));
                    item.set(&["apiVersion"], list.api_version());
                }
                write(&item)?;
            }
            match list.text(&["metadata", "continue"]) {
                "" => break,
                token => position = format!("continue={token}"),
            }
        }
    }
    Ok(())
}

/// The path of each collection that the server keeps, in the version that it is stored in.
async fn collections(client: &Client) -> Result<Vec<String>, BoxError> {
    let groups = get(client, "/apis").await?;
    let versions = groups.list(&["groups"]).iter().flat_map(|group| group.list(&["versions"]));
    let roots = versions.map(|version| format!("/apis/{}", version.text(&["groupVersion"])));
    // The versions of one resource share the hash of the stored one, and so do both APIs of Event.
    let mut by_hash = std::collections::BTreeMap::new();
    for root in ["/api/v1".to_owned()].into_iter().chain(roots) {
        let list = client.get(&root).await?.unwrap_or_default();
        for resource in list.list(&["resources"]) {
            let Some(hash) = resource["storageVersionHash"].as_str() else { continue };
            let path = format!("{root}/{}", resource.text(&["name"]));
            let is_stored = hash
                == crate::catalog::discovery::storage_version_hash(
                    list.text(&["groupVersion"]),
                    resource.kind(),
                );
            if is_stored || !by_hash.contains_key(hash) {
                by_hash.insert(hash.to_owned(), path);
            }
        }
    }
    let mut paths: Vec<_> = by_hash.into_values().collect();
    paths.sort();
    Ok(paths)
}

async fn get(client: &Client, path: &str) -> Result<Value, BoxError> {
    client.get(path).await?.ok_or_else(|| format!("the server has no {path}").into())
}
