//! From a parsed body to an object of a kind: pruned, defaulted, and as strict as was asked for.

use apimachinery::codec::json::Decoded;
use apimachinery::codec::type_mismatch;
use apimachinery::field::FieldError;
use apimachinery::go::{MAP_TYPE, quote};
use apimachinery::options::FieldValidation;
use apimachinery::{ApiError, GroupName, Object};
use openapi::builtin;
use openapi::schema::Schema;
use serde_json::Value;

use crate::catalog::{CustomSchema, Request, Resource, split_api_version};

/// Upstream's decoders stop counting here.
const MAX_STRICT_FAULTS: usize = 100;
const MANAGERS: &[&str] = &["metadata", "managedFields"];

/// Decodes the body of a create or an update.
pub fn body(request: &Request, body: Decoded) -> Result<Value, ApiError> {
    let resource = &**request.target.body_resource();
    let Decoded { value: mut object, duplicates } = body;
    identify(resource, &mut object, None).map_err(|why| {
        ApiError::bad_request(format!(
            "the object provided is unrecognized (must be of type {}): {why}",
            resource.kind
        ))
    })?;
    let (kind, api_version) = (object.kind().to_owned(), object.api_version().to_owned());
    let refuse = |why: String| {
        let version = quote(split_api_version(&api_version).1);
        ApiError::bad_request(format!(
            "{kind} in version {version} cannot be handled as a {}: {why}",
            resource.kind
        ))
    };
    // Upstream converts an object of another API of its kind, and only then sees that it is misplaced.
    let is_other = api_version != resource.api_version;
    let twin = (is_other && !resource.is_custom() && kind == resource.kind)
        .then(|| builtin::find(&api_version, &kind))
        .flatten();
    let is_alias = twin.is_some_and(|twin| twin.api_version() == resource.api_version);
    if is_alias {
        object.set(&["apiVersion"], resource.api_version.as_str());
    }
    if twin.is_none() || is_alias {
        let faults = conform(resource, &mut object, duplicates).map_err(refuse)?;
        report(request, faults).map_err(refuse)?;
    }
    if is_other && !is_alias {
        return Err(ApiError::bad_request(format!(
            "the API version in the data ({api_version}) does not match the expected API version ({})",
            resource.api_version
        )));
    }
    Ok(object)
}

/// Decodes what a patch has made. `faults` are those of the patch itself, and a refusal quotes `shown`.
pub fn patched(
    request: &Request,
    mut object: Value,
    faults: Vec<String>,
    is_converted: bool,
    shown: impl FnOnce() -> String,
) -> Result<Value, ApiError> {
    let resource = request.target.body_resource();
    let decoded = identify(resource, &mut object, None)
        .and_then(|()| conform(resource, &mut object, faults))
        .and_then(|faults| report(request, faults));
    match decoded {
        Ok(()) if object.api_version().is_empty() => Err(ApiError::internal(
            "Object 'apiVersion' is missing in 'object has no apiVersion field'",
        )),
        Ok(()) => Ok(object),
        Err(why) => {
            let why = if is_converted { as_converted(why) } else { why };
            let error = FieldError::invalid("patch", shown(), why);
            Err(ApiError::invalid(GroupName { group: "", name: "" }, "", &[error]))
        }
    }
}

/// A decoder's fault, as upstream words it where it converts a map to a struct instead.
pub fn as_converted(why: String) -> String {
    if why.starts_with("illegal base64") { format!("error decoding from json: {why}") } else { why }
}

