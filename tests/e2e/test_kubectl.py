import json
import re
import subprocess
import threading
from contextlib import contextmanager

from .api import autoscaler, machine_set, new_namespace
from .programs import PATIENCE_SECONDS, ROOT, require

NAME = "machineautoscaler.autoscaling.openshift.io/a"


def rows(table):
    return [re.split(r" {2,}", line.strip()) for line in table.splitlines()]


@contextmanager
def in_background(kubectl, words):
    command = [require("kubectl"), *words.split()]
    process = subprocess.Popen(command, env=kubectl.environment, stdout=subprocess.PIPE, text=True)
    with process:
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def test_the_client_is_the_version_that_we_emulate(kubectl):
    versions = kubectl.json("version")
    assert versions["clientVersion"]["gitVersion"].startswith("v1.34.")
    assert versions["serverVersion"]["gitVersion"].startswith("v1.34.")


def test_client_side_apply(kubectl):
    labelled = autoscaler("a", labels={"zone": "east"})
    assert kubectl("apply -f -", stdin=labelled) == f"{NAME} created"
    assert kubectl("apply -f -", stdin=labelled) == f"{NAME} unchanged"
    assert kubectl("apply -f -", stdin=autoscaler("a", 9)) == f"{NAME} configured"
    stored = kubectl.json("get ma a")
    assert stored["spec"]["maxReplicas"] == 9
    assert "labels" not in stored["metadata"]


def test_server_side_apply(kubectl):
    apply = "apply --server-side -f - --field-manager"
    assert kubectl(apply, "one", stdin=autoscaler("a")) == f"{NAME} serverside-applied"
    refusal = kubectl.fails(apply, "two", stdin=autoscaler("a", 9))
    assert 'conflict with "one": .spec.maxReplicas' in refusal
    kubectl(apply, "two", "--force-conflicts", stdin=autoscaler("a", 9))
    assert kubectl.json("get ma a")["spec"]["maxReplicas"] == 9


def test_apply_of_a_list(kubectl):
    items = [autoscaler("a"), autoscaler("b")]
    kubectl("apply -f -", stdin={"apiVersion": "v1", "kind": "List", "items": items})
    assert len(kubectl.json("get ma")["items"]) == 2


def test_apply_of_the_example_manifests(kubectl):
    kubectl("apply -f -", stdin=new_namespace("openshift-machine-api"))
    manifests = ROOT / "examples/manifests"
    lines = kubectl("apply --namespace openshift-machine-api -f", manifests).splitlines()
    assert len({line.partition("/")[0] for line in lines if line.endswith(" created")}) == 5


def test_faults_are_explained(kubectl):
    misspelt = autoscaler("a")
    misspelt["spec"]["maxReplica"] = 1
    assert 'unknown field "spec.maxReplica"' in kubectl.fails("apply -f -", stdin=misspelt)
    invalid = kubectl.fails("apply -f -", stdin=autoscaler("a", 0))
    assert 'The MachineAutoscaler "a" is invalid: spec.maxReplicas' in invalid


def test_diff_and_dry_run_change_nothing(kubectl):
    kubectl("apply -f -", stdin=autoscaler("a"))
    assert kubectl("diff -f -", stdin=autoscaler("a")) == ""
    diff = kubectl.run("diff -f -", stdin=autoscaler("a", 9), status=1).stdout
    assert "\n-  maxReplicas: 4\n+  maxReplicas: 9\n" in diff
    kubectl("apply --dry-run=server -f -", stdin=autoscaler("a", 9))
    assert kubectl.json("get ma a")["spec"]["maxReplicas"] == 4


def test_get(kubectl, namespace):
    for name in "ba":
        kubectl("create -f -", stdin=autoscaler(name))
    head, *body = rows(kubectl("get ma --chunk-size=1"))
    assert head == ["NAME", "REF KIND", "REF NAME", "MIN", "MAX", "AGE"]
    assert [row[:5] for row in body] == [[name, "MachineSet", name, "1", "4"] for name in "ab"]
    assert [namespace, "a"] in [row[:2] for row in rows(kubectl("get ma --all-namespaces"))]
    assert "\n  maxReplicas: 4\n" in kubectl("get ma a -o yaml")
    assert '"absent" not found' in kubectl.fails("get ma absent")


def test_get_with_watch(kubectl):
    kubectl("create -f -", stdin=autoscaler("a"))
    with in_background(kubectl, "get ma --watch --output-watch-events --no-headers") as watch:

        def next_row():
            event, name, _, _, _, most, _ = watch.stdout.readline().split()
            return event, name, most

        assert next_row() == ("ADDED", "a", "4")
        kubectl("patch ma a --type=merge -p", '{"spec": {"maxReplicas": 9}}')
        assert next_row() == ("MODIFIED", "a", "9")
        kubectl("delete ma a")
        assert next_row() == ("DELETED", "a", "9")


