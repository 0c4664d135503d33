//! What `oc new-project` asks for. A project is a namespace here, and oc knows to look for one.

use apimachinery::codec::json::Decoded;
use apimachinery::options::{WriteOptions, WriteSort};
use apimachinery::{ApiError, Object, Verb};
use axum::http::header::USER_AGENT;
use axum::response::Response;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Call, ResourceInfo, header};
use crate::catalog::{Request, Target};
use crate::registry::{Change, parse};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ProjectRequest {
    metadata: Metadata,
    display_name: String,
    description: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
}

pub fn is_request(info: &ResourceInfo) -> bool {
    let ResourceInfo { group, version, namespace, resource, name, .. } = *info;
    [group, version, namespace, resource, name]
        == ["project.openshift.io", "v1", "", "projectrequests", ""]
}

pub async fn serve(api: &Api, call: &Call<'_>) -> Response {
    let answer = match call.info.verb {
        // It asks whether the user may have a project.
        Some(Verb::List) => Ok((
            200,
            json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}),
        )),
        Some(Verb::Create) => create(api, call).await.map(|project| (201, project)),
        _ => Err(ApiError::generic(405)),
    };
    answer.map_or_else(|error| call.reply.error(&error), |(code, it)| call.reply.value(code, &it))
}

async fn create(api: &Api, call: &Call<'_>) -> Result<Value, ApiError> {
    let asked: ProjectRequest = serde_json::from_slice(&call.body)
        .map_err(|error| ApiError::bad_request(format!("invalid ProjectRequest: {error}")))?;
    let annotations = json!({
        "openshift.io/description": asked.description,
        "openshift.io/display-name": asked.display_name,
        "openshift.io/requester": call.user.name,
    });
    let value = json!({"metadata": {"name": asked.metadata.name, "annotations": annotations}});

    let catalog = api.fresh_catalog().await;
    let namespaces = catalog.find("", "v1", "namespaces").ok_or_else(|| ApiError::generic(404))?;
    let agent = header(call.headers, &USER_AGENT);
    let request = Request {
        user: call.user.clone(),
        options: WriteOptions::parse(call.query, WriteSort::Create, agent)?,
        ..api.registry.request("", &Target::new(namespaces, "", ""))
    };
    let change = Change::Create(Decoded { value, duplicates: Vec::new() }, None);
    let mut project = parse(&api.registry.write(request, change).await?.object);
    project.set(&["apiVersion"], "project.openshift.io/v1");
    project.set(&["kind"], "Project");
    Ok(project)
}
