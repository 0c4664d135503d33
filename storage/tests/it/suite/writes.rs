//! Commits, their races, and closing.

use std::pin::pin;
use std::task::{Context, Waker};

use crate::support::*;

pub async fn each_write_gets_the_next_revision(place: Place) {
    let store = place.open().await;
    assert_eq!((store.revision(), store.health()), (1, Ok(())));
    let mut model = Contents::new();
    let steps = [(None, Some("one")), (Some(2), Some("two")), (Some(3), None), (None, Some(""))];
    for (revision, (expected, value)) in (2..).zip(steps) {
        let event = store.commit(write("a", expected, value)).await.unwrap();
        assert_eq!((event.revision, store.revision()), (revision, revision));
        assert_eq!(store.get("a").as_ref().map(|entry| &*entry.item.value), value);
        replay(&mut model, &event);
        assert_eq!(contents(&store.snapshot(), ""), model);
    }
}

pub async fn a_write_needs_its_conditions(place: Place) {
    let store = place.open().await;
    let (a, guard) = (put(&store, "a", "").await, put(&store, "guard", "").await);
    let guarded = |guards: &[(&str, Revision)]| Write {
        guards: guards.iter().map(|(key, revision)| (key.to_string(), *revision)).collect(),
        ..write("a", Some(a), Some("new"))
    };
    for write in [
        write("a", None, Some("new")),
        write("a", Some(guard), Some("new")),
        write("a", Some(guard), None),
        write("a", Some(u64::MAX), None),
        write("absent", Some(a), Some("new")),
        write("absent", Some(0), Some("new")),
        write("absent", Some(a), None),
        guarded(&[("guard", a)]),
        guarded(&[("absent", 0)]),
        guarded(&[("guard", guard), ("absent", guard)]),
    ] {
        assert_eq!(store.commit(write.clone()).await.unwrap_err(), Error::Conflict, "{write:?}");
    }
    assert_eq!(store.commit(guarded(&[("guard", guard)])).await.unwrap().revision, guard + 1);
}

pub async fn a_rejected_write_leaves_no_trace(place: Place) {
    let store = place.open().await;
    let undecodable = Write { value: Some(vec![0xff].into()), ..write("a", None, None) };
    for write in [undecodable, write("a", None, None)] {
        assert!(matches!(store.commit(write).await, Err(Error::Rejected(_))));
    }
    assert_eq!(put(&store, "b", "").await, 2);
    assert_eq!(place.reopen(store).await.snapshot().count("", None), 1);
}

pub async fn of_racing_writes_one_wins_and_the_losers_see_it(place: Place) {
    let store = place.open().await;
    let mut expected = None;
    for revision in 2..12 {
        let won = race((0..16).map(|_| {
            let store = store.clone();
            async move {
                let outcome = store.commit(write("a", expected, Some(""))).await;
                assert_eq!(store.get("a").unwrap().revision, revision);
                outcome.inspect_err(|error| assert_eq!(*error, Error::Conflict)).is_ok()
            }
        }));
        assert_eq!(won.await.into_iter().filter(|won| *won).count(), 1);
        expected = Some(revision);
    }
}

pub async fn racing_retries_all_land(place: Place) {
    let store = place.open().await;
    put(&store, "tally", "").await;
    race((0..80).map(|_| {
        let store = store.clone();
        async move {
            for _ in 0..80 {
                let current = store.get("tally").unwrap();
                let next = format!("{}|", current.item.value);
                if store.commit(write("tally", Some(current.revision), Some(&next))).await.is_ok() {
                    return;
                }
            }
            panic!("lost more often than there are rivals");
        }
    }))
    .await;
    assert_eq!(store.get("tally").unwrap().item.value.len(), 80);
}

pub async fn nothing_lands_after_its_guard_is_gone(place: Place) {
    let store = place.open().await;
    let parent = put(&store, "parent", "").await;
    let writes = (0..64).map(|n| match n {
        32 => write("parent", Some(parent), None),
        _ => Write {
            guards: vec![("parent".into(), parent)],
            ..write(&format!("child/{n}"), None, Some(""))
        },
    });
    let outcomes = race(writes.map(|write| commit(&store, write))).await;
    let last = outcomes.iter().flatten().max_by_key(|event| event.revision).unwrap();
    assert_eq!((&*last.key, last.revision), ("parent", store.revision()));
}

pub async fn an_abandoned_commit_is_finished(place: Place) {
    let store = place.open().await;
    let mut watcher = store.watch("", 1).unwrap();
    let context = || Context::from_waker(Waker::noop());
    assert!(pin!(watcher.next()).poll(&mut context()).is_pending());
    let _ = pin!(store.commit(write("a", None, Some("kept")))).poll(&mut context());
    assert_eq!(watcher.next().await.unwrap().revision, 2);

    let _ = pin!(store.commit(write("b", None, Some("kept")))).poll(&mut context());
    assert_eq!(place.reopen(store).await.snapshot().count("", None), 2);
}

pub async fn values_of_any_size_survive(place: Place) {
    let mut store = place.open().await;
    // Records of sled's chunk size, give or take, are among these.
    let sizes: Vec<usize> = [0, 1, 200_000, 1 << 20].into_iter().chain(4_076..4_082).collect();
    for filler in ["x", "y"] {
        for size in &sizes {
            put(&store, &format!("é{size}"), &filler.repeat(*size)).await;
        }
        let written = contents(&store.snapshot(), "");
        store = place.reopen(store).await;
        assert!(contents(&store.snapshot(), "") == written);
    }
}

pub async fn revisions_outlive_the_newest_key(place: Place) {
    let store = place.open().await;
    put(&store, "a", "").await;
    let deleted = delete(&store, "a").await;
    let store = place.reopen(store).await;
    assert_eq!(store.revision(), deleted);
    assert_eq!(store.watch("", deleted - 1).unwrap_err(), Error::Expired { oldest: deleted });
    assert_eq!(put(&store, "a", "").await, deleted + 1);
}

pub async fn closing_ends_everything(place: Place) {
    let store = place.open().await;
    let leadership = store.lead("job").await;
    let (mut behind, mut quiet) = (store.watch("a", 1).unwrap(), store.watch("b", 1).unwrap());
    let waiting = tokio::spawn(async move { quiet.next().await });
    let written = put(&store, "a", "").await;
    tokio::join!(store.close(), store.close());

    assert_eq!(waiting.await.unwrap().unwrap_err(), Error::Closed);
    assert_eq!(behind.next().await.unwrap().revision, written);
    assert_eq!(behind.next().await.unwrap_err(), Error::Closed);
    assert_eq!(store.commit(write("b", None, Some(""))).await.unwrap_err(), Error::Closed);
    assert_eq!(store.watch("", 2).unwrap_err(), Error::Closed);
    assert_eq!(store.health(), Err(Error::Closed));
    leadership.lost().await;
    store.lead("job").await.lost().await;
}

pub async fn dropping_the_last_clone_closes(place: Place) {
    let store = place.open().await;
    put(&store.clone(), "a", "").await;
    let entry = std::sync::Arc::downgrade(&store.get("a").unwrap());
    let mut watcher = store.watch("", 2).unwrap();
    drop(store);
    assert_eq!(watcher.next().await.unwrap_err(), Error::Closed);
    drop(watcher);
    while entry.strong_count() > 0 {
        tokio::task::yield_now().await;
    }
    put(&place.open().await, "b", "").await;
}

pub async fn leadership_can_be_taken_again(place: Place) {
    let store = place.open().await;
    for _ in 0..2 {
        let leadership = store.lead("job").await;
        assert!(pin!(leadership.lost()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
}
