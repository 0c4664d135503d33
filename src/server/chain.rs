//! What every request goes through, in order.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use apimachinery::options::Query;
use apimachinery::selector::FieldSelector;
use apimachinery::{ApiError, GroupName, Verb};
use axum::Router;
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{Method, Request};
use axum::response::Response;
use bytes::Bytes;
use futures_util::future::Either;
use tokio::sync::{Semaphore, SemaphorePermit};
use tower::ServiceExt;

use super::metrics::{Metrics, Sort};
use super::{Config, host};
use crate::auth::{Attributes, Auth, Peer, Refusal, ResourceAttributes, User};
use crate::autoscaling::live::Live;
use crate::catalog::Resource;
use crate::controllers::Controllers;
use crate::controls::Controls;
use crate::endpoints::{self, Api, Call, Reply, ResourceInfo, body, health, projects, why};

/// How long a request waits for a place among those in flight, which rides out a burst.
const QUEUE_TIMEOUT: Duration = Duration::from_millis(250);

pub struct Chain {
    api: Arc<Api>,
    auth: Arc<Auth>,
    controls: Option<Arc<Controls>>,
    /// A live cluster, and the controllers that it runs among.
    live: Option<(Arc<Live>, Arc<Controllers>)>,
    router: Router,
    metrics: Metrics,
    in_flight: Semaphore,
    checks_host: bool,
}

/// One request, and what has been learnt about it so far.
struct Exchange<'a> {
    head: &'a Parts,
    body: Body,
    /// Decoded.
    path: &'a str,
    query: &'a Query<'a>,
    info: Option<&'a ResourceInfo<'a>>,
    reply: Reply,
    user: Option<Arc<User>>,
    resource: OnceLock<Arc<Resource>>,
}

impl Chain {
    pub fn new(
        config: &Config,
        api: Arc<Api>,
        auth: Arc<Auth>,
        controls: Option<Arc<Controls>>,
        live: Option<(Arc<Live>, Arc<Controllers>)>,
    ) -> Self {
        let places =
            Some(config.max_requests_in_flight).filter(|&places| places > 0).unwrap_or(usize::MAX);
        Self {
            router: endpoints::router(api.clone()),
            metrics: Metrics::new(),
            in_flight: Semaphore::new(places.min(Semaphore::MAX_PERMITS)),
            checks_host: auth.is_open() && config.is_local(),
            api,
            auth,
            controls,
            live,
        }
    }

    /// Answers a request. `None` means to cut the connection instead.
    pub async fn handle(&self, peer: &Peer, request: Request<Body>) -> Option<Response> {
        let began = Instant::now();
        let (head, body) = request.into_parts();
        let query = Query::parse(head.uri.query().unwrap_or_default());
        let (head, path, query) = (&head, &*endpoints::decode_path(head.uri.path()), &query);
        let info = ResourceInfo::parse(&head.method, path, query);
        let (info, reply) = (info.as_ref(), Reply::new(&head.headers, query));
        let (user, resource) = (None, OnceLock::new());
        let mut exchange = Exchange { head, body, path, query, info, reply, user, resource };
        let response = self
            .pass_in_time(peer, &mut exchange)
            .await
            .unwrap_or_else(|error| Some(reply.error(&error)));
        self.observe(
            &exchange,
            response.as_ref().map_or(0, |response| response.status().as_u16()),
            began.elapsed(),
        );
        body::discard(exchange.body);
        response
    }

    /// Gives up when the client's `timeout` is over. A watch has `timeoutSeconds` instead.
    async fn pass_in_time(
        &self,
        peer: &Peer,
        exchange: &mut Exchange<'_>,
    ) -> Result<Option<Response>, ApiError> {
        let is_watch = exchange.info.is_some_and(|info| info.verb == Some(Verb::Watch));
        let Some(limit) = exchange.query.timeout().ok().flatten().filter(|_| !is_watch) else {
            return self.pass(peer, exchange).await;
        };
        let message = "Timeout: request did not complete within the allotted timeout";
        let outcome = tokio::time::timeout(limit, Box::pin(self.pass(peer, exchange))).await;
        outcome.unwrap_or_else(|_| Err(ApiError::new(504, message).with_causes([])))
    }

    /// The rare branches are boxed, since every request's future is as large as its largest.
    async fn pass(
        &self,
        peer: &Peer,
        exchange: &mut Exchange<'_>,
    ) -> Result<Option<Response>, ApiError> {
        let Exchange { head, path, query, info, reply, .. } = *exchange;
        if self.checks_host {
            host::check(head)?;
        }
        // Anybody may check the health, unless roles say who may.
        let health = match info {
            None => health::check(&self.api, head.uri.path(), query).await,
            Some(_) => None,
        };
        if health.is_some() && !self.auth.enforces_rbac() {
            return Ok(health);
        }
        let user = exchange.user.insert(self.auth.authenticate(peer, &head.headers).await?);
        if let Some(other) = self.auth.impersonate(user, &head.headers)? {
            *user = other.into();
        }
        let user = &*user;
        self.authorize(user, head, path, query, info).await?;
        if health.is_some() {
            return Ok(health);
        }
        let _place = self.take_place(head, info).await?;
        let body = body::receive(&mut exchange.body).await?;

        let Some(info) = info else {
            return Ok(Some(Box::pin(self.serve_other(head, query, reply, body)).await));
        };
        let (headers, found) = (&head.headers, &exchange.resource);
        let call = Call { info, query, headers, body, user, reply, found };
        let answer = match self.live.is_some() && projects::is_request(info) {
            true => Either::Left(Box::pin(projects::serve(&self.api, &call))),
            false => Either::Right(endpoints::serve(&self.api, &call)),
        };
        Ok(match &self.controls {
            Some(controls) => Box::pin(controls.intercept(&call, answer)).await,
            None => Some(answer.await),
        })
    }

