"""Real clients on the documents and the encodings of the built-in kinds."""

import json

import pytest

from .programs import run
from .server import Server
from .tools import Tool

WATCH = """
const socket = new WebSocket(process.argv[1], {headers: {Origin: "http://localhost"}});
socket.onmessage = ({data}) => console.log(JSON.parse(data).object.metadata.name);
socket.onclose = ({code}) => console.log(code);
"""


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, "--profile", "kubernetes") as running:
        yield running


@pytest.fixture
def kubectl(server):
    return Tool("kubectl", server.kubeconfig)


def deployment(*names):
    containers = [{"name": name, "image": "a"} for name in names]
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": containers}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "a"}, "spec": spec}


@pytest.mark.parametrize("output", ["plaintext", "plaintext-openapiv2"])
def test_explain_follows_references(kubectl, output):
    text = kubectl("explain deploy.spec.template.spec.containers.livenessProbe --output", output)
    assert "It is restarted when this check fails." in text
    assert "httpGet\t<" in text


def test_client_side_apply_merges_by_the_published_keys(kubectl):
    kubectl("apply -f -", stdin=deployment("a", "b"))
    kubectl("patch deployment a --patch", json.dumps(deployment("added")))
    kubectl("apply -f -", stdin=deployment("a"))
    containers = kubectl.json("get deployment a")["spec"]["template"]["spec"]["containers"]
    assert sorted(each["name"] for each in containers) == ["a", "added"]


def test_a_typed_client_reads_protobuf(kubectl):
    created = kubectl.json("create deployment a --image b --port 80")
    assert created["spec"] == kubectl.json("get deployment a")["spec"]
    assert "already exists" in kubectl.fails("create deployment a --image b")


def test_a_browser_like_client_watches_over_a_websocket(server):
    query = "watch=1&timeoutSeconds=1&fieldSelector=metadata.name=default"
    url = f"{server.api.url.replace('http', 'ws', 1)}/api/v1/namespaces?{query}"
    assert run("node", "--eval", WATCH, url).stdout.split() == ["default", "1000"]
