//! Where a container sees its volumes: as directories, or as block devices.

use std::collections::{HashMap, HashSet};

use apimachinery::field::FieldError;
use openapi::view::core_v1::{Container, VolumeMount};
use openapi::view::prelude::*;

use crate::kinds::core::volume::Mountable;
use crate::kinds::core::volume::sources::{descending_path, has_backsteps};

/// The volumes and the paths that the other list has taken.
struct Taken<'a> {
    list: &'static str,
    names: HashSet<&'a str>,
    paths: HashSet<&'a str>,
}

impl<'a> Taken<'a> {
    fn new(list: &'static str, entries: impl Iterator<Item = (Text<'a>, Text<'a>)>) -> Self {
        let last: HashMap<_, _> =
            entries.map(|(name, path)| (name.value(), path.value())).collect();
        let (names, paths) = last.into_iter().unzip();
        Self { list, names, paths }
    }

    fn check(&self, name: Text<'_>, path: Text<'_>, errors: &mut Vec<FieldError>) {
        if self.names.contains(&*name) {
            errors.push(name.invalid(format!("must not already exist in {}", self.list)));
        }
        if self.paths.contains(&*path) {
            errors.push(path.invalid(format!("must not already exist as a path in {}", self.list)));
        }
    }
}

pub fn validate(container: Container<'_>, volumes: &Mountable<'_>, errors: &mut Vec<FieldError>) {
    let devices = container.volume_devices().iter().map(|each| (each.name(), each.device_path()));
    let (taken, mut paths) = (Taken::new("volumeDevices", devices), HashSet::new());
    for mount in container.volume_mounts() {
        let (name, path) = (mount.name(), mount.mount_path());
        errors.extend(name.non_empty());
        errors.extend((!volumes.contains_key(&*name)).then(|| name.not_found()));
        errors.extend(path.non_empty());
        errors.extend((!paths.insert(path.value())).then(|| path.invalid("must be unique")));
        taken.check(name, path, errors);
        validate_options(mount, container, errors);
    }
    if !container.volume_devices().is_empty() {
        validate_devices(container, volumes, errors);
    }
}

fn validate_options(
    mount: VolumeMount<'_>,
    container: Container<'_>,
    errors: &mut Vec<FieldError>,
) {
    // Upstream leaves the index out of these paths.
    let unindexed = mount.at(mount.trail().parent());
    errors.extend(unindexed.sub_path().check(descending_path));
    if !mount.sub_path().is_empty() && !mount.sub_path_expr().is_empty() {
        errors
            .push(mount.sub_path_expr().invalid("subPathExpr and subPath are mutually exclusive"));
    }
    errors.extend(unindexed.sub_path_expr().check(descending_path));

    let propagation = unindexed.mount_propagation().get();
    if let Some(mode) = propagation {
        errors.extend(mode.one_of(&["Bidirectional", "HostToContainer", "None"]));
        let is_privileged = container.security_context().or_zero().privileged().or_zero().value();
        if mode == "Bidirectional" && !is_privileged {
            errors.push(mode.forbidden(
                "Bidirectional mount propagation is available only to privileged containers",
            ));
        }
    }
    let Some(recursive) = unindexed.recursive_read_only().get() else { return };
    errors.extend(recursive.one_of(&["Disabled", "Enabled", "IfPossible"]));
    if matches!(recursive.value(), "Enabled" | "IfPossible") {
        if !mount.read_only().value() {
            errors.push(recursive.forbidden("may only be specified when readOnly is true"));
        }
        if propagation.is_some_and(|mode| mode != "None") {
            let why = "may only be specified when mountPropagation is None or not specified";
            errors.push(recursive.forbidden(why));
        }
    }
}

fn validate_devices(
    container: Container<'_>,
    volumes: &Mountable<'_>,
    errors: &mut Vec<FieldError>,
) {
    let mounts = container.volume_mounts().iter().map(|each| (each.name(), each.mount_path()));
    let taken = Taken::new("volumeMounts", mounts);
    let (mut names, mut paths) = (HashSet::new(), HashSet::new());
    for device in container.volume_devices() {
        let (name, path) = (device.name(), device.device_path());
        errors.extend(name.non_empty());
        if !name.is_empty() && !names.insert(name.value()) {
            errors.push(name.invalid("must be unique"));
        }
        match volumes.get(&*name) {
            None => errors.push(name.not_found()),
            Some(it) if it.persistent_volume_claim().is_some() || it.ephemeral().is_some() => {}
            Some(_) => errors.push(name.invalid(
                "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode",
            )),
        }
        errors.extend(path.non_empty());
        if has_backsteps(&path) {
            errors.push(path.invalid("can not contain backsteps ('..')"));
        } else if !paths.insert(path.value()) {
            errors.push(path.invalid("must be unique"));
        }
        taken.check(name, path, errors);
    }
}
