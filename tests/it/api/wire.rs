//! Protobuf, gzip and WebSockets.

use std::io::Read;

use autoscaling_apiserver::{Fixture, Profile};
use flate2::read::GzDecoder;
use openapi::builtin::{decode_protobuf, find};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::{create, start};
use crate::support::objects::{AUTOSCALERS, autoscaler_path, items, version};
use crate::support::{Client, Reply, patiently};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const AS_METADATA: &str = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
/// The key is the example of RFC 6455.
const HANDSHAKE: &str = "Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n\
    Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";
const ORIGIN: &str = "Origin: http://localhost\r\n";

async fn config_map(client: &Client, name: &str, size: usize) -> Value {
    let object = json!({"metadata": {"name": name}, "data": {"a": "x".repeat(size)}});
    client.post(CONFIG_MAPS, &object).await.expect(201)
}

fn decode(bytes: &[u8]) -> Value {
    decode_protobuf(bytes, find("v1", "Status").unwrap()).unwrap()
}

fn decoded(reply: &Reply) -> Value {
    assert_eq!(reply.headers["content-type"], PROTOBUF);
    decode(&reply.body)
}

/// The type and the object of a protobuf `WatchEvent`.
fn event(message: &[u8]) -> (&str, Value) {
    let r#type = str::from_utf8(&message[2..][..message[1].into()]).unwrap();
    let object = message.windows(4).position(|bytes| bytes == b"k8s\0").unwrap();
    (r#type, decode(&message[object..]))
}

/// Starts a watch of ConfigMaps, and returns the head of the answer in lower case.
async fn watch(
    url: &str,
    version: &str,
    query: &str,
    headers: &str,
) -> (String, BufReader<TcpStream>) {
    let address = url.trim_start_matches("http://");
    let mut socket = BufReader::new(TcpStream::connect(address).await.unwrap());
    let request = format!(
        "GET {CONFIG_MAPS}?watch=1{query} HTTP/{version}\r\nHost: {address}\r\n{headers}\r\n"
    );
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(patiently("a header", socket.read_line(&mut head)).await.unwrap(), 0);
    }
    (head.to_lowercase(), socket)
}

async fn take(socket: &mut BufReader<TcpStream>, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    patiently("a frame", socket.read_exact(&mut bytes)).await.unwrap();
    bytes
}

async fn number(socket: &mut BufReader<TcpStream>, width: usize) -> usize {
    take(socket, width).await.into_iter().fold(0, |sum, byte| sum << 8 | usize::from(byte))
}

/// The first byte and the payload of a WebSocket's frame.
async fn frame(socket: &mut BufReader<TcpStream>) -> (usize, Vec<u8>) {
    let first = number(socket, 1).await;
    let length = match number(socket, 1).await {
        126 => number(socket, 2).await,
        127 => number(socket, 8).await,
        short => short,
    };
    (first, take(socket, length).await)
}

#[tokio::test]
async fn protobuf_says_what_json_says() {
    let (_server, client) = start();
    for name in ["a", "b", "c", "d"] {
        config_map(&client, name, 60_000).await;
    }
    for end in ["", "?limit=1", "/a", "/absent"] {
        let path = format!("{CONFIG_MAPS}{end}");
        let json = client.get(&path).await;
        let protobuf = client.get(&path).header("accept", PROTOBUF).await;
        assert_eq!((protobuf.status, decoded(&protobuf)), (json.status, json.json()));
    }
    let gone = client.delete(&format!("{CONFIG_MAPS}/a")).header("accept", PROTOBUF).await;
    assert_eq!(decoded(&gone)["status"], "Success");
}

