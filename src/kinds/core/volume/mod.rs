//! The volumes of a Pod. A PersistentVolume has many of the same sources.

pub mod defaults;
pub mod downward;
mod projected;
pub mod sources;
pub mod warnings;

use std::collections::{HashMap, HashSet};

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::core_v1::Volume;
use openapi::view::prelude::*;

use crate::kinds::common::metadata;
use crate::kinds::common::rules::require;
use crate::kinds::core::{checks, claim};

/// The volumes that can be mounted, by name. One with a fault is not among them.
pub type Mountable<'a> = HashMap<&'a str, Volume<'a>>;

type Rule = fn(Volume<'_>, &mut Vec<FieldError>);

/// Upstream judges the first of these that a volume has, and forbids the others.
const SOURCES: [(&str, Rule); 29] = [
    ("emptyDir", empty_dir),
    ("hostPath", |v, errors| sources::host_path(v.host_path().or_zero(), errors)),
    ("gitRepo", |v, errors| sources::git_repo(v.git_repo().or_zero(), errors)),
    ("gcePersistentDisk", |v, errors| {
        let disk = v.gce_persistent_disk().or_zero();
        sources::gce(disk.at(v.trail().field("persistentDisk")), errors);
    }),
    ("awsElasticBlockStore", |v, errors| {
        sources::aws(v.aws_elastic_block_store().or_zero(), errors);
    }),
    ("secret", |v, errors| projected::secret(v.secret().or_zero(), errors)),
    ("nfs", |v, errors| sources::nfs(v.nfs().or_zero(), errors)),
    ("iscsi", iscsi),
    ("glusterfs", |v, errors| sources::glusterfs(v.glusterfs().or_zero(), errors)),
    ("flocker", |v, errors| sources::flocker(v.flocker().or_zero(), errors)),
    ("persistentVolumeClaim", |v, errors| {
        errors.extend(v.persistent_volume_claim().or_zero().claim_name().non_empty());
    }),
    ("rbd", |v, errors| sources::rbd(v.rbd().or_zero(), errors)),
    ("cinder", |v, errors| {
        let cinder = v.cinder().or_zero();
        let secret = cinder.secret_ref().get().map(|secret| secret.name());
        errors.extend(require([cinder.volume_id()].into_iter().chain(secret)));
    }),
    ("cephfs", |v, errors| sources::cephfs(v.cephfs().or_zero(), errors)),
    ("quobyte", |v, errors| sources::quobyte(v.quobyte().or_zero(), errors)),
    ("downwardAPI", |v, errors| projected::downward_api(v.downward_api().or_zero(), errors)),
    ("fc", |v, errors| sources::fc(v.fc().or_zero(), errors)),
    ("flexVolume", |v, errors| sources::flex(v.flex_volume().or_zero(), errors)),
    ("configMap", |v, errors| projected::config_map(v.config_map().or_zero(), errors)),
    ("azureFile", |v, errors| {
        let file = v.azure_file().or_zero();
        errors.extend(require([file.secret_name(), file.share_name()]));
    }),
    ("vsphereVolume", |v, errors| sources::vsphere(v.vsphere_volume().or_zero(), errors)),
    ("photonPersistentDisk", |v, errors| {
        sources::photon(v.photon_persistent_disk().or_zero(), errors);
    }),
    ("portworxVolume", |v, errors| sources::portworx(v.portworx_volume().or_zero(), errors)),
    ("azureDisk", |v, errors| sources::azure_disk(v.azure_disk().or_zero(), errors)),
    ("storageos", |v, errors| sources::storageos(v.storageos().or_zero(), errors)),
    ("projected", |v, errors| projected::validate(v.projected().or_zero(), errors)),
    ("scaleIO", |v, errors| sources::scale_io(v.scale_io().or_zero(), errors)),
    ("csi", csi),
    ("ephemeral", ephemeral),
];

/// `pod_name` is empty in a template.
pub fn validate<'a>(
    volumes: List<'a, Volume<'a>>,
    pod_name: &str,
    errors: &mut Vec<FieldError>,
) -> Mountable<'a> {
    let own_claim = |volume: Volume<'_>| {
        (volume.ephemeral().is_some() && !pod_name.is_empty())
            .then(|| format!("{pod_name}-{}", volume.name()))
    };
    let own_claims: HashSet<_> = volumes.iter().filter_map(own_claim).collect();
    let mut mountable = Mountable::new();
    for volume in volumes {
        let (name, errors_before) = (volume.name(), errors.len());
        validate_source(volume, errors);
        if let Some(claim) = own_claim(volume).filter(|_| !name.is_empty()) {
            let fault = |why| name.invalid(format!("PVC name {}: {why}", quote(&claim)));
            errors.extend(dns1123_subdomain(&claim).into_iter().map(fault));
        }
        errors.extend(checks::required(name, dns1123_label));
        errors.extend(mountable.contains_key(&*name).then(|| name.duplicate()));
        if errors.len() == errors_before {
            mountable.insert(name.value(), volume);
        }
        let claim = volume.persistent_volume_claim().or_zero().claim_name();
        if own_claims.contains(&*claim) {
            errors.push(
                claim.invalid("must not reference a PVC that gets created for an ephemeral volume"),
            );
        }
    }
    mountable
}

fn validate_source(volume: Volume<'_>, errors: &mut Vec<FieldError>) {
    let set: Vec<_> = volume.set_fields().map(|(name, _)| name).collect();
    let mut sources = SOURCES.iter().filter(|(name, _)| set.contains(name));
    match sources.next() {
        Some((_, rule)) => rule(volume, errors),
        None => errors.push(volume.required("must specify a volume type")),
    }
    for (name, _) in sources {
        let as_upstream_spells_it = match *name {
            "cephfs" => "cephFS",
            "downwardAPI" => "downwarAPI",
            name => name,
        };
        let path = volume.trail().field(as_upstream_spells_it);
        errors.push(FieldError::forbidden(path, "may not specify more than 1 volume type"));
    }
}

fn empty_dir(volume: Volume<'_>, errors: &mut Vec<FieldError>) {
    let limit = volume.empty_dir().or_zero().size_limit().or_zero();
    if limit.value().is_negative() {
        errors.push(limit.forbidden("SizeLimit field must be a valid resource quantity"));
    }
}

fn iscsi(volume: Volume<'_>, errors: &mut Vec<FieldError>) {
    let iscsi = volume.iscsi().or_zero();
    sources::iscsi(iscsi, errors);
    if iscsi.initiator_name().is_some() && volume.name().len() + iscsi.target_portal().len() >= 64 {
        errors.push(volume.name().invalid(
            "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if \
             iscsi.initiatorName is specified.",
        ));
    }
}

fn csi(volume: Volume<'_>, errors: &mut Vec<FieldError>) {
    let csi = volume.csi().or_zero();
    sources::csi_driver_name(csi.driver(), errors);
    if let Some(name) = csi.node_publish_secret_ref().get().map(|secret| secret.name()) {
        errors.extend(name.non_empty());
        errors.extend(checks::optional(name.at(csi.trail().field("name")), dns1123_subdomain));
    }
}

fn ephemeral(volume: Volume<'_>, errors: &mut Vec<FieldError>) {
    let template = volume.ephemeral().or_zero().volume_claim_template();
    let Some(template) = template.get() else { return errors.push(template.required("")) };
    errors.extend(metadata::template_errors(template.metadata()));
    errors.extend(claim::spec::validate_spec(template.spec()));
}
