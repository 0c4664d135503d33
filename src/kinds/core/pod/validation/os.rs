//! What depends on the operating system, which mostly means Windows.

use apimachinery::field::FieldError;
use apimachinery::validation::dns1123_subdomain;
use openapi::view::core_v1::{Container, PodSpec, WindowsSecurityContextOptions};
use openapi::view::prelude::*;

use crate::kinds::common::rules::{Pattern, forbid};
use crate::kinds::core::checks;
use crate::kinds::core::pod::parts::all_containers;

/// Fields of the Pod's security context and of its spec, which upstream keeps in one struct.
const LINUX_POD_FIELDS: [&str; 15] = [
    "appArmorProfile",
    "seLinuxOptions",
    "hostUsers",
    "hostPID",
    "hostIPC",
    "seccompProfile",
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "shareProcessNamespace",
    "runAsUser",
    "runAsGroup",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "seLinuxChangePolicy",
];

const LINUX_CONTAINER_FIELDS: [&str; 10] = [
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
    "runAsUser",
    "runAsGroup",
];

pub fn validate(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let Some(os) = spec.os().get() else { return };
    let pod_context = spec.security_context().or_zero();
    let contexts = all_containers(spec).map(|each| each.security_context().or_zero());
    match os.name().value() {
        "" => errors.push(os.name().required("")),
        "linux" => {
            let options = contexts.map(|context| context.windows_options());
            let options = [pod_context.windows_options()].into_iter().chain(options);
            let why = "windows options cannot be set for a linux pod";
            errors.extend(options.filter_map(|each| forbid(each, why)));
        }
        "windows" => {
            let set = pod_context.set_fields().chain(spec.set_fields());
            forbid_on_windows(&LINUX_POD_FIELDS, set.collect(), errors);
            for context in contexts {
                forbid_on_windows(&LINUX_CONTAINER_FIELDS, context.set_fields().collect(), errors);
            }
        }
        _ => errors.push(os.name().at(os.trail()).not_supported(&["linux", "windows"])),
    }
}

fn forbid_on_windows(fields: &[&str], set: Vec<(&str, Trail<'_>)>, errors: &mut Vec<FieldError>) {
    let found = fields.iter().filter_map(|field| set.iter().find(|(name, _)| name == field));
    let why = "cannot be set for a windows pod";
    errors.extend(found.map(|(_, path)| FieldError::forbidden(*path, why)));
}

pub fn validate_host_process(spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let of_pod =
        spec.security_context().or_zero().windows_options().or_zero().host_process().value();
    let (mut any, mut all) = (false, true);
    for context in all_containers(spec).map(Container::security_context) {
        let own = context.or_zero().windows_options().or_zero().host_process();
        if let Some(of_pod) = of_pod.filter(|of_pod| own.value() == Some(!of_pod)) {
            errors.push(own.invalid(format!(
                "pod hostProcess value must be identical if both are specified, was {of_pod}"
            )));
        }
        let is_host_process = own.value().or(of_pod) == Some(true);
        (any, all) = (any || is_host_process, all && is_host_process);
    }
    if any && !all {
        let why = "If pod contains any hostProcess containers then all containers must be \
            HostProcess containers";
        errors.push(FieldError::invalid(spec.trail(), "", why));
    }
    if any && !spec.host_network().value() {
        let why = "hostNetwork must be true if pod contains any hostProcess containers";
        errors.push(spec.host_network().invalid(why));
    }
}

pub fn validate_windows_options(
    options: WindowsSecurityContextOptions<'_>,
    errors: &mut Vec<FieldError>,
) {
    if let Some(name) = options.gmsa_credential_spec_name().get() {
        errors.extend(name.check(dns1123_subdomain));
    }
    if let Some(credentials) = options.gmsa_credential_spec().get() {
        if credentials.is_empty() {
            errors.push(credentials.invalid("gmsaCredentialSpec cannot be an empty string"));
        } else if credentials.len() > 64 << 10 {
            errors.push(credentials.invalid("gmsaCredentialSpec size must be under 64 KiB"));
        }
    }
    errors.extend(checks::if_set(options.run_as_user_name(), user_name));
}

/// `USER` or `DOMAIN\USER`.
fn user_name(name: &str) -> Vec<String> {
    static NET_BIOS: Pattern = Pattern::new(r#"^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$"#);
    static DNS_LABEL: Pattern = Pattern::new("^[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?$");
    let (domain, user) = name.split_once('\\').map_or((None, name), |(a, b)| (Some(a), b));
    let is_domain = |domain: &str| {
        NET_BIOS.is_match(domain) || domain.split('.').all(|label| DNS_LABEL.is_match(label))
    };
    let of_whole = [
        (name.is_empty(), " cannot be an empty string"),
        (name.contains(|c: char| c.is_ascii_control()), " cannot contain control characters"),
        (user.contains('\\'), " cannot contain more than one backslash"),
    ];
    let of_parts = [
        (domain.is_some_and(|it| it.len() >= 256), "'s Domain length must be under 256 characters"),
        (!domain.is_none_or(is_domain), "'s Domain doesn't match the NetBios nor the DNS format"),
        (user.is_empty(), "'s User cannot be empty"),
        (user.len() > 104, "'s User length must not be longer than 104 characters"),
        (
            !user.is_empty() && user.trim_matches(['.', ' ']).is_empty(),
            "'s User cannot contain only periods or spaces",
        ),
        (
            user.contains(|c| r#""/\:;|=,+*?<>@[]"#.contains(c)),
            r#"'s User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ];
    let message = |(is_broken, why): (bool, &str)| is_broken.then(|| format!("runAsUserName{why}"));
    match of_whole.into_iter().find_map(message) {
        Some(fault) => vec![fault],
        None => of_parts.into_iter().filter_map(message).collect(),
    }
}
