//! What watchers get, and what they cost.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use autoscaling_apiserver_storage::{Topic, Watcher};

use crate::support::*;

pub async fn a_watcher_gets_its_prefix_in_order(place: Place) {
    let store = place.open().await;
    let prefixes = ["", "a", "a/", "a/1", "a/10", "a/2", "ab", "b", "è", "é"];
    let keys = ["a/1", "b", "a", "a/3", "é/1", "ab", "a/10", "a/1", "c", "a/11"];
    let watch = |prefix| (prefix, store.watch(prefix, 1).unwrap());
    // Half of the feeds are filled by the writes, and half from history.
    let mut watchers: Vec<_> = prefixes.into_iter().step_by(2).map(watch).collect();
    for key in keys {
        put(&store, key, "").await;
    }
    watchers.extend(prefixes.map(watch));
    for key in keys {
        put(&store, key, "").await;
    }
    for (prefix, mut watcher) in watchers {
        for (revision, key) in (2..).zip(keys.repeat(2)).filter(|(_, key)| key.starts_with(prefix))
        {
            let event = watcher.try_next().unwrap().unwrap();
            assert_eq!((event.revision, &*event.key), (revision, key), "{prefix:?}");
            assert_eq!(watcher.progress(), revision);
        }
        assert!(watcher.try_next().unwrap().is_none());
        assert_eq!(watcher.progress(), store.revision());
    }
}

