//! Advice on a valid Pod or template, in upstream's order.

use std::collections::{HashMap, HashSet};

use apimachinery::field::MAX_ECHOES;
use apimachinery::go::quote;
use apimachinery::validation::dns1123_label;
use openapi::view::core_v1::{Container, ContainerPort, Pod, PodSpec, PodTemplateSpec};
use openapi::view::meta_v1::LabelSelector;
use openapi::view::prelude::*;

use super::parts::{affinity_terms, all_containers, pod_affinities};
use super::validation::profiles::{
    APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP, annotation_of, app_armor_field,
};
use crate::kinds::core::addresses::ip_warning;
use crate::kinds::core::node::labels;
use crate::kinds::core::node_selector::{self, Term};
use crate::kinds::core::resources::fractional_bytes;
use crate::kinds::core::volume;

const IN_BYTES: [&str; 2] = ["memory", "ephemeral-storage"];

/// Annotations that no longer work: the minor version since which, and the field to use.
const RETIRED_ANNOTATIONS: [(&str, u8, &str); 3] = [
    ("scheduler.alpha.kubernetes.io/critical-pod", 16, "priorityClassName"),
    ("security.alpha.kubernetes.io/sysctls", 11, "sysctls"),
    ("security.alpha.kubernetes.io/unsafe-sysctls", 11, "sysctls"),
];

/// The warning about a name that would make a bad host name. `usage` says where it ends up.
pub fn for_name(name: &str, usage: &str) -> Option<String> {
    let faults = dns1123_label(name);
    (!faults.is_empty()).then(|| {
        format!(
            "metadata.name: this is used in {usage}, which can result in surprising behavior; \
             a DNS label is recommended: [{}]",
            faults.join(" ")
        )
    })
}

pub fn for_pod(pod: Pod<'_>) -> Vec<String> {
    let mut warnings = Vec::from_iter(for_name(&pod.metadata().name(), "the Pod's hostname"));
    add(pod.cast(), false, &mut warnings);
    warnings
}

pub fn for_template(template: PodTemplateSpec<'_>) -> Vec<String> {
    let mut warnings = Vec::new();
    add(template, true, &mut warnings);
    warnings
}

pub fn app_armor_annotation(annotation: Text<'_>) -> String {
    format!(
        r#"{}: deprecated since v1.30; use the "appArmorProfile" field instead"#,
        annotation.trail()
    )
}

fn retired(annotation: Text<'_>, since: u8, field: &str) -> String {
    format!(
        r#"{}: non-functional in v1.{since}+; use the "{field}" field instead"#,
        annotation.trail()
    )
}

fn null_selector<'a>(selector: Opt<'a, LabelSelector<'a>>) -> Option<String> {
    let path = selector.trail();
    selector.is_none().then(|| format!("{path}: a null labelSelector results in matching no pod"))
}

fn duplicates<'a>(what: &str, texts: impl Iterator<Item = Text<'a>>, warnings: &mut Vec<String>) {
    let mut seen = HashSet::new();
    for text in texts.filter(|text| !seen.insert(text.value())) {
        warnings.push(format!("{}: duplicate {what} {}", text.trail(), quote(&text)));
    }
}

