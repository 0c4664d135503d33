//! What the reconciler does beyond its transcripts.

use autoscaling_apiserver::Fixture;
use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{POOL_API, gcp_pool};
use crate::support::objects::{autoscaler, autoscalers_in, items, merged, version};
use crate::support::{Client, Process, eventually};

const HOME: &str = "openshift-machine-api";
const OWNER: &str = "autoscaling.openshift.io/machineautoscaler";
const MIN: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size";
const MAX: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size";

/// A client that works in one namespace, and lets a fixture settle after each write.
struct Scene {
    client: Client,
    namespace: &'static str,
    fixture: Option<Fixture>,
}

impl Scene {
    fn start() -> Self {
        Self::of(Fixture::start().unwrap(), HOME)
    }

    fn of(fixture: Fixture, namespace: &'static str) -> Self {
        fixture.settle();
        Self { client: Client::new(fixture.url()), namespace, fixture: Some(fixture) }
    }

    fn of_process(server: &Process, namespace: &'static str) -> Self {
        Self { client: server.client.clone(), namespace, fixture: None }
    }

    fn settle(&self) {
        self.fixture.iter().for_each(Fixture::settle);
    }

    fn collection(&self, like: &Value) -> String {
        let [api, kind] = ["apiVersion", "kind"].map(|field| like[field].as_str().unwrap());
        format!("/apis/{api}/namespaces/{}/{}s", self.namespace, kind.to_lowercase())
    }

    fn path(&self, object: &Value) -> String {
        format!("{}/{}", self.collection(object), object["metadata"]["name"].as_str().unwrap())
    }

    async fn create(&self, objects: &[&Value]) {
        for object in objects {
            self.client.post(&self.collection(object), object).await.expect(201);
            self.settle();
        }
    }

    async fn patch(&self, object: &Value, patch: Value) {
        self.client.patch(&self.path(object), &patch).await.expect(200);
        self.settle();
    }

    async fn delete(&self, object: &Value) {
        self.client.delete(&self.path(object)).await.expect(200);
        self.settle();
    }

    async fn get(&self, object: &Value) -> Value {
        self.client.get(&self.path(object)).await.expect(200)
    }

    async fn is_gone(&self, object: &Value) -> bool {
        self.client.get(&self.path(object)).await.status == 404
    }

    async fn annotations(&self, target: &Value) -> Value {
        self.get(target).await["metadata"]["annotations"].take()
    }

    async fn until_annotated(&self, target: &Value, expected: Value) {
        let holds = async || (self.annotations(target).await == expected).then_some(());
        eventually(&format!("the annotations are {expected}"), holds).await;
    }

    /// The annotations that the autoscaler `name` puts on its target.
    fn owned_by(&self, name: &str) -> Value {
        json!({OWNER: format!("{}/{name}", self.namespace), MIN: "1", MAX: "4"})
    }

    async fn warnings(&self) -> Vec<Value> {
        let path =
            format!("/api/v1/namespaces/{}/events?fieldSelector=type=Warning", self.namespace);
        let list = self.client.get(&path).await.expect(200);
        items(&list).iter().map(|event| event["message"].clone()).collect()
    }

    async fn revision(&self) -> u64 {
        version(&self.client.get(&autoscalers_in(self.namespace)).await.expect(200))
    }
}

fn machine_set(name: &str) -> Value {
    let api_version = "machine.openshift.io/v1beta1";
    json!({"apiVersion": api_version, "kind": "MachineSet", "metadata": {"name": name}, "spec": {}})
}

/// The patch that changes these fields of an autoscaler's target.
fn aim(reference: Value) -> Value {
    json!({"spec": {"scaleTargetRef": reference}})
}

fn autoscaler_of(name: &str, target: &Value) -> Value {
    let (api, kind) = (&target["apiVersion"], &target["kind"]);
    let reference = json!({"apiVersion": api, "kind": kind, "name": target["metadata"]["name"]});
    merged(autoscaler(name), aim(reference))
}

