//! Where a volume's storage is. Most sources are also those of a Pod's volumes, whose secrets name
//! no namespace.

use std::collections::HashMap;

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain};
use openapi::view::core_v1::{PersistentVolumeSpec, PersistentVolumeSpecMut};
use openapi::view::prelude::*;
use serde_json::value::RawValue;

use crate::kinds::common::rules::require;
use crate::kinds::core::checks;
use crate::kinds::core::volume::{defaults, sources, warnings};

/// A rule for the source of the volume with a name.
type Rule = fn(PersistentVolumeSpec, &str, &mut Vec<FieldError>);

/// Every source, in the order in which upstream looks for the one that counts.
const SOURCES: [(&str, Rule); 22] = [
    ("hostPath", |spec, _, errors| sources::host_path(spec.host_path().or_zero(), errors)),
    ("gcePersistentDisk", |spec, _, errors| {
        let disk = spec.gce_persistent_disk().or_zero();
        sources::gce(disk.at(spec.trail().field("persistentDisk")), errors);
    }),
    ("awsElasticBlockStore", |spec, _, errors| {
        sources::aws(spec.aws_elastic_block_store().or_zero(), errors)
    }),
    ("glusterfs", glusterfs),
    ("flocker", |spec, _, errors| sources::flocker(spec.flocker().or_zero(), errors)),
    ("nfs", |spec, _, errors| sources::nfs(spec.nfs().or_zero(), errors)),
    ("rbd", |spec, _, errors| sources::rbd(spec.rbd().or_zero().cast(), errors)),
    ("quobyte", |spec, _, errors| sources::quobyte(spec.quobyte().or_zero(), errors)),
    ("cephfs", |spec, _, errors| sources::cephfs(spec.cephfs().or_zero().cast(), errors)),
    ("iscsi", iscsi),
    ("cinder", cinder),
    ("fc", |spec, _, errors| sources::fc(spec.fc().or_zero(), errors)),
    ("flexVolume", |spec, _, errors| sources::flex(spec.flex_volume().or_zero().cast(), errors)),
    ("azureFile", azure_file),
    ("vsphereVolume", |spec, _, errors| sources::vsphere(spec.vsphere_volume().or_zero(), errors)),
    ("photonPersistentDisk", |spec, _, errors| {
        sources::photon(spec.photon_persistent_disk().or_zero(), errors)
    }),
    ("portworxVolume", |spec, _, errors| {
        sources::portworx(spec.portworx_volume().or_zero(), errors)
    }),
    ("azureDisk", |spec, _, errors| sources::azure_disk(spec.azure_disk().or_zero(), errors)),
    ("scaleIO", |spec, _, errors| sources::scale_io(spec.scale_io().or_zero().cast(), errors)),
    ("local", local),
    ("storageos", storageos),
    ("csi", csi),
];

/// The same, as the Go struct that messages show has them.
const GO_FIELDS: &str = "GCEPersistentDisk AWSElasticBlockStore HostPath Glusterfs NFS RBD Quobyte \
    ISCSI FlexVolume Cinder CephFS FC Flocker AzureFile VsphereVolume AzureDisk \
    PhotonPersistentDisk PortworxVolume ScaleIO Local StorageOS CSI";

pub fn apply_defaults(mut spec: PersistentVolumeSpecMut) {
    spec.host_path().get_mut().into_iter().for_each(defaults::host_path);
    spec.azure_disk().get_mut().into_iter().for_each(defaults::azure_disk);
    if let Some(mut source) = spec.iscsi().get_mut() {
        defaults::iscsi(StructMut::of(source.json_mut()));
    }
    if let Some(mut source) = spec.rbd().get_mut() {
        defaults::rbd(StructMut::of(source.json_mut()));
    }
    if let Some(mut source) = spec.scale_io().get_mut() {
        defaults::scale_io(StructMut::of(source.json_mut()));
    }
}

pub fn errors(spec: PersistentVolumeSpec, name: &str) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let present = Vec::from_iter(SOURCES.into_iter().filter(|(field, _)| has(spec, field)));
    for (index, &(field, rule)) in present.iter().enumerate() {
        // Upstream overlooks a flexVolume beside an earlier source.
        if index == 0 || field == "flexVolume" {
            rule(spec, name, &mut errors);
        } else {
            let path = spec.trail().field(if field == "cephfs" { "cephFS" } else { field });
            errors.push(FieldError::forbidden(path, "may not specify more than 1 volume type"));
        }
    }
    errors.extend(present.is_empty().then(|| spec.required("must specify a volume type")));
    let policy = spec.persistent_volume_reclaim_policy();
    if policy == "Recycle" && is_root(&spec.host_path().or_zero().path()) {
        errors.push(policy.forbidden("may not be 'recycle' for a hostPath mount of '/'"));
    }
    errors
}

