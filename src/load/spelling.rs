//! Spots a document that is meant for a served kind but doesn't name it rightly.

use apimachinery::Object;
use apimachinery::go::quote;

use super::faults::Fault;
use crate::catalog::{Catalog, Resource, split_api_version};
use crate::manifest::Document;

const OUR_GROUP: &str = "autoscaling.openshift.io";
/// The one kind of that group which belongs to another operator.
const NEIGHBOUR: &str = "VerticalPodAutoscalerController";

fn kinds_in<'a>(catalog: &'a Catalog, group: &str) -> impl Iterator<Item = &'a Resource> {
    catalog.served_in(group).map(|each| &**each).filter(|each| !each.is_action())
}

/// The fault in a wrong version or kind.
pub fn of_type(catalog: &Catalog, document: &Document) -> Option<Fault> {
    let (api_version, kind) = (document.value.api_version(), document.value.kind());
    let group = split_api_version(api_version).0;
    let versions_in = |group| -> Vec<_> {
        let same = kinds_in(catalog, group).filter(|each| each.kind == kind);
        same.map(|each| each.api_version.as_str()).collect()
    };
    let mut versions = versions_in(group);
    if versions.is_empty() && (group == "autoscaling" || kinds_in(catalog, group).next().is_some())
    {
        versions = versions_in(OUR_GROUP);
    }
    if !versions.is_empty() {
        let (wrong, right) = (quote(api_version), versions.join(" or "));
        return Some((
            "apiVersion".into(),
            format!("{kind} is not served in {wrong}: use {right}"),
        ));
    }
    let kinds = || kinds_in(catalog, group).map(|each| each.kind.as_str());
    let near = match kinds().find(|each| each.eq_ignore_ascii_case(kind)) {
        Some(same) => same.to_owned(),
        None if group == OUR_GROUP && kind != NEIGHBOUR => kinds().collect::<Vec<_>>().join(" or "),
        None => return None,
    };
    Some(("kind".into(), format!("there is no kind {} in {api_version}: use {near}", quote(kind))))
}

/// The warning for a group that is nearly one which has this kind. Another project may own it.
pub fn of_group(catalog: &Catalog, document: &Document) -> Option<Fault> {
    let api_version = document.value.api_version();
    // Without a slash it may be a group whose version was forgotten.
    let group = api_version.split('/').next().unwrap_or_default();
    let is_meant = |each: &&std::sync::Arc<Resource>| {
        each.kind.eq_ignore_ascii_case(document.value.kind()) && is_near(group, &each.group)
    };
    let meant = catalog.served().filter(|each| !each.group.is_empty()).find(is_meant)?;
    let message = format!(
        "{} is not served, so a cluster would refuse this {}: did you mean {}?",
        quote(api_version),
        meant.kind,
        meant.api_version
    );
    Some(("apiVersion".into(), message))
}

/// Whether it is two slips of the finger away, or differs only in its top-level domain.
fn is_near(given: &str, served: &str) -> bool {
    let given = given.to_ascii_lowercase();
    let stem = served.rsplit_once('.').map(|(stem, _)| stem);
    stem.is_some_and(|stem| stem == given || given.rsplit_once('.').is_some_and(|it| it.0 == stem))
        || (given.len().abs_diff(served.len()) <= 2 && strsim::osa_distance(&given, served) <= 2)
}
