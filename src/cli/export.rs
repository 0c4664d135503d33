//! `export`: every object as YAML, for `import` or `--load` to read.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use apimachinery::codec::yaml;
use apimachinery::{GroupName, Object};
use serde_json::Value;
use storage::Location;

use super::flags::{ProfileFlag, StoreFlags, holds_store};
use crate::catalog::Storage;
use crate::cluster::Client;
use crate::registry::Registry;
use crate::server::{Config, Profile};
use crate::{BoxError, server};

/// The first and the last line, by which `import` can tell that an export was cut short.
pub const HEADER: &str = "# An export of autoscaling-apiserver.";
pub const TRAILER: &str = "# End of the export.";

const PAGE_SIZE: usize = 500;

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
    #[command(flatten)]
    profile: ProfileFlag,
}

pub async fn run(mut args: Args) -> Result<ExitCode, BoxError> {
    super::logging::start(false, super::logging::Level::Warn);
    let count = match args.output.take().filter(|path| path != Path::new("-")) {
        None => export(args, io::stdout()).await?,
        // A pipe or a device must not be replaced.
        Some(path) if path.metadata().is_ok_and(|found| !found.is_file()) => {
            let file = File::create(&path).map_err(|error| cannot_write(&path, error))?;
            export(args, file).await?
        }
        Some(path) => {
            let failed = |error| cannot_write(&path, error);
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
    super::tell(format_args!("exported {}", super::count(count, "object")));
    Ok(ExitCode::SUCCESS)
}

fn cannot_write(path: &Path, error: io::Error) -> String {
    format!("cannot write {}: {error}", path.display())
}

async fn export(args: Args, out: impl Write) -> Result<usize, BoxError> {
    let (mut out, mut count) = (BufWriter::new(out), 0);
    let failed = |error: io::Error| format!("cannot write the export: {error}");
    let write = |object: &Value| {
        if count == 0 {
            writeln!(out, "{HEADER}").map_err(failed)?;
        }
        count += 1;
        write!(out, "---\n{}", yaml::encode(object)).map_err(failed)
    };
    match (args.server, args.kubeconfig) {
        (Some(url), _) => from_server(&Client::anonymous(&url)?, write).await?,
        (_, Some(path)) => from_server(&Client::from_kubeconfig(&path)?, write).await?,
        _ => from_store(args.store.location()?, args.profile.profile, write).await?,
    }
    // A store that has ever been served holds namespaces or definitions.
    if count == 0 {
        return Err("there are no objects to export".into());
    }
    writeln!(out, "{TRAILER}").and_then(|()| out.flush()).map_err(failed)?;
    Ok(count)
}

async fn from_store(
    location: Location,
    profile: Profile,
    mut write: impl FnMut(&Value) -> Result<(), String>,
) -> Result<(), BoxError> {
    // Opening would make an empty store there, and its export would look like a backup.
    if let Location::Sled(directory) = &location
        && !holds_store(directory)
    {
        return Err(format!("there is no data in {}", directory.display()).into());
    }
    let registry =
        server::open_registry(&Config { profile, location, ..Config::default() }).await?;
    let unserved = unserved(&registry);
    if !unserved.is_empty() {
        registry.store().close().await;
        return Err(format!(
            "the store has objects that --profile {profile} does not serve, so export it with \
             --profile kubernetes or cluster: {}",
            unserved.join(", ")
        )
        .into());
    }
    registry.for_each_stored(|object| write(&object))?;
    registry.store().close().await;
    Ok(())
}

/// The built-in resources of which the store has objects that the registry doesn't know.
fn unserved(registry: &Registry) -> Vec<String> {
    let (catalog, snapshot) = (registry.catalog(), registry.store().snapshot());
    let stranded = openapi::builtin::resources().filter(|each| {
        let prefix = Storage::prefix_of(each.group(), each.plural());
        catalog.owner_of_key(&prefix).is_none() && snapshot.scan(&prefix, None).next().is_some()
    });
    let mut names: Vec<_> = stranded
        .map(|each| GroupName { group: each.group(), name: each.plural() }.to_string())
        .collect();
    names.dedup();
    names
}

async fn from_server(
    client: &Client,
    mut write: impl FnMut(&Value) -> Result<(), String>,
) -> Result<(), BoxError> {
    // Every list is read at the version of the first, so that owners and dependents agree.
    let mut version = None;
    let collections = collections(client).await?;
    for collection in &collections {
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
                if item.kind() == "CustomResourceDefinition" && !is_among(&collections, &item) {
                    super::tell(format_args!(
                        "warning: {} is not served, so any objects of it are left out; an export of the store has them",
                        item.name()
                    ));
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

/// Whether one of `collections` has the objects of a definition.
fn is_among(collections: &[String], definition: &Value) -> bool {
    let group = format!("/apis/{}/", definition.text(&["spec", "group"]));
    let plural = format!("/{}", definition.text(&["spec", "names", "plural"]));
    collections.iter().any(|path| path.starts_with(&group) && path.ends_with(&plural))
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
