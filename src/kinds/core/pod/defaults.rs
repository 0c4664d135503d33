//! The defaults of a Pod's spec, and those that only a Pod itself gets.

use openapi::view::core_v1::{
    ContainerMut, HTTPGetActionMut, PodMut, PodSpecMut, PodStatusMut, ProbeMut,
};
use openapi::view::meta_v1::ObjectMetaMut;
use openapi::view::prelude::*;
use serde_json::json;

use super::parts::for_each_container;
use super::resources::{self, is_pod_level};
use crate::kinds::common::rules::Pattern;
use crate::kinds::core::resources::{can_overcommit, is_huge_pages, round_up};
use crate::kinds::core::volume;

pub fn apply_to_pod(mut pod: PodMut<'_>) {
    drop_retired_annotations(pod.metadata());
    align_pod_ips(pod.status());
    let mut spec = pod.spec();
    let uses_host_network = spec.view().host_network().value();
    let complete = |mut container: ContainerMut<'_>| {
        let limits = resources::amounts(container.view().resources().limits());
        for (name, limit) in limits {
            container.resources().requests().insert_default(&name, limit);
        }
        for mut port in container.ports().iter_mut().filter(|_| uses_host_network) {
            let number = port.view().container_port().value();
            port.host_port().set_default(number);
        }
    };
    spec.containers().iter_mut().for_each(complete);
    spec.init_containers().iter_mut().for_each(complete);
    complete_pod_resources(&mut spec);
    spec.enable_service_links().set_default(true);
    if spec.view().termination_grace_period_seconds().or_zero() < 0 {
        spec.termination_grace_period_seconds().set(1);
    }
    apply_to_spec(spec);
}

/// Init containers were once given in annotations, which upstream now drops as it decodes.
pub fn drop_retired_annotations(mut metadata: ObjectMetaMut<'_>) {
    metadata.annotations().retain(|key, _| {
        !matches!(
            key.split_once('/'),
            Some((
                "pod.alpha.kubernetes.io" | "pod.beta.kubernetes.io",
                "init-containers" | "init-container-statuses"
            ))
        )
    });
}

/// `podIP` is the first of `podIPs`, and wins where they differ.
fn align_pod_ips(mut status: PodStatusMut<'_>) {
    let single = status.view().pod_ip().to_string();
    match status.view().pod_ips().get(0).map(|first| first.ip().to_string()) {
        first if single.is_empty() => status.pod_ip().set(first),
        Some(first) if first == single => {}
        _ => status.pod_ips().set(json!([{"ip": single}])),
    }
}

fn complete_pod_resources(spec: &mut PodSpecMut<'_>) {
    let given = spec.view().resources().or_zero();
    if given.limits().is_empty() && given.requests().is_empty() {
        return;
    }
    let mut limits = resources::container_limits(spec.view());
    limits.retain(|name, _| is_huge_pages(name) && !given.requests().contains_key(name));
    let mut requests = resources::container_requests(spec.view());
    requests.retain(|name, _| is_pod_level(name) && can_overcommit(name));

    let mut own = spec.resources().get_or_insert();
    for (name, amount) in limits {
        own.limits().insert_default(&name, amount);
    }
    let limits = resources::amounts(own.view().limits());
    if !limits.is_empty() {
        for (name, amount) in requests.into_iter().chain(limits) {
            if is_pod_level(&name) {
                own.requests().insert_default(&name, amount);
            }
        }
    }
}

pub fn apply_to_spec(mut spec: PodSpecMut<'_>) {
    spec.dns_policy().set_default("ClusterFirst");
    spec.restart_policy().set_default("Always");
    spec.scheduler_name().set_default("default-scheduler");
    spec.security_context().get_or_insert();
    spec.termination_grace_period_seconds().set_default(30);

    // The deprecated field is another name for the same value.
    let alias = spec.view().service_account().to_string();
    spec.service_account_name().set_default(alias);
    let account = spec.view().service_account_name().to_string();
    spec.service_account().set(account);

    spec.volumes().iter_mut().for_each(volume::defaults::apply);
    for_each_container(&mut spec, apply_to_container);
    round_up(spec.overhead());
    if let Some(mut own) = spec.resources().get_mut() {
        round_up(own.limits());
        round_up(own.requests());
    }
}

