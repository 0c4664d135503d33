//! The controllers facing a backlog of commits, which only a test that polls them can arrange.

use std::pin::{Pin, pin};
use std::time::Duration;

use apimachinery::Object;
use apimachinery::options::{DeleteOptions, Propagation};
use serde_json::{Value, json};

use super::runner::COMMITS_PER_TURN;
use super::{Controllers, GarbageCollector};
use crate::catalog::Target;
use crate::registry::Registry;
use crate::server;

async fn controllers() -> Controllers {
    let registry = server::open_registry(&server::Config::default()).await.unwrap();
    crate::kinds::namespace::ensure(&registry, "default").await.unwrap();
    let mut controllers = Controllers::new(registry);
    controllers.add(GarbageCollector::default);
    controllers
}

/// They run only during this call, so the writes in between pile up.
async fn catch_up(controllers: &Controllers, running: Pin<&mut impl Future<Output = ()>>) {
    tokio::select! {
        biased;
        () = running => panic!("the controllers stopped"),
        _ = controllers.settle() => {}
        () = tokio::time::sleep(Duration::from_secs(60)) => panic!("they never settled"),
    }
}

fn config_map(registry: &Registry, name: &str) -> Target {
    registry.target_of(&format!("core/configmaps/default/{name}")).unwrap()
}

async fn create(registry: &Registry, name: &str, owner: Option<&Value>) -> Value {
    let reference = |owner: &Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "name": owner.name(), "uid": owner.uid()});
    let metadata = json!({"name": name, "ownerReferences": Vec::from_iter(owner.map(reference))});
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    registry.create("test", &config_map(registry, name), object).await.unwrap()
}

#[tokio::test]
async fn settling_ends_however_a_backlog_divides_into_turns() {
    let controllers = controllers().await;
    let mut running = pin!(controllers.run());
    for backlog in [0, COMMITS_PER_TURN - 1, COMMITS_PER_TURN, COMMITS_PER_TURN + 1] {
        for index in 0..backlog {
            create(&controllers.registry, &format!("n-{backlog}-{index}"), None).await;
        }
        catch_up(&controllers, running.as_mut()).await;
        assert_eq!(controllers.idle.borrow().revision, controllers.registry.store().revision());
    }
}

#[tokio::test]
async fn a_dependent_far_back_in_the_backlog_is_still_orphaned() {
    let controllers = controllers().await;
    let (registry, mut running) = (&*controllers.registry, pin!(controllers.run()));
    catch_up(&controllers, running.as_mut()).await;

    // Having an owner itself, it gets a job in the first turn.
    let root = create(registry, "root", None).await;
    let owner = create(registry, "owner", Some(&root)).await;
    for index in 0..2 * COMMITS_PER_TURN {
        create(registry, &format!("n{index}"), None).await;
    }
    create(registry, "dependent", Some(&owner)).await;
    let orphan = DeleteOptions { propagation: Some(Propagation::Orphan), ..Default::default() };
    registry
        .delete(&registry.request("test", &config_map(registry, "owner")), &orphan)
        .await
        .unwrap();

    catch_up(&controllers, running).await;
    assert_eq!(registry.peek(&config_map(registry, "owner")), None);
    let dependent = registry.peek(&config_map(registry, "dependent")).expect("it is kept");
    assert!(dependent.owner_references().is_empty());
}
