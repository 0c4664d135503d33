//! `/openapi/v2` and `/openapi/v3`.

use std::sync::Arc;

use apimachinery::codec::accept::{self, Format};
use apimachinery::options::Query;
use axum::extract::{Path, State};
use axum::http::header::{ACCEPT, CACHE_CONTROL, LOCATION, VARY};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};

use super::reply::{JSON, header, respond, unless_known};
use super::{Api, gzip};
use crate::catalog::documents::Documents;

const V2_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// What kubectl asks for. It is no valid media type, so the answer uses the other.
const V2_PROTOBUF_OLD_NAME: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

impl Api {
    async fn documents(&self) -> Arc<Documents> {
        let catalog = self.fresh_catalog().await;
        let mut cached = self.documents.lock();
        match &*cached {
            Some(documents) if documents.describes(&catalog) => documents.clone(),
            previous => {
                let documents = Arc::new(Documents::new(catalog, previous.as_deref()));
                cached.insert(documents).clone()
            }
        }
    }
}

pub async fn v2(State(api): State<Arc<Api>>, headers: HeaderMap) -> impl IntoResponse {
    let response = ([(VARY, "Accept")], v2_as_accepted(&*api.documents().await, &headers));
    gzip::if_asked(&headers, response.into_response())
}

fn v2_as_accepted(documents: &Documents, headers: &HeaderMap) -> Response {
    let format = accept::best(header(headers, &ACCEPT), |clause| match clause.media_type {
        V2_PROTOBUF | V2_PROTOBUF_OLD_NAME => Some(Format::Protobuf),
        _ => clause.format().filter(|format| *format == Format::Json),
    });
    match format {
        Some(Format::Protobuf) => {
            unless_known(headers, &format!("{}-protobuf", documents.hash()), || {
                respond(200, V2_PROTOBUF, documents.v2_protobuf())
            })
        }
        Some(_) => unless_known(headers, &documents.hash(), || respond(200, JSON, documents.v2())),
        None => StatusCode::NOT_ACCEPTABLE.into_response(),
    }
}

pub async fn v3_index(State(api): State<Arc<Api>>) -> Response {
    respond(200, JSON, api.documents().await.v3_index().to_string())
}

pub async fn v3(
    State(api): State<Arc<Api>>,
    Path(path): Path<String>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let documents = api.documents().await;
    let Some((document, hash)) = documents.v3(&path) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let query = Query::parse(uri.query().unwrap_or_default());
    if query.get("hash").is_some_and(|asked| asked != hash) {
        return (
            StatusCode::MOVED_PERMANENTLY,
            [(LOCATION, format!("/openapi/v3/{path}?hash={hash}"))],
        )
            .into_response();
    }
    let mut response = unless_known(&headers, hash, || respond(200, JSON, document));
    if query.get("hash").is_some() {
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("public, immutable"));
    }
    response
}
