//! Which directories open, and what opening does to them.

use std::os::unix::fs::PermissionsExt;

use autoscaling_apiserver_storage::Item;

use super::*;

fn files(texts: &[(&str, &str)]) -> Files {
    texts.iter().map(|(path, text)| (path.into(), text.as_bytes().into())).collect()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn a_new_directory_is_private() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("new/data");
    put(&open(&path).await.unwrap(), "a", "").await;
    open(&path).await.unwrap().close().await;
    assert_eq!(
        [mode(&path), mode(&path.join("sled")), mode(&path.join("STORE"))],
        [0o700, 0o700, 0o600]
    );
}

#[tokio::test]
async fn a_directory_is_locked_until_it_is_closed() {
    let directory = tempfile::tempdir().unwrap();
    for round in 0..20 {
        let store = open(directory.path()).await.unwrap();
        assert_eq!(put(&store, "a", "").await, round + 2);
        assert!(refusal(directory.path()).await.ends_with("is in use by another server"));
        store.close().await;
    }
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let mut files = small_store().await;
    let marker = files.get_mut(Path::new("STORE")).unwrap();
    *marker = str::from_utf8(marker).unwrap().replace("\nformat 1\n", "\nformat 2\n").into();
    assert!(refusal(directory_of(&files).path()).await.contains("has format version 2"));
}

#[tokio::test]
async fn a_directory_of_format_1_opens() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let directory = directory_of(&read_files(&fixture));
    let store = open(directory.path()).await.unwrap();
    let expected = [("large".into(), (4, "x".repeat(5_000))), ("small".into(), (3, "new".into()))];
    assert_eq!((store.revision(), contents(&store.snapshot(), "")), (6, expected.into()));
}

#[tokio::test]
async fn files_of_others_are_left_alone() {
    let theirs = files(&[("db", "1"), ("conf", "2"), ("snap.1", "3"), ("blobs/9", "4")]);
    let directory = directory_of(&theirs);
    for _ in 0..2 {
        put(&open(directory.path()).await.unwrap(), "a", "").await;
    }
    let mut found = read_files(directory.path());
    found.retain(|path, _| !path.starts_with("sled") && !path.starts_with("STORE"));
    assert_eq!(found, theirs);
}

#[tokio::test]
async fn files_of_others_under_our_names_are_refused() {
    for name in ["sled", "sled/db", "STORE", "STORE/file"] {
        refusal(directory_of(&files(&[(name, "theirs")])).path()).await;
    }
    let directory = directory_of(&files(&[("file", "")]));
    assert!(open(&directory.path().join("file")).await.unwrap_err().ends_with("not a directory"));
}

#[tokio::test]
async fn the_sled_of_another_store_is_refused() {
    let mut files = small_store().await;
    files.extend(small_store().await.remove_entry(Path::new("STORE")));
    assert!(refusal(directory_of(&files).path()).await.ends_with("those of another store"));
}

#[tokio::test]
async fn a_value_that_does_not_decode_is_refused_by_its_key() {
    struct Never;
    impl Item for Never {
        fn decode(_: &str, _: &[u8], _: Revision) -> Result<Self, String> {
            Err("not\never".into())
        }

        fn size(&self) -> usize {
            0
        }
    }
    let files = small_store().await;
    let directory = directory_of(&files);
    let location = Location::Sled(directory.path().into());
    let opened = autoscaling_apiserver_storage::Store::<Never>::open(location, Limits::default());
    let refusal = opened.await.unwrap_err().to_string();
    assert!(refusal.ends_with(r#"the value of "a" cannot be decoded: not ever"#), "{refusal}");
    assert_eq!(read_files(directory.path()), files);
}

#[tokio::test]
async fn a_creation_that_was_cut_short_starts_over() {
    for left in [
        files(&[("STORE.new", "")]),
        files(&[("STORE.new", "autoscal"), ("sled/conf", "\0\0\0"), ("sled/db", "torn")]),
    ] {
        let directory = directory_of(&left);
        assert_eq!(put(&open(directory.path()).await.unwrap(), "a", "").await, 2);
        assert_eq!(open(directory.path()).await.unwrap().revision(), 2);
    }
}

#[tokio::test]
async fn an_opening_that_was_cut_short_loses_nothing() {
    let whole = small_store().await;
    let with = |left| whole.clone().into_iter().chain(files(left)).collect::<Files>();
    let set_aside = |(path, bytes): (&PathBuf, &Vec<u8>)| match path.strip_prefix("sled") {
        Ok(name) => (Path::new("STORE.original").join(name), bytes.clone()),
        Err(_) => (path.clone(), bytes.clone()),
    };
    for left in [
        with(&[("STORE.original/db", "half a copy")]),
        with(&[("sled/snap.0000000000000100.generating", "half a snapshot")]),
        with(&[("sled/conf", "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0")]),
        whole.iter().map(set_aside).collect(),
    ] {
        let directory = directory_of(&left);
        assert_eq!(open(directory.path()).await.unwrap().get("a").unwrap().item.value, "kept");
        assert!(!directory.path().join("STORE.original").exists());
    }
}

#[tokio::test]
async fn updates_leave_the_directory_flat_and_every_value_in_the_synced_file() {
    let directory = tempfile::tempdir().unwrap();
    let store = open(directory.path()).await.unwrap();
    for _ in 0..5 {
        put(&store, "large", &"x".repeat(1 << 20)).await;
    }
    race((0..100).map(|key| {
        let store = store.clone();
        async move {
            for _ in 0..200 {
                put(&store, &key.to_string(), &"x".repeat(1_000)).await;
            }
        }
    }))
    .await;
    let files = read_files(directory.path());
    assert!(!files.keys().any(|path| path.starts_with("sled/blobs")), "{:?}", files.keys());
    // 25 MB of values were written, which sled's log takes several times over.
    let size: usize = files.values().map(Vec::len).sum();
    assert!(size < 40 << 20, "{size}");
}
