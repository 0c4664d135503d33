//! Shows objects and lists as they are, as a Table, or as their metadata.

use std::convert::Infallible;
use std::sync::Arc;

use apimachinery::codec::accept::{self, Clause};
use apimachinery::go::quote;
use apimachinery::options::Query;
use apimachinery::{ApiError, Object};
use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use serde_json::{Value, json};

use super::reply::{JSON, PROTOBUF, Reply, YAML, not_acceptable, respond};
use crate::catalog::Resource;
use crate::registry::Page;
use crate::runtime::Clock;

/// A long list goes out in pieces of about this size, so that it is never in memory twice.
pub const CHUNK_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
enum View {
    Whole,
    Table,
    Metadata,
    MetadataList,
}

/// How to show the objects of one resource to one client.
pub struct Renderer {
    pub reply: Reply,
    resource: Arc<Resource>,
    view: View,
    clock: Clock,
    /// `meta.k8s.io/v1` or its beta.
    meta_version: &'static str,
    include_object: String,
    /// A watch sends the columns only with its first row.
    pub omit_columns: bool,
}

impl Renderer {
    pub fn negotiate(
        accept: &str,
        query: &Query,
        reply: Reply,
        resource: &Arc<Resource>,
        clock: &Clock,
    ) -> Result<Self, ApiError> {
        let offer = |clause: &Clause| {
            let (view, meta_version) = match clause.conversion() {
                None => (View::Whole, ""),
                Some(("meta.k8s.io", version, kind)) => (view_named(kind)?, meta_version(version)?),
                Some(_) => return None,
            };
            Some((clause.format()?, view, meta_version))
        };
        let (format, view, meta_version) = accept::clauses(accept)
            .iter()
            .find_map(offer)
            .ok_or_else(|| not_acceptable(&[JSON, YAML, PROTOBUF]))?;
        let (reply, resource) = (Reply { format, ..reply }, resource.clone());
        Ok(Self {
            reply,
            resource,
            view,
            clock: clock.clone(),
            meta_version,
            include_object: query.text("includeObject").into(),
            omit_columns: false,
        })
    }

    /// Refuses a view that doesn't suit the answer. As upstream, a write has happened by then.
    pub fn check_fits(&self, is_list: bool) -> Result<(), ApiError> {
        let include_object = self.include_object.as_str();
        match (self.view, is_list) {
            (View::Table, _) if !matches!(include_object, "" | "Metadata" | "Object" | "None") => {
                Err(ApiError::bad_request(format!(
                    "Unable to convert to Table as requested: includeObject: Invalid value: {}: must be 'Metadata', 'Object', 'None', or empty",
                    quote(include_object)
                )))
            }
            (View::Metadata, true) => {
                let list = match self.resource.is_custom() {
                    true => "*unstructured.UnstructuredList",
                    false => &self.resource.list_kind,
                };
                let message = format!(
                    "you requested PartialObjectMetadata, but the requested object is a list ({list})"
                );
                Err(ApiError::new(406, message))
            }
            (View::MetadataList, false) => Err(ApiError::unclassified("content is not a list")),
            _ => Ok(()),
        }
    }

    /// The answer that holds one object.
    pub fn one(&self, code: u16, json: Bytes) -> Result<Response, ApiError> {
        self.check_fits(false).map(|()| self.reply.json(code, self.object(json)))
    }

    /// The answer that holds a list.
    pub fn many(self, page: Page) -> Result<Response, ApiError> {
        self.check_fits(true).map(|()| self.list(page))
    }

    pub fn object(&self, json: Bytes) -> Bytes {
        let parse = || serde_json::from_slice::<Value>(&json).unwrap_or_default();
        let shown = match self.view {
            View::Whole => return json,
            View::Metadata | View::MetadataList => self.metadata_of(parse()),
            View::Table => {
                let object = parse();
                let mut table = self.table_head(json!({}));
                table.copy_from(&object, &["metadata", "resourceVersion"]);
                table.set(&["rows"], [self.row(object)]);
                table
            }
        };
        shown.to_string().into()
    }

    /// The stand-in object of a BOOKMARK event.
    pub fn bookmark(&self, metadata: Value) -> Bytes {
        let mut object = self.resource.empty_object();
        object.set(&["metadata"], metadata);
        self.object(crate::registry::encode(&self.resource, &mut object))
    }

    fn list(self, page: Page) -> Response {
        let reply = self.reply;
        let mut chunks = self.list_chunks(page).peekable();
        let first = chunks.next().unwrap_or_default();
        if chunks.peek().is_none() {
            return reply.json(200, first);
        }
        let chunks = [first].into_iter().chain(chunks);
        if !reply.is_plain() {
            return reply.json(200, chunks.collect::<Vec<_>>().concat().into());
        }
        let chunks = chunks.chain([Bytes::from_static(b"\n")]).map(Ok::<_, Infallible>);
        respond(200, JSON, Body::from_stream(futures_util::stream::iter(chunks)))
    }

