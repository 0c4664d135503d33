//! A damaged directory opens whole, or is refused and left as it was.

use fastrand::Rng;

use super::*;

/// A store that was restarted now and then while its keys were written and deleted.
async fn worn_store(directory: &Path, starts: usize, writes: usize) -> (Revision, Contents) {
    let mut random = Rng::with_seed(5);
    let mut held = Default::default();
    for _ in 0..starts {
        let store = open(directory).await.unwrap();
        for _ in 0..writes {
            let key = random.usize(..writes / 2).to_string();
            match store.get(&key) {
                Some(_) if random.bool() => delete(&store, &key).await,
                _ => put(&store, &key, &"x".repeat(random.usize(..writes * 20))).await,
            };
        }
        held = (store.revision(), contents(&store.snapshot(), ""));
    }
    held
}

/// Damages each file in each way at `samples` places. It runs as a child, so that a printed
/// panic is seen.
async fn check(starts: usize, writes: usize, samples: usize) {
    let Some(directory) = child::directory() else {
        return child::run(tempfile::tempdir().unwrap().path());
    };
    let held = worn_store(&directory, starts, writes).await;
    let whole = read_files(&directory);
    let mut random = Rng::with_seed(7);
    let (mut opened, mut refused) = (0, 0);
    for (path, bytes) in &whole {
        // sled pads its file with zeros, where damage proves little.
        let used = bytes.iter().rposition(|byte| *byte != 0).unwrap() + 1;
        let samples = if path.ends_with("db") { samples } else { 3 };
        let mut places = vec![0, used - 1];
        places.extend((0..samples).map(|_| random.usize(..used)));

        let mut damaged = vec![("removed".to_owned(), None)];
        for at in places {
            let mut flipped = bytes.clone();
            flipped[at] ^= random.u8(1..);
            damaged.push((format!("flipped at {at}"), Some(flipped)));
            damaged.push((format!("cut at {at}"), Some(bytes[..at].to_vec())));
        }
        for (how, bytes) in damaged {
            let mut files = whole.clone();
            files.remove(path);
            files.extend(bytes.map(|bytes| (path.clone(), bytes)));
            let copy = directory_of(&files);
            match open(copy.path()).await {
                Ok(store) => {
                    let found = (store.revision(), contents(&store.snapshot(), ""));
                    assert!(found == held, "{path:?} {how} opened with less");
                    put(&store, "more", "").await;
                    store.close().await;
                    assert_eq!(open(copy.path()).await.unwrap().revision(), held.0 + 1);
                    opened += 1;
                }
                Err(refusal) => {
                    assert!(refusal.contains("is damaged"), "{path:?} {how}: {refusal}");
                    assert!(read_files(copy.path()) == files, "{path:?} {how} was changed");
                    refused += 1;
                }
            }
        }
    }
    assert!(opened > 0 && refused > 0, "{opened} opened and {refused} were refused");
}

#[tokio::test]
async fn to_a_small_store() {
    check(1, 10, 40).await;
}

#[tokio::test]
async fn to_a_restarted_store() {
    check(3, 30, 20).await;
}

#[tokio::test]
async fn to_a_store_of_many_segments() {
    check(2, 300, 10).await;
}

#[tokio::test]
async fn to_any_byte_of_the_marker() {
    let whole = small_store().await;
    let marker = &whole[Path::new("STORE")];
    let directory = directory_of(&whole);
    for at in 0..marker.len() {
        let mut flipped = marker.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &marker[..at]] {
            fs::write(directory.path().join("STORE"), damaged).unwrap();
            refusal(directory.path()).await;
        }
    }
}

#[tokio::test]
async fn the_user_can_accept_a_loss() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(directory.path()).await.unwrap();
    put(&store, "old", "").await;
    let old_db = fs::read(directory.path().join("sled/db")).unwrap();
    let newest = put(&store, "new", "").await;
    store.close().await;
    let whole = read_files(directory.path());

    for (path, bytes, keys) in [
        ("sled/db", Some(old_db), 1),
        ("sled/db", Some(Vec::new()), 0),
        ("STORE", Some(vec![b'?'; 500]), 2),
        ("STORE", None, 2),
    ] {
        let mut files = whole.clone();
        files.remove(Path::new(path));
        files.extend(bytes.map(|bytes| (path.into(), bytes)));
        let copy = directory_of(&files);
        refusal(copy.path()).await;
        fs::write(copy.path().join("STORE.accept-loss"), "").unwrap();
        for _ in 0..2 {
            let store = open(copy.path()).await.unwrap();
            assert_eq!((store.revision(), store.snapshot().count("", None)), (newest + 1, keys));
        }
    }
}