fn apply_to_container(mut container: ContainerMut<'_>) {
    if container.view().image_pull_policy().is_empty() {
        let policy = if is_latest(&container.view().image()) { "Always" } else { "IfNotPresent" };
        container.image_pull_policy().set(policy);
    }
    container.termination_message_path().set_default("/dev/termination-log");
    container.termination_message_policy().set_default("File");
    for mut port in container.ports().iter_mut() {
        port.protocol().set_default("TCP");
    }
    for mut variable in container.env().iter_mut() {
        let Some(mut source) = variable.value_from().get_mut() else { continue };
        if let Some(mut field) = source.field_ref().get_mut() {
            field.api_version().set_default("v1");
        }
        if let Some(mut file) = source.file_key_ref().get_mut() {
            file.optional().set_default(false);
        }
    }
    round_up(container.resources().limits());
    round_up(container.resources().requests());
    apply_to_probe(container.liveness_probe().get_mut());
    apply_to_probe(container.readiness_probe().get_mut());
    apply_to_probe(container.startup_probe().get_mut());
    if let Some(mut lifecycle) = container.lifecycle().get_mut() {
        if let Some(mut handler) = lifecycle.post_start().get_mut() {
            apply_to_http_get(handler.http_get().get_mut());
        }
        if let Some(mut handler) = lifecycle.pre_stop().get_mut() {
            apply_to_http_get(handler.http_get().get_mut());
        }
    }
}

fn apply_to_probe(probe: Option<ProbeMut<'_>>) {
    let Some(mut probe) = probe else { return };
    probe.timeout_seconds().set_default(1);
    probe.period_seconds().set_default(10);
    probe.success_threshold().set_default(1);
    probe.failure_threshold().set_default(3);
    apply_to_http_get(probe.http_get().get_mut());
    if let Some(mut grpc) = probe.grpc().get_mut() {
        grpc.service().set_default("");
    }
}

fn apply_to_http_get(action: Option<HTTPGetActionMut<'_>>) {
    if let Some(mut action) = action {
        action.path().set_default("/");
        action.scheme().set_default("HTTP");
    }
}

/// Whether it is a valid reference whose tag is `latest`, as it is if it has no tag and no digest.
fn is_latest(image: &str) -> bool {
    static HOST: Pattern = Pattern::new(
        r"^([[:alnum:]]+(-+[[:alnum:]]+)*(\.[[:alnum:]]+(-+[[:alnum:]]+)*)*|\[[[:xdigit:]:]+\])(:\d+)?$",
    );
    static PATH: Pattern = Pattern::new("^[a-z0-9]+(([./]|__?|-+)[a-z0-9]+)*$");
    static DIGEST: Pattern =
        Pattern::new("^sha(256:[a-f0-9]{64}|384:[a-f0-9]{96}|512:[a-f0-9]{128})$");
    let name = match image.split_once(":latest@") {
        Some((name, digest)) if DIGEST.is_match(digest) => name,
        _ => image.strip_suffix(":latest").unwrap_or(image),
    };
    let is_image_id = image.len() == 64 && image.bytes().all(|byte| byte.is_ascii_hexdigit());
    let path = match name.split_once('/') {
        Some((host, path)) if HOST.is_match(host) => path,
        _ => name,
    };
    !is_image_id && path.len() <= 255 && PATH.is_match(path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_valid_reference_can_be_the_latest() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (image, expected) in [
            ("nginx", true),
            ("nginx:latest", true),
            ("Registry.example:5000/a/b__c", true),
            (&format!("nginx:latest@{digest}"), true),
            (&format!("nginx@{digest}"), false),
            ("nginx:1.29", false),
            ("localhost:5000", false),
            ("Nginx", false),
            ("${IMAGE}", false),
            ("", false),
        ] {
            assert_eq!(super::is_latest(image), expected, "{image}");
        }
    }
}
