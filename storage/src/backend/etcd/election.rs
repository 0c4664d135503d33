//! Electing one replica: the leader is whoever holds a key that lives by its lease.

use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Compare, CompareOp, PutOptions, Txn, TxnOp};
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, sleep, timeout_at};

use super::Replica;
use super::member::call;
use crate::{Error, Item};

/// How long after a leader's death another can take over.
const LEASE_SECONDS: i64 = 8;
/// A leader that can't renew its lease for this long steps down, well before it runs out.
const TERM: Duration = Duration::from_secs(5);
const RENEW_INTERVAL: Duration = Duration::from_secs(1);
const CAMPAIGN_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Candidate<T> {
    replica: Arc<Replica<T>>,
    key: String,
    lease: Option<i64>,
}

impl<T: Item> Candidate<T> {
    pub(super) fn new(replica: Arc<Replica<T>>, election: &str) -> Self {
        Self { key: replica.layout.leader_key(election), replica, lease: None }
    }

    /// Campaigns, signals `won`, and leads until the lease is in doubt, nobody listens to `term`
    /// any more, or `closing` completes.
    pub(super) async fn run(
        mut self,
        won: oneshot::Sender<()>,
        term: watch::Sender<()>,
        closing: impl Future<Output = ()>,
    ) {
        let serve = async {
            let since = self.campaign().await;
            let _ = won.send(());
            self.keep_lease(since).await;
        };
        tokio::select! {
            () = serve => {}
            () = term.closed() => {}
            () = closing => {}
        }
        // The term ends before the next leader's can begin.
        drop(term);
        self.resign().await;
    }

    /// Returns a time from before the winning lease was granted.
    async fn campaign(&mut self) -> Instant {
        loop {
            let asked_at = Instant::now();
            if self.claim().await == Ok(true) && asked_at.elapsed() < TERM {
                return asked_at;
            }
            self.resign().await;
            sleep(CAMPAIGN_INTERVAL).await;
        }
    }

    async fn claim(&mut self) -> Result<bool, Error> {
        let (mut member, key) = (self.replica.session()?.member, self.key.as_str());
        if call(member.kv.get(key, None)).await?.count() > 0 {
            return Ok(false);
        }
        let lease = *self.lease.insert(call(member.lease.grant(LEASE_SECONDS, None)).await?.id());
        let claim = Txn::new()
            .when([Compare::create_revision(key, CompareOp::Equal, 0)])
            .and_then([TxnOp::put(key, "", Some(PutOptions::new().with_lease(lease)))]);
        Ok(call(member.kv.txn(claim)).await?.succeeded())
    }

    async fn keep_lease(&self, mut renewed_at: Instant) {
        let renew = async || loop {
            sleep(RENEW_INTERVAL).await;
            let asked_at = Instant::now();
            // Opening the stream renews the lease once, and fails if the lease is gone.
            if let (Ok(mut session), Some(lease)) = (self.replica.session(), self.lease)
                && call(session.member.lease.keep_alive(lease)).await.is_ok()
            {
                return asked_at;
            }
        };
        while let Ok(asked_at) = timeout_at(renewed_at + TERM, renew()).await {
            renewed_at = asked_at;
        }
    }

    /// If etcd can't be told, the lease runs out by itself.
    async fn resign(&mut self) {
        if let (Some(lease), Ok(mut session)) = (self.lease, self.replica.session()) {
            let _ = call(session.member.lease.revoke(lease)).await;
        }
        self.lease = None;
    }
}
