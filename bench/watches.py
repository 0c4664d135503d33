"""What watchers cost the server."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.e2e.api import Api, autoscaler, version
from tests.e2e.programs import Daemon, eventually

from .load import MERGE, PATH, Session, h2load_flags
from .pods import PODS, create_pods
from .sides import Side
from .table import Figure

# The most streams that our server takes on one connection.
MAX_STREAMS = 1_000


def watches_begun(api: Api) -> int:
    """Our server counts a watch when it begins, and the reference has a gauge of open ones."""
    text = api.get("/metrics").body.decode()
    name = "longrunning_requests" if "apiserver_longrunning_requests" in text else "request_total"
    counts = re.findall(rf'^apiserver_{name}{{.*verb="WATCH".*}} (\d+)', text, re.MULTILINE)
    return sum(map(int, counts))


@contextmanager
def watching(api: Api, paths: Sequence[str], connections: int = 1) -> Iterator[Daemon]:
    """An h2load whose every connection watches all of `paths`."""
    count = len(paths) * connections
    expected = watches_begun(api) + count
    with TemporaryDirectory() as name:
        flags = h2load_flags(Path(name), api, paths, count, connections, len(paths))
        with Daemon(Path(name, "log"), "h2load", *flags) as client:
            eventually("the watches have begun", lambda: watches_begun(api) >= expected, 0.2)
            yield client


def fanout(side: Side) -> Iterator[Figure]:
    connections, streams, writes = 10, side.count(100), side.count(200)
    # How many events share a frame differs from run to run, and the cost with it.
    spent = median(fanout_ms(side, connections, streams, writes) for _ in range(side.count(5)))
    yield Figure(f"CPU for {writes} writes to {streams * connections:,} watchers", spent, " ms")


def fanout_ms(side: Side, connections: int, streams: int, writes: int) -> float:
    seconds = side.count(6 if side.binary else 20, 3)
    with side.start() as server, closing(Session(server.api)) as writer:
        since = version(server.api.post(PATH, autoscaler("a")).expect(201))
        path = f"{PATH}?watch=true&resourceVersion={since}&timeoutSeconds={seconds}"
        with watching(server.api, [path] * streams, connections) as client:
            before, sent = server.cpu_ms(), 0
            for most in range(10, 10 + writes):
                writer.begin("PATCH", f"{PATH}/a", {"spec": {"maxReplicas": most}}, MERGE)
                sent += len(writer.finish()[1])
            time.sleep(1)
            spent = server.cpu_ms() - before
            client.process.wait()
            received = int(re.findall(r"\((\d+)\) data", client.log.read_text())[0])
    if received < sent * streams * connections:
        raise RuntimeError("a watcher missed an event")
    return spent


def bystanders(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    count, creates = side.count(5_000), side.count(10_000)
    selectors = {
        "no watches": "",
        "namespaces": "/api/v1/namespaces/idle-{}/pods?watch=true",
        "names": f"{PODS}?watch=true&fieldSelector=metadata.name%3Didle-{{}}",
        "Nodes": "/api/v1/pods?watch=true&fieldSelector=spec.nodeName%3Didle-{}",
    }
    rates: dict[str, list[float]] = {name: [] for name in selectors}
    # In turns, since the disk's speed drifts by more than the difference that is sought.
    for _ in range(side.count(7)):
        for name, template in selectors.items():
            paths = [template.format(index) for index in range(count) if template]
            with side.start(profile="kubernetes") as server, ExitStack() as stack:
                for start in range(0, len(paths), MAX_STREAMS):
                    stack.enter_context(watching(server.api, paths[start : start + MAX_STREAMS]))
                rates[name].append(create_pods(server.api, creates))
    alone = rates.pop("no watches")
    for name, beside in rates.items():
        ratio = median(rate / base for rate, base in zip(beside, alone, strict=True))
        yield Figure(f"Pod creates beside {count:,} watches of other {name}, over none", ratio, "x")