    fn list_chunks(self, page: Page) -> impl Iterator<Item = Bytes> + Send {
        let (head, tail) = self.list_frame(&page);
        // Upstream's own kinds don't repeat their type in each item.
        let Resource { kind, api_version, .. } = &*self.resource;
        let type_fields = (!self.resource.is_custom())
            .then(|| format!(r#"{{"kind":"{kind}","apiVersion":"{api_version}","#));
        let mut written = 0;
        let mut pending = Some(head.into_bytes());
        std::iter::from_fn(move || {
            let mut chunk = pending.take()?;
            for json in page.objects(written) {
                if written > 0 {
                    chunk.push(b',');
                }
                written += 1;
                self.write_item(&json, type_fields.as_deref(), &mut chunk);
                if chunk.len() >= CHUNK_BYTES {
                    pending = Some(Vec::with_capacity(CHUNK_BYTES + 2 * json.len()));
                    return Some(chunk.into());
                }
            }
            chunk.extend_from_slice(tail.as_bytes());
            Some(chunk.into())
        })
    }

    fn write_item(&self, json: &[u8], type_fields: Option<&str>, out: &mut Vec<u8>) {
        let parse = || serde_json::from_slice(json).unwrap_or_default();
        match self.view {
            View::Whole => {
                match type_fields.and_then(|fields| json.strip_prefix(fields.as_bytes())) {
                    Some(rest) => {
                        out.push(b'{');
                        out.extend_from_slice(rest);
                    }
                    None => out.extend_from_slice(json),
                }
            }
            View::Table => out.extend(self.row(parse()).to_string().bytes()),
            View::Metadata | View::MetadataList => {
                out.extend(self.metadata_of(parse()).to_string().bytes())
            }
        }
    }

    /// What comes before the items, and what after.
    fn list_frame(&self, page: &Page) -> (String, String) {
        let Resource { api_version, list_kind, .. } = &*self.resource;
        let is_unstructured = self.view == View::Whole && self.resource.is_custom();
        let mut metadata = json!({"resourceVersion": page.revision.to_string()});
        if let Some(token) = page.continue_token.as_deref().or(is_unstructured.then_some("")) {
            metadata.set(&["continue"], token);
        }
        if let Some(remaining) = page.remaining {
            metadata.set(&["remainingItemCount"], remaining);
        }
        let typed = |kind: &str, api_version: &str| {
            format!(
                r#"{{"kind":"{kind}","apiVersion":"{api_version}","metadata":{metadata},"items":"#
            )
        };
        match self.view {
            View::Whole if is_unstructured => (
                format!(r#"{{"apiVersion":"{api_version}","items":["#),
                format!(r#"],"kind":"{list_kind}","metadata":{metadata}}}"#),
            ),
            View::Whole => (typed(list_kind, api_version) + "[", "]}".into()),
            View::Table => {
                let mut head = self.table_head(metadata).to_string();
                head.pop();
                (head + r#","rows":["#, "]}".into())
            }
            View::Metadata | View::MetadataList => {
                let (open, close) =
                    if page.entries.is_empty() { ("null", "}") } else { ("[", "]}") };
                (typed("PartialObjectMetadataList", self.meta_version) + open, close.into())
            }
        }
    }

    fn table_head(&self, metadata: Value) -> Value {
        let columns = (!self.omit_columns).then(|| self.resource.strategy.columns());
        json!({"kind": "Table", "apiVersion": self.meta_version, "metadata": metadata, "columnDefinitions": columns})
    }

    fn row(&self, object: Value) -> Value {
        let mut row = json!({"cells": self.resource.strategy.cells(&object, self.clock.now())});
        let included = match self.include_object.as_str() {
            "None" => Value::Null,
            "Object" => object,
            _ => self.metadata_of(object),
        };
        row.set(&["object"], included);
        row
    }

    fn metadata_of(&self, mut object: Value) -> Value {
        let mut partial = json!({"kind": "PartialObjectMetadata", "apiVersion": self.meta_version});
        partial.set(&["metadata"], object.unset(&["metadata"]));
        partial
    }
}

fn view_named(kind: &str) -> Option<View> {
    match kind {
        "Table" => Some(View::Table),
        "PartialObjectMetadata" => Some(View::Metadata),
        "PartialObjectMetadataList" => Some(View::MetadataList),
        _ => None,
    }
}

fn meta_version(version: &str) -> Option<&'static str> {
    match version {
        "v1" => Some("meta.k8s.io/v1"),
        "v1beta1" => Some("meta.k8s.io/v1beta1"),
        _ => None,
    }
}
