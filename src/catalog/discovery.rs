//! The documents that tell clients which resources exist.

use std::cmp::Reverse;

use apimachinery::{Object, Verb};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{Catalog, Resource, split_api_version};

/// Sorts versions as Kubernetes prefers them: v2, v1, v1beta2, v1beta1, v1alpha1, then any others.
pub fn version_priority(version: &str) -> (u8, Reverse<(u64, u64)>, &str) {
    let number =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?;
    let parse = || {
        let rest = version.strip_prefix('v')?;
        for (rank, stage) in [(1, "beta"), (2, "alpha")] {
            if let Some((major, minor)) = rest.split_once(stage) {
                return Some((rank, (number(major)?, number(minor)?)));
            }
        }
        Some((0, (number(rest)?, 0)))
    };
    let (rank, numbers) = parse().unwrap_or((3, (0, 0)));
    (rank, Reverse(numbers), version)
}

fn named_groups(catalog: &Catalog) -> Vec<&str> {
    let mut groups: Vec<_> = catalog.served().map(|resource| resource.group.as_str()).collect();
    groups.dedup();
    groups.retain(|group| !group.is_empty());
    groups
}

fn versions<'a>(catalog: &'a Catalog, group: &str) -> Vec<&'a str> {
    let mut versions: Vec<_> = catalog.served_in(group).map(|each| each.version.as_str()).collect();
    versions.sort_by_key(|version| version_priority(version));
    versions.dedup();
    versions
}

/// `/api`.
pub fn core_versions(catalog: &Catalog, address: &str) -> Value {
    json!({
        "kind": "APIVersions",
        "versions": versions(catalog, ""),
        "serverAddressByClientCIDRs": [{"clientCIDR": "0.0.0.0/0", "serverAddress": address}],
    })
}

/// `/apis`.
pub fn group_list(catalog: &Catalog) -> Value {
    let groups: Vec<_> =
        named_groups(catalog).into_iter().filter_map(|name| group_entry(catalog, name)).collect();
    json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
}

/// `/apis/{group}`.
pub fn group(catalog: &Catalog, name: &str) -> Option<Value> {
    let mut group = group_entry(catalog, name)?;
    group.set(&["kind"], "APIGroup");
    group.set(&["apiVersion"], "v1");
    Some(group)
}

fn group_entry(catalog: &Catalog, name: &str) -> Option<Value> {
    let entry = |version| json!({"groupVersion": format!("{name}/{version}"), "version": version});
    let versions: Vec<_> = versions(catalog, name).into_iter().map(entry).collect();
    Some(json!({"name": name, "preferredVersion": versions.first()?, "versions": versions}))
}

/// `/api/v1` and `/apis/{group}/{version}`.
pub fn resource_list(catalog: &Catalog, group: &str, version: &str) -> Option<Value> {
    let members: Vec<_> = catalog.served_in(group).filter(|each| each.version == version).collect();
    let mut list = json!({"kind": "APIResourceList", "groupVersion": members.first()?.api_version});
    if !group.is_empty() {
        list.set(&["apiVersion"], "v1");
    }
    list.set(
        &["resources"],
        members.into_iter().flat_map(|each| legacy_entries(catalog, each)).collect::<Vec<_>>(),
    );
    Some(list)
}

fn legacy_entries(catalog: &Catalog, resource: &Resource) -> Vec<Value> {
    let Resource { plural, singular, namespaced, kind, .. } = resource;
    let mut main =
        json!({"name": plural, "singularName": singular, "namespaced": namespaced, "kind": kind});
    add_verbs_and_aliases(&mut main, resource);
    // Upstream looks for a custom kind's storage version only among those that it serves.
    let (group, stored_as) = split_api_version(&resource.storage.api_version);
    let hash = match resource.facts() {
        Some(facts) => facts.storage_version_hash().to_owned(),
        None if catalog.find(group, stored_as, plural).is_none() => String::new(),
        None => storage_version_hash(&resource.storage.api_version, kind),
    };
    if !hash.is_empty() {
        main.set(&["storageVersionHash"], hash);
    }
    let subresources = subresources(resource).into_iter().map(|each| {
        let name = format!("{plural}/{}", each.name);
        let mut entry = json!({
            "name": name, "singularName": "", "namespaced": namespaced, "kind": each.kind, "verbs": each.verbs,
        });
        if let Some((group, version)) = each.other_api {
            entry.set(&["group"], group);
            entry.set(&["version"], version);
        }
        entry
    });
    [main].into_iter().chain(subresources).collect()
}

