//! What went wrong with a call, in the words that tests of webhooks look for.

use std::error::Error;
use std::{io, iter};

use apimachinery::ApiError;
use apimachinery::go::quote;
use bytes::Bytes;
use hyper::Response;
use hyper::header::CONTENT_TYPE;
use rustls::CertificateError;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// How much of a refusal's body is passed on.
const MAX_QUOTED_BYTES: usize = 2048;

pub fn of_transport(error: &(dyn Error + 'static), address: &str) -> String {
    // The outer layers say only "client error (Connect)", and `source` skips what I/O errors wrap.
    let causes = iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    });
    let cause = causes.last().unwrap_or(error);
    if let Some(rustls::Error::InvalidCertificate(fault)) = cause.downcast_ref() {
        return format!("tls: failed to verify certificate: x509: {}", of_certificate(fault));
    }
    match cause.downcast_ref().map(io::Error::kind) {
        Some(io::ErrorKind::ConnectionRefused) => {
            format!("dial tcp {address}: connect: connection refused")
        }
        _ if cause.downcast_ref().is_some_and(hyper::Error::is_incomplete_message) => "EOF".into(),
        _ => cause.to_string(),
    }
}

fn of_certificate(fault: &CertificateError) -> String {
    use CertificateError::*;
    match fault {
        UnknownIssuer | BadSignature => "certificate signed by unknown authority".into(),
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => {
            "certificate has expired or is not yet valid".into()
        }
        other => other.to_string(),
    }
}

/// The body of a successful answer.
pub fn decode<T: DeserializeOwned>(response: &Response<Bytes>) -> Result<T, String> {
    let (code, body) = (response.status().as_u16(), response.body());
    let media_type = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let media_type = media_type.unwrap_or_default();
    match code {
        ..200 | 207.. => Err(of_refusal(code, media_type, body)),
        _ if body.is_empty() => Err(format!(
            "0-length response with status code: {code} and content type: {media_type}"
        )),
        _ => serde_json::from_slice(body).map_err(|error| format!("json parse error: {error}")),
    }
}

fn of_refusal(code: u16, media_type: &str, body: &[u8]) -> String {
    #[derive(Deserialize)]
    struct Status {
        kind: String,
        message: String,
    }
    if let Ok(Status { kind, message }) = serde_json::from_slice(body)
        && kind == "Status"
    {
        return message;
    }
    let text = String::from_utf8_lossy(&body[..body.len().min(MAX_QUOTED_BYTES)]);
    let is_text = media_type.is_empty() || media_type.starts_with("text/");
    let text = if is_text { text.trim() } else { "unknown" };
    match code {
        400 | 404 | 405 | 409 | 422 | 503 => ApiError::generic(code).to_string(),
        401 => "the server has asked for the client to provide credentials".into(),
        403 | 415 => text.into(),
        500.. => {
            format!(
                "an error on the server ({}) has prevented the request from succeeding",
                quote(text)
            )
        }
        _ => format!(
            "the server responded with the status code {code} but did not return more information"
        ),
    }
}