fn add(pod: PodTemplateSpec<'_>, is_template: bool, warnings: &mut Vec<String>) {
    let (spec, annotations) = (pod.spec(), pod.metadata().annotations());
    node_labels(spec, warnings);
    for (key, since, field) in RETIRED_ANNOTATIONS {
        warnings.extend(annotations.get(key).map(|each| retired(each, since, field)));
    }
    volume::warnings::add(spec.volumes(), warnings);
    duplicates("ip", spec.host_aliases().iter().map(|alias| alias.ip()), warnings);
    let secrets = spec.image_pull_secrets().iter().map(|secret| secret.name());
    duplicates("name", secrets.clone(), warnings);
    for name in secrets.filter(|name| name.is_empty()) {
        warnings.push(format!(r#"{}: invalid empty name """#, name.trail()));
    }
    warnings
        .extend(IN_BYTES.iter().filter_map(|name| fractional_bytes(spec.overhead().get(name)?)));

    let pod_context = spec.security_context().or_zero();
    let seccomp = |annotation| retired(annotation, 27, "seccompProfile");
    if pod_context.seccomp_profile().is_none() {
        warnings.extend(annotations.get(POD_SECCOMP).map(seccomp));
    }
    for container in all_containers(spec) {
        let context = container.security_context().or_zero();
        if context.seccomp_profile().is_none() {
            warnings.extend(annotation_of(annotations, CONTAINER_SECCOMP, container).map(seccomp));
        }
        // A Pod is warned as its annotations become fields.
        if let Some(annotation) = annotation_of(annotations, APP_ARMOR, container)
            && is_template
            && context.app_armor_profile().is_none()
            && app_armor_field(&annotation).as_ref() != Some(pod_context.app_armor_profile().json())
        {
            warnings.push(app_armor_annotation(annotation));
        }
        let lists = [container.resources().limits(), container.resources().requests()];
        let amounts = IN_BYTES.iter().flat_map(|name| lists.map(|list| list.get(name)));
        warnings.extend(amounts.flatten().filter_map(fractional_bytes));
        hidden_variables(container, warnings);
    }
    ports(spec, warnings);

    let grace = spec.termination_grace_period_seconds().or_zero();
    if grace < 0 {
        let why = "must be >= 0; negative values are invalid and will be treated as 1";
        warnings.push(format!("{}: {why}", grace.trail()));
    }
    let terms = pod_affinities(spec).into_iter().flat_map(affinity_terms);
    warnings.extend(terms.filter_map(|term| null_selector(term.label_selector())));
    let aliases = spec.host_aliases().iter().map(|alias| alias.ip());
    let addresses = spec.dns_config().or_zero().nameservers().iter().chain(aliases);
    warnings.extend(addresses.filter_map(ip_warning));
}

fn node_labels(spec: PodSpec<'_>, warnings: &mut Vec<String>) {
    for (key, value) in spec.node_selector().iter() {
        let advice = labels::deprecation(key);
        warnings.extend(advice.map(|advice| format!("{}: {advice}", value.trail())));
    }
    let affinity = spec.affinity().or_zero().node_affinity().or_zero();
    let required = affinity.required_during_scheduling_ignored_during_execution().or_zero();
    for term in required.node_selector_terms() {
        node_selector::term_warnings(term, Term::Required, warnings);
    }
    for term in affinity.preferred_during_scheduling_ignored_during_execution() {
        node_selector::term_warnings(term.preference(), Term::Preferred, warnings);
    }
    for constraint in spec.topology_spread_constraints() {
        warnings.extend(labels::key_warning(constraint.topology_key()));
        warnings.extend(null_selector(constraint.label_selector()));
    }
}

fn hidden_variables(container: Container<'_>, warnings: &mut Vec<String>) {
    let mut seen = HashSet::new();
    for variable in container.env().iter().filter(|each| !seen.insert(each.name().value())) {
        let (value, reference) = (variable.value(), format!("$({})", variable.name()));
        let extends_previous = value.contains(&reference) && value != reference.as_str();
        if !extends_previous {
            warnings.push(format!(
                "{}: hides previous definition of {}, which may be dropped when using apply",
                variable.trail(),
                quote(&variable.name())
            ));
        }
    }
}

fn ports(spec: PodSpec<'_>, warnings: &mut Vec<String>) {
    let ports = all_containers(spec).flat_map(Container::ports);
    let mut by_number = HashMap::<_, Vec<_>>::new();
    for port in ports.clone() {
        let (path, number) = (port.trail(), port.container_port());
        if !port.host_ip().is_empty() && port.host_port() == 0 {
            warnings.push(format!(
                "{path}: hostIP set without hostPort: \
                 {{Name:{} HostPort:0 ContainerPort:{number} Protocol:{} HostIP:{}}}",
                port.name(),
                port.protocol(),
                port.host_ip()
            ));
        }
        let earlier = by_number.entry((number.value(), port.protocol().value())).or_default();
        for other in earlier.iter().take(MAX_ECHOES) {
            let warning =
                |how| format!("{path}: {how} port definition with {}", View::trail(*other));
            warnings.extend(clash(port, *other).map(warning));
        }
        earlier.push(port);
    }
    let mut by_name = HashMap::new();
    for port in ports.filter(|port| !port.name().is_empty()) {
        match by_name.get(port.name().value()) {
            None => drop(by_name.insert(port.name().value(), port.trail())),
            Some(first) => warnings.push(format!(
                "{}: duplicate port name {} with {first}, services and probes that select ports \
                 by name will use {first}",
                port.trail(),
                quote(&port.name())
            )),
        }
    }
}

/// How two entries for the same port of the Pod get in each other's way.
fn clash(a: ContainerPort<'_>, b: ContainerPort<'_>) -> Option<&'static str> {
    let has_same_host_port = a.host_port() == b.host_port().value();
    if has_same_host_port && a.host_ip() == b.host_ip() {
        Some("duplicate")
    } else if a.host_port() == 0 || b.host_port() == 0 {
        Some("overlapping")
    } else {
        let one_is_any = a.host_ip().is_empty() != b.host_ip().is_empty();
        (has_same_host_port && one_is_any).then_some("dangerously ambiguous")
    }
}
