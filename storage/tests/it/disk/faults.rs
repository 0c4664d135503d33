//! kill -9, power cuts and a full disk.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use super::*;

/// A value that shows whether it is whole. Some span many chunks.
fn value(replaces: Revision) -> String {
    format!("{replaces:07} ").repeat(if replaces.is_multiple_of(16) { 5_000 } else { 50 })
}

/// Rewrites a few keys until the process is killed, and prints each acknowledgement.
async fn write_forever(directory: &Path) {
    println!("opening");
    let store = open(directory).await.unwrap();
    race((0..8).map(|key| {
        let (store, key) = (store.clone(), key.to_string());
        async move {
            loop {
                let replaces = store.get(&key).map_or(1, |entry| entry.revision);
                println!("wrote {key} {}", put(&store, &key, &value(replaces)).await);
            }
        }
    }))
    .await;
}

#[tokio::test]
async fn a_kill_at_any_moment_loses_nothing_acknowledged() {
    if let Some(directory) = child::directory() {
        return write_forever(&directory).await;
    }
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..6 {
        let directory = tempfile::tempdir().unwrap();
        let (mut acknowledged, mut highest) = (BTreeMap::new(), 0);
        // Without waiting for a write, the kill lands in creating or in opening.
        for writes in [0, random.usize(1..400), 0, 0, random.usize(1..400)] {
            let mut child = child::command(directory.path()).spawn().unwrap();
            let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
            let mut lines = lines.by_ref().map(Result::unwrap).skip_while(|line| line != "opening");
            let mut printed: Vec<_> = lines.by_ref().take(writes + 1).collect();
            std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
            child.kill().unwrap();
            printed.extend(lines);
            assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap(), "");

            let earlier = highest;
            for line in &printed[1..] {
                let (key, revision) = line["wrote ".len()..].split_once(' ').unwrap();
                let revision: Revision = revision.parse().unwrap();
                assert!(revision > earlier, "revision {revision} was given twice");
                highest = highest.max(revision);
                acknowledged.insert(key.to_owned(), revision);
            }
        }
        let found = contents(&open(directory.path()).await.unwrap().snapshot(), "");
        assert_eq!(found.len(), 8);
        for (key, revision) in acknowledged {
            let (found, text) = &found[&key];
            let replaced = text[..7].parse().unwrap();
            assert!(*found >= revision && *text == value(replaced), "key {key}");
        }
    }
}

/// A power cut keeps any part of the unsynced writes of the last commit, and an old marker.
#[tokio::test]
async fn a_power_cut_during_a_commit_keeps_all_of_it_or_none() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(directory.path()).await.unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut outcomes = [0; 2];
    for round in 0..40 {
        let (mut files, before) = (read_files(directory.path()), contents(&store.snapshot(), ""));
        put(&store, &(round % 5).to_string(), &"x".repeat(random.usize(..20_000))).await;
        let after = contents(&store.snapshot(), "");

        let written = fs::read(directory.path().join("sled/db")).unwrap();
        let db = files.get_mut(Path::new("sled/db")).unwrap();
        db.resize(db.len().max(written.len() - random.usize(..2) * 100), 0);
        let loses_one_in = random.u8(2..200);
        for (sector, new) in db.chunks_mut(512).zip(written.chunks(512)) {
            if random.u8(..loses_one_in) != 0 {
                let len = sector.len().min(new.len());
                sector[..len].copy_from_slice(&new[..len]);
            }
        }

        let survivor = directory_of(&files);
        let store = open(survivor.path()).await.unwrap();
        let found = contents(&store.snapshot(), "");
        assert!(found == before || found == after, "round {round}");
        outcomes[usize::from(found == after)] += 1;
        // What is left of a lost commit must not come back under the next one's revision.
        put(&store, "next", "").await;
        let expected = contents(&store.snapshot(), "");
        store.close().await;
        assert!(contents(&open(survivor.path()).await.unwrap().snapshot(), "") == expected);
    }
    assert!(outcomes.iter().all(|times| *times > 0), "{outcomes:?}");
}

fn limit_file_size(bytes: Option<u64>) {
    let maximum = getrlimit(Resource::Fsize).maximum;
    setrlimit(Resource::Fsize, Rlimit { current: bytes.or(maximum), maximum }).unwrap();
}

#[tokio::test]
async fn a_full_disk_stops_writes_but_not_reads_and_a_restart_recovers() {
    let Some(parent) = child::directory() else {
        return child::run(tempfile::tempdir().unwrap().path());
    };
    // With this signal handled, a write beyond the limit fails as it would on a full disk.
    let _handled = signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).unwrap();
    for (room, size) in [(3_000, 10), (100_000, 1_000), (524_288, 3_000), (1_500_000, 300_000)] {
        let directory = parent.join(room.to_string());
        let store = open(&directory).await.unwrap();
        let mut watcher = store.watch("", 1).unwrap();
        limit_file_size(Some(room));
        let mut acknowledged = Contents::new();
        let failure = loop {
            let key = acknowledged.len().to_string();
            match store.commit(write(&key, None, Some(&"x".repeat(size)))).await {
                Ok(event) => replay(&mut acknowledged, &event),
                Err(error) => break error,
            }
            watcher.next().await.unwrap();
        };
        assert_eq!(failure, Error::Failed(std::io::Error::from(Errno::FBIG).to_string()));
        assert_eq!(store.health(), Err(failure.clone()));
        assert_eq!(store.barrier().await, Ok(()));
        assert!(watcher.try_next().unwrap().is_none());
        assert!(contents(&store.snapshot(), "") == acknowledged);

        limit_file_size(None);
        assert_eq!(store.commit(write("late", None, Some(""))).await.unwrap_err(), failure);
        store.close().await;
        limit_file_size(Some(1_000));
        assert!(refusal(&directory).await.contains("too large"));

        limit_file_size(None);
        let store = open(&directory).await.unwrap();
        assert!(contents(&store.snapshot(), "") == acknowledged);
        put(&store, "late", "").await;
    }
}
