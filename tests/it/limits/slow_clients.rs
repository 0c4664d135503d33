//! Clients that stop sending, or stop reading.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::support::objects::AUTOSCALERS;
use crate::support::{Process, eventually, patiently};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

async fn send(server: &Process, text: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(server.address()).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    BufReader::new(stream)
}

async fn status_line(stream: &mut BufReader<TcpStream>) -> String {
    let mut line = String::new();
    patiently("a status line", stream.read_line(&mut line)).await.unwrap();
    line.trim_end().into()
}

/// A create that has its place among the requests in flight, and never sends its body.
async fn stalled_create(server: &Process) -> BufReader<TcpStream> {
    let head = format!(
        "POST {AUTOSCALERS} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
    );
    let mut stream = send(server, &head).await;
    assert_eq!(status_line(&mut stream).await, "HTTP/1.1 100 Continue");
    assert_eq!(status_line(&mut stream).await, "");
    stream
}

#[tokio::test]
async fn beyond_the_cap_requests_get_429_but_health_checks_and_watches_go_on() {
    let server = Process::start(&["--in-memory", "--max-requests-inflight", "2"]).await;
    let client = &server.client;
    let _watch = client.watch(AUTOSCALERS).await;
    let _first = stalled_create(&server).await;
    client.get(AUTOSCALERS).await.expect(200);
    let second = stalled_create(&server).await;

    let reply = client.get(AUTOSCALERS).await;
    let status = reply.expect(429);
    assert_eq!(status["reason"], "TooManyRequests");
    assert_eq!(status["details"]["retryAfterSeconds"], 1);
    assert_eq!(reply.headers["retry-after"], "1");
    for path in ["/healthz", "/livez", "/readyz"] {
        assert_eq!(client.get(path).await.text(), "ok");
    }
    client.watch(AUTOSCALERS).await;

    drop(second);
    eventually("the place is free", async || {
        (client.get(AUTOSCALERS).await.status == 200).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_stalled_watcher_holds_up_nobody() {
    let server = Process::start(&["--in-memory"]).await;
    let head = format!("GET {CONFIG_MAPS}?watch=true HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let mut stalled = send(&server, &head).await;
    assert_eq!(status_line(&mut stalled).await, "HTTP/1.1 200 OK");
    let mut reader = server.client.watch(CONFIG_MAPS).await;

    // 12 MB is more than the sockets between the two can hold.
    for index in 0..120 {
        let map =
            json!({"metadata": {"name": format!("m{index}")}, "data": {"a": "x".repeat(100_000)}});
        assert_eq!(server.client.post(CONFIG_MAPS, &map).await.status, 201);
        assert_eq!(
            reader.next().await.unwrap()["object"]["metadata"]["name"],
            map["metadata"]["name"]
        );
    }
    assert!(server.stop(rustix::process::Signal::TERM).await.status.success());
}

#[tokio::test]
#[ignore = "waits out the limit of 30 seconds"]
async fn slow_headers_and_bodies_time_out() {
    let server = Process::start(&["--in-memory"]).await;
    let silent = send(&server, "").await;
    let half_headers = send(&server, "GET /version HTTP/1.1\r\nHost: local").await;
    let mut no_body = stalled_create(&server).await;

    assert_eq!(status_line(&mut no_body).await, "HTTP/1.1 408 Request Timeout");
    for mut stream in [silent, half_headers] {
        patiently("the server to hang up", stream.read_to_end(&mut Vec::new())).await.unwrap();
    }
}
