//! The webhook of a definition whose versions have different fields.

use apimachinery::field::FieldError;
use apimachinery::go::{aggregate, quote, type_name};
use apimachinery::{ApiError, Object, validation};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::dialer::{ClientConfig, Dialer, Endpoint, Failure};

const TIMEOUT_SECONDS: u64 = 30;
/// A longer list takes several calls.
const MAX_OBJECTS: usize = 500;
const V1: &str = "apiextensions.k8s.io/v1";
const KIND: &str = "ConversionReview";

/// `spec.conversion.webhook`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    client_config: ClientConfig,
    conversion_review_versions: Vec<String>,
}

pub struct ConversionWebhook {
    /// Absent unless this is a running server.
    endpoint: Option<Endpoint>,
    review_version: &'static str,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    api_version: Option<String>,
    kind: Option<String>,
    response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    uid: Option<String>,
    result: Option<Outcome>,
    converted_objects: Option<Vec<Value>>,
}

#[derive(Default, Deserialize)]
struct Outcome {
    status: Option<String>,
    message: Option<String>,
}

impl ConversionWebhook {
    pub fn new(settings: Settings, dialer: Option<&Dialer>) -> Self {
        let mut versions = settings.conversion_review_versions.iter();
        let review_version = match versions.find(|it| matches!(it.as_str(), "v1" | "v1beta1")) {
            Some(version) if version == "v1beta1" => "apiextensions.k8s.io/v1beta1",
            _ => V1,
        };
        Self { endpoint: dialer.map(|it| it.endpoint(settings.client_config)), review_version }
    }

    /// Converts those of the objects that are in another version.
    pub async fn convert(&self, objects: &mut [Value], api_version: &str) -> Result<(), ApiError> {
        let mut others: Vec<_> =
            objects.iter_mut().filter(|each| each.api_version() != api_version).collect();
        for batch in others.chunks_mut(MAX_OBJECTS) {
            let subject = format!("{}, Kind={}", batch[0].api_version(), batch[0].kind());
            self.convert_batch(batch, api_version).await.map_err(|what| {
                ApiError::unclassified(format!("conversion webhook for {subject} {what}"))
            })?;
        }
        Ok(())
    }

    async fn convert_batch(&self, objects: &mut [&mut Value], to: &str) -> Result<(), String> {
        let converted = self.call(objects, to).await.map_err(|why| format!("failed: {why}"))?;
        if converted.len() != objects.len() {
            return Err(format!(
                "returned {} objects, expected {}",
                converted.len(),
                objects.len()
            ));
        }
        for (original, mut converted) in objects.iter_mut().zip(converted) {
            check_identity(original, &converted, to)?;
            restore_metadata(original, &mut converted)
                .map_err(|why| format!("returned invalid metadata: {why}"))?;
            **original = converted;
        }
        Ok(())
    }

    async fn call(&self, objects: &[&mut Value], to: &str) -> Result<Vec<Value>, String> {
        let endpoint = self.endpoint.as_ref().ok_or_else(|| {
            format!("only a running server calls webhooks; give the object as {to}")
        })?;
        let uid = uuid::Uuid::new_v4().to_string();
        let review = json!({
            "kind": KIND,
            "apiVersion": self.review_version,
            "request": {"uid": uid, "desiredAPIVersion": to, "objects": objects},
            "response": {"uid": "", "convertedObjects": null, "result": {"metadata": {}}},
        });
        let Review { api_version, kind, response } = endpoint
            .call(&review, TIMEOUT_SECONDS)
            .await
            .map_err(|(Failure::Setup(why) | Failure::Call(why))| why)?;

        let is_strict = self.review_version == V1;
        let (api_version, kind) = (api_version.unwrap_or("/".into()), kind.unwrap_or_default());
        if is_strict && (&*api_version, &*kind) != (V1, KIND) {
            return Err(format!(
                "expected webhook response of {V1}, Kind={KIND}, got {api_version}, Kind={kind}"
            ));
        }
        let response = response.ok_or("no response provided")?;
        let echoed = response.uid.unwrap_or_default();
        if is_strict && echoed != uid {
            return Err(format!("expected response.uid={}, got {}", quote(&uid), quote(&echoed)));
        }
        let Outcome { status, message } = response.result.unwrap_or_default();
        match (status.unwrap_or_default(), message.filter(|it| !it.is_empty())) {
            (status, _) if status == "Success" => {
                Ok(response.converted_objects.unwrap_or_default())
            }
            (_, Some(message)) => Err(message),
            (status, None) => Err(format!("response.result.status was '{status}', not 'Success'")),
        }
    }
}

fn check_identity(original: &Value, converted: &Value, api_version: &str) -> Result<(), String> {
    for (what, expected, received) in [
        ("groupVersion", api_version, converted.api_version()),
        ("kind", original.kind(), converted.kind()),
    ] {
        if expected != received {
            return Err(format!(
                "returned invalid object at index 0: invalid {what} (expected {expected}, received {received})"
            ));
        }
    }
    for (what, expected, received) in [
        ("name", original.name(), converted.name()),
        ("namespace", original.namespace(), converted.namespace()),
        ("UID", original.uid(), converted.uid()),
    ] {
        if expected != received {
            return Err(format!(
                "returned invalid object: must have the same {what}: {expected} != {received}"
            ));
        }
    }
    Ok(())
}

/// Undoes the webhook's changes to `metadata`, but for those to labels and annotations.
fn restore_metadata(original: &Value, converted: &mut Value) -> Result<(), String> {
    let returned = converted.unset(&["metadata"]).ok_or("missing metadata in converted object")?;
    converted.copy_from(original, &["metadata"]);
    for field in ["labels", "annotations"] {
        let entries = &returned[field];
        if *entries != original["metadata"][field] {
            check_entries(field, entries)?;
            converted.unset(&["metadata", field]);
            if entries.as_object().is_some_and(|entries| !entries.is_empty()) {
                converted.set(&["metadata", field], entries.clone());
            }
        }
    }
    Ok(())
}

fn check_entries(field: &str, entries: &Value) -> Result<(), String> {
    if !entries.is_object() && !entries.is_null() {
        let found = type_name(entries);
        return Err(format!("invalid metadata.{field} of type {found} in converted object"));
    }
    let mut pairs = entries.as_object().into_iter().flatten();
    if let Some((key, value)) = pairs.find(|(_, value)| !value.is_string()) {
        let found = type_name(value);
        return Err(format!(
            "metadata.{field}[{key}] must be a string, but is {found} in converted object"
        ));
    }
    let alone = json!({"name": "a", field: entries});
    let errors = validation::metadata(&alone, false, validation::path_segment);
    let errors: Vec<_> = errors.iter().map(FieldError::to_string).collect();
    if errors.is_empty() { Ok(()) } else { Err(aggregate(&errors)) }
}
