//! `convert`, through the binary.

use serde_json::Value;

use super::{assert_refused, example, succeeded};
use crate::support::objects::{autoscalers_in, items, name};
use crate::support::{Process, run};

#[tokio::test]
async fn every_example_converts_there_and_back_to_valid_objects() {
    for file in ["block.yaml", "cluster-config.yaml", "cluster-template.yaml", "cluster.env"] {
        let objects = succeeded(run(&["convert", &example(&format!("tkg/{file}"))], b"").await);
        assert!(objects.contains("kind: MachineAutoscaler"), "{file}");
        succeeded(run(&["validate", "-"], objects.as_bytes()).await);
        let settings = succeeded(run(&["convert", "-", "--to", "tkg"], objects.as_bytes()).await);
        assert_eq!(succeeded(run(&["convert", "-"], settings.as_bytes()).await), objects, "{file}");
    }
}

#[tokio::test]
async fn the_server_loads_the_output_as_it_is() {
    let convert = ["convert", "-", "--pool", "workers", "--namespace", "pools", "-o", "json"];
    let output = succeeded(run(&convert, b"enable: true\nminSize0: 2\nmaxSize0: '7'\n").await);
    let converted: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(converted["kind"], "List");

    let flags = ["--in-memory", "--load", "-"];
    let server = Process::start_with_input(&flags, Some(output.as_bytes())).await;
    let list = server.client.get(&autoscalers_in("pools")).await.expect(200);
    let [pool] = items(&list) else { panic!("{list}") };
    assert_eq!((name(pool), &pool["spec"]["maxReplicas"]), ("workers", &7.into()));
    assert_eq!(pool["spec"], converted["items"][1]["spec"]);
    let path = "/apis/autoscaling.openshift.io/v1/clusterautoscalers/default";
    let spec = server.client.get(path).await.expect(200)["spec"].take();
    assert_eq!(spec["scaleDown"], converted["items"][0]["spec"]["scaleDown"]);
}

#[tokio::test]
async fn a_disabled_autoscaler_gives_only_a_notice() {
    let exit = run(&["convert", "-"], b"ENABLE_AUTOSCALER=false\n").await;
    assert!(exit.stderr.starts_with("notice: "), "{exit:?}");
    assert_eq!(succeeded(exit), "");
}

#[tokio::test]
async fn a_bad_value_is_named_as_it_was_written() {
    let input = b"ENABLE_AUTOSCALER=true\nAUTOSCALER_MIN_SIZE_0=6\nAUTOSCALER_MAX_SIZE_0=5\n";
    assert_refused(&run(&["convert", "-"], input).await, "<stdin>:2: AUTOSCALER_MIN_SIZE_0: ");
    assert_refused(&run(&["convert", "missing.yaml"], b"").await, "missing.yaml: No such file");
}
