//! No two Services get the same address or node port, and none is lost.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Client, Process, eventually, run};

const SERVICES: &str = "/api/v1/namespaces/default/services";
const ADDRESSES: &str = "/apis/networking.k8s.io/v1/ipaddresses";
/// A server with this range has so many addresses beside its own.
const SMALL: [&str; 2] = ["--profile=kubernetes", "--service-cluster-ip-range=10.9.0.0/28"];
const ROOM: usize = 13;

fn service(name: &str, node_port: u16) -> Value {
    let spec = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": node_port}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

async fn start(more: &[&str]) -> Process {
    Process::start(&[&SMALL, more].concat()).await
}

/// Asks for many Services at once, and returns how many were made.
async fn rush(client: &Client, prefix: &str, node_port: u16) -> usize {
    let post = |index| client.post(SERVICES, &service(&format!("{prefix}{index}"), node_port));
    let replies = join_all((0..3 * ROOM).map(post).map(IntoFuture::into_future)).await;
    let (made, refused): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 201);
    for reason in refused.into_iter().map(|reply| reply.text()) {
        assert!(
            reason.contains("range is full") || reason.contains("already allocated"),
            "{reason}"
        );
    }
    made.len()
}

/// Each Service's name and address, if nothing is given twice and the IPAddresses say the same.
async fn holders(client: &Client) -> Option<BTreeSet<[String; 2]>> {
    let pairs = async |path, first: &str, second: &str| -> Vec<[String; 2]> {
        let list = client.get(path).await.expect(200);
        let pair = |item: &Value| {
            [first, second].map(|at| item.pointer(at).unwrap_or_default().to_string())
        };
        list["items"].as_array().unwrap().iter().map(pair).collect()
    };
    let numbers = pairs(SERVICES, "/spec/clusterIP", "/spec/ports/0/nodePort").await;
    assert_eq!(
        BTreeSet::from_iter(numbers.iter().flatten()).len(),
        2 * numbers.len(),
        "{numbers:?}"
    );
    let services = BTreeSet::from_iter(pairs(SERVICES, "/metadata/name", "/spec/clusterIP").await);
    let records =
        BTreeSet::from_iter(pairs(ADDRESSES, "/spec/parentRef/name", "/metadata/name").await);
    (services == records).then_some(services)
}

#[tokio::test]
async fn a_range_is_filled_exactly_and_stays_so_across_a_crash() {
    let folder = TempDir::new().unwrap();
    let flags = ["--data-dir", folder.path().to_str().unwrap()];
    let server = start(&flags).await;
    assert_eq!(rush(&server.client, "same", 30_100).await, 1);
    assert_eq!(rush(&server.client, "any", 0).await, ROOM - 1);
    let before = holders(&server.client).await.unwrap();
    // A crash may leave a record too few or one too many.
    server.client.delete(&format!("{ADDRESSES}/10.9.0.5")).await.expect(200);
    let stale = json!({
        "metadata": {"name": "10.8.0.1", "labels": {"ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io"}},
        "spec": {"parentRef": {"resource": "services", "namespace": "default", "name": "gone"}},
    });
    server.client.post(ADDRESSES, &stale).await.expect(201);
    assert_eq!(rush(&server.client, "more", 0).await, 0);
    server.stop(Signal::KILL).await;

    let server = start(&flags).await;
    assert_eq!(holders(&server.client).await, Some(before));
    assert_eq!(rush(&server.client, "more", 0).await, 0);
    let own = server.client.get(&format!("{SERVICES}/kubernetes")).await.expect(200);
    assert!(server.url.ends_with(&format!(":{}", own["spec"]["ports"][0]["targetPort"])));
}

#[tokio::test]
async fn writes_that_come_to_nothing_keep_nothing() {
    let server = start(&[]).await;
    let client = &server.client;
    for round in 0..2 * ROOM as u64 {
        client.post(&format!("{SERVICES}?dryRun=All"), &service("dry", 30_100)).await.expect(201);
        client.post(SERVICES, &service("Invalid", 30_100)).await.expect(422);
        client.post(SERVICES, &service("kubernetes", 30_100)).await.expect(409);
        let abandoned = client.post(SERVICES, &service("abandoned", 0)).try_send();
        let _ = tokio::time::timeout(Duration::from_micros(200 * round), abandoned).await;
        client.delete(&format!("{SERVICES}/abandoned")).await;
    }
    let settled = async || holders(client).await;
    eventually("the abandoned writes are over", settled).await;
    assert_eq!(rush(client, "same", 30_100).await, 1);
    rush(client, "any", 0).await;
    assert_eq!(eventually("all is recorded", settled).await.len(), 1 + ROOM);
}

