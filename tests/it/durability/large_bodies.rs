//! A client that sends its whole body before it reads, as most simple ones do, still gets the 413.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::objects::{AUTOSCALERS, autoscaler};
use crate::support::{Process, patiently};

const MIB: usize = 1 << 20;

#[tokio::test]
async fn a_refusal_reaches_a_client_that_is_still_sending() {
    let server = Process::start(&["--in-memory"]).await;
    for size in [3 * MIB + 1, 12 * MIB] {
        let body = " ".repeat(size);
        check(&server, &format!("Content-Length: {size}"), &body).await;
        let chunked = format!("{size:x}\r\n{body}\r\n0\r\n\r\n");
        check(&server, "Transfer-Encoding: chunked", &chunked).await;
    }
}

async fn check(server: &Process, framing: &str, body: &str) {
    let request = format!(
        "POST {AUTOSCALERS} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
         Content-Type: application/json\r\n{framing}\r\n\r\n{body}"
    );
    let mut stream = TcpStream::connect(server.address()).await.unwrap();
    let sent = patiently("the body to be read", stream.write_all(request.as_bytes())).await;
    sent.unwrap_or_else(|error| panic!("cut off while sending with {framing}: {error}"));
    let mut answer = String::new();
    patiently("the answer", stream.read_to_string(&mut answer)).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 413 "), "with {framing}: {answer}");
    assert!(answer.contains(r#""reason":"RequestEntityTooLarge""#), "with {framing}: {answer}");
}

#[tokio::test]
async fn a_body_of_exactly_the_limit_is_accepted() {
    let server = Process::start(&["--in-memory"]).await;
    let mut body = autoscaler("a").to_string();
    body += &" ".repeat(3 * MIB - body.len());
    let request = server.client.request("POST", AUTOSCALERS);
    request.header("content-type", "application/json").body(body).await.expect(201);
}
