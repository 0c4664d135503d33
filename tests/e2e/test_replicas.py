"""Two replicas on one etcd. The binary needs the cargo feature `etcd`."""

import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from itertools import count, islice

import pytest

from .api import CRDS, autoscaler, autoscalers, machine_set, machine_sets, version
from .cluster import Etcd
from .programs import eventually, run
from .server import Server, binary

PATH = autoscalers()
OPERATOR_NAMESPACE = "openshift-machine-api"


@pytest.fixture
def etcd(tmp_path):
    with Etcd(tmp_path) as running:
        running.wait_until_healthy()
        yield running


@pytest.fixture
def replicas(tmp_path, etcd):
    flags = "--etcd-servers", etcd.url
    with Server(tmp_path, *flags) as first, Server(tmp_path, *flags) as second:
        yield first, second


def test_a_write_through_one_is_read_and_watched_through_the_other(replicas):
    apis = [replica.api for replica in replicas]
    since = version(apis[0].get(PATH).expect(200))
    with apis[0].watch(PATH, since) as first, apis[1].watch(PATH, since) as second:
        written = []
        for index in range(40):
            writer, reader = apis[index % 2], apis[1 - index % 2]
            written.append(writer.post(PATH, autoscaler(f"a{index}")).expect(201))
            assert reader.get(f"{PATH}/a{index}").expect(200) == written[-1]
        for events in first, second:
            assert [event["object"] for event in islice(events, len(written))] == written


def test_one_of_racing_updates_wins(replicas):
    created = replicas[0].api.post(PATH, autoscaler("a")).expect(201)

    def update(racer):
        changed = autoscaler("a", 10 + racer, resourceVersion=version(created))
        return replicas[racer % 2].api.put(f"{PATH}/a", changed).status

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(update, range(12))) == [200] + [409] * 11


def test_racing_services_share_no_address_and_no_node_port(tmp_path, etcd):
    path = "/api/v1/namespaces/default/services"
    flags = "--profile=kubernetes", "--service-cluster-ip-range=10.9.0.0/28"
    flags += "--etcd-servers", etcd.url
    with Server(tmp_path, *flags) as first, Server(tmp_path, *flags) as second:

        def create(racer, node_port):
            spec = {"type": "NodePort", "ports": [{"port": 80, "nodePort": node_port}]}
            service = {"metadata": {"generateName": "a"}, "spec": spec}
            return (first, second)[racer % 2].api.post(path, service).status

        with ThreadPoolExecutor(12) as pool:
            assert sorted(pool.map(create, range(12), [30100] * 12)) == [201] + [422] * 11
            assert sorted(pool.map(create, range(24), [0] * 24)) == [201] * 12 + [500] * 12
        specs = [item["spec"] for item in first.api.get(path).expect(200)["items"]]
    assert len({spec["clusterIP"] for spec in specs}) == len(specs) == 14
    assert len({spec["ports"][0].get("nodePort") for spec in specs}) == 14


@pytest.mark.parametrize("victim", [0, 1])
def test_killing_one_loses_nothing(replicas, victim):
    doomed, survivor = replicas[victim], replicas[1 - victim].api
    acknowledged = []

    def write(writer):
        for index in count():
            try:
                reply = doomed.api.post(PATH, autoscaler(f"w{writer}-{index}"))
            except (OSError, HTTPException):
                return
            acknowledged.append(reply.expect(201))

    with ThreadPoolExecutor(4) as pool:
        writers = pool.map(write, range(4))
        try:
            eventually("enough is written", lambda: len(acknowledged) > 100)
        finally:
            doomed.kill()
        list(writers)
    stored = survivor.get(PATH).expect(200)["items"]
    assert [item for item in acknowledged if item not in stored] == []

    # Whichever replica led, the survivor now runs the controllers.
    survivor.post(machine_sets(OPERATOR_NAMESPACE), machine_set("a")).expect(201)
    survivor.post(autoscalers(OPERATOR_NAMESPACE), autoscaler("a")).expect(201)
    target = f"{machine_sets(OPERATOR_NAMESPACE)}/a"
    eventually(
        "it is adopted", lambda: "annotations" in survivor.get(target).expect(200)["metadata"]
    )


