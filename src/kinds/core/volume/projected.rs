//! The volumes whose files are made from objects: Secrets, ConfigMaps, the Pod itself and tokens.

use std::collections::HashSet;

use apimachinery::field::FieldError;
use openapi::view::core_v1::{
    ConfigMapProjection, ConfigMapVolumeSource, DownwardAPIVolumeFile, DownwardAPIVolumeSource,
    KeyToPath, ProjectedVolumeSource, SecretVolumeSource,
};
use openapi::view::prelude::*;

use super::downward;
use super::sources::descending_path;

pub fn secret(source: SecretVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.secret_name().non_empty());
    errors.extend(mode(source.default_mode()));
    source.items().iter().for_each(|item| key_to_path(item, errors));
}

pub fn config_map(source: ConfigMapVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(source.name().non_empty());
    errors.extend(mode(source.default_mode()));
    source.items().iter().for_each(|item| key_to_path(item, errors));
}

pub fn downward_api(source: DownwardAPIVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(mode(source.default_mode()));
    source.items().iter().for_each(|file| downward_file(file.at(source.trail()), errors));
}

pub fn validate(volume: ProjectedVolumeSource<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(mode(volume.default_mode()));
    let mut paths = HashSet::new();
    let mut claim = |path: Text<'_>, culprit: Text<'_>| {
        (!path.is_empty() && !paths.insert(path.to_string()))
            .then(|| culprit.at(volume.trail()).invalid("conflicting duplicate paths"))
    };
    for source in volume.sources() {
        let secret = source.secret().get().map(Struct::cast::<ConfigMapProjection>);
        for object in secret.into_iter().chain(source.config_map()) {
            errors.extend(object.name().non_empty());
            for item in object.items() {
                key_to_path(item, errors);
                errors.extend(claim(item.path(), object.name()));
            }
        }
        for file in source.downward_api().or_zero().items() {
            downward_file(file.at(source.downward_api().trail()), errors);
            errors.extend(claim(file.path(), file.path()));
        }
        if let Some(token) = source.service_account_token().get() {
            let seconds = token.expiration_seconds().or_zero();
            if seconds < 600 {
                errors.push(seconds.invalid("may not specify a duration less than 10 minutes"));
            } else if seconds > 1 << 32 {
                errors.push(seconds.invalid("may not specify a duration larger than 2^32 seconds"));
            }
            file_path(token.path().at(volume.trail().field("path")), errors);
        }
        if source.set_fields().count() > 1 {
            errors.push(source.forbidden("may not specify more than 1 volume type per source"));
        }
    }
}

fn mode<'a>(mode: Opt<'a, Int<'a>>) -> Option<FieldError> {
    (!(0..=0o777).contains(&mode.or_zero().value()))
        .then(|| mode.invalid("must be a number between 0 and 0777 (octal), both inclusive"))
}

fn file_path(path: Text<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(path.non_empty());
    errors.extend(path.check(descending_path));
    // The kubelet keeps its own entries under such names.
    if path.starts_with("..") && !path.starts_with("../") {
        errors.push(path.invalid("must not start with '..'"));
    }
}

fn key_to_path(item: KeyToPath<'_>, errors: &mut Vec<FieldError>) {
    errors.extend(item.key().non_empty());
    file_path(item.path(), errors);
    errors.extend(mode(item.mode()));
}

fn downward_file(file: DownwardAPIVolumeFile<'_>, errors: &mut Vec<FieldError>) {
    const FIELDS: [&str; 5] = [
        "metadata.annotations",
        "metadata.labels",
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
    ];
    file_path(file.path(), errors);
    match (file.field_ref().get(), file.resource_field_ref().get()) {
        (Some(field), resource) => {
            errors.extend(downward::field_errors(field, &FIELDS));
            let why = "fieldRef and resourceFieldRef can not be specified simultaneously";
            errors.extend(resource.map(|_| FieldError::invalid(file.trail(), "resource", why)));
        }
        (None, Some(resource)) => {
            let unnamed = resource.container_name().non_empty();
            errors.extend(unnamed.or_else(|| downward::resource_error(resource)));
            errors.extend(downward::divisor_error(resource));
        }
        (None, None) => {
            errors.push(file.required("one of fieldRef and resourceFieldRef is required"));
        }
    }
    errors.extend(mode(file.mode()));
}