/// Checks that the value says what it is. A built-in kind may leave that to the URL.
/// `source` is the text that it was parsed from, if that is still known.
pub fn identify(
    resource: &Resource,
    object: &mut Value,
    source: Option<&[u8]>,
) -> Result<(), String> {
    if !object.is_object() && !object.is_null() {
        return Err(type_mismatch(object, MAP_TYPE));
    }
    for (field, expected) in [("apiVersion", &resource.api_version), ("kind", &resource.kind)] {
        if !object[field].is_string() && !object[field].is_null() {
            return Err(format!("{field} must be a string"));
        }
        if !resource.is_custom() && object.text(&[field]).is_empty() {
            object.set(&[field], expected.as_str());
        }
    }
    if object.api_version().matches('/').count() > 1 {
        return Err(format!("unexpected GroupVersion string: {}", object.api_version()));
    }
    if object.kind().is_empty() {
        let source = source.map_or_else(|| object.to_string().into(), String::from_utf8_lossy);
        return Err(format!("Object 'Kind' is missing in '{source}'"));
    }
    Ok(())
}

/// Prunes and defaults, and adds the unknown fields to `faults`.
pub fn conform(
    resource: &Resource,
    object: &mut Value,
    mut faults: Vec<String>,
) -> Result<Vec<String>, String> {
    if object.kind() != resource.kind || object.api_version() != resource.api_version {
        let Some(custom) = resource.custom() else {
            return Err(format!(
                "this path takes apiVersion {} and kind {}",
                resource.api_version, resource.kind
            ));
        };
        // The checks that follow name the mismatch.
        faults.extend(
            coerce_stranger(resource, custom, object)?
                .iter()
                .map(|path| unknown_field(resource, path)),
        );
        return Ok(faults);
    }
    // Go tells an empty list from none, and the empty one asks to forget the managers.
    let forgets_managers =
        !resource.is_custom() && object.at(MANAGERS).as_array().is_some_and(Vec::is_empty);
    let unknown = resource.schema.coerce(object)?;
    if forgets_managers {
        object.set(MANAGERS, Vec::<Value>::new());
    }
    faults.extend(unknown.iter().map(|path| unknown_field(resource, path)));
    if !resource.is_custom() {
        faults.truncate(MAX_STRICT_FAULTS);
    }
    resource.strategy.apply_defaults(object);
    Ok(faults)
}

/// Finds the unknown fields of an object whose kind or version is not that of the path.
fn coerce_stranger(
    resource: &Resource,
    custom: &CustomSchema,
    object: &mut Value,
) -> Result<Vec<String>, String> {
    let mut unknown = Vec::new();
    if let Some(metadata) = object.get_mut("metadata") {
        let paths =
            builtin::object_meta().normalize(metadata).map_err(|error| error.to_string())?;
        unknown.extend(paths.iter().map(|path| format!("metadata.{path}")));
    }
    if object.kind() == resource.kind && split_api_version(object.api_version()).0 == resource.group
    {
        // A version that doesn't exist knows no fields.
        unknown.extend(match custom.version(object.api_version()) {
            Some(version) => version.schema().prune(object),
            None => Schema::default().prune(object),
        });
    }
    Ok(unknown)
}

/// Only the decoder of built-in kinds escapes the path.
fn unknown_field(resource: &Resource, path: &str) -> String {
    match resource.is_custom() {
        true => format!(r#"unknown field "{path}""#),
        false => format!("unknown field {}", quote(path)),
    }
}

/// Turns unknown and duplicate fields into an error, warnings or nothing.
pub fn report(request: &Request, faults: Vec<String>) -> Result<(), String> {
    let warnings = &request.warnings;
    match request.options.validation {
        FieldValidation::Strict if !faults.is_empty() => {
            return Err(format!("strict decoding error: {}", faults.join(", ")));
        }
        FieldValidation::Strict | FieldValidation::Ignore => {}
        FieldValidation::Warn => {
            for fault in faults {
                // YAML's duplicate keys come as one message, a key to a line.
                match fault.strip_prefix("yaml: unmarshal errors:\n") {
                    Some(keys) => warnings.extend(keys.lines().map(|line| line.trim().to_owned())),
                    None => warnings.push(fault),
                }
            }
        }
    }
    Ok(())
}