fn autoscaling_group(name: &str) -> Value {
    json!({
        "apiVersion": "aws.kubeform.com/v1alpha1", "kind": "AutoscalingGroup", "metadata": {"name": name},
        "spec": {"minSize": 7, "maxSize": 9, "providerRef": {"name": "aws"}},
    })
}

#[tokio::test]
async fn edits_are_repaired() {
    let (scene, set, scaler) = (Scene::start(), machine_set("a"), autoscaler("a"));
    scene.create(&[&set, &scaler]).await;
    for edit in [json!({MIN: "0"}), json!({MAX: "many"}), json!({OWNER: null}), Value::Null] {
        scene.patch(&set, json!({"metadata": {"annotations": edit}})).await;
        assert_eq!(scene.annotations(&set).await, scene.owned_by("a"), "{edit}");
    }
    scene.delete(&set).await;
    scene.create(&[&set]).await;
    assert_eq!(scene.annotations(&set).await, scene.owned_by("a"));

    scene.patch(&scaler, json!({"metadata": {"finalizers": null}})).await;
    let finalizers = &scene.get(&scaler).await["metadata"]["finalizers"];
    assert_eq!(finalizers, &json!(["machinetarget.autoscaling.openshift.io"]));
}

#[tokio::test]
async fn rivals_take_over_in_the_order_in_which_they_came() {
    let (scene, set) = (Scene::start(), machine_set("pool"));
    let rivals = ["c", "a", "d", "b"].map(|name| (name, autoscaler_of(name, &set)));
    scene.create(&rivals.each_ref().map(|(_, rival)| rival)).await;
    scene.create(&[&set]).await;
    for (name, rival) in &rivals {
        assert_eq!(scene.annotations(&set).await, scene.owned_by(name));
        scene.delete(rival).await;
    }
    assert_eq!(scene.annotations(&set).await, Value::Null);
}

#[tokio::test]
async fn the_first_of_loaded_rivals_wins() {
    let set = machine_set("pool");
    let objects = [autoscaler_of("z", &set), autoscaler_of("a", &set), set.clone()];
    let builder = objects.iter().fold(Fixture::builder(), |builder, object| {
        builder
            .manifest(merged(object.clone(), json!({"metadata": {"namespace": HOME}})).to_string())
    });
    let scene = Scene::of(builder.start().unwrap(), HOME);
    assert_eq!(scene.annotations(&set).await, scene.owned_by("z"));
    assert_eq!(scene.get(&objects[1]).await["status"], Value::Null);
}

#[tokio::test]
async fn a_retarget_that_fails_still_releases_and_lets_the_autoscaler_go() {
    let unsupported = "Error getting target: unsupported MachineAutoscaler target";
    let missing = r#"Error getting target: machinesets.machine.openshift.io "missing" not found"#;
    let owned = "Error setting target owner: already owned by another MachineAutoscaler";
    for (reference, warning) in [
        (json!({"name": "missing"}), missing),
        (json!({"name": "taken"}), owned),
        (json!({"apiVersion": "apps/v1", "kind": "Deployment"}), unsupported),
        (json!({"apiVersion": "machine.openshift.io/v1"}), unsupported),
        (json!({"apiVersion": null}), unsupported),
        (json!({"apiVersion": POOL_API, "kind": "GCPManagedMachinePool"}), unsupported),
    ] {
        let (scene, set, scaler) = (Scene::start(), machine_set("a"), autoscaler("a"));
        let taken = machine_set("taken");
        scene
            .create(&[&set, &scaler, &taken, &autoscaler("taken"), &gcp_pool("a", json!({}))])
            .await;
        scene.patch(&scaler, aim(reference.clone())).await;
        assert_eq!(scene.annotations(&set).await, Value::Null, "{reference}");
        assert_eq!(scene.warnings().await, [warning], "{reference}");
        let stored = scene.get(&scaler).await;
        assert_eq!(stored["status"]["lastTargetRef"], stored["spec"]["scaleTargetRef"]);

        scene.delete(&scaler).await;
        assert!(scene.is_gone(&scaler).await, "{reference}");
        assert_eq!(scene.annotations(&taken).await, scene.owned_by("taken"));
    }
}

