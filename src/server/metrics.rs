//! `/metrics`, under kube-apiserver's names.

use std::time::Duration;

use apimachinery::Verb;
use apimachinery::options::Query;
use axum::http::Method;
use axum::response::Response;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;

use crate::endpoints::{ResourceInfo, respond};
use crate::registry::Registry;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// kube-apiserver's start at 5 ms, where most of our requests are long over.
const BUCKETS: [f64; 12] =
    [0.0001, 0.0005, 0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 1.0, 5.0, 30.0];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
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

pub struct Metrics {
    requests: Family<LabelsWithCode, Counter>,
    durations: Family<Labels, Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
        }
    }

    pub fn count(
        &self,
        registry: &Registry,
        method: &Method,
        info: Option<&ResourceInfo>,
        query: &Query,
        code: u16,
        duration: Duration,
    ) {
        let mut labels = Labels {
            verb: verb_label(method, info.and_then(|info| info.verb)),
            ..Labels::default()
        };
        // Only what exists becomes a label, so that no client can make the set grow without end.
        if let Some(info) = info
            && let Some(resource) =
                registry.catalog().find(&info.group, &info.version, &info.resource)
        {
            (labels.group, labels.version, labels.resource) =
                (resource.group.clone(), resource.version.clone(), resource.plural.clone());
            labels.subresource = resource
                .subresources
                .iter()
                .map(|each| each.name.as_str())
                .find(|part| *part == info.subresource)
                .unwrap_or_default();
            labels.dry_run = if query.text("dryRun") == "All" { "All" } else { "" };
            labels.scope = match info {
                _ if !info.name.is_empty() || info.verb == Some(Verb::Create) => "resource",
                _ if !info.namespace.is_empty() => "namespace",
                _ => "cluster",
            };
        }
        self.durations.get_or_create(&labels).observe(duration.as_secs_f64());
        self.requests.get_or_create(&LabelsWithCode { code, rest: labels }).inc();
    }

    pub fn respond(&self, registry: &Registry) -> Response {
        let objects = Family::<[(&str, String); 1], Gauge>::default();
        let snapshot = registry.store().snapshot();
        for resource in registry.catalog().stored() {
            let count = snapshot.count(&resource.storage.prefix, None);
            objects
                .get_or_create(&[("resource", resource.group_resource().to_string())])
                .set(count.try_into().unwrap_or(i64::MAX));
        }
        let mut all = prometheus_client::registry::Registry::with_prefix("apiserver");
        all.register("request", "Requests answered", self.requests.clone());
        all.register(
            "request_duration_seconds",
            "Time until the answer began",
            self.durations.clone(),
        );
        all.register("storage_objects", "Objects in the store", objects);
        let mut text = String::new();
        // Writing to a String can't fail.
        let _ = encode(&mut text, &all);
        respond(200, OPEN_METRICS, text)
    }
}

fn verb_label(method: &Method, verb: Option<Verb>) -> &'static str {
    match verb {
        Some(Verb::List) => "LIST",
        Some(Verb::Watch) => "WATCH",
        _ => ["GET", "POST", "PUT", "PATCH", "DELETE"]
            .into_iter()
            .find(|known| method == known)
            .unwrap_or("other"),
    }
}