#[tokio::test]
async fn a_reset_takes_back_what_was_given_since_the_start() {
    let manifest = service("loaded", 30_100).to_string();
    let flags = [&SMALL[..], &["--in-memory", "--fixture", "--load=-"]].concat();
    let server = Process::start_with_input(&flags, Some(manifest.as_bytes())).await;
    let client = &server.client;
    let before = holders(client).await.unwrap();
    client.delete(&format!("{SERVICES}/loaded")).await.expect(200);
    assert_eq!(rush(client, "same", 30_100).await + rush(client, "any", 0).await, ROOM);

    assert!(client.request("POST", "/fixture/reset").await.status < 300);
    assert_eq!(holders(client).await, Some(before));
    assert_eq!(rush(client, "same", 30_100).await, 0);
    assert_eq!(rush(client, "any", 0).await, ROOM - 1);
}

#[tokio::test]
async fn an_import_keeps_what_was_given() {
    let folder = TempDir::new().unwrap();
    let [from, to] =
        ["from", "to"].map(|name| format!("--data-dir={}/{name}", folder.path().display()));
    let server = start(&[&from]).await;
    assert_eq!(
        rush(&server.client, "same", 30_100).await + rush(&server.client, "any", 0).await,
        ROOM
    );
    let before = holders(&server.client).await.unwrap();
    server.stop(Signal::TERM).await;

    let export = run(&["export", SMALL[0], &from], b"").await;
    let import = run(&["import", SMALL[0], &to, "-"], export.stdout.as_bytes()).await;
    assert!(import.status.success(), "{export:?} {import:?}");
    let again = run(&["export", SMALL[0], &to], b"").await;
    let [first, second] = [&export, &again].map(|exit| {
        Vec::from_iter(exit.stdout.lines().filter(|it| !it.contains("resourceVersion")))
    });
    assert_eq!(first, second);
    let server = start(&[&to]).await;
    assert_eq!(holders(&server.client).await, Some(before));
    assert_eq!(rush(&server.client, "more", 0).await, 0);
}

#[tokio::test]
async fn a_service_gains_and_sheds_a_second_family() {
    let range = "--service-cluster-ip-range=fd00::/120, 10.9.0.0/28";
    let server = Process::start(&[SMALL[0], "--in-memory", range]).await;
    let (client, path) = (&server.client, format!("{SERVICES}/a"));
    let first =
        client.post(SERVICES, &service("a", 0)).await.expect(201)["spec"]["clusterIP"].take();
    let policy = |name| json!({"spec": {"ipFamilyPolicy": name}});

    let spec = client.patch(&path, &policy("RequireDualStack")).await.expect(200)["spec"].take();
    assert_eq!((&spec["ipFamilies"], &spec["clusterIPs"][0]), (&json!(["IPv6", "IPv4"]), &first));
    let second = format!("{ADDRESSES}/{}", spec["clusterIPs"][1].as_str().unwrap());
    client.get(&second).await.expect(200);

    let spec = client.patch(&path, &policy("SingleStack")).await.expect(200)["spec"].take();
    assert_eq!((&spec["ipFamilies"], &spec["clusterIPs"]), (&json!(["IPv6"]), &json!([first])));
    client.get(&second).await.expect(404);
}

#[tokio::test]
async fn a_bad_range_is_refused() {
    let cases = [
        ("10.0.0.0", "is not a range"),
        ("10.0.0.0/30", "fewer than 8 addresses"),
        ("10.0.0.0/24,10.1.0.0/24", "one for IPv4 and one for IPv6"),
    ];
    for (range, reason) in cases {
        let exit = run(&["--service-cluster-ip-range", range], b"").await;
        assert!(!exit.status.success() && exit.stderr.contains(reason), "{exit:?}");
    }
}