    async fn authorize(
        &self,
        user: &User,
        head: &Parts,
        path: &str,
        query: &Query<'_>,
        info: Option<&ResourceInfo<'_>>,
    ) -> Result<(), ApiError> {
        let Some(info) = info else {
            let verb = head.method.as_str().to_ascii_lowercase();
            return Ok(self
                .auth
                .authorize(user, &Attributes { verb: &verb, path, resource: None })
                .await?);
        };
        // A Role with resourceNames allows a list or a watch that selects one of them.
        let selects = matches!(info.verb, Some(Verb::List | Verb::Watch)) && info.name.is_empty();
        let selector =
            selects.then(|| FieldSelector::parse(query.text("fieldSelector")).ok()).flatten();
        let name = selector
            .as_ref()
            .and_then(|selector| selector.exact("metadata.name"))
            .unwrap_or(info.name);
        let ResourceInfo { group, version, resource, subresource, namespace, .. } = *info;
        // A namespace counts as being in itself, so that a Role can grant it.
        let is_namespace = resource == "namespaces" && namespace.is_empty();
        let namespace = if is_namespace { info.name } else { namespace };
        let attributes = |verb| Attributes {
            verb,
            path,
            resource: Some(ResourceAttributes {
                group,
                version,
                resource,
                subresource,
                namespace,
                name,
            }),
        };
        let subject = GroupName { group, name: resource };
        let refuse = |refusal| match refusal {
            Refusal::Forbidden(_) => ApiError::from(refusal).about(subject, name),
            other => other.into(),
        };
        self.auth.authorize(user, &attributes(info.verb_name())).await.map_err(refuse)?;
        // An apply of an object that doesn't exist is a create, and needs that right too.
        if info.verb == Some(Verb::Patch)
            && endpoints::would_create(&self.api, info, &head.headers).await
        {
            self.auth.authorize(user, &attributes("create")).await.map_err(refuse)?;
        }
        Ok(())
    }

    /// Watches would hold a place for ever, and a test must be able to clear a fault that fills them all.
    async fn take_place(
        &self,
        head: &Parts,
        info: Option<&ResourceInfo<'_>>,
    ) -> Result<Option<SemaphorePermit<'_>>, ApiError> {
        let exempt = match info {
            Some(info) => info.verb == Some(Verb::Watch),
            None => self.controls.is_some() && head.uri.path().starts_with("/fixture/"),
        };
        if exempt {
            return Ok(None);
        }
        if let Ok(place) = self.in_flight.try_acquire() {
            return Ok(Some(place));
        }
        let place = tokio::time::timeout(QUEUE_TIMEOUT, self.in_flight.acquire()).await;
        place.map(Result::ok).map_err(|_| ApiError::generic(429).with_retry_after(1))
    }

    async fn serve_other(
        &self,
        head: &Parts,
        query: &Query<'_>,
        reply: Reply,
        body: Bytes,
    ) -> Response {
        let path = head.uri.path().trim_end_matches('/');
        if path == "/metrics" && head.method == Method::GET {
            return self.metrics.respond(&self.api.registry);
        }
        if let Some((controls, name)) = self.controls.as_ref().zip(path.strip_prefix("/fixture/")) {
            return controls
                .serve(&head.method, name, query, &body, reply)
                .await
                .unwrap_or_else(|error| reply.error(&error));
        }
        if let Some(((live, controllers), path)) = self.live.as_ref().zip(path.strip_prefix("/why"))
        {
            let answer = why::serve(live, controllers, &head.method, path, query).await;
            return answer.map_or_else(|error| reply.error(&error), |it| reply.value(200, &it));
        }
        let Ok(response) =
            self.router.clone().oneshot(Request::from_parts(head.clone(), Body::empty())).await;
        response
    }

    fn observe(&self, exchange: &Exchange, code: u16, duration: Duration) {
        let Exchange { head, info, query, ref user, .. } = *exchange;
        // A request that was refused has not looked for its resource.
        let refused = info.filter(|_| exchange.resource.get().is_none()).and_then(|info| {
            self.api.registry.catalog().find(info.group, info.version, info.resource).cloned()
        });
        let resource = exchange.resource.get().or(refused.as_ref());
        let sort = match info {
            Some(info) => Sort::of_resource(resource, head, info, query),
            None => Sort::of_path(head),
        };
        self.metrics.count(&self.api.registry, resource, sort, code, duration);
        tracing::debug!(
            user = user.as_ref().map_or("", |user| &user.name),
            verb = info.map_or(head.method.as_str(), |info| info.verb_name()),
            resource = info.map_or("", |info| info.resource),
            namespace = info.map_or("", |info| info.namespace),
            name = info.map_or("", |info| info.name),
            path = head.uri.path(),
            code,
            duration_ms = duration.as_micros() as f64 / 1000.0,
            "request"
        );
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unauthenticated => Self::generic(401),
            Refusal::Forbidden(message) => Self::new(403, message).with_causes([]),
            Refusal::Unavailable(message) => Self::unavailable(message),
        }
    }
}
