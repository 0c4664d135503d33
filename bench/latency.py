"""How soon a write has its effect."""

import json
import selectors
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from statistics import median

from tests.e2e.api import (
    CRDS,
    NAMESPACES,
    Json,
    autoscaler,
    autoscalers,
    machine_set,
    machine_sets,
    new_namespace,
    version,
)
from tests.e2e.programs import PATIENCE_SECONDS, eventually

from .load import MERGE, PATH, Session, ms_since
from .sides import Side
from .table import Figure

OPERATOR_NAMESPACE = "openshift-machine-api"


def watchers(side: Side) -> Iterator[Figure]:
    count = side.count(1_000)
    with side.start() as server, ExitStack() as stack:
        since = version(server.api.post(PATH, autoscaler("a")).expect(201))
        selector = stack.enter_context(selectors.DefaultSelector())
        streams = {}
        for _ in range(count):
            watcher = stack.enter_context(closing(Session(server.api)))
            watcher.begin("GET", f"{PATH}?watch=true&resourceVersion={since}")
            streams[watcher.connection.sock] = watcher.connection.getresponse()

        writer = stack.enter_context(closing(Session(server.api)))
        typical, slowest = [], []
        for most in range(10, 10 + side.count(20)):
            for socket in streams:
                selector.register(socket, selectors.EVENT_READ)
            began = writer.begin("PATCH", f"{PATH}/a", {"spec": {"maxReplicas": most}}, MERGE)
            arrivals = arrival_times(selector, began)
            writer.finish()
            for stream in streams.values():
                if json.loads(stream.readline())["object"]["spec"]["maxReplicas"] != most:
                    raise RuntimeError("a watcher got the wrong event")
            typical.append(median(arrivals))
            slowest.append(max(arrivals))
    yield Figure(f"Write to the median of {count:,} watchers", median(typical), " ms")
    yield Figure(f"Write to the last of {count:,} watchers", median(slowest), " ms")


def arrival_times(selector: selectors.BaseSelector, began: float) -> list[float]:
    """When each socket turns readable. Nothing is read meanwhile, which would time Python."""
    arrivals: list[float] = []
    while selector.get_map():
        if not (ready := selector.select(PATIENCE_SECONDS)):
            raise TimeoutError("a watcher got no event")
        arrivals += [ms_since(began)] * len(ready)
        for key, _ in ready:
            selector.unregister(key.fileobj)
    return arrivals


def ms_until(session: Session, began: float, path: str, done: Callable[[Json], bool]) -> float:
    """Finish the request that `began`, then poll `path` until its answer is `done`."""

    def probe() -> float | None:
        session.begin("GET", path)
        _, body = session.finish(404)
        elapsed = ms_since(began)
        return elapsed if done(json.loads(body)) else None

    session.finish()
    return eventually(f"{path} has changed", probe, interval=0.0005)


def reconciler(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    targets, times = machine_sets(OPERATOR_NAMESPACE), []
    with side.start() as server, closing(Session(server.api)) as session:
        for name in (f"pool-{index}" for index in range(side.count(50))):
            session.ms("POST", targets, machine_set(name))
            began = session.begin("POST", autoscalers(OPERATOR_NAMESPACE), autoscaler(name))
            times.append(ms_until(session, began, f"{targets}/{name}", is_annotated))
    yield Figure("Autoscaler created to target annotated", median(times), " ms")


def is_annotated(target: Json) -> bool:
    return "annotations" in target["metadata"]


def namespaces(side: Side) -> Iterator[Figure]:
    times = []
    with side.start(controllers=True) as server, closing(Session(server.api)) as session:
        for name in (f"empty-{index}" for index in range(side.count(7))):
            path = f"{NAMESPACES}/{name}"
            session.ms("POST", NAMESPACES, new_namespace(name))
            began = session.begin("DELETE", path)
            times.append(ms_until(session, began, path, lambda it: it.get("code") == 404))
    yield Figure("Empty namespace deleted to gone", median(times), " ms")


def crds(side: Side) -> Iterator[Figure]:
    count = side.count(100, least=2)
    with side.start() as server, closing(Session(server.api)) as session:

        def install(group: str, size: int) -> float:
            began = session.begin("POST", CRDS, definition(group, size))
            return ms_until(session, began, f"{CRDS}/pools.{group}", is_established)

        large = [install(f"large{index}.example.com", 500_000) for index in range(side.count(5))]
        small = [install(f"small{index}.example.com", 20_000) for index in range(count)]
    tenth = max(1, count // 10)
    yield Figure("CRD of 500 KB to Established", median(large), " ms")
    yield Figure(f"CRD of 20 KB, first {tenth} of {count}", median(small[:tenth]), " ms")
    yield Figure(f"CRD of 20 KB, last {tenth} of {count}", median(small[-tenth:]), " ms")


def is_established(crd: Json) -> bool:
    conditions = crd["status"].get("conditions") or []
    return any((it["type"], it["status"]) == ("Established", "True") for it in conditions)


def definition(group: str, size: int) -> Json:
    """A CRD of about `size` bytes: mostly descriptions, with some patterns and rules."""
    described = {"description": "What this field is for, at the usual length. " * 4}
    section = {
        "type": "object",
        "x-kubernetes-validations": [{"rule": "!has(self.count0) || self.count0 != 13"}],
        "properties": {
            "name": described | {"type": "string", "pattern": "^[a-z][a-z0-9-]*$"},
            **{f"count{n}": described | {"type": "integer", "minimum": 0} for n in range(19)},
        },
    }
    sections = {f"section{n}": section for n in range(size // len(json.dumps(section)))}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": sections}}}
    served = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"pools.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": "pools", "kind": "Pool"},
            "versions": [served],
        },
    }
