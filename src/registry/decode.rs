//! From a parsed body to an object of a kind: pruned, defaulted, and as strict as was asked for.

use openapi::field::FieldError;
use openapi::go::quote;
use serde_json::Value;

use crate::catalog::{Resource, split_api_version};
use crate::codec::json::Decoded;
use crate::codec::{GO_MAP, type_mismatch};
use crate::meta::options::FieldValidation;
use crate::meta::{ApiError, GroupName, Object};

/// Upstream's decoders stop counting here.
const MAX_STRICT_FAULTS: usize = 100;
const MANAGERS: &[&str] = &["metadata", "managedFields"];

/// Decodes the body of a create or an update.
pub fn body(
    form: &Resource,
    body: Decoded,
    validation: FieldValidation,
    warnings: &mut Vec<String>,
) -> Result<Value, ApiError> {
    let Decoded { value: mut object, duplicates } = body;
    identify(form, &mut object).map_err(|why| {
        ApiError::bad_request(format!(
            "the object provided is unrecognized (must be of type {}): {why}",
            form.kind
        ))
    })?;
    let (kind, api_version) = (object.kind().to_owned(), object.api_version().to_owned());
    let refuse = |why: String| {
        let version = quote(split_api_version(&api_version).1);
        ApiError::bad_request(format!(
            "{kind} in version {version} cannot be handled as a {}: {why}",
            form.kind
        ))
    };
    let faults = conform(form, &mut object, duplicates).map_err(refuse)?;
    report(faults, validation, warnings).map_err(refuse)?;
    if api_version != form.api_version {
        return Err(ApiError::bad_request(format!(
            "the API version in the data ({api_version}) does not match the expected API version ({})",
            form.api_version
        )));
    }
    Ok(object)
}

/// Decodes what a patch has made. `faults` are those of the patch itself.
pub fn patched(
    form: &Resource,
    mut object: Value,
    faults: Vec<String>,
    validation: FieldValidation,
    warnings: &mut Vec<String>,
) -> Result<Value, ApiError> {
    let decoded = identify(form, &mut object)
        .and_then(|()| conform(form, &mut object, faults))
        .and_then(|faults| report(faults, validation, warnings));
    match decoded {
        Ok(()) => Ok(object),
        Err(why) => {
            let error = FieldError::invalid("patch", object.to_string(), why);
            Err(ApiError::invalid(GroupName { group: "", name: "" }, "", &[error]))
        }
    }
}

/// Checks that the value says what it is. A built-in kind may leave that to the URL.
fn identify(form: &Resource, object: &mut Value) -> Result<(), String> {
    if !object.is_object() && !object.is_null() {
        return Err(type_mismatch(object, GO_MAP));
    }
    for (field, expected) in [("apiVersion", &form.api_version), ("kind", &form.kind)] {
        if !object[field].is_string() && !object[field].is_null() {
            return Err(format!("{field} must be a string"));
        }
        if !form.is_custom() && object.text(&[field]).is_empty() {
            object.set(&[field], expected.as_str());
        }
    }
    match object.kind() {
        "" => Err("Object 'Kind' is missing".into()),
        _ => Ok(()),
    }
}

/// Prunes and defaults, and adds the unknown fields to `faults`.
pub fn conform(
    form: &Resource,
    object: &mut Value,
    mut faults: Vec<String>,
) -> Result<Vec<String>, String> {
    if object.kind() != form.kind || object.api_version() != form.api_version {
        // For a custom kind, the checks that follow name the mismatch.
        return match form.is_custom() {
            true => Ok(faults),
            false => Err(format!(
                "this path takes apiVersion {} and kind {}",
                form.api_version, form.kind
            )),
        };
    }
    // Go tells an empty list from none, and the empty one asks to forget the managers.
    let forgets_managers =
        !form.is_custom() && object.at(MANAGERS).as_array().is_some_and(Vec::is_empty);
    let unknown = form.shape().coerce(object)?;
    if forgets_managers {
        object.set(MANAGERS, Vec::<Value>::new());
    }
    faults.extend(unknown.iter().map(|path| format!("unknown field {}", quote(path))));
    if !form.is_custom() {
        faults.truncate(MAX_STRICT_FAULTS);
    }
    form.strategy().apply_defaults(object);
    Ok(faults)
}

/// Turns unknown and duplicate fields into an error, warnings or nothing.
pub fn report(
    faults: Vec<String>,
    validation: FieldValidation,
    warnings: &mut Vec<String>,
) -> Result<(), String> {
    match validation {
        FieldValidation::Strict if !faults.is_empty() => {
            return Err(format!("strict decoding error: {}", faults.join(", ")));
        }
        FieldValidation::Strict | FieldValidation::Ignore => {}
        FieldValidation::Warn => {
            // YAML's duplicate keys come as one message, a key to a line.
            let lines = faults
                .iter()
                .flat_map(|fault| fault.trim_start_matches("yaml: unmarshal errors:\n").lines());
            warnings.extend(lines.map(|line| line.trim().to_owned()));
        }
    }
    Ok(())
}
