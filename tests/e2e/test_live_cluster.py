"""oc, kubectl and `why` against `--profile cluster`."""

import pytest

from .programs import ROOT
from .server import Server, binary
from .tools import Tool


@pytest.fixture
def live(tmp_path):
    flags = "--profile=cluster", "--clock=manual", "--in-memory"
    with Server(tmp_path, *flags, "--load", ROOT / "examples/cluster") as server:
        advance(server, "90s")
        yield server


def advance(server, span):
    server.api.post("/fixture/clock", {"advance": span}).expect(200)


def test_oc_makes_a_project_and_works_in_it(live):
    oc, why = Tool("oc", live.kubeconfig), Tool(str(binary()), live.kubeconfig)
    assert oc("new-project shop --display-name Shop").startswith('Now using project "shop"')
    assert oc("project -q") == "shop"
    oc("create deployment cart --image cart")
    kinds = [line.split("/")[0] for line in oc("get all -o name").splitlines()]
    assert kinds == ["pod", "deployment.apps", "replicaset.apps"]
    assert "is running on the Node workers-" in why("why", oc("get pods -o name"))
    assert oc("project default").startswith('Now using project "default"')
    assert "project.project.openshift.io/shop" in oc("get projects -o name")
    oc("delete project shop")
    assert "shop" not in oc("projects -q")


def test_kubectl_rolls_out_and_drains(live):
    kubectl = Tool("kubectl", live.kubeconfig)
    machine = kubectl("get machines -n openshift-machine-api --no-headers").split()
    assert machine[1:] == ["Running", "m6i.xlarge", "us-east-1", "us-east-1a", "90s"]
    kubectl("set image deployment/web web=example.com/web:2.0")
    assert kubectl("rollout status deployment/web").endswith("successfully rolled out")

    assert kubectl("drain", machine[0]).endswith("drained")
    advance(live, "2m")
    (pod,) = kubectl.json("get pods")["items"]
    assert pod["status"]["phase"] == "Running"
    assert pod["spec"]["nodeName"] != machine[0]


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet"])
def test_kubectl_undoes_a_rollout(live, kind):
    labels = {"app": "db"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "db", "image": "v1"}]}}
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    path = f"/apis/apps/v1/namespaces/default/{kind.lower()}s"
    live.api.post(path, {"metadata": {"name": "db"}, "spec": spec}).expect(201)
    kubectl, db = Tool("kubectl", live.kubeconfig), f"{kind}/db"
    kubectl("set image", db, "db=v2")
    assert "skipped rollback" in kubectl("rollout undo --to-revision 2", db)
    assert kubectl("rollout undo", db).endswith("rolled back")
    kubectl("rollout status --timeout 10s", db)
    assert kubectl("get pods -l app=db -o jsonpath={.items[*].spec.containers[0].image}") == "v1"
    rows = kubectl("rollout history", db).splitlines()[2:]
    assert [row.split()[0] for row in rows] == ["2", "3"]
