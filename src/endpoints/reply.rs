//! Writes answers in the form that a client asked for.

use std::collections::HashSet;
use std::convert::Infallible;

use apimachinery::ApiError;
use apimachinery::codec::accept::{self, Clause, Format};
use apimachinery::codec::pretty::Indenter;
use apimachinery::codec::yaml;
use apimachinery::options::Query;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::header::{
    ACCEPT, CACHE_CONTROL, CONTENT_TYPE, ETAG, HeaderName, IF_NONE_MATCH, RETRY_AFTER, USER_AGENT,
    WARNING,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use openapi::builtin::{self, ProtobufEncoder};
use serde::{Deserialize, Serialize};

pub const JSON: &str = "application/json";
pub const YAML: &str = "application/yaml";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub const TEXT: &str = "text/plain; charset=utf-8";

/// Past this many characters in all, each warning is cut to the second number.
const WARNING_LIMITS: (usize, usize) = (4096, 256);

/// The format of an answer.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub format: Format,
    pub pretty: bool,
}

impl Reply {
    pub fn new(headers: &HeaderMap, query: &Query) -> Self {
        let format = accept::best(header(headers, &ACCEPT), Clause::plain_format);
        let agent = headers.get(USER_AGENT).map_or(&[][..], HeaderValue::as_bytes);
        let pretty = match query.text("pretty") {
            "" => ["curl", "Wget", "Mozilla"].iter().any(|it| agent.starts_with(it.as_bytes())),
            given => matches!(given, "1" | "t" | "T" | "true" | "True" | "TRUE"),
        };
        Self { format: format.unwrap_or_default(), pretty }
    }

    /// Answers with a document that has no protobuf form. Go's clients read JSON in its place.
    pub fn json(self, code: u16, json: Bytes) -> Response {
        match self.format {
            Format::Json | Format::Protobuf if self.pretty => {
                respond(code, JSON, [&Indenter::default().indent(&json)[..], b"\n"].concat())
            }
            Format::Json | Format::Protobuf => respond(code, JSON, [&json[..], b"\n"].concat()),
            Format::Yaml => respond(
                code,
                YAML,
                yaml::encode(&serde_json::from_slice(&json).unwrap_or_default()),
            ),
        }
    }

    pub fn value(self, code: u16, value: &impl Serialize) -> Response {
        self.json(code, serde_json::to_vec(value).unwrap_or_default().into())
    }

    /// Answers with an object that names its kind.
    pub fn object(self, code: u16, json: Bytes) -> Response {
        match (self.format == Format::Protobuf).then(|| to_protobuf(&json)).flatten() {
            Some(encoded) => respond(code, PROTOBUF, encoded),
            None => self.json(code, json),
        }
    }

    pub fn error(self, error: &ApiError) -> Response {
        let json = serde_json::to_vec(error).unwrap_or_default();
        let mut response = self.object(error.code(), json.into());
        if let Some(seconds) = error.retry_after() {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
    }
}

/// The protobuf form of an object, if it is of a built-in kind.
pub fn to_protobuf(json: &[u8]) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct TypeMeta<'a> {
        api_version: &'a str,
        kind: &'a str,
    }
    let TypeMeta { api_version, kind } = serde_json::from_slice(json).ok()?;
    ProtobufEncoder::new(builtin::find(api_version, kind)?).object(json).ok()
}

impl<S: Sync> FromRequestParts<S> for Reply {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::new(&parts.headers, &Query::parse(parts.uri.query().unwrap_or_default())))
    }
}

/// The first header of that name, or nothing.
pub fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> &'a str {
    headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

pub fn respond(code: u16, media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() =
        StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-cache, private"));
    response
}

/// `answer` with an ETag, or a 304 if the client has that one.
pub fn unless_known(
    headers: &HeaderMap,
    hash: &str,
    answer: impl FnOnce() -> Response,
) -> Response {
    let tag = format!("\"{hash}\"");
    let mut known = header(headers, &IF_NONE_MATCH).split(',');
    let response = match known.any(|each| each.trim().trim_start_matches("W/") == tag) {
        true => StatusCode::NOT_MODIFIED.into_response(),
        false => answer(),
    };
    ([(ETAG, tag)], response).into_response()
}

pub fn not_acceptable(offered: &[&str]) -> ApiError {
    ApiError::new(
        406,
        format!("only the following media types are accepted: {}", offered.join(", ")),
    )
}

pub fn page_not_found() -> Response {
    respond(404, TEXT, "404 page not found\n")
}

pub fn add_warnings(response: &mut Response, mut warnings: Vec<String>) {
    if warnings.is_empty() {
        return;
    }
    let mut seen = HashSet::new();
    warnings.retain(|text| !text.contains(char::is_control) && seen.insert(text.clone()));
    let (mut room, shortened) = WARNING_LIMITS;
    let too_long = warnings.iter().map(|text| text.chars().count()).sum::<usize>() > room;
    for warning in warnings {
        let text: String = warning.chars().take(if too_long { shortened } else { room }).collect();
        let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
        if let Ok(value) = HeaderValue::from_bytes(format!("299 - \"{quoted}\"").as_bytes()) {
            response.headers_mut().append(WARNING, value);
        }
        room = room.saturating_sub(text.chars().count());
        if room == 0 {
            break;
        }
    }
}
