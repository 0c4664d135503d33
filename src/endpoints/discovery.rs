//! Discovery and `/version`.

use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::codec::accept::{self, Clause, Format};
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CACHE_CONTROL, CONTENT_TYPE, VARY};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Api;
use super::reply::{
    JSON, PROTOBUF, Reply, YAML, header, not_acceptable, page_not_found, unless_known,
};
use crate::catalog::{Catalog, discovery};
use crate::fingerprint::fingerprint;

const AGGREGATED: [(&str, &str); 2] = [
    ("v2", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"),
    ("v2beta1", "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList"),
];

type Shared = State<Arc<Api>>;

impl Api {
    /// Discovery goes on answering, from what it last knew, while the store can't be reached.
    pub(super) async fn fresh_catalog(&self) -> Arc<Catalog> {
        let _ = self.registry.barrier().await;
        self.registry.catalog()
    }
}

pub async fn index(State(api): Shared, reply: Reply) -> Response {
    let fixed = [
        "/api",
        "/apis",
        "/healthz",
        "/livez",
        "/metrics",
        "/openapi/v2",
        "/openapi/v3",
        "/readyz",
        "/version",
    ];
    let mut paths = Vec::from(fixed.map(String::from));
    for resource in api.fresh_catalog().await.served() {
        match resource.group.as_str() {
            "" => paths.push(format!("/api/{}", resource.version)),
            group => {
                paths.extend([format!("/apis/{group}"), format!("/apis/{}", resource.api_version)])
            }
        }
    }
    paths.sort();
    paths.dedup();
    reply.value(200, &json!({"paths": paths}))
}

pub async fn version() -> Response {
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    // Generated clients require every field, Go's too.
    let version = json!({
        "major": "1", "minor": "34", "gitVersion": "v1.34.3",
        "emulationMajor": "1", "emulationMinor": "34",
        "minCompatibilityMajor": "1", "minCompatibilityMinor": "33",
        "gitCommit": concat!("autoscaling-apiserver-", env!("CARGO_PKG_VERSION")), "gitTreeState": "clean",
        "buildDate": "1970-01-01T00:00:00Z", "goVersion": "none", "compiler": "rustc",
        "platform": format!("{}/{architecture}", std::env::consts::OS),
    });
    Reply { format: Format::Json, pretty: true }.value(200, &version)
}

pub async fn core_root(State(api): Shared, reply: Reply, headers: HeaderMap) -> Response {
    let catalog = api.fresh_catalog().await;
    aggregated(&catalog, true, reply, &headers).unwrap_or_else(|| {
        plain(reply, &headers, &discovery::core_versions(&catalog, &api.address))
    })
}

pub async fn root(State(api): Shared, reply: Reply, headers: HeaderMap) -> Response {
    let catalog = api.fresh_catalog().await;
    aggregated(&catalog, false, reply, &headers)
        .unwrap_or_else(|| plain(reply, &headers, &discovery::group_list(&catalog)))
}

/// The aggregated document, for a client that asks for it.
fn aggregated(
    catalog: &Catalog,
    core: bool,
    reply: Reply,
    headers: &HeaderMap,
) -> Option<Response> {
    let (version, media_type) = accept::best(header(headers, &ACCEPT), |clause| {
        let offered = |(version, _): &(&str, _)| {
            clause.conversion() == Some(("apidiscovery.k8s.io", version, "APIGroupDiscoveryList"))
        };
        AGGREGATED.into_iter().find(offered).filter(|_| clause.format() == Some(Format::Json))
    })?;
    let document = discovery::aggregated(catalog, core, &format!("apidiscovery.k8s.io/{version}"));
    let json = document.to_string();
    let response = unless_known(headers, &fingerprint(json.as_bytes()), || {
        let response = Reply { format: Format::Json, ..reply }.json(200, json.into());
        ([(CONTENT_TYPE, media_type)], response).into_response()
    });
    Some(([(VARY, "Accept"), (CACHE_CONTROL, "public")], response).into_response())
}

pub async fn core_resources(
    State(api): Shared,
    reply: Reply,
    headers: HeaderMap,
    Path(version): Path<String>,
) -> Response {
    match discovery::resource_list(&api.registry.catalog(), "", &version) {
        Some(list) => plain(reply, &headers, &list),
        None => reply.error(&ApiError::generic(404)),
    }
}

pub async fn group(
    State(api): Shared,
    reply: Reply,
    headers: HeaderMap,
    Path(group): Path<String>,
) -> Response {
    found(reply, &headers, discovery::group(&*api.fresh_catalog().await, &group))
}

pub async fn resources(
    State(api): Shared,
    reply: Reply,
    headers: HeaderMap,
    Path((group, version)): Path<(String, String)>,
) -> Response {
    found(reply, &headers, discovery::resource_list(&*api.fresh_catalog().await, &group, &version))
}

fn found(reply: Reply, headers: &HeaderMap, document: Option<Value>) -> Response {
    document.map_or_else(page_not_found, |document| plain(reply, headers, &document))
}

/// A document that has no other views.
fn plain(reply: Reply, headers: &HeaderMap, document: &Value) -> Response {
    if accept::best(header(headers, &ACCEPT), Clause::plain_format).is_some() {
        reply.value(200, document)
    } else {
        reply.error(&not_acceptable(&[JSON, YAML, PROTOBUF]))
    }
}
