"""The live cluster: a short scenario, a large one, and what it costs at rest. Ours only."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.e2e.api import Json
from tests.e2e.programs import ROOT
from tests.e2e.server import Server

from .load import MERGE, Session, ms_since
from .sides import Side
from .table import Figure

WEB = "/apis/apps/v1/namespaces/default/deployments/web"
AUTOSCALERS = "/apis/autoscaling.openshift.io"
POOL = "namespaces/openshift-machine-api/{}/workers"
MACHINE_SET = "/apis/machine.openshift.io/v1beta1/" + POOL.format("machinesets")
PODS_PER_NODE = 30


class Cluster:
    """`examples/cluster` on a server of its own."""

    def __init__(self, server: Server, session: Session) -> None:
        self.server, self.session = server, session
        self.process = Path(f"/proc/{server.process.pid}")
        session.connection.sock.settimeout(None)

    def patch(self, path: str, spec: Json) -> None:
        self.session.ms("PATCH", path, {"spec": spec}, MERGE)

    def advance(self, span: str) -> None:
        self.session.ms("POST", "/fixture/clock", {"advance": span})

    def size(self) -> tuple[int, int]:
        """How many Nodes and Pods are ready."""
        owners = (self.server.api.get(path).expect(200) for path in (MACHINE_SET, WEB))
        nodes, pods = (owner.get("status", {}).get("readyReplicas", 0) for owner in owners)
        return nodes, pods

    def expect(self, nodes: int, pods: int) -> None:
        if self.size() != (nodes, pods):
            raise RuntimeError(f"expected {nodes} Nodes and {pods} Pods, got {self.size()}")

    def peak_mib(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", (self.process / "status").read_text())[0]) / 1024

    def cpu_ms(self) -> float:
        threads = self.process.glob("task/*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e6


@contextmanager
def cluster(binary: Path, *flags: str) -> Iterator[Cluster]:
    own = "--profile", "cluster", "--load", str(ROOT / "examples/cluster")
    with (
        TemporaryDirectory(prefix="bench-") as folder,
        Server(Path(folder), *own, *flags, program=binary) as server,
        closing(Session(server.api)) as session,
    ):
        yield Cluster(server, session)


def scenario(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    times = []
    for _ in range(side.count(9)):
        began = time.perf_counter()
        with cluster(side.binary, "--in-memory", "--clock=manual") as live:
            live.patch(WEB, {"replicas": 40})
            live.advance("3m")
            live.expect(6, 40)
            live.patch(WEB, {"replicas": 1})
            live.advance("7m")
            live.expect(1, 1)
            times.append(ms_since(began))
    yield Figure("Ten minutes of autoscaling, with the launch", median(times), " ms")


def there_and_back(binary: Path, nodes: int, *flags: str) -> tuple[float, float]:
    """The milliseconds and the peak MiB."""
    least, pods = max(1, nodes // 100), nodes * PODS_PER_NODE
    # A Node leaves 3,500m to its Pods.
    container = {"name": "web", "image": "web", "resources": {"requests": {"cpu": "115m"}}}
    with cluster(binary, "--clock=manual", *flags) as live:
        live.patch(WEB, {"replicas": 0, "template": {"spec": {"containers": [container]}}})
        live.patch(f"{AUTOSCALERS}/v1/clusterautoscalers/default", {"resourceLimits": None})
        limits = {"minReplicas": least, "maxReplicas": nodes}
        live.patch(f"{AUTOSCALERS}/v1beta1/{POOL.format('machineautoscalers')}", limits)
        live.patch(MACHINE_SET, {"replicas": least})
        live.advance("5m")
        live.expect(least, 0)

        began = time.perf_counter()
        live.patch(WEB, {"replicas": pods})
        live.advance("10m")
        live.expect(nodes, pods)
        live.patch(WEB, {"replicas": 0})
        live.advance("2h")
        live.expect(least, 0)
        return ms_since(began), live.peak_mib()


def nodes(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    few = side.count(100, least=2)
    many = f"{10 * few:,} Nodes and {10 * few * PODS_PER_NODE:,} Pods and back"
    smaller, _ = there_and_back(side.binary, few, "--in-memory")
    larger, peak = there_and_back(side.binary, 10 * few, "--in-memory")
    yield Figure(f"To {many}", larger, " ms")
    yield Figure("Peak memory on that way", peak, " MiB")
    yield Figure(f"That way over the one to {few:,} Nodes", larger / smaller, "x")
    yield Figure(f"To {many}, on disk", there_and_back(side.binary, 10 * few)[0], " ms")


def rest(side: Side) -> Iterator[Figure]:
    if not side.binary:
        return
    seconds = side.count(30)
    with cluster(side.binary, "--in-memory", "--clock=60x", "--event-ttl=0") as live:
        live.server.wait_until(lambda: live.size() == (1, 1))
        # By then the cool-down is over, and the threads that ran the model have ended.
        time.sleep(side.count(20))
        before = live.cpu_ms()
        time.sleep(seconds)
        used = max(0, live.cpu_ms() - before)
    yield Figure(f"CPU of a live cluster at rest, in {seconds} s at 60x", used, " ms")
