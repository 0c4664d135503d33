//! Gathers the frames of an HTTP/2 connection into few TLS records and system calls.
//!
//! h2 flushes after each frame of data, and the kernel's part of that is most of the cost of a
//! small answer or a watch event. So its flushes do nothing, and the real one comes when the
//! connection has no more to say.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::mem;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

/// What rustls takes at once.
const BATCH_BYTES: usize = 64 << 10;

/// A socket that only [`run`] flushes.
pub struct Batched<S>(Arc<Mutex<BufWriter<S>>>);

/// Runs the connection that `speak` makes on `socket`, until it ends or the socket fails.
pub async fn run<S: AsyncWrite + Unpin, F: Future>(socket: S, speak: impl FnOnce(Batched<S>) -> F) {
    let socket = Arc::new(Mutex::new(BufWriter::with_capacity(BATCH_BYTES, socket)));
    let mut connection = pin!(speak(Batched(socket.clone())));
    let mut has_yielded = false;
    poll_fn(|context| {
        if connection.as_mut().poll(context).is_ready() {
            return Poll::Ready(());
        }
        let mut socket = socket.lock();
        if !socket.buffer().is_empty() && !mem::replace(&mut has_yielded, true) {
            // The streams whose tasks are ready get to add their frames first.
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        match Pin::new(&mut *socket).poll_flush(context) {
            Poll::Ready(Err(_)) => return Poll::Ready(()),
            Poll::Ready(Ok(())) => has_yielded = false,
            Poll::Pending => {}
        }
        Poll::Pending
    })
    .await;
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Batched<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_read(context, buffer)
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Batched<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    #[tokio::test]
    async fn all_that_was_written_arrives_though_the_connection_says_no_more() {
        for length in [1, 100, 3 * BATCH_BYTES + 1] {
            let (near, mut far) = duplex(64);
            let connection = tokio::spawn(run(near, async move |mut socket| {
                for piece in vec![7; length].chunks(1000) {
                    socket.write_all(piece).await.unwrap();
                }
                pending::<()>().await;
            }));
            let mut received = vec![0; length];
            far.read_exact(&mut received).await.unwrap();
            assert_eq!(received, vec![7; length]);
            connection.abort();
        }
    }
}
