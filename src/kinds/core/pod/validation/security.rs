//! The security contexts of a Pod and of its containers.

use std::collections::HashSet;

use apimachinery::field::{FieldError, MAX_ECHOES};
use openapi::view::core_v1::{Container, PodSpec};
use openapi::view::prelude::*;

use super::{os, profiles};
use crate::kinds::common::rules::{Pattern, forbid};
use crate::kinds::core::checks;
use crate::kinds::core::pod::parts::all_containers;

/// A fault for each of these that is no id of a user or a group.
pub fn id_errors<'a>(ids: impl IntoIterator<Item = Int<'a>>) -> impl Iterator<Item = FieldError> {
    ids.into_iter().filter_map(|id| checks::in_range(id, 0..=i32::MAX.into()))
}

fn has_user_namespace(spec: PodSpec<'_>) -> bool {
    spec.host_users().value() == Some(false)
}

fn choice<'a>(field: Opt<'a, Text<'a>>, supported: &[&str]) -> Option<FieldError> {
    field.get()?.one_of(supported)
}

pub fn validate_pod_context(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let context = spec.security_context().or_zero();
    let ids = [context.fs_group(), context.run_as_user(), context.run_as_group()];
    errors.extend(id_errors(ids.into_iter().flatten().chain(context.supplemental_groups())));
    let shares = spec.share_process_namespace().or_zero();
    if shares.value() && spec.host_pid().value() {
        let why = "ShareProcessNamespace and HostPID cannot both be enabled";
        errors.push(shares.at(context.trail().field("shareProcessNamespace")).invalid(why));
    }
    validate_sysctls(spec, errors);
    errors.extend(choice(context.fs_group_change_policy(), &["Always", "OnRootMismatch"]));
    profiles::validate_seccomp(context.seccomp_profile(), errors);
    os::validate_windows_options(context.windows_options().or_zero(), errors);
    profiles::validate_app_armor(context.app_armor_profile(), errors);
    errors.extend(choice(context.supplemental_groups_policy(), &["Merge", "Strict"]));
    errors.extend(choice(context.se_linux_change_policy(), &["Recursive"]));
}

fn validate_sysctls(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    static NAME: Pattern =
        Pattern::new(r"^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$");
    static OF_IPC: Pattern = Pattern::new(
        r"^(fs[./]mqueue[./]|kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$)",
    );
    let mut names = HashSet::new();
    for name in spec.security_context().or_zero().sysctls().iter().map(|each| each.name()) {
        if name.is_empty() {
            errors.push(name.required(""));
        } else if name.len() > 253 || !NAME.is_match(&name) {
            let why = format!("must have at most 253 characters and match regex {}", NAME.source);
            errors.push(name.invalid(why));
        } else if !names.insert(name.value()) {
            errors.push(name.duplicate());
        }
        if spec.host_network().value() && (name.starts_with("net.") || name.starts_with("net/")) {
            errors.push(name.invalid("may not be specified when 'hostNetwork' is true"));
        } else if spec.host_ipc().value() && OF_IPC.is_match(&name) {
            errors.push(name.invalid("may not be specified when 'hostIPC' is true"));
        }
    }
}

pub fn validate_container_context(
    container: Container<'_>,
    spec: PodSpec<'_>,
    errors: &mut Vec<FieldError>,
) {
    let Some(context) = container.security_context().get() else { return };
    errors.extend(id_errors(context.run_as_user().into_iter().chain(context.run_as_group())));
    errors.extend(choice(context.proc_mount(), &["Default", "Unmasked"]));
    if context.proc_mount().value() == Some("Unmasked") && !has_user_namespace(spec) {
        errors.push(context.proc_mount().invalid("`hostUsers` must be false to use `Unmasked`"));
    }
    profiles::validate_seccomp(context.seccomp_profile(), errors);
    if context.allow_privilege_escalation().value() == Some(false) {
        let conflict = |what: &str| {
            context.invalid(format!("cannot set `allowPrivilegeEscalation` to false and {what}"))
        };
        if context.privileged().value() == Some(true) {
            errors.push(conflict("`privileged` to true"));
        }
        let added = context.capabilities().or_zero().add().values();
        let admin = added.filter(|name| *name == "CAP_SYS_ADMIN").take(MAX_ECHOES);
        errors.extend(admin.map(|_| conflict("`capabilities.Add` CAP_SYS_ADMIN")));
    }
    os::validate_windows_options(context.windows_options().or_zero(), errors);
    profiles::validate_app_armor(context.app_armor_profile(), errors);
}

pub fn validate_user_namespace(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    const WHY: &str = "when `hostUsers` is false";
    if has_user_namespace(spec) {
        errors.extend(forbid(spec.host_network(), WHY));
        errors.extend(forbid(spec.host_pid().at(spec.trail().field("HostPID")), WHY));
        errors.extend(forbid(spec.host_ipc().at(spec.trail().field("HostIPC")), WHY));
        errors.extend(all_containers(spec).filter_map(|each| forbid(each.volume_devices(), WHY)));
    }
}
