//! The verbs, for every resource.

use std::sync::{Arc, OnceLock};

use apimachinery::codec::json::Decoded;
use apimachinery::options::{
    DeleteOptions, ListOptions, Query, SentDeleteOptions, WriteOptions, WriteSort,
};
use apimachinery::{ApiError, Object, User, Verb};
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use axum::response::Response;
use bytes::Bytes;
use serde_json::json;

use super::body::Encoding;
use super::render::Renderer;
use super::reply::{Reply, add_warnings, header, page_not_found};
use super::route::{self, Miss};
use super::{Api, ResourceInfo, body, empty_values, gzip, list, stalls, watch};
use crate::catalog::{Request, Resource, Source, Target, Warnings};
use crate::registry::{BodyParser, Change, Deletion, Registry, Served};
use crate::runtime::{LARGE_BYTES, compute};

/// A request for a resource that has passed the middleware.
pub struct Call<'a> {
    pub info: &'a ResourceInfo<'a>,
    pub query: &'a Query<'a>,
    pub headers: &'a HeaderMap,
    pub body: Bytes,
    pub user: &'a Arc<User>,
    pub reply: Reply,
    /// Is given the resource, once that is found.
    pub found: &'a OnceLock<Arc<Resource>>,
}

pub async fn serve(api: &Api, call: &Call<'_>) -> Response {
    // Another replica may have made, changed or removed the CRD a moment ago.
    if let Err(error) = api.registry.barrier().await {
        return call.reply.error(&error);
    }
    let (verb, target) = match route::resolve(&api.registry.catalog(), call.info) {
        Ok(found) => found,
        Err(Miss::Page) => return page_not_found(),
        Err(Miss::Status(_)) if call.is_inspection_of_pods() => {
            return call.reply.value(
                200,
                &json!({"kind": "PodList", "apiVersion": "v1", "metadata": {}, "items": []}),
            );
        }
        Err(Miss::Status(error)) => return call.reply.error(&error),
        Err(Miss::Kubelet(target)) => {
            return call.reply.error(&no_kubelet(api, &target, call.info));
        }
    };
    let warnings = Warnings::default();
    warnings
        .extend(target.resource.definition.as_ref().and_then(|origin| origin.deprecation.clone()));
    warnings.extend(target.resource.strategy.deprecation().map(String::from));
    let mut response = call
        .run(api, verb, &target, &warnings)
        .await
        .unwrap_or_else(|error| call.reply.error(&error));
    add_warnings(&mut response, warnings.take());
    let _ = call.found.set(target.resource);
    if verb == Verb::Watch { response } else { gzip::if_asked(call.headers, response) }
}

fn no_kubelet(api: &Api, target: &Target, info: &ResourceInfo) -> ApiError {
    if api.registry.store().get(&target.key()).is_none() {
        return target.not_found();
    }
    let ResourceInfo { resource, subresource, .. } = info;
    ApiError::unavailable(format!("{resource}/{subresource} is not available: this server has no kubelet, and runs no containers"))
        .about(target.resource.group_resource(), &target.name)
}