def test_explain(kubectl):
    assert re.search(r"maxReplicas\t<integer> -required-\n +\w+", kubectl("explain ma.spec"))
    assert "utilizationThreshold" in kubectl("explain clusterautoscaler --recursive")
    assert "binaryData" in kubectl("explain configmap")
    assert "scaleTargetRef" in kubectl("explain ma.spec --output=plaintext-openapiv2")


def test_label_and_annotate(kubectl):
    for name in "ab":
        kubectl("create -f -", stdin=autoscaler(name))
    kubectl("label ma a zone=east")
    kubectl("annotate ma a note=kept")
    assert kubectl("get ma -l zone=east -o name") == NAME
    kubectl("label ma a zone-")
    assert kubectl("get ma -l zone -o name") == ""
    assert kubectl.json("get ma a")["metadata"]["annotations"] == {"note": "kept"}


def test_patch_of_status_and_wait(kubectl):
    kubectl("create -f -", stdin=autoscaler("a"))
    status = json.dumps({"status": {"lastTargetRef": {"kind": "MachineSet", "name": "old"}}})
    assert kubectl("patch ma a --type=merge -p", status) == f"{NAME} patched (no change)"
    with in_background(
        kubectl, "wait ma/a --for=jsonpath={.status.lastTargetRef.name}=old"
    ) as wait:
        assert kubectl("patch ma a --subresource=status --type=merge -p", status).endswith(
            "patched"
        )
        assert wait.stdout.read() == f"{NAME} condition met\n"


def test_scale(kubectl):
    kubectl("create -f -", stdin=machine_set("a"))
    kubectl("scale machineset a --replicas=3")
    kubectl("scale machineset a --current-replicas=3 --replicas=5")
    assert kubectl.json("get machineset a")["spec"]["replicas"] == 5


def test_delete_waits_for_finalizers(kubectl):
    kubectl("create -f -", stdin=autoscaler("a", finalizers=["example.com/hold"]))
    with in_background(kubectl, "delete ma a") as delete:
        assert '"a" deleted' in delete.stdout.readline()
        assert "deletionTimestamp" in kubectl.json("get ma a")["metadata"]
        assert delete.poll() is None
        kubectl("patch ma a --type=json -p", '[{"op": "remove", "path": "/metadata/finalizers"}]')
        assert delete.wait() == 0
    assert kubectl.json("get ma")["items"] == []


def test_api_resources(kubectl):
    assert rows(kubectl("api-resources --no-headers --api-group=autoscaling.openshift.io")) == [
        ["clusterautoscalers", "ca", "autoscaling.openshift.io/v1", "false", "ClusterAutoscaler"],
        [
            "machineautoscalers",
            "ma",
            "autoscaling.openshift.io/v1beta1",
            "true",
            "MachineAutoscaler",
        ],
    ]
    assert {"configmaps", "namespaces"} <= set(kubectl("api-resources -o name").split())


def test_create_of_core_kinds(kubectl, namespace):
    other = f"--namespace={namespace}-other"
    kubectl("create namespace", f"{namespace}-other")
    kubectl("create configmap a --from-literal=colour=blue", other)
    kubectl("create secret generic a --from-literal=word=open", other)
    assert kubectl.json("get configmap a", other)["data"] == {"colour": "blue"}
    assert kubectl.json("get secret a", other)["data"] == {"word": "b3Blbg=="}
    kubectl("delete namespace", f"{namespace}-other")
    assert kubectl("get configmaps,secrets -o name", other) == ""


def test_client_side_apply_of_a_core_kind(kubectl):
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
    kubectl("apply -f -", stdin=config_map | {"data": {"old": "1"}})
    done = kubectl.run("apply -f -", stdin=config_map | {"data": {"new": "2"}})
    assert done.stderr == ""
    assert kubectl.json("get configmap a")["data"] == {"new": "2"}


def test_auth(kubectl):
    assert kubectl("auth can-i create machineautoscalers") == "yes"
    assert "*.*" in kubectl("auth can-i --list")
    assert kubectl.json("auth whoami")["status"]["userInfo"]["username"]


def test_events_and_describe(kubectl, namespace):
    kubectl("create -f -", stdin=autoscaler("a"))
    uid = kubectl.json("get ma a")["metadata"]["uid"]
    subject = {"kind": "MachineAutoscaler", "name": "a", "namespace": namespace, "uid": uid}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "a.1"}}
    details = {
        "involvedObject": subject,
        "type": "Normal",
        "reason": "Tried",
        "message": "It works",
    }
    kubectl("create -f -", stdin=event | details)

    head, row = rows(kubectl("get events"))
    assert head == ["LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE"]
    assert row[1:] == ["Normal", "Tried", "machineautoscaler/a", "It works"]
    description = kubectl("describe ma a")
    assert re.search(r"Max Replicas: +4\n", description)
    assert re.search(r"Normal +Tried .* It works", description)
    assert re.search(r"Status: +Active", kubectl("describe namespace", namespace))
