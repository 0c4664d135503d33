//! Request bodies: receiving them within limits, and parsing them by their media type.

use std::time::Duration;

use apimachinery::codec::accept::Clause;
use apimachinery::codec::json::{self, Decoded};
use apimachinery::codec::patch::JsonPatch;
use apimachinery::codec::{type_mismatch, yaml};
use apimachinery::go::{MAP_TYPE, quote};
use apimachinery::options::{Query, SentDeleteOptions};
use apimachinery::{ApiError, Object};
use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use openapi::builtin::{self, BuiltinType, ProtobufError};
use serde_json::Value;

use super::reply::{JSON, PROTOBUF, YAML};
use crate::catalog::{ObjectSchema, Resource, split_api_version};
use crate::fingerprint::hex;
use crate::registry::{Change, Patch, identify};

const MAX_BYTES: usize = 3 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
pub const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// Reads a whole body.
pub async fn receive(body: &mut Body) -> Result<Bytes, ApiError> {
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    let too_large = || ApiError::too_large(format!("limit is {MAX_BYTES}"));
    if body.size_hint().lower() > MAX_BYTES as u64 {
        return Err(too_large());
    }
    let read = async {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| {
                ApiError::bad_request(format!("cannot read the request's body: {error}"))
            })?;
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
            if bytes.len() > MAX_BYTES {
                return Err(too_large());
            }
        }
        Ok(bytes.into())
    };
    let too_slow = |_| {
        ApiError::new(
            408,
            format!("the request's body did not arrive within {} seconds", TIMEOUT.as_secs()),
        )
    };
    tokio::time::timeout(TIMEOUT, read).await.map_err(too_slow)?
}

