//! An import is there whole, or not at all.

use autoscaling_apiserver_storage::import_into_etcd;
use bytes::Bytes;

use super::*;

fn values(prefix: &str, count: usize) -> impl Iterator<Item = (String, Bytes)> {
    (0..count).map(move |n| (format!("{prefix}/{n}"), "value".into()))
}

#[tokio::test]
async fn stages_are_written_in_order_and_only_into_an_empty_prefix() {
    let (server, stages) = (Server::start().await, || [values("z", 70), values("a", 70)]);
    import_into_etcd(&server.options(), stages()).await.unwrap();
    let again = import_into_etcd(&server.options(), stages()).await.unwrap_err();
    assert_eq!(again.to_string(), "the store is not empty: import needs a new one");

    let snapshot = server.open().await.snapshot();
    let revisions = |prefix| snapshot.scan(prefix, None).map(|entry| entry.revision);
    assert_eq!(snapshot.count("", None), 140);
    assert!(revisions("z").max() < revisions("a").min());
}

#[tokio::test]
async fn a_refused_value_takes_the_others_with_it() {
    let server = Server::start().await;
    let stages = [values("a", 3).collect(), vec![("b".into(), vec![0; 2_000_000].into())]];
    let error = import_into_etcd(&server.options(), stages).await.unwrap_err().to_string();
    assert!(error.contains("too large"), "{error}");
    assert_eq!(server.open().await.snapshot().count("", None), 0);
}

#[tokio::test]
async fn one_that_was_cut_short_keeps_stores_out_until_it_is_run_again() {
    let mut server = Server::start().await;
    let options = server.options();
    let stages = ["a", "b"].into_iter().map(|stage| {
        if stage == "b" {
            server.kill();
        }
        values(stage, 3)
    });
    import_into_etcd(&options, stages).await.unwrap_err();
    server.spawn();
    let refuses = async || open(options.clone()).await.unwrap_err().contains("has not finished");
    until(refuses).await;

    import_into_etcd(&options, [values("c", 2)]).await.unwrap();
    let found = contents(&server.open().await.snapshot(), "");
    assert_eq!(found.keys().collect::<Vec<_>>(), ["c/0", "c/1"]);
}
