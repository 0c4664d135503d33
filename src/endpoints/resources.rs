//! The verbs, for every resource.

use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use axum::response::Response;
use bytes::Bytes;
use serde_json::json;

use super::render::Renderer;
use super::reply::{Reply, add_warnings, header, page_not_found};
use super::route::{self, Miss};
use super::{Api, ResourceInfo, body, watch};
use crate::auth::User;
use crate::kinds::scale;
use crate::meta::options::{ListOptions, Query, SentDeleteOptions, WriteOptions, WriteSort};
use crate::meta::{ApiError, Object, Subresource, Verb};
use crate::registry::{Change, Deletion, Target};

/// A request for a resource that has passed the middleware.
pub struct Call<'a> {
    pub info: &'a ResourceInfo,
    pub query: &'a Query,
    pub headers: &'a HeaderMap,
    pub body: Bytes,
    pub user: &'a User,
    pub reply: Reply,
}

pub async fn serve(api: &Api, call: &Call<'_>) -> Response {
    let mut found = route::resolve(&api.registry.catalog(), call.info);
    // Another replica may have been given the CRD a moment ago.
    if found.is_err() && api.registry.barrier().await.is_ok() {
        found = route::resolve(&api.registry.catalog(), call.info);
    }
    let (verb, target) = match found {
        Ok(found) => found,
        Err(Miss::Page) => return page_not_found(),
        Err(Miss::Status(error)) => return call.reply.error(&error),
    };
    let mut warnings = Vec::from_iter(
        target.resource.definition.as_ref().and_then(|origin| origin.deprecation.clone()),
    );
    let mut response = call
        .run(api, verb, &target, &mut warnings)
        .await
        .unwrap_or_else(|error| call.reply.error(&error));
    add_warnings(&mut response, warnings);
    response
}

impl Call<'_> {
    async fn run(
        &self,
        api: &Api,
        verb: Verb,
        target: &Target,
        warnings: &mut Vec<String>,
    ) -> Result<Response, ApiError> {
        let registry = &api.registry;
        let form = if target.part == Some(Subresource::Scale) {
            &*scale::RESOURCE
        } else {
            &target.resource
        };
        let renderer =
            Renderer::negotiate(header(self.headers, &ACCEPT), self.query, self.reply, form)?;
        renderer.check_fits(matches!(verb, Verb::List | Verb::DeleteCollection))?;
        let show = |code, object| renderer.reply.json(code, renderer.object(object));
        let media_type = body::media_type(header(self.headers, &CONTENT_TYPE));

        let (change, options) = match verb {
            Verb::Get => {
                return Ok(show(
                    200,
                    registry.get(target, self.query.text("resourceVersion")).await?,
                ));
            }
            Verb::List => {
                return Ok(renderer
                    .list(registry.list(target, &ListOptions::parse(self.query, false)?).await?));
            }
            Verb::Watch => return watch::start(api, target, self.query, renderer).await,
            Verb::Delete => {
                let sent = body::delete_options(self.query, &media_type, &self.body)?;
                return Ok(match registry.delete(target, &sent.check()?).await? {
                    Deletion::Gone { uid } => renderer.reply.value(200, &success(target, &uid)),
                    Deletion::Pending(object) => show(pending_code(&sent), object),
                });
            }
            Verb::DeleteCollection => {
                let selection = ListOptions::parse(self.query, false)?;
                let options = body::delete_options(self.query, &media_type, &self.body)?.check()?;
                return Ok(
                    renderer.list(registry.delete_collection(target, &selection, &options).await?)
                );
            }
            Verb::Create => {
                let options = self.write_options(WriteSort::Create)?;
                let object = body::object(form, &media_type, &self.body)?;
                if form.is_review() {
                    return Ok(show(
                        201,
                        registry.review(target, object, self.user, &options, warnings)?,
                    ));
                }
                (Change::Create(object), options)
            }
            Verb::Update => {
                let options = self.write_options(WriteSort::Update)?;
                (Change::Replace(body::object(form, &media_type, &self.body)?), options)
            }
            Verb::Patch => {
                body::check_patch_type(&target.resource, &media_type)?;
                let sort = if media_type == body::APPLY_PATCH {
                    WriteSort::Apply
                } else {
                    WriteSort::Patch
                };
                let options = self.write_options(sort)?;
                (body::patch(&media_type, &self.body)?, options)
            }
        };
        let written = registry.write(target, change, &options, warnings).await?;
        Ok(show(if written.created { 201 } else { 200 }, written.object))
    }

    fn write_options(&self, sort: WriteSort) -> Result<WriteOptions, ApiError> {
        WriteOptions::parse(self.query, sort, header(self.headers, &USER_AGENT))
    }
}

/// Only clients that use the old way to ask for cascading deletion are told that it is not over.
fn pending_code(options: &SentDeleteOptions) -> u16 {
    if options.orphan_dependents == Some(false) { 202 } else { 200 }
}

fn success(target: &Target, uid: &str) -> serde_json::Value {
    let details = json!({"name": target.name, "kind": target.resource.plural, "uid": uid});
    let mut status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details});
    if !target.resource.group.is_empty() {
        status.set(&["details", "group"], target.resource.group.as_str());
    }
    status
}

/// Whether this patch is an apply of an object that doesn't exist yet.
pub async fn would_create(api: &Api, info: &ResourceInfo, headers: &HeaderMap) -> bool {
    if !info.subresource.is_empty()
        || body::media_type(header(headers, &CONTENT_TYPE)) != body::APPLY_PATCH
    {
        return false;
    }
    let catalog = api.fresh_catalog().await;
    let resource = catalog.find(&info.group, &info.version, &info.resource);
    resource.is_some_and(|resource| {
        api.registry.store().get(&resource.key(&info.namespace, &info.name)).is_none()
    })
}
