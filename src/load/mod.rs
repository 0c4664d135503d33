//! Puts manifests through the write path, for `--load`, `validate` and `import`.

pub mod faults;

use std::collections::BTreeSet;
use std::sync::Arc;

use apimachinery::codec::json::Decoded;
use apimachinery::go::quote;
use apimachinery::{ApiError, Object};
use futures_util::{Stream, StreamExt, stream};

use self::faults::Fault;
use crate::BoxError;
use crate::catalog::{Catalog, Resource, Source, Target, Warnings, split_api_version};
use crate::kinds::namespace;
use crate::manifest::{Document, ReadError};
use crate::registry::{CONCURRENT_WRITES, Change, Registry};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Keep what an export has, and leave existing objects alone.
    Load,
    /// Also trust that exported objects were valid once.
    Import,
    /// Judge each as a create, on its own.
    Check,
}

/// What became of one document.
pub struct Outcome {
    pub document: Document,
    pub fate: Fate,
    pub warnings: Vec<String>,
    /// What a check took out of the document before it wrote the rest.
    pub obstacles: Vec<Fault>,
}

pub enum Fate {
    Written(Arc<Resource>),
    Existed,
    /// It has a kind that isn't served, at least not under that apiVersion.
    Unserved,
    /// It is YAML, but nothing like a Kubernetes object.
    Foreign,
    Refused(Option<Arc<Resource>>, ApiError),
}

/// Whether other objects depend on this one: it defines a kind or a namespace.
pub fn is_foundation(document: &Document) -> bool {
    matches!(
        (document.value.api_version(), document.value.kind()),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition") | ("v1", "Namespace")
    )
}

/// Writes the documents, definitions and namespaces first, whatever their order.
pub fn write_all(
    registry: &Registry,
    documents: Vec<Document>,
    mode: Mode,
) -> impl Stream<Item = Outcome> + Send {
    let (foundations, others): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_foundation);
    let write = move |document| write(registry, document, mode);
    let rest = async move {
        let catalog = registry.catalog();
        let is_namespaced = |document: &&Document| {
            resource_of(&catalog, document).is_some_and(|each| each.namespaced)
        };
        let namespaces: BTreeSet<_> =
            others.iter().filter(is_namespaced).map(|each| namespace_of(each).to_owned()).collect();
        // If one can't be made, the objects in it will say so, each with its file.
        let ensure = |name: String| async move { drop(namespace::ensure(registry, &name).await) };
        stream::iter(namespaces).for_each_concurrent(CONCURRENT_WRITES, ensure).await;
        stream::iter(others).map(write).buffered(CONCURRENT_WRITES)
    };
    stream::iter(foundations).then(write).chain(stream::once(rest).flatten())
}

fn resource_of<'a>(catalog: &'a Catalog, document: &Document) -> Option<&'a Arc<Resource>> {
    catalog
        .find_kind(document.value.api_version(), document.value.kind())
        .filter(|each| !each.is_action())
}

pub fn namespace_of(document: &Document) -> &str {
    Some(document.value.namespace()).filter(|name| !name.is_empty()).unwrap_or("default")
}

async fn write(registry: &Registry, mut document: Document, mode: Mode) -> Outcome {
    let obstacles = match resource_of(&registry.catalog(), &document) {
        Some(resource) if mode == Mode::Check => faults::remove_obstacles(resource, &mut document),
        _ => Vec::new(),
    };
    let warnings = Warnings::default();
    let fate = decide(registry, &document, mode, &warnings).await;
    Outcome { document, fate, warnings: warnings.take(), obstacles }
}

