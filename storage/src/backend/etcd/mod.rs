//! The backend for replicas: etcd orders the writes, and each store follows them with a watch.

mod election;
mod feed;
mod import;
mod layout;
mod member;
mod position;
mod rounds;
mod upkeep;

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{Compare, CompareOp, Txn, TxnOp};
use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, RwLock, oneshot, watch};
use tokio::time::{sleep, timeout};

use self::feed::Feed;
pub use self::import::import_into_etcd;
use self::layout::{Layout, Offset};
use self::member::{Member, TIMEOUT, call};
use self::rounds::Rounds;
use super::{Backend, BoxFuture, FORMAT, Opened, Outcome};
use crate::entry::FIRST_REVISION;
use crate::state::State;
use crate::{
    Error, EtcdOptions, Event, Item, Leadership, Limits, OpenError, Revision, Snapshot, Write,
};

/// How long a read waits for etcd to elect a leader, or for the feed to find another member.
const PATIENCE: Duration = Duration::from_secs(5);
const REPEAT_INTERVAL: Duration = Duration::from_millis(50);

struct Etcd<T> {
    replica: Arc<Replica<T>>,
    /// Set, or dropped, to close the store.
    closing: watch::Sender<bool>,
    /// Ends when the store is closed.
    running: watch::Receiver<()>,
    /// Each write and election holds this for reading, and closing waits for them.
    tasks: Arc<RwLock<()>>,
}

/// What the feed, the writes and the elections share.
struct Replica<T> {
    state: Arc<State<T>>,
    layout: Layout,
    /// `None` while the feed looks for a member.
    session: Mutex<Option<Session>>,
    is_full: Mutex<bool>,
}

/// The member that the feed follows, which gets all requests too, and the offset found there.
#[derive(Clone)]
struct Session {
    member: Member,
    offset: Offset,
    /// The barriers' reads of `last_write`.
    barriers: Arc<Rounds<Result<Option<Revision>, Error>>>,
}

pub(super) async fn open<T: Item>(
    options: &EtcdOptions,
    limits: Limits,
) -> Result<Opened<T>, OpenError> {
    let members = Member::all(options).await?;
    let state = State::new(Snapshot::new(FIRST_REVISION, Vec::new()), limits);
    let layout = Layout::new(&options.prefix);
    let replica = Arc::new(Replica {
        state: state.clone(),
        layout,
        session: Mutex::default(),
        is_full: Mutex::default(),
    });
    let feed = Feed::start(replica.clone(), members).await?;

    let (closing, closed) = watch::channel(false);
    let (is_running, running) = watch::channel(());
    let tasks = Arc::new(RwLock::new(()));
    let etcd = Etcd { replica: replica.clone(), closing, running, tasks: tasks.clone() };
    let compaction_interval = options.compaction_interval;
    tokio::spawn(async move {
        // The feed outlasts the writes that have begun, which wait for it to publish them.
        let _no_more_tasks = tokio::select! {
            never = feed.run() => match never {},
            never = replica.keep_compacting(compaction_interval) => match never {},
            never = replica.follow_alarms() => match never {},
            guard = async { until_closing(closed).await; tasks.write().await } => guard,
        };
        replica.state.close();
        replica.session.lock().take();
        drop(is_running);
    });
    Ok((state, Arc::new(etcd)))
}

async fn until_closing(mut closing: watch::Receiver<bool>) {
    let _ = closing.wait_for(|closing| *closing).await;
}

impl<T: Item> Replica<T> {
    /// Fails at once while the feed can't reach etcd.
    fn session(&self) -> Result<Session, Error> {
        self.state.health()?;
        let session = self.session.lock().clone();
        session.ok_or_else(|| Error::Unavailable("no member of etcd answers".into()))
    }

    /// Repeats `attempt`, which must change nothing, until it succeeds or the feed gives up.
    async fn patiently<R, F>(&self, attempt: impl Fn() -> F) -> Result<R, Error>
    where
        F: Future<Output = Result<R, Error>>,
    {
        let mut last = Error::Unavailable(format!("etcd did not answer within {PATIENCE:?}"));
        let attempts = async {
            loop {
                match attempt().await {
                    Err(error) if self.state.health().is_ok() => last = error,
                    outcome => return outcome,
                }
                sleep(REPEAT_INTERVAL).await;
            }
        };
        timeout(PATIENCE, attempts).await.unwrap_or(Err(last))
    }

    /// The revision of the newest write, or `None` if etcd's history is no longer the session's.
    async fn last_write(&self, session: &mut Session) -> Result<Option<Revision>, Error> {
        let seen = self.state.revision();
        let head = self.layout.read_head(&mut session.member).await?;
        let goes_on = head.offset == session.offset && head.offset.to_store(head.read_at) >= seen;
        Ok(goes_on.then_some(head.last_write))
    }