/// Reads and drops the rest of a body. Hanging up instead would reset the connection, and a client
/// that is still sending would never see the answer.
pub fn discard(mut body: Body) {
    if !body.is_end_stream() {
        tokio::spawn(tokio::time::timeout(TIMEOUT, async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
    }
}

/// How the body of a create, an update or a delete is written.
#[derive(Clone, Copy)]
pub enum Encoding {
    Json,
    Yaml,
    Protobuf,
}

impl Encoding {
    pub fn of(content_type: &str) -> Result<Self, ApiError> {
        let clause = Clause::parse(content_type);
        let known =
            [("", Self::Json), (JSON, Self::Json), (YAML, Self::Yaml), (PROTOBUF, Self::Protobuf)];
        let found = known.iter().find(|(name, _)| name.eq_ignore_ascii_case(clause.media_type));
        match found {
            Some(&(_, encoding)) if clause.is_well_formed() => Ok(encoding),
            _ => Err(unsupported(&[JSON, YAML, PROTOBUF])),
        }
    }
}

/// The type of a patch. Unlike other media types, it must be spelled exactly.
pub fn patch_type(content_type: &str) -> &str {
    content_type.split_once(';').map_or(content_type, |(media_type, _)| media_type)
}

fn unsupported(accepted: &[&str]) -> ApiError {
    let accepted = accepted.join(", ");
    ApiError::new(
        415,
        format!(
            "the body of the request was in an unknown format - accepted media types include: {accepted}"
        ),
    )
}

/// Parses the body of a create or an update.
pub fn object(resource: &Resource, encoding: Encoding, body: &[u8]) -> Result<Decoded, ApiError> {
    let kind = &resource.kind;
    let r#type = match resource.schema {
        ObjectSchema::Builtin(r#type) => Some(r#type),
        ObjectSchema::Custom(_) => None,
    };
    let identified = parse(r#type, encoding, body).and_then(|mut decoded| {
        identify(resource, &mut decoded.value, Some(body)).map_err(Unreadable::Document)?;
        Ok(decoded)
    });
    identified.map_err(|fault| {
        ApiError::bad_request(match fault {
            Unreadable::Document(why) => format!(
                "the object provided is unrecognized (must be of type {kind}): {why} ({})",
                summary(body)
            ),
            Unreadable::Message { sent, why } => {
                format!("{sent} cannot be handled as a {kind}: {why}")
            }
        })
    })
}

/// Why a body can't be parsed.
enum Unreadable {
    /// It doesn't get as far as saying what it is.
    Document(String),
    /// A protobuf message that names its kind and version.
    Message { sent: String, why: String },
}

fn parse(
    r#type: Option<&'static BuiltinType>,
    encoding: Encoding,
    body: &[u8],
) -> Result<Decoded, Unreadable> {
    use Unreadable::{Document, Message};
    match (encoding, r#type) {
        (Encoding::Json, _) => json::decode(body).map_err(|error| {
            Document(format!("couldn't get version/kind; json parse error: {error}"))
        }),
        (Encoding::Yaml, _) => yaml::decode(body).map_err(|error| Document(error.to_string())),
        (Encoding::Protobuf, None) => {
            Err(Document("a custom kind has no protobuf resource, so send JSON or YAML".into()))
        }
        (Encoding::Protobuf, Some(r#type)) => match builtin::decode_protobuf(body, r#type) {
            Ok(value) => Ok(Decoded { value, duplicates: Vec::new() }),
            Err(ProtobufError::Envelope(why)) => Err(Document(why.to_string())),
            Err(ProtobufError::Message { api_version, kind, cause }) => {
                let version = quote(split_api_version(&api_version).1);
                Err(Message {
                    sent: format!("{kind} in version {version}"),
                    why: cause.to_string(),
                })
            }
        },
    }
}

/// The start of a body, for an error message.
fn summary(body: &[u8]) -> String {
    const SHOWN: usize = 30;
    let (start, more) = body
        .split_at_checked(SHOWN)
        .filter(|(_, rest)| !rest.is_empty())
        .map_or((body, ""), |(start, _)| (start, " ..."));
    match start {
        [] => "<empty>".into(),
        [b'{', ..] => format!("{}{more}", String::from_utf8_lossy(start)),
        _ => format!("{}{more}", hex(start)),
    }
}

/// The options of a delete. If there is a body, the query is ignored. Malformed JSON or YAML gets a
/// 500, as it does upstream, and malformed protobuf a 400.
pub fn delete_options(
    query: &Query,
    content_type: &str,
    body: &[u8],
) -> Result<SentDeleteOptions, ApiError> {
    if body.is_empty() {
        return SentDeleteOptions::parse(query);
    }
    let (r#type, encoding) = (builtin::delete_options(), Encoding::of(content_type)?);
    let mut options = match parse(Some(r#type), encoding, body) {
        Ok(decoded) => decoded.value,
        Err(Unreadable::Document(why) | Unreadable::Message { why, .. }) => {
            return Err(match encoding {
                Encoding::Protobuf => ApiError::bad_request(why),
                Encoding::Json | Encoding::Yaml => ApiError::unclassified(why),
            });
        }
    };
    if !matches!(options.kind(), "" | "DeleteOptions") {
        return Err(ApiError::unclassified(format!(
            "the body of a delete must be DeleteOptions, not {}",
            quote(options.kind())
        )));
    }
    r#type.normalize(&mut options).map_err(|error| ApiError::unclassified(error.to_string()))?;
    serde_json::from_value(options).map_err(|error| ApiError::unclassified(error.to_string()))
}

pub fn check_patch_type(resource: &Resource, media_type: &str) -> Result<(), ApiError> {
    const FOR_EVERY_KIND: [&str; 3] = [JSON_PATCH, MERGE_PATCH, APPLY_PATCH];
    match media_type {
        _ if FOR_EVERY_KIND.contains(&media_type) => Ok(()),
        _ if resource.is_custom() => Err(unsupported(&FOR_EVERY_KIND)),
        STRATEGIC_PATCH => Ok(()),
        _ => Err(ApiError::new(415, "415: Unsupported Media Type").with_causes([])),
    }
}

/// Parses a patch of a type that [`check_patch_type`] has let through.
pub fn patch(media_type: &str, body: &[u8]) -> Result<Change, ApiError> {
    if media_type == APPLY_PATCH {
        let malformed = |why: String| ApiError::bad_request(format!("error decoding YAML: {why}"));
        let Decoded { value, duplicates } = yaml::decode(body)
            .map_err(|error| malformed(format!("error converting YAML to JSON: {error}")))?;
        if !value.is_object() && !value.is_null() {
            return Err(malformed(format!(
                "error unmarshaling JSON: while decoding JSON: {}",
                type_mismatch(&value, MAP_TYPE)
            )));
        }
        return Ok(Change::Patch(Patch::Apply(value), duplicates));
    }
    let context = if media_type == STRATEGIC_PATCH { "" } else { "error decoding patch: " };
    let malformed = |why: String| ApiError::bad_request(format!("{context}{why}"));
    let Decoded { value, duplicates } =
        json::decode(body).map_err(|error| malformed(error.to_string()))?;
    let patch = match (media_type, value) {
        (JSON_PATCH, value) => {
            let patch = JsonPatch::new(value)?;
            let unknown =
                patch.unknown_fields().map(|path| format!("unknown field {}", quote(&path)));
            let faults =
                unknown.chain(duplicates).map(|fault| format!("json patch {fault}")).collect();
            return Ok(Change::Patch(Patch::Json(patch), faults));
        }
        (STRATEGIC_PATCH, value) => Patch::Strategic(value),
        (_, value @ Value::Object(_)) => Patch::Merge(value),
        (_, Value::Null) => return Err(ApiError::bad_request("Invalid JSON Patch")),
        (_, other) => return Err(malformed(type_mismatch(&other, MAP_TYPE))),
    };
    Ok(Change::Patch(patch, duplicates))
}

/// A body of any kind as JSON, for the request log. What can't be parsed stays text.
pub fn as_json(content_type: &str, body: &[u8]) -> Value {
    let parsed = match Clause::parse(content_type).media_type.to_ascii_lowercase().as_str() {
        PROTOBUF => builtin::decode_protobuf(body, builtin::delete_options()).ok(),
        YAML | APPLY_PATCH => yaml::decode(body).ok().map(|decoded| decoded.value),
        _ => json::decode(body).ok().map(|decoded| decoded.value),
    };
    parsed.unwrap_or_else(|| String::from_utf8_lossy(body).into())
}
