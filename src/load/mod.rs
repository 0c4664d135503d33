//! Puts manifests through the write path, for `--load`, `validate` and `import`.

mod check;
mod faults;
mod fill;
mod spelling;

use std::collections::BTreeSet;
use std::sync::Arc;

use apimachinery::codec::json::Decoded;
use apimachinery::field::FieldError;
use apimachinery::{ApiError, Object};
use bytes::Bytes;
use futures_util::{StreamExt, stream};

pub use self::check::{Accepted, Checked, Finding, check};
pub use self::fill::strictly;
use crate::catalog::{Catalog, Resource, Source, Target, Warnings};
use crate::kinds::namespace;
use crate::manifest::Document;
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
enum Fate {
    /// With the answer, which only a check gets.
    Written(Bytes),
    Existed,
    /// It has a kind that isn't served, at least not under that apiVersion.
    Unserved,
    /// It is YAML, but nothing like a Kubernetes object.
    Foreign,
    Refused(ApiError),
}

/// Whether other objects depend on this one: it defines a kind, a namespace, or a class that
/// admission looks up.
pub fn is_foundation(document: &Document) -> bool {
    let r#type = (document.value.api_version(), document.value.kind());
    is_kept(document)
        || matches!(r#type, ("v1", "Namespace") | ("project.openshift.io/v1", "Project"))
}

/// Whether even a check stores it. Overlays of one base may well name the same object, so it stores
/// only what others can't be judged without.
fn is_kept(document: &Document) -> bool {
    matches!(
        (document.value.api_version(), document.value.kind()),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
            | ("scheduling.k8s.io/v1", "PriorityClass")
            | ("node.k8s.io/v1", "RuntimeClass")
    )
}

/// Makes the namespaces that the documents are in. If one can't be made, the objects in it will say
/// so, each with its file.
async fn ensure_namespaces(registry: &Registry, documents: &[Document]) {
    let catalog = registry.catalog();
    let is_namespaced =
        |document: &&Document| resource_of(&catalog, document).is_some_and(|each| each.namespaced);
    let names: BTreeSet<_> = documents.iter().filter(is_namespaced).map(namespace_of).collect();
    let ensure = |name: String| async move { drop(namespace::ensure(registry, &name).await) };
    let names: Vec<_> = names.into_iter().map(String::from).collect();
    stream::iter(names).for_each_concurrent(CONCURRENT_WRITES, ensure).await;
}

fn resource_of<'a>(catalog: &'a Catalog, document: &Document) -> Option<&'a Arc<Resource>> {
    catalog
        .find_kind(document.value.api_version(), document.value.kind())
        .filter(|each| !each.is_action())
}

pub fn namespace_of(document: &Document) -> &str {
    Some(document.value.namespace()).filter(|name| !name.is_empty()).unwrap_or("default")
}

async fn write(registry: &Registry, document: &Document, mode: Mode, warnings: &Warnings) -> Fate {
    let object = &document.value;
    let types = [("apiVersion", object.api_version()), ("kind", object.kind())];
    if let Some((field, _)) = types.into_iter().find(|(_, value)| value.is_empty()) {
        // A Chart.yaml has an apiVersion, and a kustomization.yaml may have only a kind.
        if object.get("metadata").is_none() && object.get("spec").is_none() {
            return Fate::Foreign;
        }
        let error = FieldError::required(field, "");
        let refusal = ApiError::bad_request(error.to_string()).with_causes([(&error).into()]);
        return Fate::Refused(refusal);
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
    request.options.dry_run = mode == Mode::Check && !is_kept(document);
    match registry.write(request, Change::Create(body, None)).await {
        Ok(written) => Fate::Written(written.object),
        Err(error) if error.is_already_exists() => Fate::Existed,
        Err(error) => Fate::Refused(error),
    }
}
