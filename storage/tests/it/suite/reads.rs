//! Snapshots, current, past and pinned.

use std::pin::pin;
use std::task::{Context, Waker};
use std::time::Duration;

use crate::support::*;

pub async fn scans_and_counts_follow_prefix_and_start(place: Place) {
    let store = place.open().await;
    for key in ["b/2", "a", "b/1", "b", "bb/1", "b/é", "c"] {
        put(&store, key, "").await;
    }
    let snapshot = store.snapshot();
    delete(&store, "b/1").await;
    for (prefix, after, expected) in [
        ("", None, "a b b/1 b/2 b/é bb/1 c"),
        ("b/", None, "b/1 b/2 b/é"),
        ("b", Some("b"), "b/1 b/2 b/é bb/1"),
        ("b/", Some(""), "b/1 b/2 b/é"),
        ("b/", Some("b/1"), "b/2 b/é"),
        ("b/", Some("b/11"), "b/2 b/é"),
        ("b/", Some("b/é"), ""),
        ("b/", Some("z"), ""),
        ("ab", None, ""),
        ("z", None, ""),
    ] {
        let keys: Vec<_> = snapshot.scan(prefix, after).map(|entry| &*entry.key).collect();
        assert_eq!(keys.join(" "), expected, "{prefix:?} after {after:?}");
        assert_eq!(snapshot.count(prefix, after), keys.len());
    }
}

pub async fn old_snapshots_are_there_until_they_expire(place: Place) {
    let store = place.open_with(Limits { history_events: 8, ..Limits::default() }).await;
    let mut past = vec![(1, Contents::new())];
    for n in 0..20 {
        let revision = match n % 4 {
            3 => delete(&store, "0").await,
            key => put(&store, &key.to_string(), &n.to_string()).await,
        };
        past.push((revision, contents(&store.snapshot(), "")));
    }
    let Err(Error::Expired { oldest }) = store.snapshot_at(1) else { panic!("not expired") };
    assert_eq!(oldest, store.revision() - 9, "history holds its limit and the last commit");
    for (revision, expected) in past {
        let found = store.snapshot_at(revision).map(|at| (at.revision(), contents(&at, "")));
        assert_eq!(found.ok(), (revision >= oldest).then_some((revision, expected)));
    }
    assert_eq!(store.snapshot_at(u64::MAX).unwrap().revision(), store.revision());
}

fn without_history() -> Limits {
    Limits { history_events: 0, deletion_grace: Duration::ZERO, ..Limits::default() }
}

pub async fn pins_are_bounded(place: Place) {
    for (limits, kept) in [
        (without_history(), [true, true, true]),
        (Limits { pinned_snapshots: 2, ..without_history() }, [false, true, true]),
        (Limits { pinned_bytes: 150, ..without_history() }, [false, false, true]),
        (Limits { pinned_age: Duration::ZERO, ..without_history() }, [false, false, false]),
    ] {
        let store = place.open_with(limits.clone()).await;
        let mut pinned = [0; 3];
        for revision in &mut pinned {
            *revision = put(&store, "a", &"x".repeat(100)).await;
            store.pin(&store.snapshot());
        }
        delete(&store, "a").await;
        put(&store, "b", "").await;
        let found = |revision| {
            store.snapshot_at(revision).is_ok_and(|at| at.get("a").unwrap().revision == revision)
        };
        assert_eq!(pinned.map(found), kept, "{limits:?}");
        store.compact();
        assert_eq!(pinned.map(found), [false; 3]);
        store.close().await;
    }
}

pub async fn compacting_ends_paging_at_the_current_revision(place: Place) {
    let store = place.open_with(Limits::default()).await;
    let revision = put(&store, "a", "1").await;
    store.pin(&store.snapshot());
    store.compact();
    assert!(store.resume(revision).is_err());
    store.pin(&store.snapshot());
    assert_eq!(store.resume(revision).unwrap().revision(), revision);
}

pub async fn pins_are_charged_only_for_what_they_hold(place: Place) {
    let store = place.open_with(Limits { pinned_bytes: 150, ..without_history() }).await;
    let value = "x".repeat(100);
    put(&store, "a", &value).await;
    let revision = put(&store, "b", &value).await;
    let snapshot = store.snapshot();
    put(&store, "a", &value).await;
    store.pin(&snapshot);
    for _ in 0..10 {
        put(&store, "a", &value).await;
    }
    assert!(store.snapshot_at(revision).is_ok());
    delete(&store, "b").await;
    assert!(store.snapshot_at(revision).is_err());
}

pub async fn waiting_ends_at_the_revision(place: Place) {
    let store = place.open().await;
    store.barrier().await.unwrap();
    store.wait_for(1).await;
    let mut waiting = pin!(store.wait_for(3));
    put(&store, "a", "").await;
    assert!(waiting.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    tokio::join!(waiting, put(&store, "a", ""));
}

pub async fn only_a_stalled_reader_loses_what_it_holds(place: Place) {
    for (held_stall, survives) in [(Duration::MAX, true), (Duration::ZERO, false)] {
        let limits = Limits { history_events: 0, held_bytes: 150, held_stall, ..Limits::default() };
        let store = place.open_with(limits).await;
        let value = "x".repeat(100);
        put(&store, "a", &value).await;
        let first = std::sync::Arc::downgrade(&store.get("a").unwrap());
        let mut old = store.hold(store.snapshot());
        put(&store, "a", &value).await;
        assert_eq!(old.with(|snapshot| snapshot.count("", None)), Some(1));

        let mut young = store.hold(store.snapshot());
        put(&store, "a", &value).await;
        // By the time that one write is visible, the one before has had all its effects.
        let key = survives.to_string();
        put(&store, &key, "").await;
        assert_eq!((old.with(|_| ()).is_some(), first.strong_count() > 0), (survives, survives));
        assert!(young.with(|_| ()).is_some());
        delete(&store, &key).await;
        store.close().await;
    }
}
