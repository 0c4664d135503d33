//! Discovery, OpenAPI and health checks, with the headers that clients cache by.

use serde_json::{Value, json};

use super::start;
use crate::support::objects::AUTOSCALERS;
use crate::support::{Client, Reply};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const DEFINITION: &str = "io.openshift.autoscaling.v1beta1.MachineAutoscaler";

/// Fetches a document, and checks that its ETag saves fetching it again.
async fn cached(client: &Client, path: &str, accept: &str) -> Reply {
    let ask = || client.get(path).header("accept", accept);
    let reply = ask().header("if-none-match", "\"another\"").await;
    assert_eq!(reply.status, 200, "{path}");
    let again = ask().header("if-none-match", reply.headers["etag"].to_str().unwrap()).await;
    assert_eq!((again.status, again.body.len()), (304, 0), "{path}");
    reply
}

fn find<'a>(list: &'a Value, pointer: &str, wanted: &str) -> &'a Value {
    let mut members = list.as_array().unwrap().iter();
    members.find(|each| each.pointer(pointer).unwrap() == wanted).expect(wanted)
}

#[tokio::test]
async fn aggregated_discovery_lists_resources_with_their_subresources() {
    let (_server, client) = start();
    for (path, group, version, resource, scope) in [
        ("/apis", "autoscaling.openshift.io", "v1beta1", "machineautoscalers", "Namespaced"),
        ("/apis/", "autoscaling.openshift.io", "v1", "clusterautoscalers", "Cluster"),
        ("/api", "", "v1", "namespaces", "Cluster"),
    ] {
        let reply = cached(&client, path, &format!("{AGGREGATED},application/json")).await;
        assert_eq!(reply.headers["content-type"], AGGREGATED);
        assert_eq!(reply.headers["vary"], "Accept");
        let document = reply.json();
        let group = match group {
            "" => &document["items"][0],
            name => find(&document["items"], "/metadata/name", name),
        };
        let version = find(&group["versions"], "/version", version);
        let resource = find(&version["resources"], "/resource", resource);
        assert_eq!(resource["scope"], scope);
        let status = find(&resource["subresources"], "/subresource", "status");
        assert_eq!(status["verbs"], json!(["get", "patch", "update"]));
    }
}

#[tokio::test]
async fn openapi_v3_is_addressed_by_its_hash() {
    let (_server, client) = start();
    let index = client.get("/openapi/v3").await.expect(200);
    let entry = &index["paths"]["apis/autoscaling.openshift.io/v1beta1"];
    let url = entry["serverRelativeURL"].as_str().unwrap();
    let reply = cached(&client, url, "application/json").await;
    assert_eq!(reply.headers["cache-control"], "public, immutable");
    assert!(reply.json()["components"]["schemas"][DEFINITION]["properties"]["spec"].is_object());

    let (path, _) = url.split_once("?hash=").unwrap();
    let unhashed = client.get(path).await;
    assert_eq!(unhashed.headers["cache-control"], "no-cache, private");
    assert!(unhashed.body == reply.body);
    let stale = client.get(&format!("{path}?hash=stale")).await;
    assert_eq!(stale.status, 301);
    assert_eq!(stale.headers["location"], url);
}

#[tokio::test]
async fn openapi_v2_comes_as_json_and_as_protobuf() {
    let (_server, client) = start();
    let json = cached(&client, "/openapi/v2", "application/json").await;
    assert!(json.json()["definitions"][DEFINITION]["properties"]["spec"].is_object());

    let as_kubectl = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
    let protobuf = cached(&client, "/openapi/v2", as_kubectl).await;
    assert_eq!(protobuf.headers["content-type"], as_kubectl.replace('@', ".").as_str());
    assert!(protobuf.body.starts_with(b"\x0a\x032.0"), "the first field is `swagger`");
    assert!(protobuf.text().contains(DEFINITION));
    assert_ne!(protobuf.headers["etag"], json.headers["etag"]);

    assert_eq!(client.get("/openapi/v2").header("accept", "text/html").await.status, 406);
}

#[tokio::test]
async fn health_checks_can_be_listed_and_left_out() {
    let (_server, client) = start();
    for (path, status, text) in [
        ("/readyz/ping", 200, "ok"),
        ("/livez?verbose", 200, "[+]ping ok\nlivez check passed\n"),
        ("/healthz?verbose&exclude=ping", 200, "[+]storage ok\nhealthz check passed\n"),
        ("/livez/storage", 404, "404 page not found\n"),
    ] {
        let reply = client.get(path).await;
        assert_eq!((reply.status, reply.text().as_str()), (status, text), "{path}");
    }
}

#[tokio::test]
async fn objects_are_not_to_be_cached() {
    let (_server, client) = start();
    assert_eq!(client.get(AUTOSCALERS).await.headers["cache-control"], "no-cache, private");
}
