"""The server behind a real kube-apiserver, installed from deploy/ and with its rights."""

import json
from dataclasses import dataclass

import pytest

from . import transcript
from .api import (
    CRDS,
    NAMESPACES,
    Api,
    autoscaler,
    autoscalers,
    machine_set,
    machine_sets,
    new_namespace,
)
from .cluster import AUTHORITY, Cluster, cluster, issue_certificate
from .programs import ROOT, eventually, free_ports, run
from .server import Server, binary

OPERATOR_NAMESPACE = "openshift-machine-api"
FORGED = {"X-Remote-User": "admin", "X-Remote-Group": "system:masters"}


@dataclass
class Installation:
    cluster: Cluster
    api_services: list[str]
    flags: list[str]
    port: int

    def wait_until_available(self):
        self.cluster.kubectl("wait --timeout=80s --for=condition=Available", *self.api_services)
        eventually("it answers", lambda: self.cluster.admin.get(autoscalers()).status == 200)


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with cluster(folder, crds=False, controllers=True) as real:
        kubectl = real.kubectl
        installed = kubectl.json("apply -k", ROOT / "deploy")["items"]

        def of_kind(*kinds):
            return [item for item in installed if item["kind"] in kinds]

        (service,), (workload,) = of_kind("Service"), of_kind("Deployment", "StatefulSet")
        name, home = service["metadata"]["name"], service["metadata"]["namespace"]
        account = workload["spec"]["template"]["spec"]["serviceAccountName"]
        api_services = [f"apiservice/{it['metadata']['name']}" for it in of_kind("APIService")]
        assert len(api_services) == 3

        # No Pod runs here, so the Service leads to a process on this machine instead.
        (port,) = free_ports(1)
        kubectl("delete service -n", home, name)
        kubectl("create service externalname --external-name=localhost -n", home, name)
        redirect = json.dumps({"spec": {"service": {"port": port}}})
        kubectl("patch --type=merge -p", redirect, *api_services)

        as_account = Api(real.admin.url, kubectl("create token -n", home, account))
        kubeconfig = as_account.write_kubeconfig(folder / "account", folder / AUTHORITY)
        flags = ["--kubeconfig", str(kubeconfig), "--tls", "--service", f"{home}/{name}"]
        yield Installation(real, api_services, flags, port)


@pytest.fixture(scope="module")
def registered(installation):
    with Server(installation.cluster.folder, *installation.flags, port=installation.port) as server:
        installation.wait_until_available()
        yield server


@pytest.fixture
def real(installation, registered, namespace):
    installation.cluster.admin.post(NAMESPACES, new_namespace(namespace)).expect(201)
    return installation.cluster


def test_the_api_services_are_available_and_verified(installation, real):
    for api_service in real.kubectl.json("get", *installation.api_services)["items"]:
        assert api_service["spec"]["caBundle"]
        assert not api_service["spec"].get("insecureSkipTLSVerify")
        assert api_service["status"]["conditions"][0]["status"] == "True"


def test_kubectl(real, namespace):
    # The aggregator fetches OpenAPI in the background.
    path = "apis/autoscaling.openshift.io/v1beta1"
    eventually("it has OpenAPI", lambda: path in real.admin.get("/openapi/v3").expect(200)["paths"])
    assert "maxReplicas\t<integer> -required-" in real.kubectl("explain machineautoscaler.spec")
    real.kubectl("apply -f - -n", namespace, stdin=autoscaler("a"))
    assert real.kubectl("get ma --no-headers -n", namespace).split()[:2] == ["a", "MachineSet"]


def test_a_guest_is_refused_until_a_role_allows_it(real, registered, namespace):
    path = autoscalers(namespace)
    routes = real.guest, Api(registered.api.url, real.guest.token)
    for guest in routes:
        assert 'User "guest" cannot list' in guest.get(path).expect(403)["message"]
    real.kubectl("create role reader --verb=list --resource=machineautoscalers -n", namespace)
    real.kubectl("create rolebinding reader --role=reader --user=guest -n", namespace)
    eventually("it is allowed", lambda: all(guest.get(path).status == 200 for guest in routes))
    for guest in routes:
        guest.post(path, autoscaler("a")).expect(403)
        guest.get(autoscalers("default")).expect(403)


