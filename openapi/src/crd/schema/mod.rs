//! The rules for the `openAPIV3Schema` of a definition.

mod defaults;
mod keywords;
mod lists;
mod structural;

use std::collections::BTreeSet;

use apimachinery::field::{ErrorKind, FieldError, FieldPath};

pub(super) use self::defaults::with_coerced_defaults;
use super::internal::{self, Form};
use super::props::Props;
use crate::schema::{Schema, rules};

/// With `/status`, the root may use only keywords under which `status` can be checked on its own.
const ALLOWED_WITH_STATUS: &str = "Description Type Format Title Maximum ExclusiveMaximum Minimum \
    ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required \
    Items Properties ExternalDocs Example XPreserveUnknownFields XValidations";

/// The faults in a schema. Its structure is looked at only if its keywords can be understood, its
/// defaults only if its structure is sound, and its rules are compiled only if those are too.
pub(super) fn check(
    root: Props,
    has_status: bool,
    limits_cost: bool,
    path: &FieldPath<'_>,
) -> Vec<FieldError> {
    let mut errors = Vec::new();
    if has_status {
        errors.extend(root_fault_with_status(root, path));
    }
    if root.nullable() {
        let detail = "nullable cannot be true at the root";
        errors.push(FieldError::forbidden(path.field("nullable"), detail));
    }

    let schema = Schema::parse(root.json());
    let is_understood = root.descendants().all(keywords::is_understood);
    let mut unsound = if is_understood { structural::check(root, path) } else { Vec::new() };
    if let (true, [], Ok(schema)) = (is_understood, &*unsound, &schema) {
        unsound = defaults::check(schema, path);
    }
    let is_sound = is_understood && unsound.is_empty();
    errors.append(&mut unsound);

    let misused = keywords::check(root, path);
    let of_rules =
        schema.as_ref().map(|schema| rule_faults(schema, is_sound, limits_cost, &misused, path));
    errors.extend(misused.into_iter().chain(of_rules.unwrap_or_default()));

    if errors.is_empty() {
        // `$schema` is the one such keyword that has no fault of its own.
        let unsupported =
            (!is_understood).then(|| "OpenAPIV3Schema 'schema' is not supported".into());
        errors.extend(unsupported.or(schema.err()).map(|it| FieldError::invalid(*path, "", it)));
    }
    errors
}

fn root_fault_with_status(root: Props, path: &FieldPath<'_>) -> Option<FieldError> {
    let (_, keyword, _) = internal::SCHEMA.iter().find(|(name, keyword, _)| match *keyword {
        _ if !root.has(keyword) => false,
        "type" => root.r#type() != "object",
        _ => !ALLOWED_WITH_STATUS.split(' ').any(|allowed| allowed == *name),
    })?;
    let place = "at the root of the schema if the status subresource is enabled";
    Some(if *keyword == "type" {
        let detail = format!("only \"object\" is allowed as the type {place}");
        FieldError::invalid(path.field("type"), root.r#type(), detail)
    } else {
        let detail = format!("only [{ALLOWED_WITH_STATUS}] fields are allowed {place}");
        FieldError::new(ErrorKind::Invalid, *path, detail)
            .with_rendered(internal::render(Form::Schema, root.json()))
    })
}

/// The faults in the CEL rules. That a rule doesn't compile is held back while it may only be the
/// result of another fault: in the schema's structure, or in a keyword at or below the rule's node.
fn rule_faults(
    schema: &Schema,
    is_sound: bool,
    limits_cost: bool,
    misused: &[FieldError],
    path: &FieldPath<'_>,
) -> Vec<FieldError> {
    let misused: BTreeSet<_> = misused.iter().map(|error| error.field.as_str()).collect();
    let compiles = |node: &FieldPath<'_>| {
        let prefix = format!("{node}.");
        is_sound && !misused.range(&*prefix..).next().is_some_and(|it| it.starts_with(&prefix))
    };
    rules::check(schema, path, rules::Scope { compiles: &compiles, limits_cost })
}
