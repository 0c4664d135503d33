//! What it works out, on cases that can be checked on paper.

use std::time::Duration;

use autoscaling_apiserver::{ClockMode, Fixture, Profile};
use serde_json::{Value, json};

use super::{MACHINE_API, cluster, deployment, list, pod_spec, pool, report, simulate, timeline};
use crate::commands::{assert_refused, example, succeeded};
use crate::support::{Client, run};

const THREE_PODS: (&str, &str) = ("trace", "start,duration,cpu,memory,count\n95,1h,3,1Gi,3\n");

fn messages(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["message"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn three_pods_on_two_nodes() {
    let report = report(&cluster(2), &[THREE_PODS], &["--price", "m6i.xlarge=0.36"]).await;
    // Nodes are asked for at the pass of 100 s and join at 280 s. Each is unneeded from the pass
    // after its last Pod ends, at 3880 s and 7480 s, and goes 10 minutes, a pass and 5 s later.
    assert_eq!(timeline(&report), [(0, 0), (100, 2), (4495, 1), (8095, 0)]);
    let pool = &report["pools"][0];
    assert_eq!(
        (&pool["peakNodes"], &pool["nodeHours"], &pool["cost"]),
        (&json!(2), &json!(3.441_667), &json!(1.239))
    );
    let waits = &report["pods"]["waitSeconds"];
    assert_eq!(
        (&waits["p50"], &waits["p95"], &waits["max"]),
        (&json!(185), &json!(3785), &json!(3785))
    );
    assert_eq!(messages(&report)[0], "1 Pod waited 63.1 min because a was at maxReplicas (2).");
}

#[tokio::test]
async fn findings_name_pods_that_never_start_and_pods_that_keep_nodes() {
    let mut scratch = pod_spec("100m");
    scratch["volumes"] = json!([{"name": "tmp", "emptyDir": {}}]);
    let objects = [cluster(2), vec![deployment("cache", 1, scratch)]].concat();
    let trace = ("trace", "name,start,duration,cpu,memory\nhuge,0,1h,64,1Gi\nnothing,1h,0,0,0\n");
    let report = report(&objects, &[trace], &["--for", "6d"]).await;
    assert_eq!(
        [&report["pods"]["total"], &report["pods"]["started"], &report["pods"]["neverStarted"]],
        [3, 2, 1]
    );
    assert_eq!((&report["pools"][0]["cost"], &report["cost"]), (&Value::Null, &Value::Null));
    let messages = messages(&report).join("\n");
    for phrase in [
        "1 Pod (huge) can never start",
        "a: Insufficient cpu",
        "with local storage",
        "Node of a for 6 days",
    ] {
        assert!(messages.contains(phrase), "{messages}");
    }
}

#[tokio::test]
async fn every_combination_is_run_as_if_alone() {
    let flags = [
        "--vary=ClusterAutoscaler/default:spec.scaleDown.unneededTime=10m,30m",
        "--vary=MachineSet/a:spec.template.spec.providerSpec.value.instanceType=m6i.xlarge,m6i.4xlarge",
    ];
    let mut objects = cluster(3);
    objects[0]["metadata"]["annotations"] =
        json!({"machine.openshift.io/vCPU": "4", "machine.openshift.io/memoryMb": "16384"});
    let varied = report(&objects, &[THREE_PODS], &flags).await;
    let runs = varied["runs"].as_array().unwrap();
    assert_eq!(
        runs.iter().map(|run| &run["pools"][0]["peakNodes"]).collect::<Vec<_>>(),
        [3, 1, 3, 1]
    );
    assert_eq!(runs[2]["settings"]["ClusterAutoscaler/default:spec.scaleDown.unneededTime"], "30m");
    assert_eq!(timeline(&runs[2]).last(), Some(&(5695, 0)));
    assert_eq!(runs[0]["pools"], report(&objects, &[THREE_PODS], &[]).await["pools"]);
}

#[tokio::test]
async fn a_setting_that_cannot_be_varied_is_refused() {
    for (setting, cause) in [
        ("ClusterAutoscaler/default:spec.scaleDown.unneeded=2m", "unknown field"),
        ("ClusterAutoscaler/default:spec.logVerbosity=1,2", "changes nothing"),
        (
            "MachineSet/a:metadata.annotations['autoscaling-apiserver/provision']=1m",
            "changes nothing",
        ),
        ("MachineSet/b:spec.replicas=1", "no MachineSet is named b"),
        (
            "MachineSet/a:spec.template.spec.providerSpec.value.instanceType=q1.vast",
            "machine.openshift.io/vCPU",
        ),
        ("MachineAutoscaler/a:spec.minReplicas=1,9", "with 9"),
    ] {
        assert_refused(&simulate(&cluster(2), &[THREE_PODS], &["--vary", setting]).await, cause);
    }
}

#[tokio::test]
async fn a_cluster_that_never_rests_is_cut_short() {
    let mut objects = cluster(2);
    objects[0]["metadata"]["annotations"] =
        json!({"autoscaling-apiserver/failure": "InsufficientCapacity"});
    let report = report(&objects, &[THREE_PODS], &[]).await;
    assert_eq!((&report["seconds"], &report["pods"]["neverStarted"]), (&json!(86_495), &json!(3)));
    assert!(report["notes"].to_string().contains("never comes to rest"));
}

#[tokio::test]
async fn the_example_gives_the_same_bytes_each_time_and_fits_a_screen() {
    let [folder, jobs, web] = ["simulate", "simulate/jobs.csv", "simulate/web.csv"].map(example);
    for format in ["text", "json", "html"] {
        let vary = "--vary=MachineAutoscaler/gpu:spec.maxReplicas=2,6";
        let arguments =
            ["simulate", &folder, "--trace", &jobs, "--replicas", &web, vary, "-o", format];
        let output = succeeded(run(&arguments, b"").await);
        assert_eq!(output, succeeded(run(&arguments, b"").await));
        assert!(!output.contains(&folder));
        assert!(
            format != "text"
                || (output.lines().count() <= 30 && output.lines().all(|line| line.len() <= 100))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_live_cluster_has_the_same_timeline() {
    let objects = [cluster(6), vec![deployment("web", 0, pod_spec("1"))]].concat();
    let load = [(35, 7), (400, 16), (905, 3), (2000, 5), (2500, 0)];
    let rows: String =
        load.iter().map(|(time, replicas)| format!("{time},web,{replicas}\n")).collect();
    let offline = timeline(
        &report(&objects, &[("replicas", &format!("time,workload,replicas\n{rows}"))], &[]).await,
    );
    assert!(offline.len() > 5, "{offline:?}");

    let server = Fixture::builder()
        .profile(Profile::Cluster)
        .clock(ClockMode::Manual)
        .manifest(list(&objects))
        .start()
        .unwrap();
    let client = Client::new(server.url());
    let pool = format!("/apis/machine.openshift.io/v1beta1/namespaces/{MACHINE_API}/machinesets/a");
    let mut live = vec![(0, 0)];
    for time in (5..=3300).step_by(5) {
        server.advance(Duration::from_secs(5));
        let replicas = client.get(&pool).await.expect(200)["spec"]["replicas"].as_i64().unwrap();
        live.extend((live[live.len() - 1].1 != replicas).then_some((time, replicas)));
        if let Some((_, replicas)) = load.iter().find(|(at, _)| *at == time) {
            client
                .patch(
                    "/apis/apps/v1/namespaces/default/deployments/web",
                    &json!({"spec": {"replicas": replicas}}),
                )
                .await
                .expect(200);
        }
    }
    assert_eq!(live, offline);
}

#[tokio::test]
async fn the_provisioning_of_all_pools_is_one_finding() {
    let trace =
        "start,duration,cpu,memory,count,nodeSelector\n0,60,3,1Gi,1,pool=a\n1h,60,3,1Gi,2,pool=b\n";
    let report = report(&[cluster(2), pool("b", 0, 0, 2)].concat(), &[("trace", trace)], &[]).await;
    let findings = report["findings"].as_array().unwrap();
    let waits: Vec<_> = findings.iter().filter(|each| each["kind"] == "waited").collect();
    assert_eq!((waits.len(), &waits[0]["pods"]), (1, &json!(3)));
    assert!(waits[0]["message"].as_str().unwrap().contains("Nodes of b, a were"), "{waits:?}");
}