@pytest.mark.parametrize(("role", "creating"), [("view", 403), ("edit", 201), ("admin", 201)])
def test_the_standard_roles_cover_our_kinds(real, namespace, role, creating):
    path = autoscalers(namespace)
    real.kubectl("create rolebinding guest --user=guest --clusterrole", role, "-n", namespace)
    eventually("it may list", lambda: real.guest.get(path).status == 200)
    eventually("it settles", lambda: real.guest.post(path, autoscaler("a")).status == creating)


def test_identity_headers_count_only_with_the_certificate_of_the_proxy(real, registered):
    direct, folder = Api(registered.api.url), real.folder
    proxy = direct.with_certificate(folder / "front-proxy.crt", folder / "front-proxy.key")
    proxy.get(autoscalers(), FORGED).expect(200)

    direct.get(autoscalers(), FORGED).expect(401)
    Api(direct.url, real.guest.token).get(autoscalers(), FORGED).expect(403)
    Api(direct.url, "no-such-token").get(autoscalers(), FORGED).expect(401)
    other_name = direct.with_certificate(*issue_certificate(folder, "other", issuer="proxy-ca"))
    other_name.get(autoscalers(), FORGED).expect(401)
    assert direct.is_ready()


def test_the_name_of_the_proxy_from_another_authority_gets_nothing(real, registered, tmp_path):
    issue_certificate(tmp_path, "proxy-ca")
    certificate = issue_certificate(tmp_path, "front-proxy", issuer="proxy-ca")
    Api(registered.api.url).with_certificate(*certificate).get(autoscalers(), FORGED).expect(401)


def test_namespaces_are_those_of_the_cluster(real, namespace):
    path = autoscalers(namespace)
    real.admin.post(autoscalers(f"{namespace}-absent"), autoscaler("a")).expect(404)
    real.admin.post(path, autoscaler("plain")).expect(201)
    real.admin.post(path, autoscaler("held", finalizers=["example.com/hold"])).expect(201)

    real.admin.delete(f"{NAMESPACES}/{namespace}").expect(200)
    eventually("it is emptied", lambda: real.admin.get(f"{path}/plain").status == 404)
    assert "terminated" in real.admin.post(path, autoscaler("late")).expect(403)["message"]
    real.admin.patch(f"{path}/held", {"metadata": {"finalizers": None}}).expect(200)
    eventually("it is gone", lambda: real.admin.get(f"{NAMESPACES}/{namespace}").status == 404)
    assert real.admin.get(path).expect(200)["items"] == []


def test_the_cluster_collects_our_garbage(real, namespace):
    path = autoscalers(namespace)
    real.kubectl("create configmap owner -n", namespace)
    uid = real.kubectl.json("get configmap owner -n", namespace)["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}
    real.admin.post(path, autoscaler("a", ownerReferences=[owner])).expect(201)
    real.admin.get(f"{path}/a").expect(200)
    real.kubectl("delete configmap owner -n", namespace)
    eventually("it is collected", lambda: real.admin.get(f"{path}/a").status == 404)


def test_the_reconciler_sends_its_events_to_the_cluster(real):
    real.admin.post(machine_sets(OPERATOR_NAMESPACE), machine_set("a")).expect(201)
    real.admin.post(autoscalers(OPERATOR_NAMESPACE), autoscaler("a")).expect(201)
    events = f"{NAMESPACES}/{OPERATOR_NAMESPACE}/events?fieldSelector=reason%3DSuccessfulUpdate"
    found = eventually("there is an Event", lambda: real.admin.get(events).expect(200)["items"])
    assert found[0]["involvedObject"]["name"] == "a"


def test_a_store_that_forgets_is_refused(installation):
    refusal = run(binary(), "--listen=127.0.0.1:0", "--in-memory", *installation.flags, status=1)
    assert "--in-memory" in refusal.stderr


def test_the_api_transcripts_pass_through_the_aggregator(installation, real, registered):
    # They were recorded without the operator.
    registered.kill()
    registered.command.append("--no-operator")
    registered.start()
    try:
        installation.wait_until_available()
        cases = transcript.read_cases(sorted((ROOT / "tests/transcripts/api").glob("*.json")))
        # The cluster would answer for a CRD itself.
        cases = {name: case for name, case in cases.items() if CRDS not in json.dumps(case)}
        faults = transcript.replay(real.admin, cases)
        assert not faults, "\n".join(faults)
    finally:
        registered.kill()
        registered.command.pop()
        registered.start()
        installation.wait_until_available()
