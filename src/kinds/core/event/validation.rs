//! The rules for Events. Both APIs name fields as `v1` does, so these take that form.

use apimachinery::field::FieldError;
use apimachinery::validation::{dns1123_label, dns1123_subdomain, qualified_name};
use openapi::view::core_v1::{Event, EventSeries};
use openapi::view::prelude::*;

use crate::kinds::common::metadata;

/// Upstream shows no value in some of its faults.
fn invalid(path: Trail, detail: impl Into<String>) -> FieldError {
    FieldError::invalid(path, "", detail)
}

pub fn in_both_apis(event: Event) -> Vec<FieldError> {
    let (namespace, involved) = (event.metadata().namespace(), event.involved_object().namespace());
    let is_old_style = event.event_time().is_unset();
    let fits = match involved.value() {
        "" => namespace == "default" || (!is_old_style && namespace == "kube-system"),
        _ => !is_old_style || involved == namespace,
    };
    let mut errors =
        Vec::from_iter((!fits).then(|| involved.invalid("does not match event.namespace")));
    if !is_old_style {
        errors.extend(new_style_errors(event));
    }
    errors.extend(namespace.at("namespace").check(dns1123_label));
    errors
}

fn new_style_errors(event: Event) -> Vec<FieldError> {
    let too_long = |text: Text, max: usize| {
        (text.len() > max)
            .then(|| invalid(text.trail(), format!("can have at most {max} characters")))
    };
    let mut errors = Vec::from_iter(event.reporting_component().non_empty());
    errors.extend(event.reporting_component().check(qualified_name));
    for text in [event.reporting_instance(), event.action(), event.reason()] {
        errors.extend(text.non_empty().or_else(|| too_long(text, 128)));
    }
    errors.extend(too_long(event.message(), 1024));
    errors
}

/// What `events.k8s.io/v1` also asks of a new Event.
pub fn strict_create(event: Event) -> Vec<FieldError> {
    let mut errors = metadata::errors(event.json(), true, dns1123_subdomain);
    errors.extend(event.series().into_iter().flat_map(series_errors));
    errors.extend(event.event_time().is_unset().then(|| event.event_time().required("")));
    let r#type = event.r#type();
    if !matches!(r#type.value(), "Normal" | "Warning") {
        errors.push(invalid(r#type.trail(), format!("has invalid value: {type}")));
    }
    let is_deprecated =
        |name| matches!(name, "firstTimestamp" | "lastTimestamp" | "count" | "source");
    let deprecated = event.set_fields().filter(|(name, _)| is_deprecated(*name));
    errors.extend(deprecated.map(|(_, path)| invalid(path, "needs to be unset")));
    errors
}

/// Through `events.k8s.io/v1`, only the metadata and the series can change.
pub fn strict_update(new: Event, old: Event) -> Vec<FieldError> {
    let mut errors = metadata::update_errors(new.json(), old.json());
    if !new.series().same_as(old.series()) {
        errors.extend(new.series().into_iter().flat_map(series_errors));
    }
    let changes = [
        new.involved_object().immutable(old.involved_object()),
        new.reason().immutable(old.reason()),
        new.message().immutable(old.message()),
        new.source().immutable(old.source()),
        new.first_timestamp().immutable(old.first_timestamp()),
        new.last_timestamp().immutable(old.last_timestamp()),
        new.count().immutable(old.count()),
        // Upstream checks it twice.
        new.reason().immutable(old.reason()),
        new.r#type().immutable(old.r#type()),
        new.event_time().immutable(old.event_time()),
        new.action().immutable(old.action()),
        new.related().immutable(old.related()),
        new.reporting_component().at("reportingController").immutable(old.reporting_component()),
        new.reporting_instance().immutable(old.reporting_instance()),
    ];
    errors.extend(changes.into_iter().flatten());
    errors
}

fn series_errors(series: EventSeries) -> impl Iterator<Item = FieldError> {
    let (count, last) = (series.count(), series.last_observed_time());
    let too_few = (count < 2).then(|| invalid(count.trail(), "should be at least 2"));
    too_few.into_iter().chain(last.is_unset().then(|| last.required("")))
}
