//! APIService. One that names a Service is stored, and never dialled.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::{self, dns1035_label, dns1123_subdomain, path_segment};
use apimachinery::{Object, Subresource, go};
use openapi::view::apiregistration_v1::{APIService, APIServiceMut, APIServiceSpec};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::status;
use crate::kinds::core::checks;
use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![Resource::built_in("apiregistration.k8s.io/v1", "apiservices", ApiServices).into()]
}

struct ApiServices;

impl Strategy for ApiServices {
    fn apply_defaults(&self, object: &mut Value) {
        if let Some(mut service) = APIServiceMut::of(object).spec().service().get_mut() {
            service.port().set_default(443);
        }
    }

    fn prepare_for_create(&self, request: &Request, object: &mut Value) {
        status::clear::<APIService>(object);
        if APIService::of(object).spec().service().is_none() {
            object.set_condition(
                "Available",
                true,
                "Local",
                "Local APIServices are always available",
                request.now,
            );
        }
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        status::keep_other_part(request, new, old);
        status::keep_metadata_on_status(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields_and_metadata(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        let (name, spec) =
            (APIService::of(object).metadata().name(), APIService::of(object).spec());
        let mut errors = validation::metadata(&object["metadata"], false, path_segment);
        let wanted = format!("{}.{}", spec.version(), spec.group());
        if !name.is_empty() && path_segment(&name).is_empty() && name != wanted.as_str() {
            errors.push(name.invalid(format!(
                r#"must be `spec.version+"."+spec.group`: {}"#,
                go::quote(&wanted)
            )));
        }
        errors.extend(spec_errors(spec));
        errors
    }

    fn validate_update(&self, request: &Request, new: &Value, _: &Value) -> Vec<FieldError> {
        if request.subresource().is_none() {
            return self.validate(new);
        }
        let conditions = APIService::of(new).status().conditions().iter();
        conditions.filter_map(|each| each.status().one_of(&["True", "False", "Unknown"])).collect()
    }

    fn columns(&self) -> Vec<Column> {
        vec![
            Column::name(),
            Column::text("Service", "The Service that serves it, or Local."),
            Column::text("Available", "Whether it answers."),
            Column::age(),
        ]
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let api = APIService::of(object);
        let service =
            api.spec().service().get().map(|it| format!("{}/{}", it.namespace(), it.name()));
        let available = match api.status().conditions().iter().find(|it| it.r#type() == "Available")
        {
            None => "Unknown".into(),
            Some(it) if it.status() == "True" || it.reason().is_empty() => it.status().to_string(),
            Some(it) => format!("{} ({})", it.status(), it.reason()),
        };
        vec![
            object.name().into(),
            service.as_deref().unwrap_or("Local").into(),
            available.into(),
            age_cell(object, now),
        ]
    }
}

fn spec_errors(spec: APIServiceSpec) -> Vec<FieldError> {
    let mut errors = checks::optional(spec.group(), dns1123_subdomain);
    if spec.group().is_empty() && spec.version() != "v1" {
        errors.push(
            spec.group().required("only v1 may have an empty group and it better be legacy kube"),
        );
    }
    errors.extend(spec.version().check(dns1035_label));
    for (priority, max) in
        [(spec.group_priority_minimum(), 20_000), (spec.version_priority(), 1000)]
    {
        if priority <= 0 || priority > max {
            errors.push(priority.invalid(format!("must be positive and less than {max}")));
        }
    }
    let (bundle, insecure) = (spec.ca_bundle(), spec.insecure_skip_tls_verify());
    let Some(service) = spec.service().get() else {
        if !bundle.is_unset() {
            let size = format!("{} bytes", bundle.value().len());
            errors.push(FieldError::invalid(
                bundle.trail(),
                size,
                "local APIServices may not have a caBundle",
            ));
        }
        errors.extend(
            insecure
                .value()
                .then(|| insecure.invalid("local APIServices may not have insecureSkipTLSVerify")),
        );
        return errors;
    };
    errors.extend([service.namespace(), service.name()].into_iter().filter_map(Text::non_empty));
    openapi::crd::check_port_and_path(service.cast(), &mut errors);
    if insecure.value() && !bundle.is_unset() {
        errors.push(insecure.invalid("may not be true if caBundle is present"));
    }
    errors
}
