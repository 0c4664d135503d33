//! The sources that name storage outside the cluster's objects, and the rules for paths.

use apimachinery::field::{FieldError, MAX_ECHOES};
use apimachinery::validation::dns1123_label;
use openapi::view::core_v1::{
    AWSElasticBlockStoreVolumeSource, AzureDiskVolumeSource, CephFSVolumeSource, FCVolumeSource,
    FlexVolumeSource, FlockerVolumeSource, GCEPersistentDiskVolumeSource, GitRepoVolumeSource,
    GlusterfsVolumeSource, HostPathVolumeSource, ISCSIVolumeSource, NFSVolumeSource,
    PhotonPersistentDiskVolumeSource, PortworxVolumeSource, QuobyteVolumeSource, RBDVolumeSource,
    ScaleIOVolumeSource, StorageOSVolumeSource, VsphereVirtualDiskVolumeSource,
};
use openapi::view::prelude::*;

use crate::kinds::common::rules::{Pattern, require};
use crate::kinds::core::checks;

pub fn has_backsteps(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

pub fn no_backsteps(path: Text<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(has_backsteps(&path).then(|| path.invalid("must not contain '..'")));
}

/// The rule for a path that must stay within a directory.
pub fn descending_path(path: &str) -> Vec<String> {
    let absolute = path.starts_with('/').then_some("must be a relative path");
    let climbing = has_backsteps(path).then_some("must not contain '..'");
    absolute.into_iter().chain(climbing).map(String::from).collect()
}

pub fn csi_driver_name(name: Text<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(checks::driver_name(name.trail(), &name));
}

pub fn host_path(source: HostPathVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    const TYPES: [&str; 8] = [
        "",
        "BlockDevice",
        "CharDevice",
        "Directory",
        "DirectoryOrCreate",
        "File",
        "FileOrCreate",
        "Socket",
    ];
    if let Some(missing) = source.path().non_empty() {
        return errors.push(missing);
    }
    no_backsteps(source.path(), errors);
    errors.extend(source.r#type().or_zero().one_of(&TYPES));
}

pub fn git_repo(source: GitRepoVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.repository().non_empty());
    errors.extend(source.directory().check(descending_path));
}

pub fn nfs(source: NFSVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(require([source.server(), source.path()]));
    if !source.path().starts_with('/') {
        errors.push(source.path().invalid("must be an absolute path"));
    }
}

pub fn gce(source: GCEPersistentDiskVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.pd_name().non_empty());
    errors.extend(partition(source.partition()));
}

pub fn aws(source: AWSElasticBlockStoreVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.volume_id().non_empty());
    errors.extend(partition(source.partition()));
}

fn partition(number: Int<'_>) -> Option<FieldError> {
    checks::in_range(number, 1..=255).filter(|_| number != 0)
}

pub fn iscsi(source: ISCSIVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.target_portal().non_empty());
    errors.extend(checks::required(source.iqn(), iscsi_name));
    errors.extend(checks::in_range(source.lun(), 0..=255));
    let uses_chap = source.chap_auth_discovery().value() || source.chap_auth_session().value();
    if uses_chap && source.secret_ref().is_none() {
        errors.push(source.secret_ref().required(""));
    }
    if let Some(name) = source.initiator_name().get() {
        errors.extend(name.at(source.trail().field("initiatorname")).check(iscsi_name));
    }
}

pub fn iscsi_name(name: &str) -> Vec<String> {
    static IQN: Pattern = Pattern::new(r"iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+$");
    static HEX: Pattern = Pattern::new("^(eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$");
    let pattern = match name.get(..3) {
        Some("iqn") => &IQN,
        Some("eui" | "naa") => &HEX,
        _ => return vec!["must be valid format starting with iqn, eui, or naa".into()],
    };
    Vec::from_iter((!pattern.is_match(name)).then(|| "must be valid format".into()))
}

