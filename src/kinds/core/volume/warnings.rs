//! Advice on volumes: sources that no longer work, and files that get in each other's way.

use apimachinery::field::MAX_ECHOES;
use apimachinery::go::quote;
use openapi::view::core_v1::{DownwardAPIVolumeFile, KeyToPath, Volume};
use openapi::view::prelude::*;

use crate::kinds::core::claim;

/// Each file is compared with all before it, so the work must be bounded.
const MAX_COMPARED_FILES: usize = 256;

pub fn add<'a>(volumes: List<'a, Volume<'a>>, warnings: &mut Vec<String>) {
    for volume in volumes {
        warnings.extend(volume.set_fields().filter_map(|(source, path)| deprecation(source, path)));
        if let Some(template) = volume.ephemeral().or_zero().volume_claim_template().get() {
            warnings.extend(claim::spec::spec_warnings(template.spec()));
        }
    }
    for volume in volumes {
        overlaps(volume, warnings);
    }
}

/// The warning about the field `source` at `path`, if that source no longer works.
pub fn deprecation(source: &str, path: Trail<'_>) -> Option<String> {
    let (since, broken_since) = match source {
        "gitRepo" => (11, ", and disabled by default in v1.33+"),
        "photonPersistentDisk" => (11, ", non-functional in v1.16+"),
        "scaleIO" => (16, ", non-functional in v1.22+"),
        "flocker" | "storageos" | "quobyte" => (22, ", non-functional in v1.25+"),
        "glusterfs" => (25, ", non-functional in v1.26+"),
        "cephfs" | "rbd" => (28, ", non-functional in v1.31+"),
        _ => return None,
    };
    let path = if source == "storageos" { path.parent().field("storageOS") } else { path };
    Some(format!("{path}: deprecated in v1.{since}{broken_since}"))
}

fn overlaps(volume: Volume<'_>, warnings: &mut Vec<String>) {
    let named = |kind: &str, name: Text<'_>| format!("{kind} {}", quote(&name));
    let files = |source| Files { volume, source, seen: Vec::new() };
    if let Some(source) = volume.config_map().get() {
        files(named("ConfigMap", source.name())).add(keys(source.items()), "", warnings);
    }
    if let Some(source) = volume.secret().get() {
        files(named("Secret", source.secret_name())).add(keys(source.items()), "", warnings);
    }
    if let Some(source) = volume.downward_api().get() {
        files("DownwardAPI".into()).add(fields(source.items()), "", warnings);
    }
    let mut files = files("Projected".into());
    for source in volume.projected().or_zero().sources() {
        if let Some(each) = source.config_map().get() {
            files.add(keys(each.items()), &named("ConfigMap", each.name()), warnings);
        } else if let Some(each) = source.secret().get() {
            files.add(keys(each.items()), &named("Secret", each.name()), warnings);
        } else if let Some(each) = source.downward_api().get() {
            files.add(fields(each.items()), "DownwardAPI", warnings);
        } else if let Some(token) = source.service_account_token().get() {
            files.add([token.path()], "ServiceAccountToken", warnings);
        } else {
            let name = quote(&volume.name());
            warnings.push(format!("volume {name} (Projected) has no sources provided"));
        }
    }
}

fn keys<'a>(items: List<'a, KeyToPath<'a>>) -> impl Iterator<Item = Text<'a>> {
    items.iter().map(KeyToPath::path)
}

fn fields<'a>(items: List<'a, DownwardAPIVolumeFile<'a>>) -> impl Iterator<Item = Text<'a>> {
    items.iter().map(DownwardAPIVolumeFile::path)
}

/// The files of one volume.
struct Files<'a> {
    volume: Volume<'a>,
    source: String,
    /// Each path, and how a warning shows it.
    seen: Vec<(&'a str, String)>,
}

impl<'a> Files<'a> {
    fn add(
        &mut self,
        paths: impl IntoIterator<Item = Text<'a>>,
        origin: &str,
        warnings: &mut Vec<String>,
    ) {
        let is_within = |inner: &str, outer| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for path in paths.into_iter().take(MAX_COMPARED_FILES - self.seen.len()) {
            let path = path.value().trim_end_matches('/');
            let shown = match origin {
                "" => quote(path),
                _ => format!("{} ({origin})", quote(path)),
            };
            let others = self
                .seen
                .iter()
                .filter(|(other, _)| is_within(path, *other) || is_within(other, path));
            for (_, other) in others.take(MAX_ECHOES) {
                let (name, source) = (quote(&self.volume.name()), &self.source);
                warnings.push(format!(
                    "volume {name} ({source}): overlapping paths: {shown} with {other}"
                ));
            }
            self.seen.push((path, shown));
        }
    }
}
