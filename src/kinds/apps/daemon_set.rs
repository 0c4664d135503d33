//! DaemonSet.

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_subdomain;
use apimachinery::{Object, Subresource};
use openapi::view::apps_v1::{DaemonSet, DaemonSetMut, DaemonSetUpdateStrategy};
use openapi::view::prelude::*;
use serde_json::Value;

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{cells, metadata, selector, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::workload;
use crate::registry::Kind;

/// Counts the changes of the template. It was a field in older versions of the API.
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";

pub fn kind() -> Kind {
    Resource::built_in("apps/v1", "daemonsets", DaemonSets).into()
}

struct DaemonSets;

impl Strategy for DaemonSets {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(DaemonSetMut::of(object));
        set_template_generation(object, template_generation(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<DaemonSet>(object);
        template::drop_gated_fields(DaemonSetMut::of(object).spec().template());
        let generation = template_generation(object).max(1);
        set_template_generation(object, generation);
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        template::drop_gated_fields(DaemonSetMut::of(new).spec().template());
        status::prepare_for_update(request, new, old);
        let changed =
            !DaemonSet::of(new).spec().template().same_as(DaemonSet::of(old).spec().template());
        set_template_generation(new, template_generation(old).saturating_add(changed.into()));
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validate_status(new, old),
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        match old.map(template_generation) == Some(template_generation(new)) {
            true => Vec::new(),
            false => template::warnings(DaemonSet::of(new).spec().template()),
        }
    }

    fn is_derived_annotation(&self, key: &str) -> bool {
        key == TEMPLATE_GENERATION
    }

    fn columns(&self) -> Vec<Column> {
        let count = |name, description| Column::typed("integer", name, description);
        workload::with_template_columns([
            Column::name(),
            count("Desired", "How many nodes should run its Pod."),
            count("Current", "How many of those do."),
            count("Ready", "On how many the Pod is ready."),
            count("Up-to-date", "On how many the Pod has the newest template."),
            count("Available", "On how many the Pod has been ready for long enough."),
            Column::text("Node Selector", "The labels that a node needs."),
            Column::age(),
        ])
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (DaemonSet::of(object).spec(), DaemonSet::of(object).status());
        let cells = [
            object.name().into(),
            status.desired_number_scheduled().value().into(),
            status.current_number_scheduled().value().into(),
            status.number_ready().value().into(),
            status.updated_number_scheduled().value().into(),
            status.number_available().value().into(),
            cells::labels(spec.template().spec().node_selector()),
            age_cell(object, now),
        ];
        workload::with_template_cells(
            cells,
            spec.template(),
            selector::cell(spec.selector().or_zero()),
        )
    }
}

fn template_generation(object: &Value) -> i64 {
    object.annotation(TEMPLATE_GENERATION).and_then(|text| text.parse().ok()).unwrap_or(0)
}

fn set_template_generation(object: &mut Value, generation: i64) {
    DaemonSetMut::of(object)
        .metadata()
        .annotations()
        .insert(TEMPLATE_GENERATION, generation.to_string());
}

fn apply_defaults(mut set: DaemonSetMut<'_>) {
    let mut spec = set.spec();
    spec.revision_history_limit().set_default(10);
    let mut strategy = spec.update_strategy();
    strategy.r#type().set_default("RollingUpdate");
    if strategy.view().r#type() == "RollingUpdate" {
        let mut rolling = strategy.rolling_update().get_or_insert();
        rolling.max_unavailable().set_default(1);
        rolling.max_surge().set_default(0);
    } else if let Some(mut rolling) = strategy.rolling_update().get_mut() {
        // They are no pointers in upstream's own struct, so they come back as zeros.
        rolling.max_unavailable().set_default(0);
        rolling.max_surge().set_default(0);
    }
    template::apply_defaults(spec.template());
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = DaemonSet::of(new).spec();
    let mut errors = workload::metadata_errors(new, old, dns1123_subdomain);
    errors.extend(
        old.and_then(|old| spec.selector().immutable(DaemonSet::of(old).spec().selector())),
    );
    errors.extend(workload::mismatch(spec.selector(), spec.template()));
    if spec.selector().is_some() {
        workload::validate_selector(spec.selector(), "daemonset", &mut errors);
    }
    template::validate(spec.template(), &mut errors);
    workload::validate_endless(spec.template(), "DaemonSet", &mut errors);
    errors.extend(spec.min_ready_seconds().non_negative());
    validate_strategy(spec.update_strategy(), &mut errors);
    errors.extend(non_negative(spec.revision_history_limit()));
    errors
}

fn validate_strategy(strategy: DaemonSetUpdateStrategy<'_>, errors: &mut Vec<FieldError>) {
    match strategy.r#type().value() {
        "OnDelete" => return,
        "RollingUpdate" => {}
        _ => return errors.push(strategy.not_supported(&["RollingUpdate", "OnDelete"])),
    }
    let rolling = strategy.rolling_update().or_zero();
    let shares @ [unavailable, surge] =
        [rolling.max_unavailable(), rolling.max_surge()].map(Opt::or_zero);
    errors.extend(shares.into_iter().filter_map(workload::share_error));
    errors.extend(shares.into_iter().filter_map(workload::above_all));
    match shares.map(workload::is_zero) {
        [false, false] => {
            errors.push(surge.invalid("may not be set when maxUnavailable is non-zero"))
        }
        [true, true] => errors.push(unavailable.required("cannot be 0 when maxSurge is 0")),
        _ => {}
    }
}

fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let (status, before) = (DaemonSet::of(new).status(), DaemonSet::of(old).status());
    let mut errors = metadata::update_errors(new, old);
    errors.extend(non_negative([
        status.current_number_scheduled(),
        status.number_misscheduled(),
        status.desired_number_scheduled(),
        status.number_ready(),
        status.observed_generation(),
        status.updated_number_scheduled(),
        status.number_available(),
        status.number_unavailable(),
        status.collision_count().or_zero(),
    ]));
    errors.extend(workload::collision_error(status.collision_count(), before.collision_count()));
    errors
}
