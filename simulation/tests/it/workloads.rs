use autoscaling_apiserver_simulation::{Config, Kind, Refusal};
use serde_json::{Value, json};

use crate::live::{Live, at, condition, count_by};
use crate::manifests::*;
use crate::store::text;

fn new_template(version: &str) -> Value {
    json!({"spec": {"template": {"metadata": {"annotations": {"version": version}}}}})
}

fn status(live: &Live, kind: Kind, name: &str, fields: &[&str]) -> Vec<i64> {
    fields.iter().map(|field| live.get(kind, name)["status"][field].as_i64().unwrap()).collect()
}

#[test]
fn a_rolling_update_stays_within_its_surge_and_unavailability() {
    let mut live = Live::with([
        pool("a", 2),
        deployment("web", 8, "100m").with("spec.minReadySeconds", json!(5)),
    ]);
    live.run_to(30);
    live.patch(Kind::Deployment, "web", new_template("2"));
    while live.step(at(35)) {
        assert!(live.all(Kind::Pod).count() <= 10 && live.running() >= 6);
    }
    assert_eq!(
        condition(live.get(Kind::Deployment, "web"), "Progressing"),
        ("True", "ReplicaSetUpdated")
    );
    live.run_to(60);
    assert_eq!(
        status(
            &live,
            Kind::Deployment,
            "web",
            &["replicas", "updatedReplicas", "availableReplicas"]
        ),
        [8; 3]
    );
    assert_eq!(
        condition(live.get(Kind::Deployment, "web"), "Progressing"),
        ("True", "NewReplicaSetAvailable")
    );

    live.patch(
        Kind::Deployment,
        "web",
        json!({"spec": {"template": {"metadata": {"annotations": null}}}}),
    );
    live.run_to(90);
    assert_eq!(live.all(Kind::ReplicaSet).count(), 2, "a rollback takes up the old ReplicaSet");
    assert_eq!(
        live.get(Kind::Deployment, "web")["metadata"]["annotations"]["deployment.kubernetes.io/revision"],
        "3"
    );
}

#[test]
fn a_rollout_that_cannot_finish_keeps_the_old_pods_and_times_out() {
    let mut live = Live::with([pool("a", 1), deployment("web", 4, "100m")]);
    live.run_to(30);
    live.apply(deployment("web", 4, "64"));
    live.run_to(629);
    assert_eq!((live.running(), live.all(Kind::Pod).count()), (3, 5));
    assert_eq!(condition(live.get(Kind::Deployment, "web"), "Progressing").0, "True");
    live.run_to(630);
    assert_eq!(
        condition(live.get(Kind::Deployment, "web"), "Progressing"),
        ("False", "ProgressDeadlineExceeded")
    );
    assert_eq!(live.simulation.next_due(), None);
}

#[test]
fn recreate_never_runs_two_versions_and_a_pause_holds_a_new_one_back() {
    let mut live = Live::with([
        pool("a", 1),
        deployment("web", 3, "100m").with("spec.strategy.type", json!("Recreate")),
    ]);
    live.run_to(20);
    live.patch(
        Kind::Deployment,
        "web",
        new_template("2").with("spec", json!({"paused": true, "replicas": 4})),
    );
    live.run_to(21);
    assert_eq!((live.all(Kind::ReplicaSet).count(), live.running()), (1, 4));
    live.patch(Kind::Deployment, "web", json!({"spec": {"paused": false}}));
    while live.step(at(22)) {
        assert!(count_by(live.all(Kind::Pod), "pod-template-hash").len() <= 1);
    }
    assert_eq!(
        status(&live, Kind::Deployment, "web", &["updatedReplicas", "readyReplicas"]),
        [4; 2]
    );
}

#[test]
fn a_replica_set_adopts_and_releases_by_labels() {
    let mut live =
        Live::with([pool("a", 1), pod("web", "100m"), workload("ReplicaSet", "web", 2, "100m")]);
    live.run_to(20);
    assert_eq!(live.running(), 2);
    live.patch(Kind::Pod, "web", json!({"metadata": {"labels": {"app": "debug"}}}));
    live.run_to(21);
    assert_eq!(live.running(), 3);
    assert_eq!(live.get(Kind::Pod, "web")["metadata"]["ownerReferences"], json!([]));
}

