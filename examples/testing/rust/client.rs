//! Tests of kube-rs code, each with a server of its own: `cargo test --test example`.

use std::pin::pin;

use autoscaling_apiserver::{Fault, Fixture, Verb};
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, PostParams};
use kube::config::Kubeconfig;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Client, ResourceExt};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const COUNTER: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: counter}}";

/// The code under test: a read-modify-write that starts again when it loses a race.
async fn increment(api: &Api<ConfigMap>) -> Result<u32> {
    loop {
        let mut counter = api.get("counter").await?;
        let data = counter.data.get_or_insert_default();
        let count = data.get("count").map_or(Ok(0), |text| text.parse::<u32>())? + 1;
        data.insert("count".into(), count.to_string());
        match api.replace("counter", &PostParams::default(), &counter).await {
            Ok(_) => return Ok(count),
            Err(kube::Error::Api(status)) if status.is_conflict() => {}
            Err(error) => return Err(error.into()),
        }
    }
}

fn start() -> Result<(Fixture, Api<ConfigMap>)> {
    let server = Fixture::builder().manifest(COUNTER).start()?;
    let client = Client::try_from(Kubeconfig::from_yaml(server.kubeconfig())?)?;
    Ok((server, Api::default_namespaced(client)))
}

fn codes(server: &Fixture, verb: Verb) -> Vec<u16> {
    let requests = server.requests().into_iter();
    requests.filter(|request| request.verb == verb).map(|request| request.code).collect()
}

#[tokio::test]
async fn an_update_survives_conflicts() -> Result {
    let (server, api) = start()?;
    server.add_fault(Fault::status(409).verb(Verb::Update).name("counter").times(2));

    assert_eq!(increment(&api).await?, 1);
    assert_eq!(codes(&server, Verb::Update), [409, 409, 200]);
    Ok(())
}

#[tokio::test]
async fn the_client_retries_when_it_is_throttled() -> Result {
    let (server, api) = start()?;
    server.add_fault(Fault::status(429).retry_after_seconds(0).verb(Verb::Get).times(1));

    assert_eq!(increment(&api).await?, 1);
    assert_eq!(codes(&server, Verb::Get), [429, 200]);
    Ok(())
}

#[tokio::test]
async fn a_watcher_lists_again_when_its_version_has_expired() -> Result {
    let (server, api) = start()?;
    let mut events = pin!(watcher(api.clone(), watcher::Config::default()));
    while !matches!(events.try_next().await?, Some(Event::InitDone)) {}

    // The watcher has listed but does not watch yet, so it misses this write for good.
    increment(&api).await?;
    server.compact();

    let Some(Err(watcher::Error::WatchError(status))) = events.next().await else {
        return Err("the watch did not expire".into());
    };
    assert_eq!(status.code, 410);
    assert!(matches!(events.try_next().await?, Some(Event::Init)));
    let Some(Event::InitApply(counter)) = events.try_next().await? else {
        return Err("the new list is empty".into());
    };
    assert_eq!(counter.name_any(), "counter");
    assert_eq!(counter.data.unwrap_or_default()["count"], "1");
    Ok(())
}