pub async fn a_watch_from_the_future_waits(place: Place) {
    let store = place.open().await;
    let mut watcher = store.watch("", 3).unwrap();
    for _ in 0..2 {
        put(&store, "a", "").await;
        assert!(watcher.try_next().unwrap().is_none());
    }
    let (event, revision) = tokio::join!(watcher.next(), put(&store, "a", ""));
    assert_eq!((event.unwrap().revision, revision), (4, 4));
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

pub async fn a_quiet_watcher_is_neither_woken_nor_expired(place: Place) {
    let store = place.open_with(Limits { history_events: 2, ..Limits::default() }).await;
    let mut watcher = store.watch("quiet/", 1).unwrap();
    let mut next = pin!(watcher.next());
    let woken = Arc::new(Woken::default());
    assert!(next.as_mut().poll(&mut Context::from_waker(&Waker::from(woken.clone()))).is_pending());
    for _ in 0..10 {
        put(&store, "busy/a", "").await;
    }
    assert!(!woken.0.load(Ordering::SeqCst));
    assert!(matches!(store.watch("quiet/", 1), Err(Error::Expired { .. })));
    let revision = put(&store, "quiet/a", "").await;
    assert_eq!(next.await.unwrap().revision, revision);
}

fn watch_value(store: &Store, value: &str, after: Revision) -> Watcher<Text> {
    let topic = Topic::<Text> {
        facet: "value".into(),
        read: Arc::new(|entry| entry.item.value.as_str().into()),
        value: value.into(),
    };
    store.watch_topic("", Some(topic), after).unwrap()
}

pub async fn a_watcher_of_a_topic_is_neither_woken_nor_expired_by_others(place: Place) {
    let store = place.open_with(Limits { history_events: 2, ..Limits::default() }).await;
    let (mut quiet, mut stalled) =
        (watch_value(&store, "quiet", 1), watch_value(&store, "busy", 1));
    let mut next = pin!(quiet.next());
    let woken = Arc::new(Woken::default());
    assert!(next.as_mut().poll(&mut Context::from_waker(&Waker::from(woken.clone()))).is_pending());
    let mut versions = Vec::new();
    for _ in 0..10 {
        put(&store, "a", "busy").await;
        versions.push(Arc::downgrade(&store.get("a").unwrap()));
    }
    assert!(!woken.0.load(Ordering::SeqCst));
    assert!(matches!(stalled.try_next(), Err(Error::Expired { .. })));
    assert!(versions[..5].iter().all(|version| version.strong_count() == 0));
    let revision = put(&store, "b", "quiet").await;
    assert_eq!(next.await.unwrap().revision, revision);
}

pub async fn a_topic_has_the_writes_that_enter_change_or_leave_it(place: Place) {
    let store = place.open_with(Limits { history_events: 8, ..Limits::default() }).await;
    let drain = |watcher: &mut Watcher<Text>| -> Vec<_> {
        std::iter::from_fn(|| watcher.try_next().unwrap()).map(|event| event.revision).collect()
    };
    let _keeps_the_facet = watch_value(&store, "z", 1);
    // Each round's watcher is new, while history drops what went to the one before.
    for _ in 0..4 {
        let start = store.revision();
        let earlier = put(&store, "a", "y").await;
        let mut watcher = watch_value(&store, "x", start);
        let (entered, changed) = (put(&store, "a", "x").await, put(&store, "a", "x").await);
        let left = put(&store, "a", "y").await;
        put(&store, "a", "y").await;
        let (made, deleted) = (put(&store, "b", "x").await, delete(&store, "b").await);
        assert_eq!(drain(&mut watcher), [earlier, entered, changed, left, made, deleted]);
        assert_eq!(watcher.progress(), store.revision());
    }
}

pub async fn a_stalled_watcher_expires_and_holds_nothing(place: Place) {
    for limits in [
        Limits { history_events: 3, ..Limits::default() },
        Limits { history_bytes: 350, ..Limits::default() },
    ] {
        let store = place.open_with(limits).await;
        let mut stalled = store.watch("a", store.revision()).unwrap();
        let mut reading = store.watch("a", store.revision()).unwrap();
        let mut versions = Vec::new();
        for _ in 0..20 {
            let revision = put(&store, "a", &"x".repeat(100)).await;
            assert_eq!(reading.next().await.unwrap().revision, revision);
            versions.push(Arc::downgrade(&store.get("a").unwrap()));
        }
        assert!(versions[..14].iter().all(|version| version.strong_count() == 0));
        let expired = Error::Expired { oldest: store.revision() - 4 };
        assert_eq!(stalled.next().await.unwrap_err(), expired);
        assert_eq!(stalled.try_next().unwrap_err(), expired);
        store.close().await;
    }
}

pub async fn compacting_expires_only_those_behind(place: Place) {
    let store = place.open().await;
    let [mut behind, mut current, mut quiet] =
        ["a", "a", "b"].map(|prefix| store.watch(prefix, 1).unwrap());
    put(&store, "a", "").await;
    current.next().await.unwrap();
    store.compact();

    let expired = Error::Expired { oldest: 2 };
    assert_eq!(behind.next().await.unwrap_err(), expired);
    assert_eq!(store.watch("a", 1).unwrap_err(), expired);
    assert_eq!(store.snapshot_at(1).unwrap_err(), expired);
    assert_eq!(put(&store, "a", "").await, current.next().await.unwrap().revision);
    assert_eq!(put(&store, "b", "").await, quiet.next().await.unwrap().revision);
    assert_eq!(store.watch("a", 2).unwrap().next().await.unwrap().revision, 3);
}

pub async fn a_thousand_watchers_share_each_event(place: Place) {
    let store = place.open().await;
    let watchers = race((0..1_000).map(|_| {
        let mut watcher = store.watch("a", 1).unwrap();
        async move { watcher.next().await.unwrap() }
    }));
    let (seen, event) = tokio::join!(watchers, store.commit(write("a", None, Some(""))));
    assert!(seen.iter().all(|seen| Arc::ptr_eq(seen, event.as_ref().unwrap())));
}

pub async fn a_reading_watcher_survives_a_burst(place: Place) {
    let store = place.open().await;
    let mut watcher = store.watch("", 1).unwrap();
    race((0..100).map(|client| {
        let store = store.clone();
        async move {
            for _ in 0..50 {
                put(&store, &client.to_string(), &"x".repeat(1_000)).await;
            }
        }
    }))
    .await;
    for revision in 2..5_002 {
        assert_eq!(watcher.next().await.unwrap().revision, revision);
    }
}

pub async fn history_borrows_the_room_that_deletions_free(place: Place) {
    let (value, keys) = ("x".repeat(100), || (0..10).map(|n| n.to_string()));
    for (deletion_grace, refilled, survives) in
        [(Duration::MAX, false, true), (Duration::MAX, true, false), (Duration::ZERO, false, false)]
    {
        let limits =
            Limits { history_events: 3, history_bytes: 350, deletion_grace, ..Limits::default() };
        let store = place.open_with(limits).await;
        for key in keys() {
            put(&store, &key, &value).await;
        }
        let mut watcher = store.watch("", store.revision()).unwrap();
        for key in keys() {
            delete(&store, &key).await;
            if refilled {
                put(&store, &key, &value).await;
            }
        }
        let seen = std::iter::from_fn(|| watcher.try_next().ok().flatten()).count();
        assert_eq!(seen, if survives { 10 } else { 0 }, "{deletion_grace:?}, {refilled}");
        store.close().await;
    }
}
