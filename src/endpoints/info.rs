//! What a request is about, read from its method and URL alone.

use std::borrow::Cow;

use apimachinery::Verb;
use apimachinery::options::Query;
use axum::http::Method;
use percent_encoding::percent_decode_str;

/// Those of `/apis/GROUP/VERSION/watch/namespaces/NAMESPACE/RESOURCE/NAME/SUBRESOURCE`.
const MOST_SEGMENTS: usize = 9;

/// A request for a resource, which may or may not exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResourceInfo<'a> {
    /// Absent for a method that Kubernetes has no verb for.
    pub verb: Option<Verb>,
    pub group: &'a str,
    pub version: &'a str,
    pub namespace: &'a str,
    pub resource: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
}

impl<'a> ResourceInfo<'a> {
    /// `path` is decoded. `None` if it names no resource, as discovery's don't.
    pub fn parse(method: &Method, path: &'a str, query: &Query) -> Option<Self> {
        let mut segments = [""; MOST_SEGMENTS];
        let places = segments.iter_mut().zip(path.trim_matches('/').split('/'));
        let count = places.map(|(place, segment)| *place = segment).count();
        let (group, version, rest) = match &segments[..count] {
            ["api", version, rest @ ..] => (&"", version, rest),
            ["apis", group, version, rest @ ..] if !group.is_empty() => (group, version, rest),
            _ => return None,
        };
        let (watch_path, rest) = match rest {
            ["watch", rest @ ..] if !rest.is_empty() => (true, rest),
            _ => (false, rest),
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize", ..] => (&"", rest),
            ["namespaces", namespace, rest @ ..] => (namespace, rest),
            _ => (&"", rest),
        };
        let segment = |index: usize| rest.get(index).copied().unwrap_or_default();
        let is_collection = segment(1).is_empty();
        let verb = match *method {
            Method::GET | Method::HEAD if watch_path => Some(Verb::Watch),
            _ if watch_path => None,
            Method::GET | Method::HEAD if !is_collection => Some(Verb::Get),
            Method::GET | Method::HEAD if query.flag("watch") == Some(true) => Some(Verb::Watch),
            Method::GET | Method::HEAD => Some(Verb::List),
            Method::POST => Some(Verb::Create),
            Method::PUT => Some(Verb::Update),
            Method::PATCH => Some(Verb::Patch),
            Method::DELETE if is_collection => Some(Verb::DeleteCollection),
            Method::DELETE => Some(Verb::Delete),
            _ => None,
        };
        Some(Self {
            verb,
            group,
            version,
            namespace,
            resource: rest.first()?,
            name: segment(1),
            subresource: segment(2),
        })
    }

    pub fn verb_name(&self) -> &'static str {
        self.verb.map_or("", Verb::as_str)
    }
}

/// Few paths have an escape, and looking for one is much quicker than decoding.
pub fn decode_path(path: &str) -> Cow<'_, str> {
    if path.contains('%') { percent_decode_str(path).decode_utf8_lossy() } else { path.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_as_kubernetes_reads_them() {
        for (method, url, expected) in [
            ("GET", "/api/v1/namespaces", "list |namespaces||"),
            ("GET", "/api/v1/namespaces/a/", "get |namespaces|a|"),
            ("PUT", "/api/v1/namespaces/a/finalize", "update |namespaces|a|finalize"),
            ("GET", "/api/v1/namespaces/a/secrets?watch", "watch a|secrets||"),
            ("GET", "/api/v1/namespaces/a/secrets/b?watch=1", "get a|secrets|b|"),
            ("GET", "/apis/g/v/watch/namespaces/a/pools/b", "watch a|pools|b|"),
            ("DELETE", "/apis/g/v/pools", "deletecollection |pools||"),
            ("PATCH", "/apis/g/v/pools/a%2Fstatus", "patch |pools|a|status"),
        ] {
            let (path, query) = url.split_once('?').unwrap_or((url, ""));
            let (path, query) = (decode_path(path), Query::parse(query));
            let info = ResourceInfo::parse(&method.parse().unwrap(), &path, &query).unwrap();
            let parts = [info.namespace, info.resource, info.name, info.subresource];
            assert_eq!(format!("{} {}", info.verb_name(), parts.join("|")), expected);
        }
        assert_eq!(ResourceInfo::parse(&Method::GET, "/apis/g/v/", &Query::default()), None);
    }
}
