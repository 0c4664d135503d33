//! Finds the resource that a request names.
//!
//! Upstream has one router for its own kinds and another for custom ones, and clients can tell
//! them apart by their refusals.

use apimachinery::{ApiError, Verb};

use super::ResourceInfo;
use crate::catalog::{Catalog, Resource, Target};

pub enum Miss {
    /// Go's plain-text 404.
    Page,
    Status(ApiError),
    /// A path that leads on from this object to a kubelet, or into the cluster's network.
    Kubelet(Target),
}

pub fn resolve(catalog: &Catalog, info: &ResourceInfo) -> Result<(Verb, Target), Miss> {
    let Some(resource) = catalog.find(info.group, info.version, info.resource) else {
        let is_built_in =
            catalog.served_in(info.group).next().is_some_and(|each| !each.is_custom());
        return Err(if is_built_in { Miss::Status(ApiError::generic(404)) } else { Miss::Page });
    };
    if needs_kubelet(resource, info) {
        // A proxy's name is `name`, `name:port` or `scheme:name:port`.
        let name = info.name.rsplit(':').take(2).last().unwrap_or_default();
        return Err(Miss::Kubelet(Target::new(resource, info.namespace, name)));
    }
    let subresource = resource.subresource(info.subresource).map(|each| each.name);
    let target = Target { subresource, ..Target::new(resource, info.namespace, info.name) };
    let verb = if resource.is_custom() {
        custom_verb(&target, info)?
    } else {
        built_in_verb(&target, info).map_err(Miss::Status)?
    };
    Ok((verb, target))
}

fn needs_kubelet(resource: &Resource, info: &ResourceInfo) -> bool {
    let name = info.subresource;
    matches!(name, "attach" | "exec" | "log" | "portforward" | "proxy")
        && resource
            .facts()
            .is_some_and(|it| it.subresources().any(|each| each.subresource() == Some(name)))
}

/// Whether a namespaced resource is addressed without a namespace.
fn spans_namespaces(resource: &Resource, info: &ResourceInfo) -> bool {
    resource.namespaced && info.namespace.is_empty()
}

fn built_in_verb(target: &Target, info: &ResourceInfo) -> Result<Verb, ApiError> {
    let resource = &target.resource;
    let named = !info.name.is_empty();
    let no_such_path = (!resource.namespaced && !info.namespace.is_empty())
        || (named && (spans_namespaces(resource, info) || resource.is_action()))
        || (!info.subresource.is_empty() && target.subresource.is_none());
    if no_such_path {
        return Err(ApiError::generic(404));
    }
    let verbs = target.subresource.map_or(&*resource.verbs, |each| each.verbs());
    let fits = |verb: &Verb| match verb {
        Verb::List | Verb::Watch => true,
        Verb::Create if target.subresource.is_some() => named,
        Verb::Create | Verb::DeleteCollection => !named && !spans_namespaces(resource, info),
        Verb::Get | Verb::Update | Verb::Patch | Verb::Delete => named,
    };
    info.verb.filter(|verb| verbs.contains(verb)).filter(fits).ok_or_else(|| ApiError::generic(405))
}

fn custom_verb(target: &Target, info: &ResourceInfo) -> Result<Verb, Miss> {
    let resource = &target.resource;
    let reads_many = matches!(info.verb, Some(Verb::List | Verb::Watch));
    if (!resource.namespaced && !info.namespace.is_empty())
        || (spans_namespaces(resource, info) && !reads_many)
    {
        return Err(Miss::Page);
    }
    let error = match info
        .verb
        .filter(|verb| target.subresource.is_none_or(|each| each.verbs().contains(verb)))
    {
        _ if !info.subresource.is_empty() && target.subresource.is_none() => {
            ApiError::not_found(resource.group_resource(), info.name)
        }
        None => {
            let message = format!(
                r#"{} is not supported on resources of kind "{}""#,
                info.verb_name(),
                resource.group_resource()
            );
            ApiError::new(405, message).about(resource.group_resource(), "")
        }
        Some(verb) => return Ok(verb),
    };
    Err(Miss::Status(error))
}