#[tokio::test]
async fn the_kept_protobuf_is_of_the_current_object_in_the_view_that_was_asked_for() {
    let (server, client) = start();
    let path = format!("{CONFIG_MAPS}/a");
    let read = async |path, view| {
        decoded(&client.get(path).header("accept", &format!("{PROTOBUF}{view}")).await)
    };
    let created = config_map(&client, "a", 1).await;
    let (_, mut socket) = watch(server.url(), "1.0", "", &format!("Accept: {PROTOBUF}\r\n")).await;
    assert_eq!(read(&path, "").await, created);
    assert_eq!(
        items(&read(CONFIG_MAPS, AS_METADATA).await),
        [json!({"metadata": created["metadata"]})]
    );
    let changed = client.patch(&path, &json!({"data": {"a": "y"}})).await.expect(200);
    assert_eq!(read(&path, "").await, changed);

    client.delete(&path).await.expect(200);
    let mut deleted = changed.clone();
    deleted["metadata"]["resourceVersion"] = (version(&changed) + 1).to_string().into();
    for expected in [("ADDED", created), ("MODIFIED", changed), ("DELETED", deleted)] {
        let length = number(&mut socket, 4).await;
        assert_eq!(event(&take(&mut socket, length).await), expected);
    }
}

#[tokio::test]
async fn an_eviction_may_come_in_its_beta_version() {
    let server = Fixture::builder().profile(Profile::Kubernetes).start().unwrap();
    let (client, pods) = (Client::new(server.url()), "/api/v1/namespaces/default/pods");
    let spec = json!({"containers": [{"name": "a", "image": "a"}]});
    client.post(pods, &json!({"metadata": {"name": "a"}, "spec": spec})).await.expect(201);
    let body = b"k8s\0\n\x1a\n\x0epolicy/v1beta1\x12\x08Eviction\x12\x05\n\x03\n\x01a";
    let evict = client.request("POST", &format!("{pods}/a/eviction"));
    evict.header("content-type", PROTOBUF).body(&body[..]).await.expect(201);
    client.get(&format!("{pods}/a")).await.expect(404);
}

#[tokio::test]
async fn only_the_metadata_of_a_custom_object_comes_as_protobuf() {
    let (_server, client) = start();
    let created = create(&client, "a").await;
    let refused = client.get(&autoscaler_path("a")).header("accept", PROTOBUF).await;
    assert_eq!((refused.status, &decoded(&refused)["reason"]), (406, &json!("NotAcceptable")));
    let list = client.get(AUTOSCALERS).header("accept", &format!("{PROTOBUF}{AS_METADATA}")).await;
    assert_eq!(items(&decoded(&list)), [json!({"metadata": created["metadata"]})]);

    let table = format!("{PROTOBUF};as=Table;g=meta.k8s.io;v=v1");
    client.get(CONFIG_MAPS).header("accept", &table).await.expect(406);
}

