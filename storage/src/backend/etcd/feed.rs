//! Following etcd with a watch, and after any fault going on with the next member.

use std::convert::Infallible;
use std::slice;
use std::sync::Arc;
use std::time::Duration;

use etcd_client::{EventType, WatchOptions, WatchStream};
use tokio::time::{Instant, sleep};

use super::member::{self, Member, TIMEOUT, call};
use super::position::Position;
use super::rounds::Rounds;
use super::{PATIENCE, Replica, Session};
use crate::{Error, Event, Item, OpenError};

const PROBE_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Feed<T> {
    replica: Arc<Replica<T>>,
    /// Never empty. The first is in use.
    members: Vec<Member>,
    /// `None` until the first load.
    position: Option<Position>,
    outage: Option<Outage>,
}

struct Outage {
    since: Instant,
    failures: usize,
    /// A member has said that there is an election, in which another may leave a read hanging.
    electing: bool,
}

impl<T: Item> Feed<T> {
    /// Loads the state from the first member that answers. It waits only for an election.
    pub(super) async fn start(
        replica: Arc<Replica<T>>,
        members: Vec<Member>,
    ) -> Result<Self, OpenError> {
        let mut feed = Self { replica, members, position: None, outage: None };
        let began = Instant::now();
        loop {
            let (mut faults, mut electing) = (Vec::new(), false);
            while faults.len() < feed.members.len() {
                let Err(error) = feed.attach().await else { return Ok(feed) };
                electing |= member::is_electing(&error);
                faults.push(feed.leave_member(error));
            }
            if !electing || began.elapsed() >= PATIENCE {
                return Err(OpenError::new(format!("cannot use {}", faults.join("; nor "))));
            }
            sleep(RETRY_INTERVAL).await;
        }
    }

    pub(super) async fn run(mut self) -> Infallible {
        loop {
            let ended = match self.attach().await {
                Ok(session) => self.follow(session).await,
                Err(error) => Err(error),
            };
            let Err(error) = ended else { continue };
            let electing = member::is_electing(&error);
            let fault = self.leave_member(error);
            let outage = self.outage.get_or_insert_with(|| {
                tracing::warn!("lost {fault}");
                Outage { since: Instant::now(), failures: 0, electing }
            });
            outage.failures += 1;
            outage.electing |= electing;
            // Nobody is turned away until every member has had its chance, and time to elect.
            if outage.failures >= self.members.len() {
                if outage.since.elapsed() >= if outage.electing { PATIENCE } else { TIMEOUT } {
                    self.replica.state.set_health(Err(Error::Unavailable(fault)));
                }
                sleep(RETRY_INTERVAL).await;
            }
        }
    }

    /// Turns to the next member, and describes the fault of this one.
    fn leave_member(&mut self, error: Error) -> String {
        let fault = self.members[0].blame(error);
        // Whatever answers there next may have been restored, so it is not used unchecked.
        self.replica.session.lock().take();
        self.members.rotate_left(1);
        fault
    }

    /// Makes sure that the member answers and that the state can go on from its position.
    async fn attach(&mut self) -> Result<Session, Error> {
        let mut member = self.members[0].clone();
        let position = self.replica.find_position(&mut member, self.position).await?;
        self.position = Some(position);
        let session = Session { member, offset: position.offset, barriers: Rounds::new().into() };
        *self.replica.session.lock() = Some(session.clone());
        Ok(session)
    }

    /// Publishes etcd's events. Returns `Ok` when the state must be loaded anew.
    async fn follow(&mut self, mut session: Session) -> Result<(), Error> {
        let (replica, Some(position)) = (&*self.replica, &mut self.position) else { return Ok(()) };
        // Not from the next revision: if etcd compacted at exactly that one, some versions of it
        // drop a deletion there without a word.
        let options = WatchOptions::new().with_start_revision(position.revision);
        let options = options.with_range(replica.layout.data_end());
        let mut stream =
            call(session.member.watch.watch(replica.layout.data_key(""), Some(options))).await?;

        if self.outage.take().is_some() {
            tracing::info!("following etcd at {}", session.member.url);
        }
        replica.state.set_health(Ok(()));
        tokio::select! {
            ended = publish_all(replica, &mut stream, position) => ended?,
            ended = probe(replica, &mut session) => ended?,
        }
        position.needs_load = true;
        Ok(())
    }
}

async fn publish_all<T: Item>(
    Replica { state, layout, .. }: &Replica<T>,
    stream: &mut WatchStream,
    position: &mut Position,
) -> Result<(), Error> {
    while let Some(response) = stream.message().await.map_err(member::failure)? {
        if response.compact_revision() != 0 {
            return Ok(());
        }
        if response.canceled() {
            let reason = response.cancel_reason();
            return Err(Error::Unavailable(format!("it cancelled the watch: {reason}")));
        }
        let changes: Vec<_> = (response.events().iter())
            .filter_map(|event| Some((event.event_type(), event.kv()?)))
            .filter(|(_, pair)| pair.mod_revision() > position.revision)
            .collect();
        for together in changes.chunk_by(|a, b| a.1.mod_revision() == b.1.mod_revision()) {
            // Only another program writes several keys at one revision, which no event can say.
            let [(kind, pair)] = together else { return Ok(()) };
            let revision = position.offset.to_store(pair.mod_revision());
            let value = (*kind == EventType::Put).then(|| pair.value());
            let key = layout.store_key(pair.key()).ok();
            let event =
                key.and_then(|key| Event::decode(revision, key, state.get(key), value).ok());
            // Loading names the bad value, and succeeds once it is gone.
            let Some(event) = event else { return Ok(()) };
            state.publish(slice::from_ref(&event));
            position.revision = pair.mod_revision();
            if value.is_some() {
                position.note_value(pair);
            }
        }
    }
    Err(Error::Unavailable("it ended the watch".into()))
}

/// Fails when the member stops answering. Returns `Ok` when the offset has changed, or the watch
/// has stood still for a while though there are writes to deliver.
async fn probe<T: Item>(replica: &Replica<T>, session: &mut Session) -> Result<(), Error> {
    let (mut revision, mut moved_at) = (replica.state.revision(), Instant::now());
    while moved_at.elapsed() < TIMEOUT {
        sleep(PROBE_INTERVAL).await;
        let Some(last_write) = replica.last_write(session).await? else { break };
        let previous = std::mem::replace(&mut revision, replica.state.revision());
        if revision >= last_write || revision != previous {
            moved_at = Instant::now();
        }
    }
    Ok(())
}
