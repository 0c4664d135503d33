//! The AdmissionReview that goes out, and the one that comes back.

use apimachinery::ApiError;
use apimachinery::go::quote;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::admission::dynamic::Input;

const V1: &str = "admission.k8s.io/v1";
const KIND: &str = "AdmissionReview";

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Mutating,
    Validating,
}

/// One question to a webhook.
pub struct Review {
    api_version: &'static str,
    uid: String,
    phase: Phase,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    api_version: Option<String>,
    kind: Option<String>,
    response: Option<Response>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    uid: Option<String>,
    allowed: Option<bool>,
    status: Option<Denial>,
    patch: Option<String>,
    patch_type: Option<String>,
    warnings: Option<Vec<String>>,
}

/// The Status with which a webhook refuses.
#[derive(Default, Deserialize)]
pub struct Denial {
    code: Option<i32>,
    reason: Option<String>,
    message: Option<String>,
    details: Option<Map<String, Value>>,
}

/// What a well-formed answer says.
pub struct Verdict {
    pub warnings: Vec<String>,
    pub denial: Option<Denial>,
    /// The operations of a JSON Patch.
    pub patch: Vec<Value>,
}

impl Review {
    /// In the first of the webhook's `versions` that is known here.
    pub fn new(versions: &[String], phase: Phase) -> Self {
        let api_version = match versions.iter().find(|it| matches!(it.as_str(), "v1" | "v1beta1")) {
            Some(version) if version == "v1beta1" => "admission.k8s.io/v1beta1",
            _ => V1,
        };
        Self { api_version, uid: uuid::Uuid::new_v4().to_string(), phase }
    }

    pub fn request(&self, input: &Input) -> Value {
        let mut review = json!({"kind": KIND, "apiVersion": self.api_version});
        let request = &mut review["request"];
        *request = input.request.clone();
        request["uid"] = self.uid.as_str().into();
        request["object"] = input.object.clone();
        request["oldObject"] = input.old_object.clone();
        review
    }

    pub fn verdict(&self, answer: Answer) -> Result<Verdict, String> {
        let response = self
            .verify(answer)
            .map_err(|why| format!("received invalid webhook response: {why}"))?;
        let is_allowed = response.allowed == Some(true);
        let patch = response.patch.filter(|it| !it.is_empty() && self.phase == Phase::Mutating);
        let patch = patch.filter(|_| is_allowed).map(|it| decode_patch(&it)).transpose();
        let patch = patch
            .map_err(|why| format!("received undecodable patch in webhook response: {why}"))?
            .unwrap_or_default();
        let patch_type = response.patch_type.unwrap_or_default();
        if self.api_version == V1 && !patch.is_empty() && patch_type != "JSONPatch" {
            return Err(format!("unsupported patch type {}", quote(&patch_type)));
        }
        let denial = (!is_allowed).then(|| response.status.unwrap_or_default());
        Ok(Verdict { warnings: response.warnings.unwrap_or_default(), denial, patch })
    }

    fn verify(&self, Answer { api_version, kind, response }: Answer) -> Result<Response, String> {
        let response = response.ok_or("webhook response was absent")?;
        if self.api_version != V1 {
            return Ok(response);
        }
        let uid = response.uid.as_deref().unwrap_or_default();
        if uid != self.uid {
            return Err(format!("expected response.uid={}, got {}", quote(&self.uid), quote(uid)));
        }
        let (api_version, kind) = (api_version.unwrap_or("/".into()), kind.unwrap_or_default());
        if (&*api_version, &*kind) != (V1, KIND) {
            return Err(format!(
                "expected webhook response of {V1}, Kind={KIND}, got {api_version}, Kind={kind}"
            ));
        }
        let has_patch = response.patch.as_ref().is_some_and(|patch| !patch.is_empty());
        let fault = match (self.phase, has_patch, response.patch_type.is_some()) {
            (Phase::Validating, true, _) => "validating webhook may not return response.patch",
            (Phase::Validating, _, true) => "validating webhook may not return response.patchType",
            (_, true, false) => "webhook returned response.patch but not response.patchType",
            (_, false, true) => "webhook returned response.patchType but not response.patch",
            _ => return Ok(response),
        };
        Err(fault.into())
    }
}

fn decode_patch(encoded: &str) -> Result<Vec<Value>, String> {
    let json = STANDARD.decode(encoded).map_err(|error| error.to_string())?;
    let operations: Option<Vec<Map<String, Value>>> =
        serde_json::from_slice(&json).map_err(|error| error.to_string())?;
    Ok(operations.into_iter().flatten().map(Value::Object).collect())
}

impl Denial {
    /// What the client is told.
    pub fn by(self, webhook: &str) -> ApiError {
        let (reason, message) = (self.reason.unwrap_or_default(), self.message.unwrap_or_default());
        let explanation = match [&message, &reason].into_iter().find(|it| !it.is_empty()) {
            Some(text) => format!(": {text}"),
            None => " without explanation".into(),
        };
        let message =
            format!("admission webhook {} denied the request{explanation}", quote(webhook));
        // Clients decode the details, so they must be what a Status can hold.
        let mut status = json!({"details": self.details});
        let is_sound = openapi::builtin::find("v1", "Status")
            .is_some_and(|r#type| r#type.normalize(&mut status).is_ok());
        let details = if is_sound { status["details"].take() } else { Value::Null };
        let code = self.code.unwrap_or_default().clamp(400, 999) as u16;
        ApiError::relayed(code, &reason, message, details)
    }
}