#[tokio::test]
async fn a_protobuf_watch_frames_each_event() {
    let (server, client) = start();
    let old = config_map(&client, "old", 1).await;
    // HTTP/1.0 has no chunks to take apart.
    let accept = format!("Accept: {PROTOBUF}, application/json\r\n");
    let streamed =
        "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let (head, mut socket) = watch(server.url(), "1.0", streamed, &accept).await;
    assert!(head.contains(&format!("content-type: {PROTOBUF};stream=watch\r\n")), "{head}");
    let new = config_map(&client, "new", 1).await;

    let mut messages = Vec::new();
    for _ in 0..3 {
        let length = number(&mut socket, 4).await;
        messages.push(take(&mut socket, length).await);
    }
    assert_eq!(event(&messages[0]), ("ADDED", old));
    let (r#type, bookmark) = event(&messages[1]);
    let ending = &bookmark["metadata"]["annotations"]["k8s.io/initial-events-end"];
    assert_eq!((r#type, ending), ("BOOKMARK", &json!("true")));
    assert_eq!(event(&messages[2]), ("ADDED", new));

    server.compact();
    let (_, mut socket) = watch(server.url(), "1.0", "&resourceVersion=1", &accept).await;
    let length = number(&mut socket, 4).await;
    let message = take(&mut socket, length).await;
    let (r#type, status) = event(&message);
    assert_eq!((r#type, &status["code"]), ("ERROR", &json!(410)));
}

#[tokio::test]
async fn only_large_answers_are_compressed_and_only_when_asked() {
    let (_server, client) = start();
    config_map(&client, "small", 1).await;
    config_map(&client, "large", 200_000).await;
    for (end, asked, compressed) in [
        ("", "br, gzip", true),
        ("/large", "gzip", true),
        ("/small", "gzip", false),
        ("", "gzip;q=0", false),
    ] {
        let path = format!("{CONFIG_MAPS}{end}");
        let reply = client.get(&path).header("accept-encoding", asked).await;
        assert_eq!(reply.headers.contains_key("content-encoding"), compressed, "{end} {asked}");
        let mut body = reply.body.to_vec();
        if compressed {
            body.clear();
            GzDecoder::new(&reply.body[..]).read_to_end(&mut body).unwrap();
        }
        assert!(body == client.get(&path).await.body);
    }
}

#[tokio::test]
async fn a_websocket_gets_a_message_for_each_event_and_answers_pings() {
    let (server, client) = start();
    let (head, mut socket) = watch(server.url(), "1.1", "", &format!("{HANDSHAKE}{ORIGIN}")).await;
    assert!(head.starts_with("http/1.1 101"), "{head}");
    assert!(head.contains(&"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=".to_lowercase()), "{head}");
    for (name, size) in [("small", 1), ("large", 70_000)] {
        let object = config_map(&client, name, size).await;
        let (first, text) = frame(&mut socket).await;
        let event: Value = serde_json::from_slice(&text).unwrap();
        assert_eq!((first, event), (0x81, json!({"type": "ADDED", "object": object})));
    }

    let (message, ping) = ([0x81, 0x81, 0, 0, 0, 0, b'x'], [0x89, 0x81, 1, 0, 0, 0, 6]);
    socket.write_all(&[message, ping].concat()).await.unwrap();
    assert_eq!(frame(&mut socket).await, (0x8a, vec![7]));
    socket.write_all(&[0x88, 0x80, 0, 0, 0, 0]).await.unwrap();
    assert_eq!(frame(&mut socket).await, (0x88, vec![3, 0xe8]));
}

#[tokio::test]
async fn a_websocket_carries_protobuf_and_closes_with_its_watch() {
    let (server, client) = start();
    let object = config_map(&client, "a", 1).await;
    let protocols = "Sec-WebSocket-Protocol: base64url.bearer.authorization.k8s.io.YQ, any\r\n";
    let headers = format!("{HANDSHAKE}{ORIGIN}{protocols}Accept: {PROTOBUF}\r\n");
    let (head, mut socket) = watch(server.url(), "1.1", "", &headers).await;
    assert!(head.contains("sec-websocket-protocol: any\r\n"), "{head}");
    let (first, message) = frame(&mut socket).await;
    assert_eq!((first, event(&message)), (0x82, ("ADDED", object)));
    server.close_watches();
    assert_eq!(frame(&mut socket).await, (0x88, vec![3, 0xe8]));
}

#[tokio::test]
async fn a_bad_handshake_is_refused() {
    let (server, _client) = start();
    for (headers, status) in [
        (HANDSHAKE.to_owned(), 403),
        (format!("{HANDSHAKE}Origin: https://example.com\r\n"), 403),
        (format!("{HANDSHAKE}{ORIGIN}Sec-WebSocket-Protocol: a, b\r\n"), 400),
        (HANDSHAKE.replace("13", "8") + ORIGIN, 400),
        (format!("Connection: Upgrade\r\nUpgrade: websocket\r\n{ORIGIN}"), 400),
    ] {
        let (head, _) = watch(server.url(), "1.1", "", &headers).await;
        assert!(head.starts_with(&format!("http/1.1 {status}")), "{headers}{head}");
    }
}