#[test]
fn two_billion_replicas_meet_the_limit_on_pods() {
    let mut live = Live::new(Config { max_pods: 20, ..Config::default() });
    live.apply(deployment("web", i32::MAX, "100m"));
    live.run_to(3600);
    assert_eq!(live.all(Kind::Pod).count(), 20);
    assert_eq!(
        live.messages("FailedCreate"),
        ["Error creating: the simulated cluster is limited to 20 Pods"]
    );
    assert_eq!(
        condition(live.get(Kind::Deployment, "web"), "ReplicaFailure"),
        ("True", "FailedCreate")
    );
}

#[test]
fn pods_are_as_admission_leaves_them() {
    let mut live = Live::with([pool("a", 1), deployment("web", 2, "100m")]);
    live.store.admission = Some(Box::new(|request| match request.kind {
        Kind::Pod => Err(Refusal { code: 403, message: "not yet".into() }),
        _ => Ok(()),
    }));
    live.run_to(20);
    assert_eq!(live.all(Kind::Pod).count(), 0);
    live.store.admission = Some(Box::new(|request| {
        if let Some(cpu) = request.body.pointer_mut("/spec/containers/0/resources/requests/cpu") {
            *cpu = json!("3");
        }
        Ok(())
    }));
    live.run_to(60);
    assert_eq!((live.all(Kind::Pod).count(), live.running()), (2, 1));
    assert_eq!(condition(live.get(Kind::Deployment, "web"), "ReplicaFailure"), ("", ""));
}

