"""Pods, in the profile `kubernetes`."""

from collections.abc import Iterator
from statistics import median

from tests.e2e.api import Api, Json

from .headline import CACHED
from .load import JSON, PROTOBUF, h2load, read_ms
from .sides import Side
from .table import Figure

PODS = "/api/v1/namespaces/default/pods"


def pod() -> Json:
    """A Pod as a Deployment's usually is. Stored, it has about 2.5 KB of JSON."""
    container = {
        "name": "web",
        "image": "example.com/shop/web:1.4.2",
        "ports": [{"name": "http", "containerPort": 8080}],
        "env": [{"name": "MODE", "value": "production"}, {"name": "WORKERS", "value": "4"}],
        "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": "1Gi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "web-", "labels": {"app": "web", "tier": "front"}},
        "spec": {"nodeName": "busy", "containers": [container]},
    }


def create_pods(api: Api, count: int) -> float:
    """How many a second, 32 at a time."""
    return h2load(api, [PODS], count, clients=4, streams=8, method="POST", body=pod())


def pods(side: Side) -> Iterator[Figure]:
    count, repeats = side.count(10_000), side.count(20)
    rates = []
    for _ in range(side.count(5)):
        with side.start(profile="kubernetes") as server:
            rates.append(create_pods(server.api, count))
    yield Figure("Pod creates, 32 at a time", median(rates), "/s")
    with side.start(profile="kubernetes") as server:
        create_pods(server.api, count)
        for name, accept in ("protobuf", PROTOBUF), ("JSON", JSON):
            label, path = f"List of {count:,} Pods, {name}", f"{PODS}?{CACHED}"
            if accept == PROTOBUF:
                yield Figure(f"{label}, the first", read_ms(server.api, path, 1, accept), " ms")
            yield Figure(label, read_ms(server.api, path, repeats, accept), " ms")
        yield Figure(f"Resident memory with {count:,} Pods", server.resident_mib(), " MiB")
