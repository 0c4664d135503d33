//! Keeping etcd from filling up, and noticing when it has.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use tokio::time::sleep;

use super::Replica;
use super::layout::EtcdRevision;
use super::member::{self, call};
use crate::{Error, Item};

const ALARM_INTERVAL: Duration = Duration::from_secs(1);
const FULL: &str = "etcd is at its space quota and takes no writes: compact it, defragment it \
    and disarm its alarm";

impl<T: Item> Replica<T> {
    /// Drops the history that is older than `interval`. Replicas need not agree on who does it:
    /// whoever comes second is told that it is done.
    pub(super) async fn keep_compacting(&self, interval: Duration) -> Infallible {
        if interval.is_zero() {
            return pending().await;
        }
        let mut due = None;
        loop {
            sleep(interval).await;
            if let Err(error) = self.compact(&mut due).await {
                tracing::warn!("cannot compact etcd: {error}");
            }
        }
    }

    /// Compacts up to `due`, and leaves the present revision there for the next time.
    async fn compact(&self, due: &mut Option<EtcdRevision>) -> Result<(), Error> {
        let mut member = self.session()?.member;
        let now = self.layout.read_head(&mut member).await?.read_at;
        let Some(revision) = due.replace(now).filter(|&due| due <= now) else { return Ok(()) };
        match call(member.kv.compact(revision, None)).await {
            Err(error) if !member::is_compacted(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// Keeps `is_full` true for as long as etcd's alarm is raised.
    pub(super) async fn follow_alarms(&self) -> Infallible {
        loop {
            sleep(ALARM_INTERVAL).await;
            // A member that doesn't answer is the feed's business.
            if let Ok(mut session) = self.session()
                && let Ok(status) = call(session.member.maintenance.status()).await
            {
                let is_full = status.errors().iter().any(|alarm| alarm.contains("NOSPACE"));
                match (std::mem::replace(&mut *self.is_full.lock(), is_full), is_full) {
                    (false, true) => tracing::error!("{FULL}"),
                    (true, false) => tracing::info!("etcd takes writes again"),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn check_space(&self) -> Result<(), Error> {
        if *self.is_full.lock() { Err(Error::Unavailable(FULL.into())) } else { Ok(()) }
    }
}
