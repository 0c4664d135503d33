//! What it reads, and what it refuses.

use serde_json::{Value, json};

use super::{cluster, deployment, pod_spec, report, simulate, timeline};
use crate::commands::assert_refused;

#[tokio::test]
async fn a_spreadsheets_csv_reads_as_a_clean_one() {
    let clean = "start,duration,cpu,memory,nodeSelector\n0,5400,1.5,1Gi,pool=a\n600,60,3,512Mi,\n";
    let expected = report(&cluster(2), &[("trace", clean)], &[]).await;
    for saved in [
        "\u{feff}Jobs, \"March\r\n\r\nMemory;CPU;Node Selector;START;Duration;\r\n;;;;;\r\n512 MiB;3;;10m;1m;\r\n\r\n1gi;1,5;pool=a;0;1:30:00;\r\n",
        "start\tduration\tcpu\tmemory\tnodeselector\n2025-03-01 08:10\t60s\t3\t512Mi\n2025-03-01T09:00:00+01:00\t90m\t1500m\t1Gi\tpool=a",
    ] {
        assert_eq!(report(&cluster(2), &[("trace", saved)], &[]).await, expected, "{saved}");
    }
}

#[tokio::test]
async fn three_decimals_are_read_by_the_files_other_numbers() {
    let file = |rows: &str| format!("start;duration;cpu;memory\n{rows}\n");
    let expected = report(&cluster(2), &[("trace", &file("0;60;3.152;1.5Gi"))], &[]).await;
    assert_eq!(report(&cluster(2), &[("trace", &file("0;60;3,152;1,5Gi"))], &[]).await, expected);
    let grouped = simulate(&cluster(2), &[("trace", &file("0;3.600;1,5;1Gi"))], &[]).await;
    assert_refused(&grouped, "write 3600 or 3.6000");
}

#[tokio::test]
async fn a_wrong_cell_is_named_by_file_line_and_column() {
    for (rows, cause) in [
        ("0,60,lots,1Gi", "trace.csv:3: cpu: \"lots\""),
        ("\n\n0,-1,1,1Gi", "trace.csv:5: duration: \"-1\" is negative"),
        ("0,60,1", "trace.csv:3: memory: the cell is empty"),
        ("0,60,1,5,1Gi,2", "trace.csv:3: count: more cells"),
        ("0,\"1,200\",1,1Gi", "ambiguous"),
        ("01/02/2025,60,1,1Gi", "trace.csv:3: start: \"01/02/2025\" is ambiguous"),
        ("0,60,1,1Gi\n2025-01-01,60,1,1Gi", "trace.csv:4: start: timestamps"),
        ("0,60,1,1Gi,2000000000", "limit of 150,000"),
        ("0,60,1,1Gi,100000\n59,60,1,1Gi,100000", "trace.csv:4: count"),
        ("0,60,\"1,1Gi\n0,60,1,1Gi", "quotation mark"),
    ] {
        let trace = format!("Title\nstart,duration,cpu,memory,count\n{rows}\n");
        assert_refused(&simulate(&cluster(2), &[("trace", &trace)], &[]).await, cause);
    }
    assert_refused(
        &simulate(&cluster(2), &[("trace", "start,duration,cpu\n")], &[]).await,
        "trace.csv:1: memory",
    );
    let replicas = ("replicas", "time,workload,replicas\n0,nobody,1\n");
    assert_refused(&simulate(&cluster(2), &[replicas], &[]).await, "replicas.csv:2: workload");
}

#[tokio::test]
async fn a_memory_of_a_few_bytes_gets_a_warning() {
    let exit =
        simulate(&cluster(2), &[("trace", "start,duration,cpu,memory\n0,60,1,512\n")], &[]).await;
    assert!(
        exit.status.success() && exit.stderr.contains("trace.csv:2: memory: 512 bytes"),
        "{exit:?}"
    );
}

