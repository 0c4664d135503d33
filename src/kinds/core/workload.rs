//! What the kinds that make Pods from a template have in common.

use apimachinery::Object;
use apimachinery::field::FieldError;
use apimachinery::validation::NameRule;
use openapi::view::core_v1::PodTemplateSpec;
use openapi::view::meta_v1::LabelSelector;
use openapi::view::prelude::*;
use serde_json::Value;

use super::pod::template;
use crate::catalog::Column;
use crate::kinds::common::cells::joined;
use crate::kinds::common::rules::forbid;
use crate::kinds::common::{metadata, selector};

const PERCENT: &str = "a valid percent string must be a numeric string followed by an ending '%' \
    (e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')";

/// The faults in the metadata of a create, or of an update from `old`.
pub fn metadata_errors(new: &Value, old: Option<&Value>, name: NameRule) -> Vec<FieldError> {
    match old {
        Some(old) => metadata::update_errors(new, old),
        None => metadata::errors(new, true, name),
    }
}

/// Starts a new generation if `changed`.
pub fn count_generation(new: &mut Value, changed: bool) {
    if changed {
        new.bump_generation();
    }
}

/// A template is judged again only when the spec changes.
pub fn warnings(new: &Value, old: Option<&Value>, template: PodTemplateSpec<'_>) -> Vec<String> {
    match old {
        Some(old) if old.generation() == new.generation() => Vec::new(),
        _ => template::warnings(template),
    }
}

/// The warning about a new workload whose name would make bad host names.
pub fn name_warning(new: &Value, old: Option<&Value>) -> Option<String> {
    template::name_warning(new.name(), "Pod names and hostnames").filter(|_| old.is_none())
}

/// A selector that must be there and select something. `kind` is upstream's word for its owner.
pub fn validate_selector<'a>(
    selector: Opt<'a, LabelSelector<'a>>,
    kind: &str,
    errors: &mut Vec<FieldError>,
) {
    let Some(selector) = selector.get() else { return errors.push(selector.required("")) };
    errors.extend(selector::errors(selector));
    if selector::is_empty(selector) {
        errors.push(selector.invalid(format!("empty selector is invalid for {kind}")));
    }
}

/// Whether it is too broken to match with. A missing one isn't: it matches nothing.
pub fn is_malformed<'a>(selector: Opt<'a, LabelSelector<'a>>) -> bool {
    selector::parse(selector.or_zero()).is_err()
}

/// The fault, if the workload would not select its own Pods.
pub fn mismatch<'a>(
    selector: Opt<'a, LabelSelector<'a>>,
    template: PodTemplateSpec<'_>,
) -> Option<FieldError> {
    let labels = template.metadata().labels();
    let matches = selector.get().is_some_and(|selector| selector::matches(selector, labels));
    (!matches && !is_malformed(selector)).then(|| unselected(template))
}

pub fn unselected(template: PodTemplateSpec<'_>) -> FieldError {
    template.metadata().labels().invalid("`selector` does not match template `labels`")
}

/// The Pods of this `kind` run until they are deleted.
pub fn validate_endless(template: PodTemplateSpec<'_>, kind: &str, errors: &mut Vec<FieldError>) {
    errors.extend(template.spec().restart_policy().one_of(&["Always"]));
    let why = format!("activeDeadlineSeconds in {kind} is not Supported");
    errors.extend(forbid(template.spec().active_deadline_seconds(), &why));
}

/// A fault for each of these counts that is more than `replicas`, and if more are available than
/// are ready. `ready_name` is how upstream names that field here.
pub fn validate_counts(
    replicas: Int<'_>,
    parts: &[Int<'_>],
    [ready, available]: [Int<'_>; 2],
    ready_name: &str,
    errors: &mut Vec<FieldError>,
) {
    let too_many = parts.iter().filter(|part| **part > replicas.value());
    errors.extend(too_many.map(|part| part.invalid("cannot be greater than status.replicas")));
    if available > ready.value() {
        errors.push(available.invalid(format!("cannot be greater than {ready_name}")));
    }
}

pub fn collision_error<'a, 'b>(new: Opt<'a, Int<'a>>, old: Opt<'b, Int<'b>>) -> Option<FieldError> {
    (new.value() < old.value()).then(|| new.or_zero().invalid("cannot be decremented"))
}

fn percentage(text: &str) -> Option<i64> {
    let digits = text.strip_suffix('%')?;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(i64::MAX))
}

/// The fault, unless it is a number of Pods or a percentage of them.
pub fn share_error(share: IntOrString<'_>) -> Option<FieldError> {
    match share.value() {
        Ok(number) => (number < 0).then(|| share.invalid("must be greater than or equal to 0")),
        Err(text) => percentage(text).is_none().then(|| share.invalid(PERCENT)),
    }
}

pub fn above_all(share: IntOrString<'_>) -> Option<FieldError> {
    (percentage(share.as_str()?)? > 100).then(|| share.invalid("must not be greater than 100%"))
}

/// As upstream has it, what can't be read counts as zero.
pub fn is_zero(share: IntOrString<'_>) -> bool {
    let number = |text: &str| percentage(text).or(text.parse().ok()).unwrap_or(0);
    share.value().unwrap_or_else(number) == 0
}

/// `columns`, and then the wide ones that show the containers and the selector.
pub fn with_template_columns(columns: impl IntoIterator<Item = Column>) -> Vec<Column> {
    let wide = [
        Column::text("Containers", "The names of the containers in the template."),
        Column::text("Images", "The images of those containers."),
        Column::text("Selector", "The labels by which it finds its Pods."),
    ];
    columns.into_iter().chain(wide.map(Column::wide)).collect()
}

/// The names and the images of the containers.
pub fn container_cells(template: PodTemplateSpec<'_>) -> [Value; 2] {
    let containers = template.spec().containers().iter();
    let names = joined(containers.clone().map(|each| each.name()));
    [names.into(), joined(containers.map(|each| each.image())).into()]
}

/// The cells of `with_template_columns`.
pub fn with_template_cells(
    cells: impl IntoIterator<Item = Value>,
    template: PodTemplateSpec<'_>,
    selector: Value,
) -> Vec<Value> {
    cells.into_iter().chain(container_cells(template)).chain([selector]).collect()
}

/// The selector as a Scale shows it.
pub fn selector_text<'a>(selector: Opt<'a, LabelSelector<'a>>) -> String {
    selector::parse(selector.or_zero()).map(|parsed| parsed.to_string()).unwrap_or_default()
}
