//! `/metrics`, under kube-apiserver's names and labels.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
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

use crate::catalog::{Catalog, Resource};
use crate::endpoints::body::APPLY_PATCH;
use crate::endpoints::{ResourceInfo, header, respond};
use crate::registry::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// kube-apiserver's start at 5 ms, where most of our requests are long over.
const BUCKETS: [f64; 12] =
    [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 1.0, 5.0, 30.0];
const COMPONENT: &str = "apiserver";
/// A changed CRD leaves its shortcuts behind, so they are dropped when there are this many.
const MAX_SHORTCUTS: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct LabelsWithCode {
    code: u16,
    #[prometheus(flatten)]
    rest: Labels,
}

/// The labels that don't come from a request's resource.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sort {
    component: &'static str,
    dry_run: &'static str,
    scope: &'static str,
    subresource: &'static str,
    verb: &'static str,
}

pub struct Metrics {
    requests: Family<LabelsWithCode, Counter>,
    durations: Family<Labels, Histogram>,
    series: Mutex<Series>,
}

#[derive(Default)]
struct Series {
    /// Those in use for resources, which a `Family` can't list.
    labels: Vec<LabelsWithCode>,
    /// How many the last sweep left.
    kept: usize,
    /// By the address of the resource and the status code.
    shortcuts: BTreeMap<(usize, u16), Vec<Shortcut>>,
}

/// Finding a series by its labels would cost a tenth of a get.
struct Shortcut {
    /// Keeps the address from going to another resource.
    _resource: Option<Weak<Resource>>,
    sort: Sort,
    requests: Counter,
    durations: Histogram,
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
        resource: Option<&Arc<Resource>>,
        sort: Sort,
        code: u16,
        duration: Duration,
    ) {
        let key = (resource.map_or(0, |it| Arc::as_ptr(it).addr()), code);
        let series = &mut *self.series.lock();
        if let Some(known) =
            series.shortcuts.get(&key).into_iter().flatten().find(|it| it.sort == sort)
        {
            known.requests.inc();
            return known.durations.observe(duration.as_secs_f64());
        }

        let labels = LabelsWithCode { code, rest: sort.labels(resource) };
        let requests = self.requests.get_or_create_owned(&labels);
        let durations = self.durations.get_or_create_owned(&labels.rest);
        durations.observe(duration.as_secs_f64());
        let is_new = requests.inc() == 0;
        if series.shortcuts.len() >= MAX_SHORTCUTS {
            series.shortcuts.clear();
        }
        let shortcut =
            Shortcut { _resource: resource.map(Arc::downgrade), sort, requests, durations };
        series.shortcuts.entry(key).or_default().push(shortcut);
        if is_new && resource.is_some() {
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
            self.requests.remove(&labels);
            self.durations.remove(&labels.rest);
        }
        series.shortcuts.clear();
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
impl Sort {
    pub fn of_resource(
        resource: Option<&Arc<Resource>>,
        head: &Parts,
        info: &ResourceInfo,
        query: &Query,
    ) -> Self {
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
        let Some(resource) = resource else {
            return Self { component: COMPONENT, verb, ..Self::default() };
        };
        Self {
            component: COMPONENT,
            dry_run: match query.get("dryRun") {
                None => "",
                Some("All") => "All",
                Some(_) => "invalid",
            },
            scope,
            subresource: resource.subresource(info.subresource).map_or("", |it| it.name.as_str()),
            verb,
        }
    }

    /// Upstream keeps such a path in `subresource`, some with a slash and some without.
    pub fn of_path(head: &Parts) -> Self {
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

    fn labels(self, resource: Option<&Arc<Resource>>) -> Labels {
        let Self { component, dry_run, scope, subresource, verb } = self;
        let names = resource.map(|it| [&it.group, &it.plural, &it.version].map(String::clone));
        let [group, resource, version] = names.unwrap_or_default();
        Labels { component, dry_run, group, resource, scope, subresource, verb, version }
    }
}

fn method(head: &Parts) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE"];
    known.into_iter().find(|known| head.method == *known).unwrap_or("other")
}
