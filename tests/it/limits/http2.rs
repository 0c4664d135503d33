//! HTTP/2 in raw frames, for what no client library lets a test do.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::stalled_readers::{CONFIG_MAPS, filled};
use crate::support::{Process, patiently};

const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len()).unwrap().to_be_bytes();
    [&length[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

fn get(stream: u32, path: &str) -> Vec<u8> {
    const ENDS_STREAM_AND_HEADERS: u8 = 5;
    // In HPACK: GET, http, and then the authority and the path as literals.
    let start = b"\x82\x86\x01\x09localhost\x04";
    let block = [start, &[u8::try_from(path.len()).unwrap()][..], path.as_bytes()].concat();
    frame(HEADERS, ENDS_STREAM_AND_HEADERS, stream, &block)
}

struct Connection(TcpStream);

impl Connection {
    /// Sends `frames` in one piece, as a server finds them after a stall.
    async fn open(server: &Process, frames: Vec<u8>) -> Self {
        let preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec();
        let mut tcp = TcpStream::connect(server.address()).await.unwrap();
        tcp.write_all(&[preface, frame(SETTINGS, 0, 0, &[]), frames].concat()).await.unwrap();
        Self(tcp)
    }

    async fn expect(&mut self, kind: u8, stream: u32) {
        loop {
            let mut head = [0; 9];
            patiently("a frame", self.0.read_exact(&mut head)).await.unwrap();
            let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
            self.0.read_exact(&mut payload).await.unwrap();
            assert_ne!(head[3], GOAWAY, "{}", payload.escape_ascii());
            if head[3] == kind && head[5..] == stream.to_be_bytes() {
                return;
            }
        }
    }
}

#[tokio::test]
async fn requests_that_were_given_up_during_a_stall_leave_the_connection_open() {
    const CANCEL: [u8; 4] = [0, 0, 0, 8];
    let server = Process::start(&["--in-memory"]).await;
    let given_up = (1..1000).step_by(2).flat_map(|stream| {
        [get(stream, "/version"), frame(RST_STREAM, 0, stream, &CANCEL)].concat()
    });
    let frames = given_up.chain(get(1001, "/version")).collect();
    Connection::open(&server, frames).await.expect(HEADERS, 1001).await;
}

#[tokio::test]
async fn a_stalled_watch_is_reset_at_its_timeout_and_the_connection_stays() {
    let server = filled(2).await;
    // The window is never opened, so the server can send only 64 KiB.
    let watch = get(1, &format!("{CONFIG_MAPS}?watch=1&timeoutSeconds=1"));
    let mut connection = Connection::open(&server, watch).await;
    connection.expect(RST_STREAM, 1).await;
    connection.0.write_all(&get(3, "/version")).await.unwrap();
    connection.expect(HEADERS, 3).await;
}
