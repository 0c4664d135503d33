//! The annotation of client-side apply, which lets kubectl switch between the two kinds of apply.

use apimachinery::{Object, go};
use serde_json::Value;

use super::check::{Duplicates, check};
use super::compare::Changes;
use super::conflict::Taken;
use super::field_type::FieldType;

/// The only manager for which the annotation counts.
pub(super) const KUBECTL: &str = "kubectl";

const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
const MAX_ANNOTATION_BYTES: usize = 256 * 1024;

fn annotation(object: &Value) -> Option<&str> {
    object.annotation(ANNOTATION).filter(|text| !text.is_empty())
}

/// Excuses conflicts on fields that still have the values that client-side apply gave them.
pub(super) fn excuse(
    r#type: FieldType<'_>,
    api_version: &str,
    live: &Value,
    taken: &mut Taken<'_>,
) {
    let Some(Ok(last)) = annotation(live).map(serde_json::from_str::<Value>) else { return };
    let usable = last.api_version() == api_version
        && last.kind() == live.kind()
        && [&last, live].iter().all(|object| check(r#type, object, Duplicates::Refuse).is_ok());
    if !usable {
        return;
    }
    let since = Changes::between(r#type, &last, live);
    let mut untouched = r#type.fields_of(&last);
    untouched.subtract(&since.written);
    untouched.subtract(&since.removed);
    for (_, fields) in taken {
        fields.subtract(&untouched);
    }
}

/// If `object` has the annotation, makes it hold `patch`, or drops it if that would not fit.
pub(super) fn refresh(object: &mut Value, patch: &Value) {
    if annotation(object).is_none() {
        return;
    }
    let mut patch = patch.clone();
    if let Some(Value::Object(annotations)) = patch.pointer_mut("/metadata/annotations") {
        annotations.remove(ANNOTATION);
    }
    let Some(Value::Object(annotations)) = object.pointer_mut("/metadata/annotations") else {
        return;
    };
    annotations.insert(ANNOTATION.to_owned(), Value::String(go::json(&patch) + "\n"));
    let size: usize =
        annotations.iter().map(|(key, text)| key.len() + text.as_str().map_or(0, str::len)).sum();
    if size > MAX_ANNOTATION_BYTES {
        annotations.remove(ANNOTATION);
    }
}
