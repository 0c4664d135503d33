//! The parts that each version has. One that is the same in all versions is checked once, as if it
//! stood directly in `spec`, and is then missing from each version.

use apimachinery::field::FieldError;
use serde_json::Value;

use super::props::Props;
use super::{schema, selectable};
pub(super) use crate::view::apiextensions_v1::CustomResourceDefinitionVersion as Version;
use crate::view::apiextensions_v1::{
    CustomResourceColumnDefinition as Column, CustomResourceSubresourceScale as Scale,
};
use crate::view::prelude::*;

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] =
    ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Schema,
    Subresources,
    Columns,
    SelectableFields,
}

impl Part {
    pub const ALL: [Self; 4] =
        [Self::Schema, Self::Subresources, Self::Columns, Self::SelectableFields];

    pub fn name(self) -> &'static str {
        match self {
            Self::Schema => "schema",
            Self::Subresources => "subresources",
            Self::Columns => "additionalPrinterColumns",
            Self::SelectableFields => "selectableFields",
        }
    }

    pub fn of(self, version: Version<'_>) -> &Value {
        &version.json()[self.name()]
    }
}

pub(super) fn root_schema(version: Version<'_>) -> Props<'_> {
    Props::of(version.schema().or_zero().open_api_v3_schema().json())
}

pub(super) fn has_status(version: Version) -> bool {
    version.subresources().or_zero().status().is_some()
}

/// The parts that stand in one place: in a version, or in `spec`.
pub(super) struct Parts<'a> {
    /// It has the path of that place.
    pub version: Version<'a>,
    pub parts: &'a [Part],
    pub is_shared: bool,
    pub has_status: bool,
    pub limits_cost: bool,
}

impl Parts<'_> {
    pub fn check(&self, errors: &mut Vec<FieldError>) {
        let version = self.version;
        let root = Some(root_schema(version));
        let root = root.filter(|root| root.is_set() && self.parts.contains(&Part::Schema));
        for part in self.parts {
            match part {
                Part::Schema => errors.extend(root.into_iter().flat_map(|it| self.schema(it))),
                Part::Subresources => {
                    let scale = version.subresources().or_zero().scale();
                    errors.extend(scale.into_iter().flat_map(scale_faults));
                }
                Part::Columns => {
                    version
                        .additional_printer_columns()
                        .iter()
                        .for_each(|it| check_column(it, errors));
                }
                Part::SelectableFields => self.selectable_fields(root, errors),
            }
        }
    }

    fn schema(&self, root: Props) -> Vec<FieldError> {
        let path = self.version.trail().field(if self.is_shared { "validation" } else { "schema" });
        let path = path.field("openAPIV3Schema");
        path.lend(|path| schema::check(root, self.has_status, self.limits_cost, path))
    }

    /// Kubernetes looks for the schema only beside the fields. So it refuses them if the versions
    /// agree in the one and not in the other.
    fn selectable_fields(&self, root: Option<Props>, errors: &mut Vec<FieldError>) {
        let fields = self.version.selectable_fields();
        let condition = match (root, self.is_shared) {
            _ if fields.is_empty() => return,
            (Some(root), _) => return selectable::check(fields, root, errors),
            (None, true) => "validations.schema is included",
            (None, false) => "`version.schema.openAPIV3Schema` is not included",
        };
        let detail = format!("may only be set when {condition}");
        errors.push(FieldError::invalid(fields.trail(), "", detail));
    }
}

fn scale_faults(scale: Scale) -> impl Iterator<Item = FieldError> {
    let selector = scale.label_selector_path().get().filter(|path| !path.is_empty());
    let paths = [
        (Some(scale.spec_replicas_path()), &[".spec."][..], ".spec"),
        (Some(scale.status_replicas_path()), &[".status."], ".status"),
        (selector, &[".spec.", ".status."], "either .spec or .status"),
    ];
    paths.into_iter().filter_map(|(path, prefixes, place)| {
        let path = path?;
        let is_misplaced = !prefixes.iter().any(|prefix| path.starts_with(prefix));
        let misplaced = || path.invalid(format!("should be a json path under {place}"));
        simple_path_fault(path).or_else(|| is_misplaced.then(misplaced))
    })
}

fn check_column(column: Column, errors: &mut Vec<FieldError>) {
    let must_be = |choices: &[&str]| format!("must be one of {}", choices.join(","));
    errors.extend(column.name().non_empty());
    if column.r#type().is_empty() {
        errors.push(column.r#type().required(must_be(&COLUMN_TYPES)));
    }
    for (choice, choices) in
        [(column.r#type(), &COLUMN_TYPES[..]), (column.format(), &COLUMN_FORMATS)]
    {
        if !choice.is_empty() && !choices.contains(&choice.value()) {
            errors.push(choice.invalid(must_be(choices)));
        }
    }
    errors.extend(simple_path_fault(column.json_path().at(column.trail().field("JSONPath"))));
}

/// Kubernetes asks no more of these paths than the leading dot.
fn simple_path_fault(path: Text) -> Option<FieldError> {
    let undotted = || path.invalid("must be a simple json path starting with .");
    path.non_empty().or_else(|| (!path.starts_with('.')).then(undotted))
}