impl Call<'_> {
    /// `oc adm inspect` lists Pods without asking discovery, and crashes if there is no such list.
    fn is_inspection_of_pods(&self) -> bool {
        let ResourceInfo { group, version, resource, verb, .. } = *self.info;
        (group, version, resource, verb) == ("", "v1", "pods", Some(Verb::List))
            && header(self.headers, &USER_AGENT).starts_with("oc/")
    }

    /// Of two faults in a request, the one that upstream finds first is reported.
    async fn run(
        &self,
        api: &Api,
        verb: Verb,
        target: &Target,
        warnings: &Warnings,
    ) -> Result<Response, ApiError> {
        if verb != Verb::Watch {
            self.query.timeout()?;
        }
        if verb == Verb::Patch {
            let content_type = header(self.headers, &CONTENT_TYPE);
            body::check_patch_type(&target.resource, body::patch_type(content_type))?;
        }
        if matches!(verb, Verb::Update | Verb::Patch) && target.name.is_empty() {
            return Err(ApiError::bad_request("name must be provided"));
        }
        let renderer = Renderer::negotiate(
            header(self.headers, &ACCEPT),
            self.query,
            self.reply,
            target.body_resource(),
            &api.registry.clock,
        )?;
        if verb == Verb::Get {
            return self.get(&api.registry, target, &renderer).await;
        }
        // Boxed, so that a get doesn't carry the state of a write.
        Box::pin(self.perform(api, verb, target, renderer, warnings)).await
    }

    async fn perform(
        &self,
        api: &Api,
        verb: Verb,
        target: &Target,
        renderer: Renderer,
        warnings: &Warnings,
    ) -> Result<Response, ApiError> {
        let (registry, resource) = (&api.registry, target.body_resource());
        let content_type = header(self.headers, &CONTENT_TYPE);
        let request = |options| Request {
            user: self.user.clone(),
            target: target.clone(),
            options,
            source: Source::Api,
            now: registry.clock.now(),
            warnings: warnings.clone(),
        };

        let (change, options) = match verb {
            Verb::Get => return self.get(registry, target, &renderer).await,
            Verb::List => {
                let selection = ListOptions::parse(self.query, false)?;
                let list = list::answer(renderer, registry.list(target, &selection).await?).await?;
                return Ok(stalls::bound_list(list, registry.store(), selection.timeout));
            }
            Verb::Watch => {
                return watch::start(api, target, self.query, self.headers, renderer).await;
            }
            Verb::Delete => {
                let sent = body::delete_options(self.query, content_type, &self.body)?;
                let (common, options) = split(&sent)?;
                return match registry.delete(&request(common), &options).await? {
                    Deletion::Gone { uid } => {
                        Ok(renderer.reply.object(200, success(target, &uid).to_string().into()))
                    }
                    Deletion::Returned(object) => renderer.one(200, object),
                    Deletion::Pending(object) => renderer.one(pending_code(&sent), object),
                };
            }
            Verb::DeleteCollection => {
                let selection = ListOptions::parse(self.query, false)?;
                target.check_fields(&selection.fields)?;
                let (common, options) =
                    split(&body::delete_options(self.query, content_type, &self.body)?)?;
                let gone =
                    registry.delete_collection(&request(common), &selection, &options).await?;
                return Ok(stalls::bound_list(
                    list::answer(renderer, gone).await?,
                    registry.store(),
                    None,
                ));
            }
            Verb::Create => {
                let encoding = Encoding::of(content_type)?;
                let options = self.write_options(WriteSort::Create)?;
                let parse = self.parser(target, encoding);
                (Change::Create(self.object(parse.clone()).await?, Some(parse)), options)
            }
            Verb::Update => {
                let options = self.write_options(WriteSort::Update)?;
                let parse = self.parser(target, Encoding::of(content_type)?);
                (Change::Replace(self.object(parse).await?), options)
            }
            Verb::Patch => self.patch(registry, target, body::patch_type(content_type)).await?,
        };
        let written = match registry.write(request(options), change).await {
            Err(error) if !resource.is_custom() => {
                return Err(empty_values::show_as_sent(error, content_type, &self.body).await);
            }
            outcome => outcome?,
        };
        renderer.one(if written.created { 201 } else { 200 }, written.object)
    }

    fn parser(&self, target: &Target, encoding: Encoding) -> BodyParser {
        let (resource, body) = (target.body_resource().clone(), self.body.clone());
        Arc::new(move || body::object(&resource, encoding, &body))
    }

    async fn object(&self, parse: BodyParser) -> Result<Decoded, ApiError> {
        compute(self.body.len() > LARGE_BYTES, move || parse()).await
    }

    async fn get(
        &self,
        registry: &Registry,
        target: &Target,
        renderer: &Renderer,
    ) -> Result<Response, ApiError> {
        if self.query.flag("export") == Some(true) {
            let message = "the export parameter, deprecated since v1.14, is no longer supported";
            return Err(ApiError::bad_request(message));
        }
        let version = self.query.text("resourceVersion");
        if target.view().is_some() {
            return renderer.one(200, Box::pin(registry.get(target, version)).await?);
        }
        let entry = registry.entry(target, version).await?;
        renderer.stored(Served::new(&target.resource, &entry.item))
    }

    async fn patch(
        &self,
        registry: &Registry,
        target: &Target,
        patch_type: &str,
    ) -> Result<(Change, WriteOptions), ApiError> {
        let is_apply = patch_type == body::APPLY_PATCH;
        let options =
            self.write_options(if is_apply { WriteSort::Apply } else { WriteSort::Patch })?;
        let (patch_type, body) = (patch_type.to_owned(), self.body.clone());
        let change =
            compute(body.len() > LARGE_BYTES, move || body::patch(&patch_type, &body)).await;
        let may_create = is_apply && target.subresource.is_none();
        if change.is_err() && !may_create {
            // A missing object is the greater fault.
            registry.get(target, "").await?;
        }
        Ok((change?, options))
    }

    fn write_options(&self, sort: WriteSort) -> Result<WriteOptions, ApiError> {
        WriteOptions::parse(self.query, sort, header(self.headers, &USER_AGENT))
    }
}

/// The options that a delete shares with other writes, and its own.
fn split(sent: &SentDeleteOptions) -> Result<(WriteOptions, DeleteOptions), ApiError> {
    Ok((WriteOptions { dry_run: sent.is_dry_run(), ..WriteOptions::default() }, sent.check()?))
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
pub async fn would_create(api: &Api, info: &ResourceInfo<'_>, headers: &HeaderMap) -> bool {
    if !info.subresource.is_empty()
        || body::patch_type(header(headers, &CONTENT_TYPE)) != body::APPLY_PATCH
    {
        return false;
    }
    let catalog = api.fresh_catalog().await;
    let resource = catalog.find(info.group, info.version, info.resource);
    resource.is_some_and(|resource| {
        api.registry.store().get(&resource.key(info.namespace, info.name)).is_none()
    })
}
