//! What holds for replicas on etcd, and while etcd is in trouble.

mod import;
mod restores;
mod server;
mod upkeep;

use std::pin::pin;
use std::time::Duration;

use autoscaling_apiserver_storage::EtcdOptions;
use etcd_client::{CompactionOptions, DeleteOptions};
use rustix::process::Signal;
use tokio::time::{sleep, timeout};

pub use self::server::Server;
use crate::support::*;

async fn open(options: EtcdOptions) -> Result<Store, String> {
    Store::open(Location::Etcd(options), Limits::default()).await.map_err(|error| error.to_string())
}

async fn until(holds: impl AsyncFn() -> bool) {
    let poll = async {
        while !holds().await {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(Duration::from_secs(60), poll).await.expect("it never came to hold");
}

async fn until_unavailable(store: &Store) {
    until(async || matches!(store.health(), Err(Error::Unavailable(_)))).await;
}

async fn until_current(store: &Store) {
    until(async || store.barrier().await.is_ok()).await;
}

#[tokio::test]
async fn replicas_act_as_one() {
    let server = Server::start().await;
    let replicas = [server.open().await, server.open().await];
    let mut watchers = replicas.each_ref().map(|replica| replica.watch("", 1).unwrap());
    let mut expected = None;
    for round in 0..20 {
        let rivals = replicas.iter().cycle().take(4);
        let outcomes = race(rivals.map(|to| commit(to, write("a", expected, Some("raced"))))).await;
        assert_eq!(outcomes.iter().flatten().count(), 1);
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Ok(_) | Err(Error::Conflict))));

        let written = put(&replicas[round % 2], "a", "alone").await;
        let other = &replicas[1 - round % 2];
        other.barrier().await.unwrap();
        assert_eq!(other.get("a").unwrap().revision, written);
        expected = Some(written);
    }
    for revision in 2..42 {
        for watcher in &mut watchers {
            assert_eq!(watcher.next().await.unwrap().revision, revision);
        }
    }
}

#[tokio::test]
async fn other_keys_and_prefixes_stall_nothing() {
    let server = Server::start().await;
    let mut client = server.client().await;
    let neighbour = EtcdOptions { prefix: "/test2/".into(), ..server.options() };
    let neighbour = open(neighbour).await.unwrap();
    put(&neighbour, "theirs", "").await;
    let store = server.open().await;
    assert_eq!(store.revision(), 1);

    let written = put(&store, "ours", "").await;
    client.put("/elsewhere", "", None).await.unwrap();
    for replica in [store, server.open().await] {
        replica.barrier().await.unwrap();
        replica.wait_for(written).await;
        assert_eq!((replica.revision(), replica.snapshot().count("", None)), (written, 1));
    }
}

#[tokio::test]
async fn a_large_store_loads_in_pages() {
    let server = Server::start().await;
    let store = server.open().await;
    for hundred in 0..21 {
        let writes = (0..100).map(|n| write(&format!("{hundred}/{n}"), None, Some("")));
        race(writes.map(|write| commit(&store, write))).await;
    }
    let loaded = contents(&server.open().await.snapshot(), "");
    assert!(loaded.len() == 2_100 && loaded == contents(&store.snapshot(), ""));
}

#[tokio::test]
async fn a_value_beyond_the_limit_of_etcd_is_rejected() {
    let server = Server::start().await;
    let store = server.open().await;
    for size in [1_600_000, 3_000_000] {
        let outcome = store.commit(write("a", None, Some(&"x".repeat(size)))).await;
        assert!(matches!(outcome, Err(Error::Rejected(_))), "{:?}", outcome.err());
    }
    assert_eq!(put(&store, "a", "").await, 2);
}

#[tokio::test]
async fn an_outage_is_reported_and_passes() {
    let mut server = Server::start().await;
    let store = server.open().await;
    let mut watcher = store.watch("", 1).unwrap();
    for signal in [Signal::KILL, Signal::STOP] {
        server.signal(signal);
        assert!(matches!(store.barrier().await, Err(Error::Unavailable(_))));
        until_unavailable(&store).await;
        let outcome = store.commit(write("lost", None, Some(""))).await;
        assert!(matches!(outcome, Err(Error::Unavailable(_))));

        server.restart().await;
        until_current(&store).await;
        assert_eq!(store.health(), Ok(()));
        assert_eq!(put(&store, "a", "").await, watcher.next().await.unwrap().revision);
    }
}

#[tokio::test]
async fn a_cluster_outlives_the_member_in_use() {
    let mut servers = Server::start_cluster(3).await;
    let urls = servers.iter().flat_map(|server| server.options().servers).collect();
    let options = EtcdOptions { servers: urls, ..servers[0].options() };
    let store = open(options.clone()).await.unwrap();
    let mut watcher = store.watch("", 1).unwrap();
    servers[0].kill();
    store.barrier().await.unwrap();
    for _ in 0..10 {
        assert_eq!(put(&store, "a", "").await, watcher.next().await.unwrap().revision);
    }
    assert_eq!(open(options).await.unwrap().revision(), 11);
}

