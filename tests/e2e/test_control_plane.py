"""The real kube-controller-manager and kube-scheduler, against `--profile kubernetes`.

With `--real` they run against kube-apiserver, which shows that `EXPECTED` holds for it too.
"""

import re
from contextlib import ExitStack

import pytest

from .cluster import as_flags, bare_cluster
from .programs import Daemon, eventually
from .server import Server
from .tools import Tool

# What they also log at the level of an error against kube-apiserver.
EXPECTED = re.compile("the object has been modified|storage feature RequestWatchProgress")
# No kubelet reports on the Nodes, so they must not be found unreachable meanwhile.
MANAGER_FLAGS = {"node-monitor-grace-period": "1h", "flex-volume-plugin-dir": "plugins"}


@pytest.fixture
def kubectl(request, tmp_path):
    with ExitStack() as running:
        if request.config.getoption("--real"):
            kubeconfig = running.enter_context(bare_cluster(tmp_path)).kubectl.kubeconfig
        else:
            flags = "--profile", "kubernetes", "--in-memory"
            kubeconfig = running.enter_context(Server(tmp_path, *flags)).kubeconfig
        common = {"kubeconfig": str(kubeconfig), "secure-port": "0"}
        for program, own in ("kube-controller-manager", MANAGER_FLAGS), ("kube-scheduler", {}):
            daemon = Daemon(tmp_path / f"{program}.log", program, *as_flags(common | own))
            running.enter_context(daemon)
        yield Tool("kubectl", kubeconfig)


def node(name):
    status = {
        "capacity": {"cpu": "2", "memory": "4Gi", "pods": "10"},
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}


def test_a_workload_from_its_namespace_to_its_end(kubectl, tmp_path):
    def items(kind):
        return kubectl.json("-n shop get", kind)["items"]

    for name in "a", "b":
        kubectl("create -f -", stdin=node(name))
    kubectl("create namespace shop")
    kubectl("-n shop create quota bounds --hard pods=3,services=1")
    eventually("the quota is counted", lambda: items("quota")[0]["status"].get("used"))

    kubectl("-n shop create deployment web --image web --replicas 3")
    eventually(
        "the Pods are bound",
        lambda: sum("nodeName" in pod["spec"] for pod in items("pods")) == 3,
    )
    assert "exceeded quota: bounds" in kubectl.fails("-n shop run extra --image web")

    # The test does what kubelets would.
    names = [pod["metadata"]["name"] for pod in items("pods")]
    addresses = [f"10.1.0.{index + 1}" for index in range(len(names))]
    for name, address in zip(names, addresses, strict=True):
        ready = [{"type": "Ready", "status": "True"}]
        status = {"phase": "Running", "podIP": address, "conditions": ready}
        patch = "-n shop patch pod --subresource status --patch-file /dev/stdin"
        kubectl(patch, name, stdin={"status": status})
    kubectl("-n shop rollout status deployment web")
    kubectl("-n shop expose deployment web --port 80")

    def served():
        endpoints = [each for part in items("endpointslices") for each in part["endpoints"] or []]
        return sorted(each["addresses"][0] for each in endpoints if each["conditions"]["ready"])

    eventually("the Service has its endpoints", lambda: served() == addresses)

    kubectl("delete namespace shop --wait=false")
    eventually(
        "the Pods are told to end",
        lambda: all("deletionTimestamp" in pod["metadata"] for pod in items("pods")),
    )
    kubectl("-n shop delete pods --all --force")
    kubectl("wait --for=delete --timeout=80s namespace/shop")
    assert items("all,endpointslices,serviceaccounts,quota") == []

    logs = [tmp_path / f"kube-{program}.log" for program in ("controller-manager", "scheduler")]
    errors = [line for log in logs for line in re.findall(r"(?m)^[EF]\d{4} .*", log.read_text())]
    assert [line for line in errors if not EXPECTED.search(line)] == []