async fn decide(registry: &Registry, document: &Document, mode: Mode, warnings: &Warnings) -> Fate {
    let object = &document.value;
    if let Some(field) =
        ["apiVersion", "kind"].into_iter().find(|field| object.text(&[field]).is_empty())
    {
        // A Chart.yaml has an apiVersion, and a kustomization.yaml may have only a kind.
        if object.get("metadata").is_none() && object.get("spec").is_none() {
            return Fate::Foreign;
        }
        let error = apimachinery::field::FieldError::required(field, "");
        return Fate::Refused(
            None,
            ApiError::bad_request(error.to_string()).with_causes([(&error).into()]),
        );
    }
    let catalog = registry.catalog();
    // A backup holds each object in its stored version, which need not be served.
    let is_stored_as = |each: &&Arc<Resource>| {
        mode == Mode::Import
            && each.kind == object.kind()
            && each.api_version == object.api_version()
    };
    let Some(resource) =
        resource_of(&catalog, document).or_else(|| catalog.stored().find(is_stored_as))
    else {
        return Fate::Unserved;
    };
    let target = Target::new(resource, namespace_of(document), "");
    if mode == Mode::Load
        && registry
            .store()
            .get(&resource.key(&target.namespace, object.name()))
            .is_some_and(|entry| !entry.item.is_placeholder(resource))
    {
        return Fate::Existed;
    }

    let mut body = Decoded { value: object.clone(), duplicates: Vec::new() };
    body.value.unset(&["metadata", "resourceVersion"]);
    let mut request = registry.request("autoscaling-apiserver", &target);
    request.warnings = warnings.clone();
    request.source = match mode {
        // Only an object with a uid has been accepted before.
        Mode::Import if !object.uid().is_empty() => Source::Import,
        Mode::Load | Mode::Import => Source::Load,
        Mode::Check => Source::Check,
    };
    // Overlays of one base may well name the same object, so a check keeps none but the definitions.
    request.options.dry_run = mode == Mode::Check && resource.kind != "CustomResourceDefinition";
    match registry.write(request, Change::Create(body)).await {
        Ok(_) => Fate::Written(resource.clone()),
        Err(error) if error.is_already_exists() && mode == Mode::Check => {
            Fate::Written(resource.clone())
        }
        Err(error) if error.is_already_exists() => Fate::Existed,
        Err(error) => Fate::Refused(Some(resource.clone()), error),
    }
}

/// The apiVersions under which the document's kind is served in its group.
pub fn served_versions(catalog: &Catalog, document: &Document) -> Vec<String> {
    let group = split_api_version(document.value.api_version()).0;
    let same_kind = catalog
        .served_in(group)
        .filter(|each| each.kind == document.value.kind() && !each.is_action());
    same_kind.map(|each| each.api_version.clone()).collect()
}

/// Loads documents, logs what is skipped, and stops at the first fault. Returns how many were written.
pub async fn strictly(
    registry: &Registry,
    documents: Vec<Document>,
    mode: Mode,
) -> Result<usize, BoxError> {
    let mut outcomes = std::pin::pin!(write_all(registry, documents, mode));
    let mut written = 0;
    while let Some(Outcome { document, fate, warnings, .. }) = outcomes.next().await {
        let at = |line, message: String| ReadError::new(&document.file, Some(line), message);
        let duplicates = document
            .duplicates
            .iter()
            .map(|(path, line)| at(*line, format!("duplicate field {}", quote(path))));
        // Advice is no use in a restore, but a dropped field is a loss.
        let warnings = warnings
            .into_iter()
            .filter(|warning| mode != Mode::Import || warning.starts_with("unknown field "))
            .map(|warning| at(document.line, warning));
        duplicates.chain(warnings).for_each(|warning| tracing::warn!("{warning}"));
        let skipped = match fate {
            Fate::Written(_) => {
                written += 1;
                continue;
            }
            Fate::Existed if mode == Mode::Load => continue,
            Fate::Existed => {
                format!("{} {} is given twice", document.value.kind(), quote(document.value.name()))
            }
            Fate::Foreign => {
                "this is not a Kubernetes object: it lacks an apiVersion or a kind".into()
            }
            Fate::Unserved => {
                let versions = served_versions(&registry.catalog(), &document);
                let hint = if versions.is_empty() {
                    String::new()
                } else {
                    format!(", only in {}", versions.join(" and "))
                };
                format!(
                    "{} is not served in {}{hint}",
                    document.value.kind(),
                    document.value.api_version()
                )
            }
            Fate::Refused(resource, error) => {
                let obstacles = resource
                    .map(|resource| faults::remove_obstacles(&resource, &mut document.clone()));
                if let Some((field, message)) = obstacles.iter().flatten().next() {
                    return Err(at(document.line_of(field), format!("{field}: {message}")).into());
                }
                let line = faults::of_refusal(&document, &error)
                    .first()
                    .map_or(document.line, |(field, _)| document.line_of(field));
                return Err(at(line, error.to_string()).into());
            }
        };
        if mode == Mode::Import {
            return Err(at(document.line, skipped).into());
        }
        tracing::warn!("{}; skipped", at(document.line, skipped));
    }
    Ok(written)
}