#[tokio::test]
async fn times_that_are_all_a_spreadsheets_dates_get_a_warning() {
    for (starts, warns) in [(["45730", "45731.375"], true), (["0", "45731.375"], false)] {
        let rows = starts.map(|start| format!("{start},60,1,1Gi\n")).concat();
        let trace = format!("start,duration,cpu,memory\n{rows}");
        let exit = simulate(&cluster(2), &[("trace", &trace)], &[]).await;
        let warning = "trace.csv:3: start: 45731.375 is read as seconds";
        assert!(exit.status.success() && exit.stderr.contains(warning) == warns, "{exit:?}");
    }
}

#[tokio::test]
async fn prometheus_gives_what_a_csv_does() {
    let objects = [cluster(5), vec![deployment("web", 9, pod_spec("3"))]].concat();
    let series = |name: &str| {
        let values = json!([[1_740_000_000, "1"], [1_740_000_300, "1"], [1_740_000_600.0, "4"]]);
        json!({"metric": {"namespace": "default", "deployment": name}, "values": values})
    };
    let answer = json!({"status": "success", "data": {"resultType": "matrix", "result": [series("web"), series("other")]}});
    let queried = report(&objects, &[("replicas", &answer.to_string())], &[]).await;
    assert_eq!(
        (timeline(&queried), &queried["pods"]["total"]),
        (vec![(0, 0), (10, 1), (610, 4)], &json!(4))
    );
    assert!(queried["notes"].to_string().contains("default/other"));
    let written = report(
        &objects,
        &[("replicas", "time,workload,replicas\n10m,default/web,4\n0,Deployment/web,1\n")],
        &[],
    )
    .await;
    assert_eq!(written["pools"], queried["pools"]);
}

#[tokio::test]
async fn an_export_counts_nothing_twice_and_says_what_is_left_out() {
    let web = deployment("web", 2, pod_spec("3"));
    let owned = |mut object: Value, kind: &str, name: &str, owner: (&str, &str)| {
        let reference = json!({"apiVersion": "apps/v1", "kind": owner.0, "name": owner.1, "uid": "1", "controller": true});
        (object["kind"], object["metadata"]) =
            (json!(kind), json!({"name": name, "uid": name, "ownerReferences": [reference]}));
        object
    };
    let mut pod =
        json!({"apiVersion": "v1", "spec": pod_spec("3"), "status": {"phase": "Running"}});
    pod["spec"]["nodeName"] = json!("gone");
    let uid = json!({"batch.kubernetes.io/controller-uid": "7"});
    let mut template = json!({"metadata": {"labels": uid}, "spec": pod_spec("3")});
    template["spec"]["restartPolicy"] = json!("Never");
    let finished_job = json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "done", "uid": "7"},
        "spec": {"selector": {"matchLabels": uid}, "template": template},
        "status": {"conditions": [{"type": "Complete", "status": "True"}]},
    });
    let mut on_masters = pod_spec("3");
    on_masters["nodeSelector"] = json!({"node-role.kubernetes.io/master": ""});
    let mut objects = [cluster(5), vec![web.clone()]].concat();
    let expected = report(&objects, &[], &["--for", "1h"]).await;
    objects.extend([
        owned(web, "ReplicaSet", "web-5d9", ("Deployment", "web")),
        owned(pod, "Pod", "web-5d9-x", ("ReplicaSet", "web-5d9")),
        deployment("console", 2, on_masters),
        finished_job,
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "token"}}),
    ]);
    objects[2]["spec"]["expanders"] = json!(["Priority"]);
    let exported = report(&objects, &[], &["--for", "1h"]).await;
    assert_eq!((&exported["pools"], &exported["pods"]), (&expected["pools"], &expected["pods"]));
    for phrase in [
        "1 ReplicaSet and 1 Pod",
        "control plane: console",
        "1 Secret",
        "cluster-autoscaler-priority-expander",
    ] {
        assert!(exported["notes"].to_string().contains(phrase), "{phrase}: {}", exported["notes"]);
    }
}

#[tokio::test]
async fn manifests_that_cannot_be_run_are_refused() {
    assert_refused(&simulate(&cluster(2)[2..], &[], &[]).await, "no MachineSet");
    let mut objects = cluster(2);
    objects[1]["spec"]["maxReplica"] = json!(3);
    assert_refused(&simulate(&objects, &[], &[]).await, "spec.maxReplica: unknown field");
}
