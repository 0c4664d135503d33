//! The defaults of volume sources.

use openapi::view::core_v1::{
    AzureDiskVolumeSourceMut, DownwardAPIVolumeFileMut, HostPathVolumeSourceMut,
    ISCSIVolumeSourceMut, RBDVolumeSourceMut, ScaleIOVolumeSourceMut, VolumeMut,
};
use openapi::view::prelude::*;

use crate::kinds::core::claim;

const FILE_MODE: i32 = 0o644;
const TOKEN_SECONDS: i32 = 3600;

pub fn apply(mut volume: VolumeMut<'_>) {
    if volume.view().set_fields().all(|(field, _)| field == "name") {
        volume.empty_dir().get_or_insert();
    }
    volume.host_path().get_mut().into_iter().for_each(host_path);
    volume.iscsi().get_mut().into_iter().for_each(iscsi);
    volume.rbd().get_mut().into_iter().for_each(rbd);
    volume.azure_disk().get_mut().into_iter().for_each(azure_disk);
    volume.scale_io().get_mut().into_iter().for_each(scale_io);
    if let Some(mut secret) = volume.secret().get_mut() {
        secret.default_mode().set_default(FILE_MODE);
    }
    if let Some(mut config_map) = volume.config_map().get_mut() {
        config_map.default_mode().set_default(FILE_MODE);
    }
    if let Some(mut downward) = volume.downward_api().get_mut() {
        downward.default_mode().set_default(FILE_MODE);
        downward.items().iter_mut().for_each(downward_file);
    }
    if let Some(mut projected) = volume.projected().get_mut() {
        projected.default_mode().set_default(FILE_MODE);
        for mut source in projected.sources().iter_mut() {
            if let Some(mut downward) = source.downward_api().get_mut() {
                downward.items().iter_mut().for_each(downward_file);
            }
            if let Some(mut token) = source.service_account_token().get_mut() {
                token.expiration_seconds().set_default(TOKEN_SECONDS);
            }
        }
    }
    if let Some(mut ephemeral) = volume.ephemeral().get_mut()
        && let Some(mut template) = ephemeral.volume_claim_template().get_mut()
    {
        claim::spec::default_spec(template.spec());
    }
}

fn downward_file(mut file: DownwardAPIVolumeFileMut<'_>) {
    if let Some(mut field) = file.field_ref().get_mut() {
        field.api_version().set_default("v1");
    }
}

pub fn host_path(mut source: HostPathVolumeSourceMut<'_>) {
    source.r#type().set_default("");
}

pub fn iscsi(mut source: ISCSIVolumeSourceMut<'_>) {
    source.iscsi_interface().set_default("default");
}

pub fn rbd(mut source: RBDVolumeSourceMut<'_>) {
    source.pool().set_default("rbd");
    source.user().set_default("admin");
    source.keyring().set_default("/etc/ceph/keyring");
}

pub fn azure_disk(mut source: AzureDiskVolumeSourceMut<'_>) {
    source.caching_mode().set_default("ReadWrite");
    source.fs_type().set_default("ext4");
    source.read_only().set_default(false);
    source.kind().set_default("Shared");
}

pub fn scale_io(mut source: ScaleIOVolumeSourceMut<'_>) {
    source.storage_mode().set_default("ThinProvisioned");
    source.fs_type().set_default("xfs");
}