    async fn catch_up(&self) -> Result<(), Error> {
        self.patiently(|| async {
            let mut session = self.session()?;
            let last_write = session.barriers.clone().share(self.last_write(&mut session)).await?;
            let restored = || Error::Unavailable("etcd was restored, and is being loaded".into());
            self.follow_to(last_write.ok_or_else(restored)?).await
        })
        .await
    }

    async fn follow_to(&self, revision: Revision) -> Result<(), Error> {
        let late = |_| Error::Unavailable(format!("etcd's watch has not reached {revision}"));
        timeout(TIMEOUT, self.state.wait_for(revision)).await.map_err(late)
    }

    async fn commit(&self, write: Write) -> Outcome<T> {
        let Session { mut member, offset, .. } = self.patiently(|| ready(self.session())).await?;
        let view = || {
            let current = self.state.read().current.clone();
            let holds = write.holds(|key| current.get(key).map(|entry| entry.revision));
            holds.then(|| current.get(&write.key).cloned()).ok_or(Error::Conflict)
        };
        let before = match view() {
            Ok(before) => before,
            // The caller may know of a write through another replica that has yet to arrive.
            Err(_) => self.catch_up().await.and_then(|()| view())?,
        };
        let event_at = |revision| {
            Event::decode(revision, &write.key, before.clone(), write.value.as_deref())
                .map_err(Error::Rejected)
        };
        // A value that doesn't decode would stop the feed of every replica.
        event_at(self.state.revision() + 1)?;

        let response = call(member.kv.txn(self.transaction(&write, offset))).await?;
        if !response.succeeded() {
            self.catch_up().await?;
            return Err(Error::Conflict);
        }
        let revision = offset.to_store(member::revision(response.header()));
        self.follow_to(revision).await?;
        let published = self.state.read().history.at(revision);
        published.map_or_else(|| event_at(revision), Ok)
    }

    fn transaction(&self, write: &Write, offset: Offset) -> Txn {
        // etcd takes an absent key to be at revision 0.
        let conditions = [(&write.key, write.expected.unwrap_or(0))]
            .into_iter()
            .chain(write.guards.iter().map(|(key, revision)| (key, *revision)))
            .map(|(key, revision)| {
                let key = self.layout.data_key(key);
                Compare::mod_revision(key, CompareOp::Equal, offset.to_etcd(revision))
            })
            .chain([self.layout.has_offset(offset)]);
        let key = self.layout.data_key(&write.key);
        let change = match &write.value {
            Some(value) => TxnOp::put(key, value.to_vec(), None),
            None => TxnOp::delete(key, None),
        };
        let head = TxnOp::put(self.layout.head_key(), FORMAT.to_string(), None);
        Txn::new().when(Vec::from_iter(conditions)).and_then([change, head])
    }
}

impl<T> Etcd<T> {
    /// Keeps the store open for a task, unless it is closing.
    fn admit(&self) -> Option<OwnedRwLockReadGuard<()>> {
        self.tasks.clone().try_read_owned().ok().filter(|_| !*self.closing.borrow())
    }
}

impl<T: Item> Backend<T> for Etcd<T> {
    fn commit(&self, write: Write) -> BoxFuture<'_, Outcome<T>> {
        Box::pin(async {
            let (admitted, replica) = (self.admit().ok_or(Error::Closed)?, self.replica.clone());
            let task = tokio::spawn(async move {
                let _admitted = admitted;
                replica.commit(write).await
            });
            task.await.unwrap_or_else(|error| Err(Error::Unavailable(error.to_string())))
        })
    }

    fn barrier(&self) -> Option<BoxFuture<'_, Result<(), Error>>> {
        Some(Box::pin(self.replica.catch_up()))
    }

    fn check_space(&self) -> Result<(), Error> {
        self.replica.check_space()
    }

    fn lead<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Leadership> {
        Box::pin(async {
            let (term, leadership) = watch::channel(());
            let (won, outcome) = oneshot::channel();
            let candidate = election::Candidate::new(self.replica.clone(), name);
            let (admitted, closing) = (self.admit(), self.closing.subscribe());
            tokio::spawn(async move {
                if let Some(_admitted) = admitted {
                    candidate.run(won, term, until_closing(closing)).await;
                }
            });
            // If the store closes first, the term is over as well.
            let _ = outcome.await;
            Leadership::new(leadership)
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.closing.send_replace(true);
            let _ = self.running.clone().changed().await;
        })
    }
}
