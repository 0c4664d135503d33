//! `/metrics`, under kube-apiserver's names and labels.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use apimachinery::Verb;
use apimachinery::options::Query;
use apimachinery::selector::FieldSelector;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::Response;
use parking_lot::Mutex;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;

use crate::catalog::Catalog;
use crate::endpoints::body::APPLY_PATCH;
use crate::endpoints::{ResourceInfo, header, respond};
use crate::registry::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// kube-apiserver's start at 5 ms, where most of our requests are long over.
const BUCKETS: [f64; 12] =
    [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 1.0, 5.0, 30.0];
const COMPONENT: &str = "apiserver";

#[derive(Clone, Debug, Default, PartialEq, Eq, EncodeLabelSet)]
struct Labels {
    component: &'static str,
    dry_run: &'static str,
    group: String,
    resource: String,
    scope: &'static str,
    subresource: &'static str,
    verb: &'static str,
    version: String,
}

/// Every request hashes its labels twice, and these tell nearly all series apart.
impl Hash for Labels {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.group, &self.resource, self.verb).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct LabelsWithCode {
    code: u16,
    #[prometheus(flatten)]
    rest: Labels,
}

pub struct Metrics {
    requests: Family<LabelsWithCode, Counter>,
    durations: Family<Labels, Histogram>,
    series: Mutex<Series>,
}

/// The labels in use for resources, which a `Family` can't list.
#[derive(Default)]
struct Series {
    labels: Vec<LabelsWithCode>,
    /// How many the last sweep left.
    kept: usize,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            series: Mutex::default(),
        }
    }

    pub fn count(
        &self,
        registry: &Registry,
        head: &Parts,
        info: Option<&ResourceInfo>,
        query: &Query,
        code: u16,
        duration: Duration,
    ) {
        let rest = match info {
            Some(info) => Labels::of_resource(&registry.catalog(), head, info, query),
            None => Labels::of_path(head),
        };
        self.durations.get_or_create(&rest).observe(duration.as_secs_f64());
        let labels = LabelsWithCode { code, rest };
        let is_new = self.requests.get_or_create(&labels).inc() == 0;
        if is_new && !labels.rest.resource.is_empty() {
            let series = &mut *self.series.lock();
            series.labels.push(labels);
            // So that a server which nobody scrapes forgets too.
            if series.labels.len() > 2 * series.kept {
                self.forget_unserved(series, &registry.catalog());
            }
        }
    }

    fn forget_unserved(&self, series: &mut Series, catalog: &Catalog) {
        let is_gone = |LabelsWithCode { rest, .. }: &mut LabelsWithCode| {
            catalog.find(&rest.group, &rest.version, &rest.resource).is_none()
        };
        for labels in series.labels.extract_if(.., is_gone) {
            // In this order, a request that is being counted lists its series again.
            self.requests.remove(&labels);
            self.durations.remove(&labels.rest);
        }
        series.kept = series.labels.len();
    }

    pub fn respond(&self, registry: &Registry) -> Response {
        let (catalog, snapshot) = (registry.catalog(), registry.store().snapshot());
        self.forget_unserved(&mut self.series.lock(), &catalog);
        let objects = Family::<[(&str, String); 1], Gauge>::default();
        for resource in catalog.stored() {
            let count = snapshot.count(&resource.storage.prefix, None);
            objects
                .get_or_create(&[("resource", resource.group_resource().to_string())])
                .set(count.try_into().unwrap_or(i64::MAX));
        }
        let mut all = prometheus_client::registry::Registry::with_prefix("apiserver");
        all.register("request", "Requests answered", self.requests.clone());
        // Dashboards of service levels read the second name.
        for name in ["request_duration_seconds", "request_sli_duration_seconds"] {
            all.register(name, "Time until the answer began", self.durations.clone());
        }
        all.register("storage_objects", "Objects in the store", objects);
        let mut text = String::new();
        // Writing to a String can't fail.
        let _ = encode(&mut text, &all);
        respond(200, OPEN_METRICS, text)
    }
}

/// Only what exists becomes a label, so that no client can make the set grow without end.
impl Labels {
    fn of_resource(catalog: &Catalog, head: &Parts, info: &ResourceInfo, query: &Query) -> Self {
        let selects_one = || {
            let selector = query.get("fieldSelector").and_then(|s| FieldSelector::parse(s).ok());
            selector.is_some_and(|selector| selector.exact("metadata.name").is_some())
        };
        let scope = match info.verb {
            _ if !info.name.is_empty() => "resource",
            Some(Verb::Create) => "resource",
            Some(Verb::List | Verb::Watch) if selects_one() => "resource",
            _ if !info.namespace.is_empty() => "namespace",
            _ => "cluster",
        };
        let verb = match info.verb {
            Some(Verb::List) if scope != "resource" => "LIST",
            Some(Verb::Watch) => "WATCH",
            Some(Verb::Patch) if header(&head.headers, &CONTENT_TYPE) == APPLY_PATCH => "APPLY",
            _ => method(head),
        };
        let Some(resource) = catalog.find(&info.group, &info.version, &info.resource) else {
            return Self { component: COMPONENT, verb, ..Self::default() };
        };
        Self {
            component: COMPONENT,
            dry_run: match query.get("dryRun") {
                None => "",
                Some("All") => "All",
                Some(_) => "invalid",
            },
            group: resource.group.clone(),
            resource: resource.plural.clone(),
            scope,
            subresource: resource.subresource(&info.subresource).map_or("", |it| it.name.as_str()),
            verb,
            version: resource.version.clone(),
        }
    }

    /// Upstream keeps such a path in `subresource`, some with a slash and some without.
    fn of_path(head: &Parts) -> Self {
        let (component, subresource) = match head.uri.path() {
            "/api" => (COMPONENT, "api"),
            "/apis" => (COMPONENT, "apis"),
            "/healthz" => ("", "/healthz"),
            "/livez" => ("", "/livez"),
            "/readyz" => ("", "/readyz"),
            "/openapi/v3" => ("", "openapi/v3"),
            path if path.starts_with("/openapi/v3/") => ("", "openapi/v3/"),
            _ => ("", ""),
        };
        Self { component, subresource, verb: method(head), ..Self::default() }
    }
}

fn method(head: &Parts) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE"];
    known.into_iter().find(|known| head.method == *known).unwrap_or("other")
}
