//! Seeded, concurrent workloads, checked against a map.

use fastrand::Rng;

use crate::support::*;

const KEYS: [&str; 8] = ["a/1", "a/2", "a/3", "a/4", "b/1", "b/2", "b/3", "c"];

/// One commit as its client saw it.
struct Attempt {
    write: Write,
    /// The store's revision before the call and after it.
    span: (Revision, Revision),
    outcome: Result<Revision, Error>,
}

async fn client(store: Store, seed: u64) -> Vec<Attempt> {
    let mut random = Rng::with_seed(seed);
    let mut attempts = Vec::new();
    for n in 0..25 {
        let snapshot = store.snapshot();
        let version = |key: &str| snapshot.get(key).map(|entry| entry.revision);
        let [key, guard] = [(); 2].map(|()| KEYS[random.usize(..KEYS.len())]);
        let value = format!("{seed}.{n} ").repeat(if random.u8(..10) == 0 { 2_000 } else { 1 });
        let deletes = version(key).is_some() && random.u8(..3) == 0;
        let mut write = write(key, version(key), (!deletes).then_some(&value));
        write.guards.extend(version(guard).filter(|_| random.bool()).map(|at| (guard.into(), at)));
        tokio::task::yield_now().await;
        let outcome = store.commit(write.clone()).await.map(|event| event.revision);
        attempts.push(Attempt { write, span: (snapshot.revision(), store.revision()), outcome });
    }
    attempts
}

async fn clients(store: &Store, seed: u64) -> Vec<Attempt> {
    let attempts = race((0..6).map(|n| client(store.clone(), seed * 100 + n))).await;
    attempts.into_iter().flatten().collect()
}

pub async fn list_then_watch_misses_and_repeats_nothing(place: Place) {
    let store = place.open().await;
    for seed in 0..4 {
        let start = store.revision();
        let mut random = Rng::with_seed(seed);
        let observers = race(["", "a/", "a/", "b/", "c"].map(|prefix| {
            let (store, joins_at) = (store.clone(), start + random.u64(..20));
            async move {
                store.wait_for(joins_at).await;
                let snapshot = store.snapshot();
                let mut seen = contents(&snapshot, prefix);
                tokio::task::yield_now().await;
                let mut watcher = store.watch(prefix, snapshot.revision()).unwrap();
                let last = format!("{prefix}last {seed}");
                while !seen.contains_key(&last) {
                    replay(&mut seen, &watcher.next().await.unwrap());
                    let listed = store.snapshot_at(watcher.progress()).unwrap();
                    assert!(seen == contents(&listed, prefix), "seed {seed}");
                }
            }
        }));
        tokio::join!(observers, async {
            clients(&store, seed).await;
            for prefix in ["", "a/", "b/", "c"] {
                put(&store, &format!("{prefix}last {seed}"), "").await;
            }
        });
    }
}

fn holds(write: &Write, model: &Contents) -> bool {
    let version = |key: &str| model.get(key).map(|(revision, _)| *revision);
    version(&write.key) == write.expected
        && write.guards.iter().all(|(key, revision)| version(key) == Some(*revision))
}

pub async fn concurrent_clients_match_a_model_across_restarts(place: Place) {
    let mut store = place.open().await;
    // What the store must hold at each revision.
    let mut models = vec![Contents::new(); 2];
    for seed in 0..6 {
        let mut attempts = clients(&store, seed).await;
        attempts.sort_by_key(|attempt| attempt.outcome.clone().unwrap_or(Revision::MAX));
        for Attempt { write, span: (began, ended), outcome } in attempts {
            let Ok(revision) = outcome else {
                assert_eq!(outcome, Err(Error::Conflict));
                let meanwhile = &models[began as usize..=ended as usize];
                assert!(meanwhile.iter().any(|model| !holds(&write, model)), "seed {seed}");
                continue;
            };
            assert_eq!(revision as usize, models.len(), "seed {seed}");
            assert!(began < revision && revision <= ended, "seed {seed}");
            let mut model = models.last().unwrap().clone();
            assert!(holds(&write, &model), "seed {seed}");
            match write.value.map(|value| String::from_utf8(value.into()).unwrap()) {
                Some(value) => model.insert(write.key, (revision, value)),
                None => model.remove(&write.key),
            };
            models.push(model);
        }
        store = place.reopen(store).await;
        assert_eq!(store.revision() as usize, models.len() - 1);
        assert!(Some(&contents(&store.snapshot(), "")) == models.last(), "seed {seed}");
    }
}