pub fn takes_mount_options(spec: PersistentVolumeSpec) -> bool {
    let without = "hostPath flocker fc flexVolume portworxVolume scaleIO local storageos csi";
    SOURCES
        .iter()
        .any(|(field, _)| has(spec, field) && !without.split(' ').any(|each| each == *field))
}

pub fn warnings(spec: PersistentVolumeSpec<'_>) -> impl Iterator<Item = String> {
    let fields = spec.set_fields().filter(|(field, _)| !matches!(*field, "flocker" | "quobyte"));
    fields.filter_map(|(field, path)| warnings::deprecation(field, path))
}

/// The sources alone, as a message shows them.
pub fn echo(spec: PersistentVolumeSpec) -> String {
    let whole = spec.echo();
    let fields: HashMap<&str, &RawValue> = serde_json::from_str(&whole).unwrap_or_default();
    let shown =
        GO_FIELDS.split(' ').filter_map(|name| Some(format!("\"{name}\":{}", fields.get(name)?)));
    format!("{{{}}}", Vec::from_iter(shown).join(","))
}

fn has(spec: PersistentVolumeSpec, field: &str) -> bool {
    !spec.json()[field].is_null()
}

fn is_root(path: &str) -> bool {
    let depth = path.split('/').fold(0_usize, |depth, part| match part {
        "" | "." => depth,
        ".." => depth.saturating_sub(1),
        _ => depth + 1,
    });
    path.starts_with('/') && depth == 0
}

fn glusterfs(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let source = spec.glusterfs().or_zero();
    sources::glusterfs(source.cast(), errors);
    errors.extend(checks::if_set(source.endpoints_namespace(), |name| match name {
        "" => vec!["if the endpointnamespace is set, it must be a valid namespace name".into()],
        _ => dns1123_label(name),
    }));
}

fn iscsi(spec: PersistentVolumeSpec, name: &str, errors: &mut Vec<FieldError>) {
    let (source, start) = (spec.iscsi().or_zero(), errors.len());
    let portal = source.target_portal().at(source.trail().field("targetportal"));
    if source.initiator_name().is_some() && name.len() + ":".len() + portal.len() > 64 {
        errors.push(portal.invalid(
            "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.",
        ));
    }
    sources::iscsi(source.cast(), errors);
    errors.extend(require(source.secret_ref().get().map(|secret| secret.name())));
    // Here upstream doesn't say what a name must start with.
    const BAD_NAME: &str = "must be valid format";
    let about_names = errors[start..].iter_mut().filter(|error| error.detail.starts_with(BAD_NAME));
    about_names.for_each(|error| error.detail = BAD_NAME.into());
}

fn cinder(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let source = spec.cinder().or_zero();
    let secret =
        source.secret_ref().into_iter().flat_map(|secret| [secret.name(), secret.namespace()]);
    errors.extend(require([source.volume_id()].into_iter().chain(secret)));
}

fn azure_file(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let source = spec.azure_file().or_zero();
    errors.extend(require([source.secret_name(), source.share_name()]));
    errors.extend(require(source.secret_namespace()));
}

fn local(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let path = spec.local().or_zero().path();
    errors.extend(path.non_empty());
    sources::no_backsteps(path, errors);
    if spec.node_affinity().is_none() {
        errors.push(spec.node_affinity().required("Local volume requires node affinity"));
    }
}

fn storageos(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let source = spec.storageos().or_zero();
    sources::storageos(source.cast(), errors);
    errors.extend(require(source.secret_ref().get().map(|secret| secret.namespace())));
}

fn csi(spec: PersistentVolumeSpec, _: &str, errors: &mut Vec<FieldError>) {
    let source = spec.csi().or_zero();
    sources::csi_driver_name(source.driver(), errors);
    errors.extend(source.volume_handle().non_empty());
    // Upstream leaves out the secret for staging.
    let secrets = [
        source.controller_publish_secret_ref(),
        source.controller_expand_secret_ref(),
        source.node_publish_secret_ref(),
        source.node_expand_secret_ref(),
    ];
    for secret in secrets.into_iter().flatten() {
        errors.extend(checks::required(secret.name(), dns1123_subdomain));
        errors.extend(checks::required(secret.namespace(), dns1123_label));
    }
}
