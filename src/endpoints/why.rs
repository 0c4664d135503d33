//! `/why/{resource}/{name}`: why a live cluster's Pod, Node or MachineSet is as it is.

use std::time::Duration;

use apimachinery::options::Query;
use apimachinery::{ApiError, GroupName};
use axum::http::Method;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use simulation::Kind;

use crate::autoscaling::live::Live;
use crate::controllers::Controllers;

const KINDS: [Kind; 3] = [Kind::Pod, Kind::Node, Kind::MachineSet];
/// How long a question waits for a busy cluster to deal with the writes before it.
const PATIENCE: Duration = Duration::from_secs(5);

/// `path` is what follows `/why`. Without one, the answer lists the resources.
pub async fn serve(
    live: &Live,
    controllers: &Controllers,
    method: &Method,
    path: &str,
    query: &Query<'_>,
) -> Result<Value, ApiError> {
    if method != Method::GET {
        return Err(ApiError::generic(405));
    }
    if path.is_empty() {
        return Ok(json!({"resources": KINDS.map(Kind::plural)}));
    }
    let named = path.strip_prefix('/').and_then(|path| path.split_once('/'));
    let (plural, name) = named.ok_or_else(|| ApiError::generic(404))?;
    let kind = KINDS.into_iter().find(|kind| kind.plural() == plural);
    let kind = kind.ok_or_else(|| ApiError::generic(404))?;
    let name = percent_decode_str(name).decode_utf8_lossy();
    let namespace =
        if kind.is_namespaced() { query.get("namespace").unwrap_or("default") } else { "" };

    let _ = tokio::time::timeout(PATIENCE, controllers.settle()).await;
    let sentences = live.why(kind, namespace, &name).await?;
    let missing = || ApiError::not_found(GroupName { group: kind.group(), name: plural }, &name);
    Ok(json!({"sentences": sentences.ok_or_else(missing)?}))
}
