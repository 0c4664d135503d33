//! Moves the server's clock, and puts it back.

use std::sync::Arc;
use std::time::Duration;

use apimachinery::time::Time;
use apimachinery::{ApiError, go};
use chrono::SecondsFormat;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::controllers::Controllers;
use crate::runtime::{ClockMode, Ids, Mark, Timekeeper, after};

/// The body of `POST /fixture/clock`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    advance: String,
}

pub struct ClockControl {
    keeper: Arc<Timekeeper>,
    /// A manual clock's time and ids just after loading.
    baseline: Option<(Time, Mark)>,
    /// Held by whoever moves the clock.
    turn: tokio::sync::Mutex<()>,
    stopping: CancellationToken,
    /// A child of `stopping` that ends the advances under way.
    advances: Mutex<CancellationToken>,
}

impl ClockControl {
    pub fn new(keeper: Arc<Timekeeper>, ids: &Ids, stopping: CancellationToken) -> Self {
        let baseline = ids.mark().map(|mark| (keeper.clock.now(), mark));
        let advances = stopping.child_token().into();
        Self { keeper, baseline, turn: Default::default(), stopping, advances }
    }

    pub fn is_manual(&self) -> bool {
        self.keeper.mode == ClockMode::Manual
    }

    pub fn describe(&self) -> Value {
        let precision =
            if self.is_manual() { SecondsFormat::AutoSi } else { SecondsFormat::Millis };
        let now = self.keeper.clock.now().to_rfc3339_opts(precision, true);
        json!({"now": now, "mode": self.keeper.mode.to_string()})
    }

    /// Stops at each moment at which something is due, so the steps that a caller takes don't show.
    pub async fn advance(&self, controllers: &Controllers, span: Duration) -> Result<(), ApiError> {
        if self.keeper.mode == ClockMode::Real {
            let why = "a real clock can't be advanced: start the server with --clock manual";
            return Err(ApiError::bad_request(why));
        }
        let clock = &self.keeper.clock;
        let advance = async {
            let _turn = self.turn.lock().await;
            let end = after(clock.now(), span)
                .ok_or_else(|| ApiError::bad_request("the clock ends in the year 9000"))?;
            loop {
                let due = controllers.settle().await.filter(|due| *due <= end);
                match due.unwrap_or(end) {
                    next if next > clock.now() => self.keeper.set(next).await?,
                    _ if due.is_none() => return Ok(()),
                    _ => {}
                }
            }
        };
        let advances = self.advances.lock().clone();
        advances.run_until_cancelled(advance).await.unwrap_or_else(|| {
            Err(ApiError::unavailable("a reset or a shutdown cut the advance short"))
        })
    }

    /// Ends the advances under way. Others wait while the guard lives.
    pub async fn interrupt(&self) -> impl Drop {
        std::mem::replace(&mut *self.advances.lock(), self.stopping.child_token()).cancel();
        self.turn.lock().await
    }

    /// Takes a manual clock and its ids back to just after loading.
    pub async fn rewind(&self, ids: &Ids) -> Result<(), ApiError> {
        if let Some((time, mark)) = &self.baseline {
            self.keeper.set(*time).await?;
            ids.rewind(mark);
        }
        Ok(())
    }
}

/// How far the body of a request asks to advance.
pub fn parse_order(body: &[u8]) -> Result<Duration, ApiError> {
    let parse = || {
        let order: Order = serde_json::from_slice(body).map_err(|error| error.to_string())?;
        let nanoseconds = u64::try_from(go::parse_duration(order.advance.trim())?);
        nanoseconds.map(Duration::from_nanos).map_err(|_| "time doesn't go back".to_owned())
    };
    parse().map_err(|why: String| {
        let form = r#"send {"advance": "90s"}, in units of ms, s, m or h"#;
        ApiError::bad_request(format!("cannot advance the clock: {why}; {form}"))
    })
}
