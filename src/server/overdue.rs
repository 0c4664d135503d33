//! Ends a response whose client has not taken it in by its [`Deadline`].
//!
//! hyper stops polling a body that can't be sent, so the body can't time itself out. The task that
//! sends it is ended instead: the connection's over HTTP/1.1, and the stream's over HTTP/2.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use http_body_util::BodyExt;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::endpoints::Deadline;

/// The time for a response that ends at its deadline to get out.
const GRACE: Duration = Duration::from_secs(2);

tokio::task_local! {
    /// When to give up on the response that this task is sending.
    static GIVE_UP_AT: Cell<Option<Instant>>;
}

/// Runs `sender` to its end, or until a response that passed [`enforce`] within it is overdue.
pub async fn send(sender: impl Future) {
    let (mut sender, mut timer) = (pin!(sender), None::<Pin<Box<Sleep>>>);
    let timed = poll_fn(|context| {
        if sender.as_mut().poll(context).is_ready() {
            return Poll::Ready(());
        }
        let Some(time) = GIVE_UP_AT.with(Cell::get) else { return Poll::Pending };
        timer.take_if(|timer| timer.deadline() != time);
        timer.get_or_insert_with(|| Box::pin(sleep_until(time))).as_mut().poll(context)
    });
    GIVE_UP_AT.scope(Cell::new(None), timed).await;
}

/// Holds `response` to its deadline, if it has one.
pub fn enforce(response: Response) -> Response {
    let Some(&Deadline(deadline)) = response.extensions().get() else { return response };
    give_up_at(deadline.checked_add(GRACE));
    let sending = Sending;
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _lives_with_the_body = &sending;
            frame
        }))
    })
}

/// Lifts the deadline when the body is done, since the connection may serve more requests.
struct Sending;

impl Drop for Sending {
    fn drop(&mut self) {
        give_up_at(None);
    }
}

fn give_up_at(time: Option<Instant>) {
    // It is gone only while the task is being dropped.
    let _ = GIVE_UP_AT.try_with(|cell| cell.set(time));
}

/// Spawns the task of each HTTP/2 stream. Dropping one resets that stream alone.
#[derive(Clone)]
pub struct Executor;

impl<F: Future + Send + 'static> hyper::rt::Executor<F> for Executor {
    fn execute(&self, stream: F) {
        tokio::spawn(send(stream));
    }
}
