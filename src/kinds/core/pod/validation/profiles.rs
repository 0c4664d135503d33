//! Seccomp and AppArmor profiles, as fields and as the annotations that came before those.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use apimachinery::go::quote;
use openapi::view::core_v1::{AppArmorProfile, Container, PodSpec, SeccompProfile};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::kinds::core::pod::parts::{all_containers, is_windows};
use crate::kinds::core::volume::sources::descending_path;

pub const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
/// This and the next are followed by a container's name.
pub const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
pub const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

const TYPES: [&str; 3] = ["Localhost", "RuntimeDefault", "Unconfined"];
const MAX_APP_ARMOR_NAME: usize = 4095;

/// The container's annotation under `prefix`.
pub fn annotation_of<'a>(
    annotations: Dict<'a, Text<'a>>,
    prefix: &str,
    container: Container<'_>,
) -> Option<Text<'a>> {
    annotations.get(&[prefix, &container.name()].concat())
}

/// The type and the local name of the profile that an annotation stands for.
fn parse(annotation: &str) -> Option<(&'static str, Option<&str>)> {
    match annotation {
        "unconfined" => Some(("Unconfined", None)),
        "runtime/default" => Some(("RuntimeDefault", None)),
        _ => Some(("Localhost", Some(annotation.strip_prefix("localhost/")?))),
    }
}

fn parse_seccomp(annotation: &str) -> Option<(&'static str, Option<&str>)> {
    parse(if annotation == "docker/default" { "runtime/default" } else { annotation })
}

/// The field that says what an AppArmor annotation says, if there is a valid one.
pub fn app_armor_field(annotation: &str) -> Option<Value> {
    let field = match parse(annotation)? {
        (r#type, None) => json!({"type": r#type}),
        (r#type, Some(name)) => json!({"type": r#type, "localhostProfile": name}),
    };
    let mut errors = Vec::new();
    validate_local_app_armor(AppArmorProfile::of(&field), &mut errors);
    errors.is_empty().then_some(field)
}

pub fn validate_seccomp<'a>(profile: Opt<'a, SeccompProfile<'a>>, errors: &mut Vec<FieldError>) {
    let Some(profile) = profile.get() else { return };
    let (r#type, name) = (profile.r#type(), profile.localhost_profile());
    errors.extend(type_error(r#type, "seccompProfile"));
    match (r#type == "Localhost", name.get()) {
        (true, Some(name)) => errors.extend(name.check(descending_path)),
        (true, None) => errors.push(name.required("must be set when seccomp type is Localhost")),
        (false, Some(_)) => errors.push(
            profile.at(name.trail()).invalid("can only be set when seccomp type is Localhost"),
        ),
        (false, None) => {}
    }
}

pub fn validate_app_armor<'a>(profile: Opt<'a, AppArmorProfile<'a>>, errors: &mut Vec<FieldError>) {
    let Some(profile) = profile.get() else { return };
    let (r#type, name) = (profile.r#type(), profile.localhost_profile());
    errors.extend(type_error(r#type, "appArmorProfile"));
    validate_local_app_armor(profile, errors);
    if matches!(r#type.value(), "RuntimeDefault" | "Unconfined") && name.is_some() {
        errors.push(name.invalid("can only be set when AppArmor type is Localhost"));
    }
}

fn validate_local_app_armor(profile: AppArmorProfile<'_>, errors: &mut Vec<FieldError>) {
    let name = profile.localhost_profile().or_zero();
    if profile.r#type() != "Localhost" {
        return;
    }
    if name.is_empty() {
        errors.push(name.required("must be set when AppArmor type is Localhost"));
    } else if name != name.trim() {
        errors.push(name.invalid("must not be padded with whitespace"));
    }
    errors.extend((name.len() > MAX_APP_ARMOR_NAME).then(|| name.too_long(MAX_APP_ARMOR_NAME)));
}

fn type_error(r#type: Text<'_>, field: &str) -> Option<FieldError> {
    match r#type.is_empty() {
        true => Some(r#type.required(format!("type is required when {field} is set"))),
        false => r#type.one_of(&TYPES),
    }
}

pub fn validate_annotations<'a>(
    annotations: Dict<'a, Text<'a>>,
    spec: PodSpec<'a>,
    errors: &mut Vec<FieldError>,
) {
    let of_containers = annotations.iter().filter(|(key, _)| key.starts_with(CONTAINER_SECCOMP));
    let of_pod = annotations.get(POD_SECCOMP).map(|value| (POD_SECCOMP, value));
    for (key, value) in of_pod.into_iter().chain(of_containers) {
        let path = annotations.trail().field(key);
        match parse_seccomp(&value).map(|(_, name)| name.unwrap_or_default()) {
            Some(name) => errors.extend(
                descending_path(name).into_iter().map(|why| FieldError::invalid(path, name, why)),
            ),
            None => errors.push(value.at(path).invalid("must be a valid seccomp profile")),
        }
    }
    let containers: HashSet<_> = all_containers(spec).map(|each| each.name().value()).collect();
    for (key, value) in annotations.iter() {
        let Some(container) = key.strip_prefix(APP_ARMOR) else { continue };
        if !containers.contains(container) {
            errors.push(FieldError::invalid(value.trail(), container, "container not found"));
        }
        if !value.is_empty() && parse(&value).is_none() {
            errors.push(value.invalid(format!("invalid AppArmor profile name: {}", quote(&value))));
        }
    }
}

/// An annotation and a field for the same thing must say the same.
pub fn validate_agreement<'a>(
    annotations: Dict<'a, Text<'a>>,
    spec: PodSpec<'a>,
    errors: &mut Vec<FieldError>,
) {
    let pod_context = spec.security_context().or_zero();
    let mut seccomp = |annotation: Option<Text<'_>>, profile: Opt<'a, SeccompProfile<'a>>| {
        if let (Some(annotation), Some(profile)) = (annotation, profile.get()) {
            errors.extend(disagreement("seccomp", parse_seccomp(&annotation), profile));
        }
    };
    seccomp(annotations.get(POD_SECCOMP), pod_context.seccomp_profile());
    for container in all_containers(spec) {
        let profile = container.security_context().or_zero().seccomp_profile();
        seccomp(annotation_of(annotations, CONTAINER_SECCOMP, container), profile);
    }
    for container in all_containers(spec).filter(|_| !is_windows(spec)) {
        let own = container.security_context().or_zero().app_armor_profile();
        let profile = own.get().or(pod_context.app_armor_profile().at(own.trail()).get());
        if let Some((annotation, profile)) =
            annotation_of(annotations, APP_ARMOR, container).zip(profile)
        {
            errors.extend(disagreement("apparmor", parse(&annotation), profile.cast()));
        }
    }
}

fn disagreement(
    what: &str,
    annotation: Option<(&str, Option<&str>)>,
    profile: SeccompProfile<'_>,
) -> Option<FieldError> {
    let (r#type, name) = (profile.r#type(), profile.localhost_profile());
    let why = |part: &str| format!("{what} {part} in annotation and field must match");
    match annotation.filter(|(annotated, _)| r#type == *annotated) {
        None => TYPES.contains(&r#type.value()).then(|| r#type.forbidden(why("type"))),
        Some((_, local)) => {
            (local.is_some() && local != name.value()).then(|| name.forbidden(why("profile")))
        }
    }
}
