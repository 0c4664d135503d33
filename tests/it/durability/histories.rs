//! Seeded clients share a few objects while the server is killed and restarted under them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use fastrand::Rng;
use futures_util::future::{join, join_all};
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::model::{Answer, Call, Operation, Stamp, is_linearizable};
use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, merged, version};
use crate::support::{Client, Process, Reply, eventually};

const NAMES: [&str; 3] = ["a", "b", "c"];
const CLIENTS: usize = 6;

#[tokio::test]
async fn histories_with_restarts_fit_the_model() {
    for seed in 1..=3 {
        check(seed).await;
    }
}

async fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let data = TempDir::new().unwrap();
    let flags = ["--data-dir", data.path().to_str().unwrap()];
    let history = History::default();
    let mut states = [None; NAMES.len()];
    let mut server = Process::start(&flags).await;

    for signal in [Signal::KILL, Signal::TERM, Signal::KILL, Signal::KILL] {
        let client = server.client.clone();
        let clients = join_all((0..CLIENTS).map(|_| history.act(&client, rng.fork())));
        let stop_at = history.clock.get() + rng.u64(100..400);
        let stopping = async {
            let is_time = async || (history.clock.get() > stop_at).then_some(());
            eventually("the clients have made their calls", is_time).await;
            server.stop(signal).await;
        };
        join(clients, stopping).await;

        server = Process::start(&flags).await;
        for (name, state) in NAMES.into_iter().zip(&mut states) {
            let (_, last) = history.read(&server.client.get(&autoscaler_path(name)).await);
            let calls = history.calls.borrow_mut().remove(name).unwrap_or_default();
            assert!(
                is_linearizable(*state, &calls, last),
                "seed {seed}: nothing explains how {name} went from {state:?} to {last:?}: {calls:?}"
            );
            *state = last;
        }
    }
}

#[derive(Default)]
struct History {
    clock: Cell<u64>,
    calls: RefCell<BTreeMap<&'static str, Vec<Call>>>,
    stamps_by_version: RefCell<BTreeMap<u64, Stamp>>,
}

impl History {
    fn tick(&self) -> u64 {
        self.clock.replace(self.clock.get() + 1)
    }

    /// Makes random calls until the server stops answering.
    async fn act(&self, client: &Client, mut rng: Rng) {
        let mut last_seen = BTreeMap::<&str, Value>::new();
        loop {
            let name = rng.choice(NAMES).unwrap();
            let path = autoscaler_path(name);
            let began = self.tick();
            let new = began;
            let mut change = json!({"metadata": {"labels": {"stamp": new.to_string()}}});
            let (operation, request) = match (rng.u8(..8), last_seen.get(name)) {
                (0, _) => (Operation::Delete, client.delete(&path)),
                (1 | 2, _) => {
                    let object = merged(autoscaler(name), change);
                    (Operation::Create(new), client.post(AUTOSCALERS, &object))
                }
                (3, _) => (Operation::Patch(new), client.patch(&path, &change)),
                (4 | 5, Some(seen)) => {
                    change["metadata"]["resourceVersion"] = version(seen).to_string().into();
                    let put = client.put(&path, &merged(autoscaler(name), change));
                    (Operation::Put { over: stamp(seen).unwrap(), new }, put)
                }
                _ => (Operation::Get, client.get(&path)),
            };
            // A server that is shutting down may say so instead of hanging up.
            let reply = request.try_send().await.ok().filter(|reply| reply.status != 503);
            let answer = reply.as_ref().map(|reply| self.read(reply));
            let call = Call { operation, answer, began, ended: self.tick() };
            self.calls.borrow_mut().entry(name).or_default().push(call);

            let Some(body) = reply.map(|reply| reply.json()) else { return };
            if stamp(&body).is_some() {
                last_seen.insert(name, body);
            }
        }
    }

    fn read(&self, reply: &Reply) -> Answer {
        let body = reply.json();
        if let Some(stamp) = stamp(&body) {
            let known = self.stamps_by_version.borrow_mut().insert(version(&body), stamp);
            assert!(known.is_none_or(|it| it == stamp), "a version was given twice: {body}");
        }
        (reply.status, stamp(&body))
    }
}

fn stamp(object: &Value) -> Option<Stamp> {
    object["metadata"]["labels"]["stamp"].as_str()?.parse().ok()
}