#[tokio::test]
async fn two_autoscalers_can_swap_targets() {
    let (scene, [one, two]) = (Scene::start(), ["a", "b"].map(machine_set));
    scene.create(&[&one, &two, &autoscaler("a"), &autoscaler("b")]).await;
    scene.patch(&autoscaler("a"), aim(json!({"name": "b"}))).await;
    scene.patch(&autoscaler("b"), aim(json!({"name": "a"}))).await;
    assert_eq!(scene.annotations(&one).await, scene.owned_by("b"));
    assert_eq!(scene.annotations(&two).await, scene.owned_by("a"));
}

#[tokio::test]
async fn a_write_that_calls_for_nothing_leads_to_no_other() {
    let (scene, set, scaler) = (Scene::start(), machine_set("a"), autoscaler("a"));
    scene.create(&[&set, &scaler, &autoscaler("without-target")]).await;
    let before = scene.revision().await;
    scene.patch(&set, json!({"spec": {"replicas": 3}})).await;
    scene.patch(&scaler, json!({"metadata": {"labels": {"a": "b"}}})).await;
    assert_eq!(scene.revision().await, before + 2);
}

#[tokio::test]
async fn another_namespace_is_left_alone_and_the_log_says_why_once() {
    let server = Process::start(&["--in-memory", "--operator-namespace", "default"]).await;
    let [away, home] = [HOME, "default"].map(|namespace| Scene::of_process(&server, namespace));
    let set = machine_set("a");
    away.create(&[&set, &autoscaler("a"), &autoscaler("b")]).await;
    // The feed is in order, so once this is done the earlier writes have been seen.
    home.create(&[&set, &autoscaler("a")]).await;
    home.until_annotated(&set, home.owned_by("a")).await;
    assert_eq!(away.annotations(&set).await, Value::Null);
    let log = server.stop(Signal::TERM).await.stderr;
    assert_eq!(log.matches("--operator-namespace").count(), 1, "{log}");
}

#[tokio::test]
async fn a_star_is_every_namespace_each_with_its_own_targets() {
    let fixture = Fixture::builder().operator_namespace("*").start().unwrap();
    let (mut scene, set) = (Scene::of(fixture, HOME), machine_set("a"));
    for namespace in [HOME, "default", "kube-node-lease"] {
        scene.namespace = namespace;
        scene.create(&[&set, &autoscaler("a")]).await;
        assert_eq!(scene.annotations(&set).await, scene.owned_by("a"));
    }
    scene.client.delete("/api/v1/namespaces/kube-node-lease").await.expect(200);
    scene.settle();
    assert!(scene.is_gone(&autoscaler("a")).await);
}

#[tokio::test]
async fn extra_targets_have_their_spec_kept_in_step() {
    let scene = Scene::of(Fixture::builder().extra_scale_targets(true).start().unwrap(), HOME);
    let off = json!({"scaling": {"enableAutoscaling": false}});
    let scaling = json!({"scaling": {"enableAutoscaling": true, "minCount": 1, "maxCount": 6}});
    let sizes = json!({"minSize": 1, "maxSize": 6, "providerRef": {"name": "aws"}});
    for (target, edit, spec) in [
        (gcp_pool("a", off), json!({"scaling": {"minCount": 3}}), scaling),
        (autoscaling_group("a"), json!({"maxSize": 3}), sizes),
    ] {
        let scaler = autoscaler_of("a", &target);
        scene.create(&[&target, &scaler]).await;
        assert_eq!(scene.annotations(&target).await, scene.owned_by("a"));
        scene.patch(&scaler, json!({"spec": {"maxReplicas": 6}})).await;
        scene.patch(&target, json!({"spec": edit})).await;
        assert_eq!(scene.get(&target).await["spec"], spec);
        scene.delete(&scaler).await;
        assert_eq!(scene.annotations(&target).await, Value::Null);
        assert_eq!(scene.get(&target).await["spec"], spec);
    }
}

