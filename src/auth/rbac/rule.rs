//! What one rule allows.

use std::collections::{BTreeMap, BTreeSet};

use apimachinery::go::quote;
use openapi::view::prelude::*;
use openapi::view::rbac_v1;

use crate::registry::authority::{Attributes, PolicyRule, ResourceAttributes};

/// The rules of a Role or a ClusterRole.
pub fn of(role: rbac_v1::Role) -> Vec<PolicyRule> {
    let strings = |list: List<Text>| list.values().map(String::from).collect();
    let read = |rule: rbac_v1::PolicyRule| PolicyRule {
        verbs: strings(rule.verbs()),
        api_groups: strings(rule.api_groups()),
        resources: strings(rule.resources()),
        resource_names: strings(rule.resource_names()),
        non_resource_urls: strings(rule.non_resource_urls()),
    };
    role.rules().iter().map(read).collect()
}

pub fn allows(rule: &PolicyRule, asked: &Attributes) -> bool {
    let has = |list: &[String], item: &str| list.iter().any(|each| each == "*" || each == item);
    if !has(&rule.verbs, asked.verb) {
        return false;
    }
    let Some(ResourceAttributes { group, resource, subresource, name, .. }) = asked.resource else {
        return rule.non_resource_urls.iter().any(|url| match url.ends_with('*') {
            true => asked.path.starts_with(url.trim_end_matches('*')),
            false => url == asked.path,
        });
    };
    let is_meant = |each: &String| match subresource {
        "" => each == resource,
        _ => each
            .strip_suffix(subresource)
            .and_then(|owner| owner.strip_suffix('/'))
            .is_some_and(|owner| owner == "*" || owner == resource),
    };
    has(&rule.api_groups, group)
        && rule.resources.iter().any(|each| each == "*" || is_meant(each))
        && (rule.resource_names.is_empty() || rule.resource_names.iter().any(|each| each == name))
}

/// How many single permissions the rules come to.
pub fn count_permissions(rules: &[PolicyRule]) -> usize {
    let count = |rule: &PolicyRule| {
        [rule.api_groups.len(), rule.resources.len(), rule.resource_names.len().max(1)]
            .into_iter()
            .fold(1, usize::saturating_mul)
            .saturating_add(rule.non_resource_urls.len())
            .saturating_mul(rule.verbs.len())
    };
    rules.iter().map(count).fold(0, usize::saturating_add)
}

/// What `wanted` allows and `held` does not, in the words and the order of upstream's refusal.
pub fn not_covered(held: &[PolicyRule], wanted: &[PolicyRule]) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    let mut missing_verbs = BTreeMap::<_, Vec<&str>>::new();
    for rule in wanted {
        let names = rule.resource_names.iter().map(|name| Some(name.as_str()));
        let names: Vec<_> = names.chain(rule.resource_names.is_empty().then_some(None)).collect();
        for verb in &rule.verbs {
            for path in &rule.non_resource_urls {
                let asked = Attributes { verb, path, resource: None };
                if !held.iter().any(|rule| allows(rule, &asked)) {
                    let (path, verb) = (list([path]), list([verb]));
                    lines.insert(format!("{{NonResourceURLs:{path}, Verbs:{verb}}}"));
                }
            }
            let resources = |group| rule.resources.iter().map(move |resource| (group, resource));
            for (group, resource) in rule.api_groups.iter().flat_map(resources) {
                for name in names.iter().filter(|name| !covers(held, verb, group, resource, **name))
                {
                    missing_verbs.entry((group, resource, *name)).or_default().push(verb);
                }
            }
        }
    }
    lines.extend(missing_verbs.into_iter().map(|((group, resource, name), verbs)| {
        let (group, resource, verbs) = (list([group]), list([resource]), list(verbs));
        let name = name.map(|name| format!(" ResourceNames:{},", list([name]))).unwrap_or_default();
        format!("{{APIGroups:{group}, Resources:{resource},{name} Verbs:{verbs}}}")
    }));
    lines
}

/// No `name` stands for every name, which no list of names covers.
fn covers(held: &[PolicyRule], verb: &str, group: &str, path: &str, name: Option<&str>) -> bool {
    let parts = path.split_once('/').filter(|(_, subresource)| !subresource.is_empty());
    let (resource, subresource) = parts.unwrap_or((path, ""));
    let resource = ResourceAttributes {
        group,
        resource,
        subresource,
        name: name.unwrap_or_default(),
        ..ResourceAttributes::default()
    };
    let asked = Attributes { verb, path: "", resource: Some(resource) };
    held.iter().any(|it| (name.is_some() || it.resource_names.is_empty()) && allows(it, &asked))
}

/// As Go's `%q` prints a slice.
pub fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted: Vec<_> = items.into_iter().map(|item| quote(item.as_ref())).collect();
    format!("[{}]", quoted.join(" "))
}
