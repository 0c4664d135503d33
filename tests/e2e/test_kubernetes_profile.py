"""Clients against `--profile kubernetes`, and its answers beside those of a bare kube-apiserver."""

import shutil

import pytest

from .api import NAMESPACES, new_namespace
from .cluster import bare_cluster
from .manifests import report
from .manifests.check import check, read
from .masks import differences
from .programs import ROOT
from .server import Server
from .tools import Tool

AGGREGATED = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with bare_cluster(tmp_path_factory.mktemp("bare")) as running:
        yield running


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, "--profile", "kubernetes") as running:
        yield running


@pytest.fixture
def kubeconfig(request, server, tmp_path, namespace):
    api, original = server.api, server.kubeconfig
    if request.config.getoption("--real"):
        real = request.getfixturevalue("real")
        api, original = real.admin, real.kubectl.kubeconfig
    api.post(NAMESPACES, new_namespace(namespace)).expect(201)
    path = shutil.copy(original, tmp_path / "kubeconfig")
    Tool("kubectl", path)("config set-context --current --namespace", namespace)
    return path


def test_discovery_is_identical(real, server):
    groups = real.admin.get("/apis").expect(200)["groups"]
    versions = [each["groupVersion"] for group in groups for each in group["versions"]]
    paths = [*(group["name"] for group in groups), *versions]
    plain = [(path, {}) for path in ["/api/v1", "/apis", *(f"/apis/{path}" for path in paths)]]
    for path, headers in [*plain, ("/api", AGGREGATED), ("/apis", AGGREGATED)]:
        expected, actual = (api.get(path, headers).expect(200) for api in (real.admin, server.api))
        assert not list(differences(expected, actual)), path


def is_known_to_differ(exchange):
    """Patches of embedded JSON and of an ExternalName; see docs/compatibility.md."""
    first, last = exchange.requests[0], exchange.requests[-1]
    return last["method"] == "PATCH" and (
        exchange.kind in ("ControllerRevision", "ResourceClaim")
        or first["body"].get("spec", {}).get("type") == "ExternalName"
    )


def test_our_manifests_get_the_same_answers(real, server):
    manifests = list(read(ROOT / "tests/e2e/manifests/samples"))
    exchanges = check(real.admin, server.api, manifests, seed=1, mutations=3)
    faulty = [
        each
        for each in exchanges
        if not (report.has_same_verdict if each.mutation else report.is_identical)(each)
        and not is_known_to_differ(each)
    ]
    assert not faulty, "\n".join(map(report.describe, report.grouped(faulty)))
    assert {200, 201, 422} <= {each.real["status"] for each in exchanges}


def test_explain(kubectl):
    assert "FIELD: replicas <integer>" in kubectl("explain deployment.spec.replicas")
    assert "maxReplicas\t<integer> -required-" in kubectl("explain hpa.spec")


def test_a_deployment_is_created_scaled_exposed_and_rolled_out(kubectl):
    kubectl("create deployment web --image=web:1 --port=8080")
    kubectl("scale deployment web --current-replicas=1 --replicas=3")
    kubectl("set image deployment/web web=web:2")
    kubectl("rollout restart deployment web")
    kubectl("rollout pause deployment web")
    kubectl("expose deployment web --port=80 --target-port=8080 --type=NodePort")
    kubectl("autoscale deployment web --max=5")

    web = kubectl.json("get deployment web")
    assert (web["spec"]["replicas"], web["spec"]["paused"]) == (3, True)
    assert web["metadata"]["generation"] == 5
    assert "timed out" in kubectl.fails("rollout status deployment web --timeout=100ms")
    listed = [line.split()[0] for line in kubectl("get all --no-headers").splitlines() if line]
    assert listed == [
        "service/web",
        "deployment.apps/web",
        "horizontalpodautoscaler.autoscaling/web",
    ]
    described = " ".join(kubectl("describe deployment/web service/web hpa/web").split())
    for part in "3 desired", "Image: web:2", "IP: 10.0.0.", "Max replicas: 5":
        assert part in described


def test_apply_merges_by_upstreams_keys(kubectl):
    def job(*names):
        env = [{"name": name, "value": "1"} for name in names]
        pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a", "env": env}]}
        spec = {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod}}}}
        return {
            "apiVersion": "batch/v1",
            "kind": "CronJob",
            "metadata": {"name": "a"},
            "spec": spec,
        }

    kubectl("apply -f -", stdin=job("ONE", "TWO"))
    kubectl("set env cronjob/a OTHER=1")
    assert kubectl("apply -f -", stdin=job("TWO")).endswith("configured")
    kubectl("create job b --from=cronjob/a")
    assert kubectl("get job b -o jsonpath={..env[*].name}") == "TWO OTHER"


def test_create(kubectl):
    for words in (
        "serviceaccount robot",
        "role reader --verb=get --resource=pods",
        "rolebinding reader --role=reader --serviceaccount=default:robot",
        "quota small --hard=pods=2",
        "poddisruptionbudget web --selector=app=web --min-available=1",
        "ingress web --rule=example.com/=web:80",
        "service clusterip web --tcp=80",
    ):
        assert kubectl(f"create {words}").endswith(" created")
    assert len(kubectl("create token robot")) > 40


def test_drain(kubectl, namespace):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": namespace}}
    kubectl("create -f -", stdin=node)
    kubectl("run web --image=web", f'--overrides={{"spec": {{"nodeName": "{namespace}"}}}}')
    assert "web" in kubectl("describe node", namespace)
    # No kubelet ends the Pod, so it gets no time to do so.
    assert kubectl("drain --force --grace-period=0", namespace).endswith("drained")
    assert kubectl("get pods -o name") == ""
    assert "SchedulingDisabled" in kubectl("get node", namespace)


def test_there_is_no_kubelet(server):
    kubectl = Tool("kubectl", server.kubeconfig)
    kubectl("run web --image=web")
    assert "no kubelet" in kubectl.fails("logs web")
    assert "no kubelet" in kubectl.fails("exec web -- ls")


def test_helm(kubeconfig, kubectl, namespace):
    helm, chart = Tool("helm", kubeconfig), ROOT / "tests/e2e/chart"
    everything = "get serviceaccounts,rolebindings,deployments,services,widgets -o name"

    helm("install widgets", chart)
    assert len(kubectl(everything).split()) == 5
    address = kubectl.json("get service operator")["spec"]["clusterIP"]
    helm("upgrade widgets --set replicas=2,metrics=true", chart)
    service = kubectl.json("get service operator")["spec"]
    assert (service["clusterIP"], len(service["ports"])) == (address, 2)
    assert kubectl.json("get deployment operator")["spec"]["replicas"] == 2
    helm("uninstall widgets --wait")
    assert kubectl(everything) == ""
    assert "NotFound" in kubectl.fails(f"get clusterrole {namespace}-operator")
    kubectl("delete crd widgets.example.com")
