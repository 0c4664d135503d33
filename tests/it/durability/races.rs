//! Clients that write and watch at the same time.

use std::collections::BTreeMap;

use fastrand::Rng;
use futures_util::future::{join, join_all};
use serde_json::{Value, json};

use crate::support::objects::{
    AUTOSCALERS, autoscaler, autoscaler_path, items, merged, name, version,
};
use crate::support::{Client, Process, Reply};

const RACERS: usize = 24;

#[tokio::test]
async fn one_of_racing_creates_wins() {
    let server = Process::start(&[]).await;
    let creates = (0..RACERS).map(|_| server.client.post(AUTOSCALERS, &autoscaler("a")));
    let winner = sole_winner(&join_all(creates.map(IntoFuture::into_future)).await, 201);
    assert_eq!(server.client.get(&autoscaler_path("a")).await.expect(200), winner);
}

#[tokio::test]
async fn one_of_racing_puts_wins() {
    let server = Process::start(&[]).await;
    let path = autoscaler_path("a");
    let mut current = server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
    for round in 1..=5 {
        let puts = (0..RACERS).map(|racer| {
            let change = json!({"spec": {"maxReplicas": 100 * round + racer}});
            server.client.put(&path, &merged(current.clone(), change)).into_future()
        });
        current = sole_winner(&join_all(puts).await, 200);
        assert_eq!(server.client.get(&path).await.expect(200), current);
    }
}

fn sole_winner(replies: &[Reply], status: u16) -> Value {
    let winners: Vec<_> = replies.iter().filter(|reply| reply.status != 409).collect();
    assert_eq!(winners.len(), 1, "{winners:#?}");
    winners[0].expect(status)
}

#[tokio::test]
async fn racing_patches_all_land() {
    let server = Process::start(&[]).await;
    let (client, path) = (&server.client, autoscaler_path("a"));
    let labelled = |label: &str| json!({"metadata": {"labels": {label: "set"}}});
    client.post(AUTOSCALERS, &merged(autoscaler("a"), labelled("first"))).await.expect(201);

    let patches = (0..3 * RACERS).map(|racer| {
        let label = format!("racer-{racer}");
        let pointer = format!("/metadata/labels/{label}");
        match racer % 3 {
            0 => client.patch(&path, &labelled(&label)),
            1 => client.json_patch(&path, &json!([{"op": "add", "path": pointer, "value": "set"}])),
            _ => client.apply(&path, &label, &merged(autoscaler("a"), labelled(&label))),
        }
    });
    for reply in join_all(patches.map(IntoFuture::into_future)).await {
        reply.expect(200);
    }
    let object = client.get(&path).await.expect(200);
    assert_eq!(object["metadata"]["labels"].as_object().unwrap().len(), 1 + 3 * RACERS);
}

#[tokio::test]
async fn a_list_and_its_watch_miss_and_repeat_nothing() {
    for (seed, flags) in [(1, &[][..]), (2, &[]), (3, &["--in-memory"]), (4, &["--in-memory"])] {
        println!("seed {seed}");
        let server = Process::start(flags).await;
        let client = &server.client;
        let mut rng = Rng::with_seed(seed);
        let writers = join_all((0..4).map(|_| churn(client, rng.fork())));
        let observers = join_all((0..6).map(|_| observe(client, rng.usize(..60))));
        let writing = async {
            let mut written = writers.await.concat();
            let last = client.post(AUTOSCALERS, &autoscaler("last")).await.expect(201);
            written.push(version(&last));
            written.sort_unstable();
            written
        };
        let (written, observations) = join(writing, observers).await;

        let end = by_name(&client.get(AUTOSCALERS).await.expect(200));
        for Observation { listed_at, writes, objects } in observations {
            let later: Vec<_> = written.iter().copied().filter(|&it| it > listed_at).collect();
            assert_eq!(writes, later, "the writes after version {listed_at}");
            assert_eq!(objects, end);
        }
    }
}

/// Writes at random, and returns the versions of its creates and updates.
async fn churn(client: &Client, mut rng: Rng) -> Vec<u64> {
    let mut written = Vec::new();
    for _ in 0..60 {
        let name = format!("object-{}", rng.u8(..8));
        let path = autoscaler_path(&name);
        let change = json!({"metadata": {"labels": {"nonce": rng.u64(..).to_string()}}});
        let reply = match rng.u8(..4) {
            0 => client.delete(&path).await,
            1 => client.post(AUTOSCALERS, &autoscaler(&name)).await,
            _ => client.patch(&path, &change).await,
        };
        assert!([200, 201, 404, 409].contains(&reply.status), "{reply:?}");
        let answer = reply.json();
        if answer["kind"] != "Status" {
            written.push(version(&answer));
        }
    }
    written
}

struct Observation {
    listed_at: u64,
    /// The versions of the ADDED and MODIFIED events.
    writes: Vec<u64>,
    objects: BTreeMap<String, Value>,
}

/// Keeps a cache as an informer does, from a list made after `delay` requests to the object `last`.
async fn observe(client: &Client, delay: usize) -> Observation {
    for _ in 0..delay {
        client.get("/readyz").await;
    }
    let list = client.get(AUTOSCALERS).await.expect(200);
    let (listed_at, mut objects, mut writes) = (version(&list), by_name(&list), Vec::new());
    let mut watch = client.watch(&format!("{AUTOSCALERS}?resourceVersion={listed_at}")).await;
    let mut seen = listed_at;
    while !objects.contains_key("last") {
        let event = watch.next().await.expect("the watch stays open");
        let object = &event["object"];
        assert!(version(object) > seen, "after version {seen} came {event}");
        seen = version(object);
        let previous = if event["type"] == "DELETED" {
            objects.remove(name(object))
        } else {
            writes.push(seen);
            objects.insert(name(object).to_owned(), object.clone())
        };
        assert_eq!(previous.is_none(), event["type"] == "ADDED", "{event}");
    }
    Observation { listed_at, writes, objects }
}

fn by_name(list: &Value) -> BTreeMap<String, Value> {
    items(list).iter().map(|object| (name(object).to_owned(), object.clone())).collect()
}
