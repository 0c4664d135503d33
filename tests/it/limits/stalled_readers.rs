//! Clients that stop reading a large answer.

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpSocket, TcpStream};
use tokio::time::{Duration, sleep};

use crate::support::{Process, eventually, patiently};

pub const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const LAST_CHUNK: &[u8] = b"\r\n0\r\n\r\n";

/// A server with `count` ConfigMaps of 1 MB. Ten are more than the sockets can hold.
pub async fn filled(count: usize) -> Process {
    let server = Process::start(&["--in-memory"]).await;
    for index in 0..count {
        let map = json!({"metadata": {"name": format!("m{index}")}, "data": {"a": "x".repeat(1_000_000)}});
        assert_eq!(server.client.post(CONFIG_MAPS, &map).await.status, 201);
    }
    server
}

/// Asks, and reads no more than the status line.
async fn stall(server: &Process, query: &str, connection: &str) -> BufReader<TcpStream> {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(64 << 10).unwrap();
    let address = server.address().to_string().parse().unwrap();
    let mut stream = BufReader::new(socket.connect(address).await.unwrap());
    let head = format!(
        "GET {CONFIG_MAPS}?{query} HTTP/1.1\r\nHost: localhost\r\nConnection: {connection}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut status = String::new();
    patiently("a status line", stream.read_line(&mut status)).await.unwrap();
    assert_eq!(status, "HTTP/1.1 200 OK\r\n");
    stream
}

async fn rest_of(mut stream: BufReader<TcpStream>) -> Vec<u8> {
    let mut rest = Vec::new();
    patiently("the end", stream.read_to_end(&mut rest)).await.unwrap();
    rest
}

#[tokio::test]
async fn neither_a_watch_nor_a_list_outlives_its_timeout() {
    let server = filled(10).await;
    let watch = stall(&server, "watch=1&timeoutSeconds=1", "close").await;
    let list = stall(&server, "timeoutSeconds=1", "close").await;
    for mut stream in [watch, list] {
        // Reading would end the stall, and a write to a closed socket fails just as well.
        eventually("the server hangs up", async || stream.write_all(b"\n").await.err()).await;
    }
}

#[tokio::test]
async fn a_timeout_ends_with_its_response_and_not_the_connection() {
    let server = filled(0).await;
    let mut stream = stall(&server, "watch=1&timeoutSeconds=1", "keep-alive").await;
    sleep(Duration::from_millis(3500)).await;
    let next = "GET /livez HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    stream.write_all(next.as_bytes()).await.unwrap();
    assert!(rest_of(stream).await.ends_with(b"\r\n\r\nok"));
}

#[tokio::test]
async fn objects_that_are_long_out_of_date_are_not_kept_for_them() {
    let server = filled(10).await;
    let (watch, list) =
        (stall(&server, "watch=1", "close").await, stall(&server, "", "close").await);
    // Each of these supersedes 1 MB. The last comes when the stall has lasted long enough.
    for turn in 0..70 {
        if turn == 69 {
            sleep(Duration::from_secs(1)).await;
        }
        let label = json!({"metadata": {"labels": {"turn": turn.to_string()}}});
        assert_eq!(server.client.patch(&format!("{CONFIG_MAPS}/m0"), &label).await.status, 200);
    }
    let events = String::from_utf8(rest_of(watch).await).unwrap();
    assert!(events.matches("ADDED").count() < 10 && events.contains(r#""code":410"#));
    assert!(!rest_of(list).await.ends_with(LAST_CHUNK));
}
