//! etcd goes back in time, and the store's revisions don't.

use super::*;

/// What happens to a restored etcd before the replicas find it again.
#[derive(Clone, Copy, Debug)]
enum Meanwhile {
    Nothing,
    /// Another program takes its revision past theirs.
    OtherKeys,
    /// And compacts it, as a restore that bumps the revision does.
    Compaction,
    /// A new replica gives the same keys the same revisions, with other values.
    SameKeys,
}

async fn is_noticed(meanwhile: Meanwhile) {
    let mut server = Server::start().await;
    let replicas = [server.open().await, server.open().await];
    put(&replicas[0], "a", "backed up").await;
    server.back_up();
    put(&replicas[0], "b", "lost").await;
    let seen = put(&replicas[0], "a", "lost").await;
    replicas[1].barrier().await.unwrap();
    let watchers = replicas.each_ref().map(|replica| replica.watch("", seen).unwrap());

    server.restore();
    let home = server.move_to(None).await;
    let (mut client, mut expected) = (server.client().await, vec!["backed up"]);
    match meanwhile {
        Meanwhile::Nothing => {}
        Meanwhile::OtherKeys | Meanwhile::Compaction => {
            for _ in 0..5 {
                client.put("/other", "", None).await.unwrap();
            }
            if let Meanwhile::Compaction = meanwhile {
                client.compact(7, None).await.unwrap();
            }
            // A replica that starts only now can still tell that the revision was never its own.
            assert!(matches!(server.open().await.watch("", seen), Err(Error::Expired { .. })));
        }
        Meanwhile::SameKeys => {
            let newcomer = server.open().await;
            put(&newcomer, "b", "new").await;
            assert_eq!(put(&newcomer, "a", "new").await, seen);
            expected = vec!["new"; 2];
        }
    }
    server.move_to(Some(home)).await;

    for mut watcher in watchers {
        assert!(matches!(watcher.next().await, Err(Error::Expired { .. })));
    }
    let newcomer = server.open().await;
    let found = contents(&newcomer.snapshot(), "");
    assert_eq!(found.values().map(|(_, value)| value).collect::<Vec<_>>(), expected);
    for replica in replicas.iter().chain([&newcomer]) {
        until_current(replica).await;
        assert!(replica.revision() > seen && contents(&replica.snapshot(), "") == found);
        assert!(matches!(replica.watch("", seen), Err(Error::Expired { .. })));
        let stale = replica.commit(write("a", Some(seen), Some(""))).await;
        assert_eq!(stale.unwrap_err(), Error::Conflict);
    }
    let mut watcher = replicas[1].watch("", replicas[1].revision()).unwrap();
    assert_eq!(put(&replicas[0], "a", "later").await, watcher.next().await.unwrap().revision);
}

#[tokio::test]
async fn to_a_lower_revision() {
    is_noticed(Meanwhile::Nothing).await;
}

#[tokio::test]
async fn and_then_past_the_replicas() {
    is_noticed(Meanwhile::OtherKeys).await;
}

#[tokio::test]
async fn and_then_compacted() {
    is_noticed(Meanwhile::Compaction).await;
}

#[tokio::test]
async fn and_then_written_alike() {
    is_noticed(Meanwhile::SameKeys).await;
}

#[tokio::test]
async fn to_nothing_and_twice() {
    let mut server = Server::start().await;
    let store = server.open().await;
    for _ in 0..2 {
        let seen = put(&store, "a", "").await;
        let mut watcher = store.watch("", seen).unwrap();
        server.restart_empty().await;
        assert!(matches!(watcher.next().await, Err(Error::Expired { oldest }) if oldest > seen));
        until_current(&store).await;
        assert!(store.get("a").is_none());
    }
}
