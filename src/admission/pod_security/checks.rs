//! The Pod security standards, in the order in which upstream reports on them.

use std::collections::BTreeSet;

use apimachinery::go::quote;
use openapi::view::core_v1::{
    Container, LifecycleHandler, PodSpec, PodTemplateSpec, SecurityContext,
};
use openapi::view::prelude::*;

use super::findings::{Findings, named, plural, quoted, uses};
use super::policy::{Level, Standard};
use crate::kinds::core::pod::parts::{all_containers, is_windows};
use crate::kinds::core::pod::validation::profiles::{APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP};

/// A reason, and the details.
pub type Violation = (&'static str, String);

const DEFAULT_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// This and the next name the minor version since which each is allowed.
const SAFE_SYSCTLS: [(&str, i64); 12] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.tcp_wmem", 32),
];

const SE_LINUX_TYPES: [(&str, i64); 5] = [
    ("", 0),
    ("container_engine_t", 31),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_t", 0),
];

const SAFE_VOLUMES: [&str; 8] = [
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub fn violations(standard: Standard, pod: PodTemplateSpec<'_>) -> Vec<Violation> {
    if standard.level == Level::Privileged {
        return Vec::new();
    }
    let (spec, minor) = (pod.spec(), standard.minor.unwrap_or(i64::MAX));
    let restricted_since = |since| standard.level == Level::Restricted && minor >= since;
    // The rules about Linux have spared Windows Pods since 1.25.
    let for_linux_since = |since| restricted_since(since) && !(is_windows(spec) && minor >= 25);
    // A rule of the baseline gives way to the stricter one on the same subject.
    let checks: [(bool, &dyn Fn() -> Option<Violation>); _] = [
        (true, &|| app_armor(pod)),
        (!restricted_since(22), &|| added_capabilities(spec)),
        (true, &|| host_namespaces(spec)),
        (!restricted_since(0), &|| host_paths(spec)),
        (true, &|| host_ports(spec)),
        (minor >= 34, &|| probe_hosts(spec)),
        (true, &|| privileged(spec)),
        (true, &|| proc_mount(spec)),
        (true, &|| se_linux(spec, minor)),
        (minor < 19, &|| seccomp_annotations(pod)),
        (minor >= 19 && !restricted_since(19), &|| unconfined_seccomp(spec)),
        (true, &|| sysctls(spec, minor)),
        (true, &|| host_process(spec)),
        (for_linux_since(8), &|| privilege_escalation(spec)),
        (for_linux_since(22), &|| kept_capabilities(spec)),
        (restricted_since(0), &|| volume_types(spec)),
        (restricted_since(0), &|| non_root(spec)),
        (restricted_since(23), &|| root_user(spec)),
        (for_linux_since(19), &|| unconfined_seccomp(spec).or_else(|| missing_seccomp(spec))),
    ];
    checks.into_iter().filter(|(applies, _)| *applies).filter_map(|(_, check)| check()).collect()
}

fn is_allowed(list: &[(&str, i64)], name: &str, minor: i64) -> bool {
    list.iter().any(|(each, since)| *each == name && minor >= *since)
}

fn is_confined_by(annotation: &str) -> bool {
    annotation == "runtime/default" || annotation.starts_with("localhost/")
}

fn unconfined(r#type: Text<'_>) -> Option<Text<'_>> {
    Some(r#type).filter(|it| !matches!(it.value(), "" | "Localhost" | "RuntimeDefault"))
}

fn app_armor(pod: PodTemplateSpec<'_>) -> Option<Violation> {
    let fields =
        Findings::in_pod(pod.spec(), |it| unconfined(it.app_armor_profile().or_zero().r#type()));
    let annotations = pod.metadata().annotations().iter().filter(|(key, value)| {
        key.starts_with(APP_ARMOR) && !value.is_empty() && !is_confined_by(value)
    });
    let annotations: Vec<_> =
        annotations.map(|(key, it)| format!("{key}={}", quote(&it))).collect();
    let by_annotation = (!annotations.is_empty()).then(|| plural("annotation", annotations.len()));
    let who = Vec::from_iter(fields.iter().map(Findings::who).chain(by_annotation)).join(" and ");
    let values = Vec::from_iter(fields.into_iter().flat_map(|it| it.values).chain(annotations));
    let reason = match values.len() {
        0 => return None,
        1 => "forbidden AppArmor profile",
        _ => "forbidden AppArmor profiles",
    };
    Some((reason, format!("{who} must not set AppArmor profile type to {}", quoted(values))))
}

fn capabilities_beyond(spec: PodSpec<'_>, allowed: &[&str]) -> Option<String> {
    let found = Findings::in_contexts(spec, |context| {
        context.capabilities().or_zero().add().values().filter(|name| !allowed.contains(name))
    })?;
    let (who, names) = (found.who(), quoted(&found.values));
    Some(format!("{who} must not include {names} in securityContext.capabilities.add"))
}

fn added_capabilities(spec: PodSpec<'_>) -> Option<Violation> {
    Some(("non-default capabilities", capabilities_beyond(spec, &DEFAULT_CAPABILITIES)?))
}

fn kept_capabilities(spec: PodSpec<'_>) -> Option<Violation> {
    let keeping = containers_where(spec, |it| !it.capabilities().or_zero().drop().contains("ALL"));
    let keeping =
        keeping.map(|who| format!(r#"{who} must set securityContext.capabilities.drop=["ALL"]"#));
    let details = keeping.into_iter().chain(capabilities_beyond(spec, &["NET_BIND_SERVICE"]));
    joined("unrestricted capabilities", details, "; ")
}

fn joined(
    reason: &'static str,
    details: impl Iterator<Item = String>,
    separator: &str,
) -> Option<Violation> {
    let details: Vec<_> = details.collect();
    (!details.is_empty()).then(|| (reason, details.join(separator)))
}

/// Names the containers whose security context `is_bad`.
fn containers_where(
    spec: PodSpec<'_>,
    is_bad: impl Fn(SecurityContext<'_>) -> bool,
) -> Option<String> {
    Some(Findings::in_contexts(spec, |context| is_bad(context).then_some(""))?.who())
}

/// The same, for the Pod's own context too.
fn setters_where(
    spec: PodSpec<'_>,
    is_bad: impl Fn(SecurityContext<'_>) -> bool,
) -> Option<String> {
    Some(Findings::in_pod(spec, |context| is_bad(context).then_some(""))?.who())
}

fn host_namespaces(spec: PodSpec<'_>) -> Option<Violation> {
    let flags =
        [("Network", spec.host_network()), ("PID", spec.host_pid()), ("IPC", spec.host_ipc())];
    let shared = flags.into_iter().filter(|(_, flag)| flag.value());
    joined("host namespaces", shared.map(|(name, _)| format!("host{name}=true")), ", ")
}

fn host_paths(spec: PodSpec<'_>) -> Option<Violation> {
    let volumes = spec.volumes().iter().filter(|volume| volume.host_path().is_some());
    let names: Vec<_> = volumes.map(|volume| volume.name()).collect();
    (!names.is_empty()).then(|| ("hostPath volumes", named("volume", names)))
}

fn host_ports(spec: PodSpec<'_>) -> Option<Violation> {
    let found = Findings::in_containers(spec, |container| {
        container.ports().iter().map(|port| port.host_port()).filter(|number| *number != 0)
    })?;
    let (who, verb) = (found.who(), uses(found.containers.len()));
    let (noun, numbers) = (plural("hostPort", found.values.len()), Vec::from_iter(found.values));
    Some(("hostPort", format!("{who} {verb} {noun} {}", numbers.join(", "))))
}

fn probe_hosts(spec: PodSpec<'_>) -> Option<Violation> {
    const REASON: &str = "probe or lifecycle host";
    let mut found = Findings::in_containers(spec, |it: Container<'_>| {
        let probes = [it.liveness_probe(), it.readiness_probe(), it.startup_probe()];
        let hooks = [it.lifecycle().or_zero().post_start(), it.lifecycle().or_zero().pre_stop()];
        let probes = probes.into_iter().flatten().map(Struct::cast::<LifecycleHandler>);
        let handlers = probes.chain(hooks.into_iter().flatten());
        handlers
            .flat_map(|each| [each.http_get().or_zero().host(), each.tcp_socket().or_zero().host()])
            .filter(|host| !host.is_empty())
    })?;
    found.containers.sort_unstable();
    let verb = uses(found.containers.len());
    Some((REASON, format!("{} {verb} {}", found.who(), named(REASON, &found.values))))
}

fn privileged(spec: PodSpec<'_>) -> Option<Violation> {
    let who = containers_where(spec, |context| context.privileged().value() == Some(true))?;
    Some(("privileged", format!("{who} must not set securityContext.privileged=true")))
}

fn proc_mount(spec: PodSpec<'_>) -> Option<Violation> {
    let found =
        Findings::in_contexts(spec, |it| it.proc_mount().value().filter(|it| *it != "Default"))?;
    let (who, values) = (found.who(), quoted(&found.values));
    Some(("procMount", format!("{who} must not set securityContext.procMount to {values}")))
}

fn se_linux(spec: PodSpec<'_>, minor: i64) -> Option<Violation> {
    fn forbidden_type(context: SecurityContext<'_>, minor: i64) -> Option<Text<'_>> {
        let r#type = context.se_linux_options().or_zero().r#type();
        (!is_allowed(&SE_LINUX_TYPES, &r#type, minor)).then_some(r#type)
    }
    let has_user = |it: SecurityContext<'_>| !it.se_linux_options().or_zero().user().is_empty();
    let has_role = |it: SecurityContext<'_>| !it.se_linux_options().or_zero().role().is_empty();
    let who = setters_where(spec, |it| {
        forbidden_type(it, minor).is_some() || has_user(it) || has_role(it)
    })?;
    let parts = [
        Findings::in_pod(spec, |it| forbidden_type(it, minor)).map(|it| named("type", &it.values)),
        setters_where(spec, has_user).map(|_| "user may not be set".into()),
        setters_where(spec, has_role).map(|_| "role may not be set".into()),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join("; ");
    Some(("seLinuxOptions", format!("{who} set forbidden securityContext.seLinuxOptions: {parts}")))
}

fn seccomp_annotations(pod: PodTemplateSpec<'_>) -> Option<Violation> {
    let keys = all_containers(pod.spec()).map(|each| format!("{CONTAINER_SECCOMP}{}", each.name()));
    let forbidden = keys.chain([POD_SECCOMP.into()]).filter_map(|key| {
        let value = pod.metadata().annotations().get(&key)?;
        (!is_confined_by(&value) && value != "docker/default")
            .then(|| format!("{key}={}", quote(&value)))
    });
    let forbidden = Vec::from_iter(BTreeSet::from_iter(forbidden));
    let noun = plural("annotation", forbidden.len());
    (!forbidden.is_empty())
        .then(|| ("seccompProfile", format!("forbidden {noun} {}", forbidden.join(", "))))
}

fn unconfined_seccomp(spec: PodSpec<'_>) -> Option<Violation> {
    let found = Findings::in_pod(spec, |it| unconfined(it.seccomp_profile().or_zero().r#type()))?;
    let (who, types) = (found.who(), quoted(&found.values));
    Some((
        "seccompProfile",
        format!("{who} must not set securityContext.seccompProfile.type to {types}"),
    ))
}

fn missing_seccomp(spec: PodSpec<'_>) -> Option<Violation> {
    let is_inherited = spec.security_context().or_zero().seccomp_profile().is_some();
    let who = containers_where(spec, |it| !is_inherited && it.seccomp_profile().is_none())?;
    let field = "securityContext.seccompProfile.type";
    Some((
        "seccompProfile",
        format!(r#"pod or {who} must set {field} to "RuntimeDefault" or "Localhost""#),
    ))
}

fn sysctls(spec: PodSpec<'_>, minor: i64) -> Option<Violation> {
    let names = spec.security_context().or_zero().sysctls().iter().map(|it| it.name().to_string());
    joined("forbidden sysctls", names.filter(|name| !is_allowed(&SAFE_SYSCTLS, name, minor)), ", ")
}

fn host_process(spec: PodSpec<'_>) -> Option<Violation> {
    let who = setters_where(spec, |it| {
        it.windows_options().or_zero().host_process().value() == Some(true)
    })?;
    Some((
        "hostProcess",
        format!("{who} must not set securityContext.windowsOptions.hostProcess=true"),
    ))
}

fn privilege_escalation(spec: PodSpec<'_>) -> Option<Violation> {
    let who = containers_where(spec, |it| it.allow_privilege_escalation().value() != Some(false))?;
    let detail = format!("{who} must set securityContext.allowPrivilegeEscalation=false");
    Some(("allowPrivilegeEscalation != false", detail))
}

fn volume_types(spec: PodSpec<'_>) -> Option<Violation> {
    let restricted = spec.volumes().iter().filter_map(|volume| {
        let (source, _) = volume.set_fields().find(|(field, _)| *field != "name")?;
        (!SAFE_VOLUMES.contains(&source)).then(|| (volume.name(), source))
    });
    let (names, types): (Vec<_>, BTreeSet<_>) = restricted.unzip();
    let (verb, types) = (uses(names.len()), named("restricted volume type", types));
    (!names.is_empty())
        .then(|| ("restricted volume types", format!("{} {verb} {types}", named("volume", names))))
}

fn non_root(spec: PodSpec<'_>) -> Option<Violation> {
    const FIELD: &str = "securityContext.runAsNonRoot";
    let is_inherited = spec.security_context().or_zero().run_as_non_root().is_some();
    let detail = match setters_where(spec, |it| it.run_as_non_root().value() == Some(false)) {
        Some(who) => format!("{who} must not set {FIELD}=false"),
        None => {
            let who = containers_where(spec, |it| !is_inherited && it.run_as_non_root().is_none())?;
            format!("pod or {who} must set {FIELD}=true")
        }
    };
    Some(("runAsNonRoot != true", detail))
}

fn root_user(spec: PodSpec<'_>) -> Option<Violation> {
    let who = setters_where(spec, |context| context.run_as_user().value() == Some(0))?;
    Some(("runAsUser=0", format!("{who} must not set runAsUser=0")))
}