def test_a_definition_holds_on_both_from_its_create_to_its_delete(replicas):
    first, second = (replica.api for replica in replicas)
    schema = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}
    served = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Pool", "plural": "pools"}
    spec = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [served]}
    first.post(CRDS, {"metadata": {"name": "pools.example.com"}, "spec": spec}).expect(201)

    pools = "/apis/example.com/v1/pools"
    pool = {"apiVersion": "example.com/v1", "kind": "Pool", "metadata": {"name": "a"}}
    created = second.post(pools, pool).expect(201)
    assert created["size"] == 3
    with second.watch(pools, version(created)) as events:
        first.delete(f"{CRDS}/pools.example.com").expect(200)
        assert [event["type"] for event in events] == ["DELETED"]
    assert [api.get(pools).status for api in (first, second)] == [404, 404]


def test_an_export_moves_objects_from_sled_to_etcd(tmp_path, etcd):
    with Server(tmp_path, "--data-dir", tmp_path / "data") as on_sled:
        before = on_sled.api.post(PATH, autoscaler("a")).expect(201)
    backup = run(binary(), "export", "--data-dir", tmp_path / "data").stdout
    run(binary(), "import", "-", "--etcd-servers", etcd.url, stdin=backup)

    with Server(tmp_path, "--etcd-servers", etcd.url) as on_etcd:
        after = on_etcd.api.get(f"{PATH}/a").expect(200)
    before["metadata"]["resourceVersion"] = version(after)
    assert after == before
    assert before["metadata"]["uid"] in run(binary(), "export", "--etcd-servers", etcd.url).stdout


def test_etcd_down_and_back(replicas, etcd):
    first, second = (replica.api for replica in replicas)
    before = first.post(PATH, autoscaler("before")).expect(201)

    etcd.kill()
    refusal = first.post(PATH, autoscaler("during"))
    assert refusal.expect(503)["reason"] == "ServiceUnavailable"
    assert refusal.headers["Retry-After"] == "1"
    eventually("neither is ready", lambda: not first.is_ready() and not second.is_ready())
    assert first.get("/livez").status == 200

    etcd.start()
    eventually("both are ready", lambda: first.is_ready() and second.is_ready())
    after = first.post(PATH, autoscaler("after")).expect(201)
    assert second.get(PATH).expect(200)["items"] == [after, before]


def test_a_restore_of_etcd_expires_watches_and_no_version_falls(tmp_path, replicas, etcd):
    first, second = (replica.api for replica in replicas)
    first.post(PATH, autoscaler("kept")).expect(201)
    run("etcdctl", "--endpoints", etcd.url, "snapshot", "save", tmp_path / "backup")
    seen = version(first.post(PATH, autoscaler("lost")).expect(201))

    with second.watch(PATH, seen) as events:
        etcd.kill()
        shutil.rmtree(tmp_path / "etcd")
        run("etcdctl", "snapshot", "restore", "backup", "--data-dir", "etcd", cwd=tmp_path)
        etcd.start()
        assert [event["object"]["code"] for event in events] == [410]
    eventually("both are ready", lambda: first.is_ready() and second.is_ready())
    for api in first, second:
        found = api.get(PATH).expect(200)
        assert [item["metadata"]["name"] for item in found["items"]] == ["kept"]
        assert int(version(found)) > int(seen)
        with api.watch(PATH, seen) as events:
            assert next(events)["object"]["code"] == 410


def test_a_replica_recovers_from_a_compacted_watch(replicas, etcd):
    first, second = replicas
    # Frozen across a restart of etcd, the second replica has to resume from an old revision.
    second.process.send_signal(signal.SIGSTOP)
    etcd.kill()
    etcd.start()
    etcd.wait_until_healthy()
    eventually("it writes", lambda: first.api.post(PATH, autoscaler("a")).status in (201, 409))
    for name in "bc":
        last = first.api.post(PATH, autoscaler(name)).expect(201)
    run("etcdctl", "--endpoints", etcd.url, "compact", "--physical", version(last))
    second.process.send_signal(signal.SIGCONT)

    eventually("it reads", lambda: second.api.get(PATH).status == 200)
    assert second.api.get(PATH).expect(200)["items"] == first.api.get(PATH).expect(200)["items"]