/// `/api` (the core group) or `/apis` (the others), with every resource in one answer.
pub fn aggregated(catalog: &Catalog, core: bool, api_version: &str) -> Value {
    let groups = if core {
        Vec::from_iter(catalog.exposes("").then_some(""))
    } else {
        named_groups(catalog)
    };
    let describe = |group: &str| {
        let describe_version = |version: &str| {
            let members = catalog.served_in(group).filter(|each| each.version == version);
            let resources: Vec<_> = members.map(|each| aggregated_entry(each)).collect();
            json!({"version": version, "resources": resources, "freshness": "Current"})
        };
        let versions: Vec<_> = versions(catalog, group).into_iter().map(describe_version).collect();
        json!({"metadata": if core { json!({}) } else { json!({"name": group}) }, "versions": versions})
    };
    let items: Vec<_> = groups.into_iter().map(describe).collect();
    json!({"kind": "APIGroupDiscoveryList", "apiVersion": api_version, "metadata": {}, "items": items})
}

fn aggregated_entry(resource: &Resource) -> Value {
    let (group, version) =
        if resource.is_custom() { (&*resource.group, &*resource.version) } else { ("", "") };
    let kind = json!({"group": group, "version": version, "kind": resource.kind});
    let subresources = subresources(resource).into_iter().map(|each| {
        let (group, version) = each.other_api.unwrap_or((group, version));
        let kind = json!({"group": group, "version": version, "kind": each.kind});
        json!({"subresource": each.name, "responseKind": kind, "verbs": each.verbs})
    });
    let scope = if resource.namespaced { "Namespaced" } else { "Cluster" };
    let mut entry = json!({
        "resource": resource.plural, "responseKind": kind, "scope": scope, "singularResource": resource.singular,
    });
    entry.set_list(&["subresources"], subresources.collect());
    add_verbs_and_aliases(&mut entry, resource);
    entry
}

fn add_verbs_and_aliases(entry: &mut Value, resource: &Resource) {
    entry.set(&["verbs"], verb_names(&resource.verbs));
    entry.set_list(&["shortNames"], resource.short_names.clone());
    entry.set_list(&["categories"], resource.categories.clone());
}

struct Listed<'a> {
    name: &'a str,
    kind: &'a str,
    /// The group and the version of that kind, if they are not the resource's.
    other_api: Option<(&'a str, &'a str)>,
    verbs: Vec<&'a str>,
}

/// Those of a built-in kind come from the table, which also has those that need a kubelet.
fn subresources(resource: &Resource) -> Vec<Listed<'_>> {
    let other_api =
        |api_version| (api_version != resource.api_version).then(|| split_api_version(api_version));
    if let Some(facts) = resource.facts() {
        let listed = facts.subresources().map(|each| Listed {
            name: each.subresource().unwrap_or_default(),
            kind: each.kind(),
            other_api: other_api(each.kind_api_version()),
            verbs: each.verbs().collect(),
        });
        return listed.collect();
    }
    let listed = resource.subresources.iter().map(|each| {
        let body = each.body.as_deref().unwrap_or(resource);
        let (name, verbs) = (each.name.as_str(), verb_names(each.name.verbs()));
        Listed { name, kind: &body.kind, other_api: other_api(body.api_version.as_str()), verbs }
    });
    listed.collect()
}

pub(super) fn verb_names(verbs: &[Verb]) -> Vec<&'static str> {
    verbs.iter().map(|verb| verb.as_str()).collect()
}

pub fn storage_version_hash(api_version: &str, kind: &str) -> String {
    let (group, version) = split_api_version(api_version);
    let hash = digest(&SHA256, format!("{group}/{version}/{kind}").as_bytes());
    BASE64_STANDARD.encode(&hash.as_ref()[..8])
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_sort_by_stability_and_then_by_number() {
        let expected = [
            "v10",
            "v2",
            "v1",
            "v11beta2",
            "v10beta3",
            "v3beta1",
            "v12alpha1",
            "foo1",
            "foo10",
            "v+1",
        ];
        let mut versions = expected;
        versions.reverse();
        versions.sort_by_key(|version| super::version_priority(version));
        assert_eq!(versions, expected);
    }
}