#[test]
fn a_stateful_set_goes_in_order_and_updates_down_to_its_partition() {
    let mut live = Live::with([pool("a", 1), workload("StatefulSet", "db", 5, "1")]);
    live.run_to(20);
    assert_eq!(live.names(Kind::Pod), ["db-0", "db-1", "db-2", "db-3"], "db-3 is pending");
    live.patch(
        Kind::StatefulSet,
        "db",
        json!({"spec": {"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 1}}}}),
    );
    live.patch(Kind::StatefulSet, "db", new_template("2"));
    live.run_to(21);
    assert_eq!(
        live.messages("SuccessfulDelete"),
        ["Deleted pod: db-3", "Deleted pod: db-2", "Deleted pod: db-1"]
    );
    assert_eq!(
        status(
            &live,
            Kind::StatefulSet,
            "db",
            &["readyReplicas", "updatedReplicas", "currentReplicas"]
        ),
        [3, 2, 1]
    );
}

#[test]
fn a_daemon_set_follows_its_nodes_and_updates_one_at_a_time() {
    let tainted = pool("b", 1)
        .with("spec.template.spec.taints", json!([{"key": "k", "effect": "NoSchedule"}]));
    let mut live = Live::with([pool("a", 3), tainted, workload("DaemonSet", "logs", 0, "100m")]);
    live.run_to(20);
    live.patch(Kind::DaemonSet, "logs", new_template("2"));
    while live.step(at(21)) {
        assert!(live.running() >= 2);
    }
    let fields = ["desiredNumberScheduled", "numberReady", "updatedNumberScheduled"];
    assert_eq!(status(&live, Kind::DaemonSet, "logs", &fields), [3; 3]);
    live.patch(Kind::MachineSet, "a", json!({"spec": {"replicas": 1}}));
    live.run_to(22);
    assert_eq!(
        (status(&live, Kind::DaemonSet, "logs", &fields), live.all(Kind::Pod).count()),
        (vec![1; 3], 1)
    );
}

#[test]
fn a_job_counts_its_completions_across_a_restart_and_lost_pods() {
    let spec = json!({"completions": 5, "parallelism": 2, "ttlSecondsAfterFinished": 100});
    for mode in ["NonIndexed", "Indexed"] {
        let mut live = Live::with([
            pool("a", 1),
            job("work", "10s").with("spec", spec.clone()).with("spec.completionMode", json!(mode)),
        ]);
        live.run_to(35);
        let done = live.all(Kind::Pod).find(|pod| pod["status"]["phase"] == "Succeeded").unwrap();
        live.delete(Kind::Pod, text(&done["metadata"]["name"]).to_owned().as_str());
        live.restart();
        live.run_to(50);
        let job = live.get(Kind::Job, "work");
        assert_eq!(
            (&job["status"]["succeeded"], &job["status"]["completionTime"]),
            (&json!(5), &json!(at(50)))
        );
        assert_eq!(job["status"]["completedIndexes"], if mode == "Indexed" { "0-4" } else { "" });
        live.run_to(150);
        assert_eq!(live.all(Kind::Job).count() + live.all(Kind::Pod).count(), 0);
    }
}

#[test]
fn a_job_fails_at_its_backoff_limit_or_its_deadline() {
    let slow = job("slow", "1h").with("spec.activeDeadlineSeconds", json!(25));
    let mut live =
        Live::with([pool("a", 1), slow, job("unlucky", "1h").with("spec.backoffLimit", json!(1))]);
    live.run_to(30);
    assert_eq!(condition(live.get(Kind::Job, "slow"), "Failed"), ("True", "DeadlineExceeded"));
    for (time, pods) in [(39, 0), (40, 1), (100, 0)] {
        live.names(Kind::Pod).iter().for_each(|name| live.delete(Kind::Pod, name));
        live.run_to(time);
        assert_eq!(live.running(), pods, "at {time}");
    }
    assert_eq!(
        condition(live.get(Kind::Job, "unlucky"), "Failed"),
        ("True", "BackoffLimitExceeded")
    );
}

#[test]
fn a_cron_job_keeps_its_schedule_its_policy_and_its_history() {
    for (policy, created, kept) in [("Allow", 10, 5), ("Forbid", 7, 4), ("Replace", 10, 1)] {
        let spec = json!({"schedule": "* * * * *", "concurrencyPolicy": policy, "jobTemplate": {"spec": job("tick", "90s")["spec"]}});
        let mut live =
            Live::with([pool("a", 1), object("batch/v1", "CronJob", "default", "tick", spec)]);
        live.run_to(600);
        let jobs = live
            .messages("SuccessfulCreate")
            .into_iter()
            .filter(|message| message.starts_with("Created job"));
        assert_eq!((jobs.count(), live.all(Kind::Job).count()), (created, kept), "{policy}");
    }
}

#[test]
fn a_budget_counts_against_its_controllers_replicas() {
    let mut live = Live::with([
        pool("a", 1),
        deployment("web", 4, "1"),
        budget("web", json!({"minAvailable": "50%"})),
    ]);
    live.run_to(20);
    let fields = ["expectedPods", "currentHealthy", "desiredHealthy", "disruptionsAllowed"];
    assert_eq!(status(&live, Kind::PodDisruptionBudget, "web", &fields), [4, 3, 2, 1]);
}

fn sorted_numbers(live: &Live, kind: Kind, pointer: &str) -> Vec<i64> {
    let mut numbers: Vec<_> =
        live.all(kind).map(|each| each.pointer(pointer).unwrap().as_i64().unwrap()).collect();
    numbers.sort();
    numbers
}

#[test]
fn scaling_in_the_middle_of_a_rollout_keeps_each_sets_share() {
    let strategy = json!({"rollingUpdate": {"maxSurge": 3, "maxUnavailable": 2}});
    let mut live =
        Live::with([pool("a", 1), deployment("web", 10, "100m").with("spec.strategy", strategy)]);
    live.run_to(30);
    live.apply(deployment("web", 10, "64"));
    for (replicas, sizes) in [(10, [5, 8]), (15, [7, 11]), (5, [3, 5]), (0, [0, 0])] {
        live.patch(Kind::Deployment, "web", json!({"spec": {"replicas": replicas}}));
        live.run_to(30);
        assert_eq!(sorted_numbers(&live, Kind::ReplicaSet, "/spec/replicas"), sizes);
    }
}

#[test]
fn a_paused_deployment_scales_from_zero_with_its_old_template() {
    let mut live = Live::with([pool("a", 1), deployment("web", 0, "100m")]);
    live.run_to(20);
    let change = new_template("2").with("spec", json!({"paused": true, "replicas": 2}));
    live.patch(Kind::Deployment, "web", change);
    live.run_to(21);
    assert_eq!(sorted_numbers(&live, Kind::ReplicaSet, "/spec/replicas"), [2]);
}

#[test]
fn revisions_are_numbered_taken_up_again_and_trimmed() {
    for kind in [Kind::StatefulSet, Kind::DaemonSet] {
        let set = workload(kind.name(), "db", 1, "1").with("spec.revisionHistoryLimit", json!(2));
        let mut live = Live::with([pool("a", 1), set]);
        live.run_to(20);
        for (version, numbers) in
            [("a", &[1, 2][..]), ("b", &[1, 2, 3]), ("a", &[1, 3, 4]), ("c", &[3, 4, 5])]
        {
            live.patch(kind, "db", new_template(version));
            live.run_to(20);
            assert_eq!(sorted_numbers(&live, Kind::ControllerRevision, "/revision"), numbers);
        }
    }
}

#[test]
fn a_pod_below_the_partition_comes_back_with_its_old_template() {
    let set = workload("StatefulSet", "db", 2, "1")
        .with("spec.updateStrategy.rollingUpdate.partition", json!(1));
    let mut live = Live::with([pool("a", 1), set.with("spec", new_template("1")["spec"].take())]);
    live.run_to(20);
    live.patch(Kind::StatefulSet, "db", new_template("2"));
    live.run_to(21);
    live.restart();
    live.delete(Kind::Pod, "db-0");
    live.run_to(22);
    let versions = live.all(Kind::Pod).map(|pod| text(&pod["metadata"]["annotations"]["version"]));
    assert_eq!(versions.collect::<Vec<_>>(), ["1", "2"]);
}

#[test]
fn claims_outlive_their_pods_unless_the_policy_says_otherwise() {
    for (policy, scaled, deleted) in [("Retain", 3, 3), ("Delete", 1, 0)] {
        let spec = json!({
            "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
            "persistentVolumeClaimRetentionPolicy": {"whenScaled": policy, "whenDeleted": policy},
        });
        let mut live =
            Live::with([pool("a", 1), workload("StatefulSet", "db", 3, "1").with("spec", spec)]);
        live.run_to(20);
        live.delete(Kind::Pod, "db-0");
        live.run_to(20);
        let claims = live.names(Kind::PersistentVolumeClaim);
        assert_eq!(claims, ["data-db-0", "data-db-1", "data-db-2"]);
        assert!(live.messages("SimulationWarning")[0].starts_with("volumes are not simulated"));
        live.patch(Kind::StatefulSet, "db", json!({"spec": {"replicas": 1}}));
        live.run_to(21);
        assert_eq!(live.names(Kind::PersistentVolumeClaim), claims[..scaled]);
        live.delete(Kind::StatefulSet, "db");
        assert_eq!(live.names(Kind::PersistentVolumeClaim), claims[..deleted]);
    }
}

#[test]
fn a_daemon_set_that_surges_ends_an_old_pod_only_once_the_new_is_available() {
    let spec = json!({
        "minReadySeconds": 10,
        "updateStrategy": {"rollingUpdate": {"maxSurge": 2, "maxUnavailable": 0}},
    });
    let mut live =
        Live::with([pool("a", 3), workload("DaemonSet", "logs", 0, "100m").with("spec", spec)]);
    live.run_to(30);
    live.patch(Kind::DaemonSet, "logs", new_template("2"));
    for (time, pods, updated) in [(39, 5, 0), (49, 4, 2), (50, 3, 3)] {
        while live.step(at(time)) {
            assert!((3..=5).contains(&live.running()));
        }
        let fields = ["numberAvailable", "updatedNumberScheduled"];
        let status = status(&live, Kind::DaemonSet, "logs", &fields);
        assert_eq!((live.running(), status), (pods, vec![3, updated]), "at {time}");
    }
}

#[test]
fn what_is_stored_but_not_simulated_gets_a_warning() {
    let claim = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let rule = json!({"action": "FailJob", "onPodConditions": [{"type": "DisruptionTarget"}]});
    for (object, word) in [
        (object("v1", "ReplicationController", "default", "a", json!({})), "makes no Pods"),
        (object("v1", "ResourceQuota", "default", "a", json!({})), "nothing counts"),
        (deployment("a", 1, "1").with("spec.template.spec.volumes", claim), "volume's zone"),
        (job("a", "1s").with("spec.podFailurePolicy.rules", json!([rule])), "podFailurePolicy"),
    ] {
        let warnings = crate::live::parse(&object).warnings();
        assert!(matches!(&warnings[..], [only] if only.contains(word)), "{warnings:?}");
    }
}
