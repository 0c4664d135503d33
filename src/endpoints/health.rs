//! `/healthz`, `/livez` and `/readyz`.

use apimachinery::options::Query;
use axum::response::Response;

use super::Api;
use super::reply::{TEXT, respond};

/// Answers if `path` is a health check.
pub async fn check(api: &Api, path: &str, query: &Query<'_>) -> Option<Response> {
    let path = path.trim_matches('/');
    let (endpoint, only) =
        path.split_once('/').map_or((path, None), |(endpoint, name)| (endpoint, Some(name)));
    // Only a restart gets a store writing again after a disk error. It does nothing for etcd.
    let disk_failed = || matches!(api.registry.store().health(), Err(storage::Error::Failed(_)));
    let names: &[&str] = match endpoint {
        "livez" if disk_failed() => &["ping", "disk"],
        "livez" => &["ping"],
        "healthz" => &["ping", "storage"],
        "readyz" => &["ping", "storage", "shutdown"],
        _ => return None,
    };
    if only.is_some_and(|name| !names.contains(&name)) {
        return Some(super::reply::page_not_found());
    }
    let excluded = |name: &str| query.pairs().any(|(key, value)| key == "exclude" && value == name);
    let (mut report, mut healthy) = (String::new(), true);
    for name in
        names.iter().filter(|name| only.is_none_or(|only| only == **name) && !excluded(name))
    {
        let passed = match *name {
            "storage" => {
                api.registry.store().health().is_ok() && api.registry.barrier().await.is_ok()
            }
            "disk" => !disk_failed(),
            "shutdown" => !api.stopping.is_cancelled(),
            _ => true,
        };
        // Anyone may ask, so the reason is only in the log.
        report += &if passed {
            format!("[+]{name} ok\n")
        } else {
            format!("[-]{name} failed: reason withheld\n")
        };
        healthy &= passed;
    }
    Some(match (healthy, query.get("verbose")) {
        (true, None) => respond(200, TEXT, "ok"),
        (true, Some(_)) => respond(200, TEXT, format!("{report}{endpoint} check passed\n")),
        (false, _) => respond(500, TEXT, format!("{report}{endpoint} check failed\n")),
    })
}