#[tokio::test]
async fn reads_wait_for_an_election() {
    let servers = Server::start_cluster(2).await;
    let store = servers[0].open().await;
    let written = put(&store, "a", "").await;
    // One of two is no quorum.
    servers[1].signal(Signal::STOP);
    let client = servers[0].client().await;
    until(async || client.clone().status().await.unwrap().leader() == 0).await;
    let elect = async {
        sleep(Duration::from_millis(100)).await;
        servers[1].signal(Signal::CONT);
    };
    let (read, opened, ()) = tokio::join!(store.barrier(), open(servers[0].options()), elect);
    assert_eq!((read, opened.unwrap().revision()), (Ok(()), written));
}

#[tokio::test]
async fn a_compacted_watch_reloads_and_expires_watchers_only_if_they_missed_a_write() {
    let mut server = Server::start().await;
    let store = server.open().await;
    for misses_a_write in [false, true] {
        let mut watcher = store.watch("", put(&store, "a", "").await).unwrap();
        let home = server.move_to(None).await;
        let mut client = server.client().await;
        let compact_at = match misses_a_write {
            true => delete(&server.open().await, "a").await.cast_signed(),
            false => client.put("/other", "", None).await.unwrap().header().unwrap().revision(),
        };
        client.compact(compact_at, Some(CompactionOptions::new().with_physical())).await.unwrap();
        server.move_to(Some(home)).await;

        until_current(&store).await;
        assert_eq!(store.get("a").is_none(), misses_a_write);
        let mut fresh = store.watch("", store.revision()).unwrap();
        let written = put(&store, "b", "").await;
        match watcher.next().await {
            Ok(event) => assert!(!misses_a_write && event.revision == written),
            Err(error) => assert!(misses_a_write && matches!(error, Error::Expired { .. })),
        }
        drop(watcher);
        assert_eq!(fresh.next().await.unwrap().revision, written);
    }
}

#[tokio::test]
async fn edits_by_other_programs_are_followed() {
    let server = Server::start().await;
    let (store, mut client) = (server.open().await, server.client().await);
    put(&store, "a/1", "").await;
    client.put("/test/data/a/2", "by hand", None).await.unwrap();
    until(async || store.get("a/2").is_some()).await;
    client.delete("/test/data/a/", Some(DeleteOptions::new().with_prefix())).await.unwrap();
    until(async || store.snapshot().count("", None) == 0).await;

    client.put("/test/data/bad", [0xff], None).await.unwrap();
    until_unavailable(&store).await;
    assert!(store.health().unwrap_err().to_string().contains(r#""bad" cannot be decoded"#));
    client.delete("/test/data/bad", None).await.unwrap();
    until_current(&store).await;

    client.put("/test/head", "1", None).await.unwrap();
    until_current(&store).await;
    put(&store, "b", "").await;
}

#[tokio::test]
async fn one_replica_leads_at_a_time() {
    let mut server = Server::start().await;
    let (first, second) = (server.open().await, server.open().await);
    let leadership = first.lead("job").await;
    drop(second.lead("another job").await);
    let mut candidate = pin!(second.lead("job"));
    // Longer than a lease lasts without being renewed.
    tokio::select! {
        _ = &mut candidate => panic!("two leaders"),
        () = leadership.lost() => panic!("lost without a fault"),
        () = sleep(Duration::from_secs(10)) => drop(leadership),
    }
    let leadership = candidate.await;
    second.close().await;
    leadership.lost().await;

    let leadership = first.lead("job").await;
    server.kill();
    leadership.lost().await;
}

#[tokio::test]
async fn tls_works_and_each_refusal_names_its_cause() {
    let mut server = Server::start_with_tls().await;
    put(&server.open().await, "a", "").await;
    let good = || server.options();
    for (options, cause) in [
        (EtcdOptions { servers: vec![], ..good() }, "no etcd server"),
        (EtcdOptions { servers: vec!["not a url".into()], ..good() }, "at not a url: invalid"),
        (EtcdOptions { ca_file: None, ..good() }, "certificate authority"),
        (EtcdOptions { ca_file: Some("absent.pem".into()), ..good() }, "cannot read absent.pem"),
        (EtcdOptions { ca_file: good().cert_file, ..good() }, "invalid peer certificate"),
        (EtcdOptions { key_file: None, ..good() }, "both its file and its key"),
        (EtcdOptions { cert_file: None, key_file: None, ..good() }, "cannot use etcd at https"),
    ] {
        let refusal = open(options).await.unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    server.kill();
    assert!(open(server.options()).await.unwrap_err().contains("refused"));
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let server = Server::start().await;
    server.client().await.put("/test/head", "2", None).await.unwrap();
    assert!(open(server.options()).await.unwrap_err().contains("has format version 2"));
}