#[tokio::test]
async fn without_the_operator_nothing_is_adopted() {
    let scene = Scene::of(Fixture::builder().operator(false).start().unwrap(), HOME);
    let before = scene.revision().await;
    scene.create(&[&machine_set("a"), &autoscaler("a")]).await;
    assert_eq!(scene.revision().await, before + 2);
}

#[tokio::test]
async fn a_restart_catches_up_with_what_happened_while_it_was_off() {
    let data = TempDir::new().unwrap();
    let start = async |flags: &[&str]| {
        let flags = [&["--data-dir", data.path().to_str().unwrap()], flags].concat();
        let server = Process::start(&flags).await;
        (Scene::of_process(&server, HOME), server)
    };
    let ([old, new], group) = (["a", "b"].map(machine_set), autoscaling_group("g"));
    let (moved, deleted) = (autoscaler("a"), autoscaler_of("g", &group));

    let (scene, server) = start(&["--extra-scale-targets"]).await;
    scene.create(&[&old, &new, &group, &moved, &deleted]).await;
    scene.until_annotated(&old, scene.owned_by("a")).await;
    scene.until_annotated(&group, scene.owned_by("g")).await;
    server.stop(Signal::KILL).await;

    let (scene, server) = start(&["--no-operator"]).await;
    scene.patch(&moved, aim(json!({"name": "b"}))).await;
    scene.patch(&deleted, json!({"spec": {"minReplicas": 9}})).await;
    scene.delete(&deleted).await;
    scene.create(&[&merged(autoscaler("invalid"), json!({"spec": {"minReplicas": 9}}))]).await;
    server.stop(Signal::KILL).await;

    let (scene, _server) = start(&[]).await;
    scene.until_annotated(&new, scene.owned_by("a")).await;
    eventually("it is deleted", async || scene.is_gone(&deleted).await.then_some(())).await;
    for released in [&old, &group] {
        assert_eq!(scene.annotations(released).await, Value::Null);
    }
    let why =
        "MachineAutoscaler validation error: max replicas must be greater than or equal to min";
    eventually("it warns", async || (scene.warnings().await == [why]).then_some(())).await;
}

#[tokio::test]
async fn events_name_their_action_and_target_and_warn_of_unlabelled_gpus() {
    const GPUS: &str = "machine.openshift.io/GPU";
    let scene = Scene::start();
    let event = async |reason: &str| {
        let path = format!("/api/v1/namespaces/{HOME}/events?fieldSelector=reason={reason}");
        let events = scene.client.get(&path).await.expect(200);
        assert_eq!(items(&events).len(), 1, "{events}");
        events["items"][0].clone()
    };
    let aimed_at = |name| merged(autoscaler(name), aim(json!({"name": name})));
    scene.create(&[&aimed_at("gpu")]).await;
    let missing = event("FailedGetTarget").await;
    let reference =
        json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": "gpu"});
    assert_eq!((&missing["action"], &missing["related"]), (&json!("GetTarget"), &reference));

    let with_gpus = |name, count| {
        merged(machine_set(name), json!({"metadata": {"annotations": {GPUS: count}}}))
    };
    scene.create(&[&with_gpus("gpu", "1")]).await;
    let updated = event("SuccessfulUpdate").await;
    assert_eq!(updated["action"], "UpdateTarget");
    assert_eq!(updated["related"]["uid"], scene.get(&machine_set("gpu")).await["metadata"]["uid"]);

    let labels = json!({"metadata": {"labels": {"cluster-api/accelerator": "t4"}}});
    let labelled =
        merged(with_gpus("labelled", "1"), json!({"spec": {"template": {"spec": labels}}}));
    scene
        .create(&[&labelled, &aimed_at("labelled"), &with_gpus("none", "0"), &aimed_at("none")])
        .await;
    let warning = event("InvalidOrMissingGPUAcceleratorLabel").await;
    assert_eq!(
        [&warning["involvedObject"]["kind"], &warning["action"]],
        ["MachineSet", "ValidateGPUAcceleratorLabel"]
    );
    let message = warning["message"].as_str().unwrap();
    assert!(
        message.starts_with("GPU accelerator label not found on MachineSet gpu. "),
        "{message}"
    );
}
