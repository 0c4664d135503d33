import pytest
from kubernetes import client, config, watch

from .api import autoscaler
from .programs import PATIENCE_SECONDS, ROOT, run
from .server import Server
from .tools import Tool


def test_oc(kubeconfig):
    oc = Tool("oc", kubeconfig)
    assert oc("apply -f -", stdin=autoscaler("a")).endswith("/a created")
    assert oc("apply -f -", stdin=autoscaler("a", 9)).endswith("/a configured")
    assert oc("get ma --no-headers").split()[:5] == ["a", "MachineSet", "a", "1", "9"]


def test_oc_inspects_a_namespace(server, tmp_path):
    oc = Tool("oc", server.kubeconfig)
    oc("create configmap a")
    oc("adm inspect namespace/default --dest-dir", tmp_path / "found")
    assert "name: a\n" in (tmp_path / "found/namespaces/default/core/configmaps.yaml").read_text()
    assert "doesn't have a resource type" in oc.fails("get pods")


def test_helm(kubeconfig, kubectl, namespace):
    helm, chart = Tool("helm", kubeconfig), ROOT / "examples/chart"
    there = f"--namespace={namespace}-release"

    def most():
        return kubectl.json("get ma pool", there)["spec"]["maxReplicas"]

    assert helm("version --short").startswith("v4.")
    helm("install pool --create-namespace --wait", chart, there)
    assert most() == 4
    helm("upgrade pool --wait --set maxReplicas=9", chart, there)
    assert most() == 9
    helm("rollback pool 1 --wait", there)
    assert most() == 4
    history = [revision["status"] for revision in helm.json("history pool", there)]
    assert history == ["superseded", "superseded", "deployed"]
    helm("uninstall pool --wait", there)
    assert kubectl("get ma,machinesets,secrets -o name", there) == ""


def test_python_client_with_a_watch(kubeconfig, namespace):
    objects = client.CustomObjectsApi(config.new_client_from_config(str(kubeconfig)))
    where = "autoscaling.openshift.io", "v1beta1", namespace, "machineautoscalers"
    since = objects.list_namespaced_custom_object(*where)["metadata"]["resourceVersion"]
    events = watch.Watch().stream(
        objects.list_namespaced_custom_object,
        *where,
        resource_version=since,
        timeout_seconds=PATIENCE_SECONDS,
    )

    def next_event():
        event = next(events)
        return event["type"], event["object"]["spec"]["maxReplicas"]

    created = objects.create_namespaced_custom_object(*where, autoscaler("a"))
    assert next_event() == ("ADDED", 4)
    objects.patch_namespaced_custom_object(*where, "a", {"spec": {"maxReplicas": 9}})
    assert next_event() == ("MODIFIED", 9)
    with pytest.raises(client.ApiException) as stale:
        objects.replace_namespaced_custom_object(*where, "a", created)
    assert stale.value.status == 409
    objects.delete_namespaced_custom_object(*where, "a")
    assert next_event() == ("DELETED", 9)


def test_python_client_with_typed_kinds(kubeconfig, namespace):
    connection = config.new_client_from_config(str(kubeconfig))
    core = client.CoreV1Api(connection)
    config_map = client.V1ConfigMap(metadata=client.V1ObjectMeta(name="a"), data={"one": "1"})
    core.create_namespaced_config_map(namespace, config_map)
    patched = core.patch_namespaced_config_map("a", namespace, {"data": {"two": "2"}})
    assert patched.data == {"one": "1", "two": "2"}
    assert client.VersionApi(connection).get_code().minor == "34"


def test_curl_walkthrough(server):
    output = run(ROOT / "examples/curl-walkthrough.sh", server.api.url).stdout
    events = ["MODIFIED maxReplicas=8", "MODIFIED maxReplicas=4", "DELETED maxReplicas=4"]
    assert output.splitlines()[-3:] == events


def test_kubectl_over_tls_across_a_restart(tmp_path):
    with Server(tmp_path, "--tls") as server:
        kubectl = Tool("kubectl", tmp_path / "first-kubeconfig")
        server.kubeconfig.rename(kubectl.kubeconfig)
        assert kubectl.kubeconfig.stat().st_mode & 0o777 == 0o600
        kubectl("create -f -", stdin=autoscaler("a"))
        assert "Unauthorized" in kubectl.fails("get ma --token=wrong")
        server.kill()
        server.start()
        assert kubectl("get ma -o name --server", server.api.url).endswith("/a")


def test_the_example_manifests_load_and_are_reconciled(tmp_path):
    with Server(tmp_path, "--load", ROOT / "examples/manifests") as server:
        annotation = r"machine\.openshift\.io/cluster-api-autoscaler-node-group-max-size"
        condition = f"--for=jsonpath={{.metadata.annotations.{annotation}}}=12"
        kubectl = Tool("kubectl", server.kubeconfig)
        assert kubectl("wait -n openshift-machine-api machineset/workers", condition).endswith(
            "met"
        )
