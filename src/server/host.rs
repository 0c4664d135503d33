//! Keeps web pages out of a server that asks for no credentials.

use std::net::IpAddr;

use apimachinery::ApiError;
use apimachinery::go::quote;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};

use crate::endpoints::header;

/// A page can get at loopback by DNS rebinding, which shows in `Host`, or by a blind POST, which
/// shows in `Origin`.
pub fn check(head: &Parts) -> Result<(), ApiError> {
    let host = head.uri.authority().map_or_else(|| header(&head.headers, &HOST), Authority::as_str);
    let absent = host.is_empty() && head.headers.get(HOST).is_none();
    if !absent && !host.parse().is_ok_and(|authority: Authority| is_loopback(authority.host())) {
        return Err(ApiError::new(
            403,
            format!("the Host header {} is not a loopback name such as localhost", quote(host)),
        ));
    }
    let origin = header(&head.headers, &ORIGIN);
    if !origin.is_empty()
        && !origin
            .parse()
            .is_ok_and(|uri: Uri| uri.scheme().is_some() && uri.host().is_some_and(is_loopback))
    {
        return Err(ApiError::new(
            403,
            format!("the Origin header {} is not a loopback name such as localhost", quote(origin)),
        ));
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    let name = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    name == "localhost"
        || name.ends_with(".localhost")
        || name.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
}
