//! The fields whose feature gates are off in 1.34. They are dropped without a word.

use std::collections::HashSet;

use openapi::view::core_v1::{ContainerStatusMut, PodSpecMut, PodStatusMut};
use openapi::view::prelude::*;

use super::parts::{for_each_container, is_sidecar};

pub fn drop_from_spec(mut spec: PodSpecMut<'_>) {
    spec.hostname_override().clear();
    let volumes = spec.view().volumes().iter();
    let images: HashSet<_> =
        volumes.filter(|each| each.image().is_some()).map(|each| each.name().to_string()).collect();
    spec.volumes().retain(|volume| volume.image().is_none());
    for mut volume in spec.volumes().iter_mut() {
        let Some(mut projected) = volume.projected().get_mut() else { continue };
        for mut source in projected.sources().iter_mut() {
            source.cluster_trust_bundle().clear();
            source.pod_certificate().clear();
        }
    }

    for mut container in spec.init_containers().iter_mut().filter(|each| !is_sidecar(each.view())) {
        container.restart_policy().clear();
    }
    spec.containers().iter_mut().for_each(|mut each| each.restart_policy().clear());
    spec.ephemeral_containers().iter_mut().for_each(|mut each| each.restart_policy().clear());
    for_each_container(&mut spec, |mut container| {
        container.restart_policy_rules().clear();
        container.volume_mounts().retain(|mount| !images.contains(&*mount.name()));
        for mut variable in container.env().iter_mut() {
            if let Some(mut source) = variable.value_from().get_mut() {
                source.file_key_ref().clear();
            }
        }
        if let Some(mut lifecycle) = container.lifecycle().get_mut()
            && lifecycle.view().stop_signal().is_some()
        {
            lifecycle.stop_signal().clear();
            if lifecycle.view().is_unset() {
                container.lifecycle().clear();
            }
        }
    });
}

pub fn drop_from_status(mut status: PodStatusMut<'_>) {
    let drop_health = |mut each: ContainerStatusMut<'_>| each.allocated_resources_status().clear();
    status.extended_resource_claim_status().clear();
    status.init_container_statuses().iter_mut().for_each(drop_health);
    status.container_statuses().iter_mut().for_each(drop_health);
    status.ephemeral_container_statuses().iter_mut().for_each(drop_health);
}