pub fn fc(source: FCVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    let names = source.target_wwns();
    match (names.is_empty(), source.wwids().is_empty()) {
        (true, true) => {
            errors.push(names.required("must specify either targetWWNs or wwids, but not both"));
        }
        (false, false) => {
            errors.push(names.invalid("targetWWNs and wwids can not be specified simultaneously"));
        }
        _ => {}
    }
    if !names.is_empty() {
        errors.extend(match source.lun().get() {
            Some(lun) => checks::in_range(lun, 0..=255),
            None => Some(source.lun().required("lun is required if targetWWNs is specified")),
        });
    }
}

pub fn quobyte(source: QuobyteVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    const PAIRS: &str = "must be a host:port pair or multiple pairs separated by commas";
    static PAIR: Pattern = Pattern::new(r"^(\[[^\[\]]*\]|[^\[\]:]*):[^\[\]:]*$");
    let registry = source.registry();
    if registry.is_empty() {
        errors.push(registry.required(PAIRS));
    } else if source.tenant().len() > 64 {
        let why = "must be a UUID and may not exceed a length of 64 characters";
        errors.push(source.tenant().required(why));
    } else {
        let faults = registry.split(',').filter(|pair| !PAIR.is_match(pair));
        errors.extend(faults.take(MAX_ECHOES).map(|_| registry.invalid(PAIRS)));
    }
    errors.extend(source.volume().non_empty());
}

pub fn glusterfs(source: GlusterfsVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(require([source.endpoints(), source.path()]));
}

pub fn flocker(source: FlockerVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    let name = source.dataset_name();
    match (name.is_empty(), source.dataset_uuid().is_empty()) {
        (true, true) => {
            errors.push(source.required("one of datasetName and datasetUUID is required"));
        }
        (false, false) => {
            let why = "datasetName and datasetUUID can not be specified simultaneously";
            errors.push(FieldError::invalid(source.trail(), "resource", why));
        }
        _ => {}
    }
    errors.extend(name.contains('/').then(|| name.invalid("must not contain '/'")));
}

pub fn rbd(source: RBDVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.monitors().is_empty().then(|| source.monitors().required("")));
    errors.extend(source.image().non_empty());
}

pub fn cephfs(source: CephFSVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.monitors().is_empty().then(|| source.monitors().required("")));
}

pub fn flex(source: FlexVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.driver().non_empty());
    for (key, option) in source.options().iter() {
        let domain = format!(".{}", key.split('/').next().unwrap_or_default().to_lowercase());
        if domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io") {
            let why = "kubernetes.io and k8s.io namespaces are reserved";
            errors.push(FieldError::invalid(option.trail(), key, why));
        }
    }
}

pub fn azure_disk(source: AzureDiskVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    let (uri, kind) = (source.disk_uri(), source.kind().or_zero());
    errors.extend(require([source.disk_name(), uri]));
    errors.extend(source.caching_mode().or_zero().one_of(&["None", "ReadOnly", "ReadWrite"]));
    errors.extend(kind.one_of(&["Dedicated", "Managed", "Shared"]));
    let (start, form) = match kind.value() {
        "Managed" => (
            "/subscriptions/",
            "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        ),
        _ => (
            "https://",
            "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd",
        ),
    };
    errors.extend((!uri.starts_with(start)).then(|| uri.not_supported(&[form])));
}

pub fn vsphere(source: VsphereVirtualDiskVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.volume_path().non_empty());
}

pub fn photon(source: PhotonPersistentDiskVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.pd_id().non_empty());
}

pub fn portworx(source: PortworxVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.volume_id().non_empty());
}

pub fn scale_io(source: ScaleIOVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(require([source.gateway(), source.system(), source.volume_name()]));
}

pub fn storageos(source: StorageOSVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(checks::required(source.volume_name(), dns1123_label));
    errors.extend(checks::optional(source.volume_namespace(), dns1123_label));
    errors.extend(require(source.secret_ref().get().map(|secret| secret.name())));
}
