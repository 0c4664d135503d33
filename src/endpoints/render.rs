//! Shows objects and lists as they are, as a Table, or as their metadata.

use std::sync::Arc;

use apimachinery::codec::accept::{self, Clause, Format};
use apimachinery::go::quote;
use apimachinery::options::Query;
use apimachinery::{ApiError, Object};
use axum::response::Response;
use bytes::Bytes;
use openapi::builtin::{self, BuiltinType, ProtobufEncoder};
use openapi::view::meta_v1::PartialObjectMetadataMut;
use openapi::view::prelude::StructMut;
use serde_json::{Value, json};

use super::recent_events::Encoding;
use super::reply::{JSON, PROTOBUF, Reply, YAML, not_acceptable, respond};
use crate::catalog::{ObjectSchema, Resource};
use crate::registry::{Page, Served};
use crate::runtime::Clock;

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
            let format = clause.format()?;
            let is_possible =
                format != Format::Protobuf || protobuf_type(resource, view, meta_version).is_some();
            is_possible.then_some((format, view, meta_version))
        };
        let (format, view, meta_version) =
            accept::best(accept, offer).ok_or_else(|| not_acceptable(&[JSON, YAML, PROTOBUF]))?;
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
        self.check_fits(false).map(|()| self.reply.object(code, self.object(json)))
    }

    /// `one`, for an object in the store.
    pub fn stored(&self, object: Served) -> Result<Response, ApiError> {
        self.check_fits(false)?;
        let encoded = self.encoder().and_then(|mut it| {
            self.protobuf(&mut it, object).ok().map(|message| it.wrap(&message))
        });
        encoded
            .map_or_else(|| self.one(200, object.json()), |body| Ok(respond(200, PROTOBUF, body)))
    }

    /// The encoder of its objects, if the answer is protobuf.
    pub fn encoder(&self) -> Option<ProtobufEncoder> {
        let is_protobuf = self.reply.format == Format::Protobuf;
        is_protobuf
            .then(|| protobuf_type(&self.resource, self.view, self.meta_version))?
            .map(ProtobufEncoder::new)
    }

    /// The object's message, from this renderer's `encoder`.
    pub fn protobuf(
        &self,
        encoder: &mut ProtobufEncoder,
        object: Served,
    ) -> serde_json::Result<Arc<[u8]>> {
        match self.view {
            View::Whole => object.protobuf(encoder),
            _ => encoder.message(&object.borrow_json()),
        }
    }

    /// What tells this way of showing `object` from others, if it takes work that can be shared.
    pub fn shared_encoding(&self, object: Served) -> Option<Encoding> {
        let is_at_hand = self.view == View::Whole && object.is_as_stored();
        (!is_at_hand && self.view != View::Table).then(|| Encoding {
            api_version: self.resource.api_version.clone(),
            schema_revision: self.resource.storage.schema_revision,
            is_deleted: object.deleted_at.is_some(),
            format: self.reply.format,
            meta_version: self.meta_version,
        })
    }

    /// The object as JSON.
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

    /// The stand-in object of a BOOKMARK event, as it would be stored.
    pub fn bookmark(&self, metadata: Value) -> Bytes {
        let mut object = self.resource.empty_object();
        object.set(&["metadata"], metadata);
        crate::registry::encode(&self.resource, &mut object)
    }

    /// How each object starts, if the items of a list leave that out, as upstream's own kinds do.
    pub fn type_fields(&self) -> Option<String> {
        let Resource { kind, api_version, .. } = &*self.resource;
        (!self.resource.is_custom())
            .then(|| format!(r#"{{"kind":"{kind}","apiVersion":"{api_version}","#))
    }

    /// Appends the JSON of one item of a list.
    pub fn write_item(&self, json: &[u8], type_fields: Option<&str>, out: &mut Vec<u8>) {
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

    /// The `metadata` of a list.
    pub fn list_metadata(&self, page: &Page) -> Value {
        let mut metadata = json!({"resourceVersion": page.revision.to_string()});
        if let Some(token) = page.continue_token.as_deref().or(self.is_unstructured().then_some(""))
        {
            metadata.set(&["continue"], token);
        }
        if let Some(remaining) = page.remaining {
            metadata.set(&["remainingItemCount"], remaining);
        }
        metadata
    }

    fn is_unstructured(&self) -> bool {
        self.view == View::Whole && self.resource.is_custom()
    }

    /// The JSON that comes before the items, and what after.
    pub fn list_frame(&self, page: &Page) -> (String, String) {
        let Resource { api_version, list_kind, .. } = &*self.resource;
        let metadata = self.list_metadata(page);
        let typed = |kind: &str, api_version: &str| {
            format!(
                r#"{{"kind":"{kind}","apiVersion":"{api_version}","metadata":{metadata},"items":"#
            )
        };
        match self.view {
            View::Whole if self.is_unstructured() => (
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
        row.set_list(&["conditions"], self.resource.strategy.row_conditions(&object));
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
        let strategy = &self.resource.strategy;
        let mut view = PartialObjectMetadataMut::of(&mut partial);
        view.metadata().annotations().retain(|key, _| !strategy.is_derived_annotation(key));
        partial
    }
}

/// Tables and custom objects have no protobuf form.
fn protobuf_type(
    resource: &Resource,
    view: View,
    meta_version: &str,
) -> Option<&'static BuiltinType> {
    match (view, &resource.schema) {
        (View::Whole, ObjectSchema::Builtin(r#type)) => Some(r#type),
        (View::Metadata | View::MetadataList, _) => {
            builtin::find(meta_version, "PartialObjectMetadata")
        }
        _ => None,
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
